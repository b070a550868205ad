/* The time of a plain copy of the tables, which is the unit of the figure "copies". */
#include "harness/run/timing.h"

#include "harness/results/samples.h"
#include "kernels/base/arena.h"
#include "kernels/base/numbers.h"

#include <omp.h>
#include <string.h>

enum { TRIALS = 5, FEWEST_TRIALS = 3 };

/* A copy that takes this long is little disturbed by one interruption, and is repeated less. */
static const double STEADY_SECONDS = 0.01;

/* For a host, and at least for a rank. Far beyond any cache, so a larger one would be no slower. */
static const uint64_t HOST_DESTINATION = 512 * MIB, RANK_DESTINATION = 64 * MIB;

/* A table's bytes lie in extents: its blocks of tuples if it has any, or else its rows. */
static size_t extent_count(const Table *table) {
    return table->format.has_tuples ? table->block_count : 2;
}

static Bytes extent(const Table *table, size_t index) {
    if (table->format.has_tuples) {
        return (Bytes){table->blocks[index].start, table->blocks[index].used};
    }
    const Rows *rows = index ? &table->shards[0].nulls : &table->shards[0].keyed;
    return (Bytes){rows->rows, rows->count * sizeof(Row)};
}

/* Each thread copies its share of the rows to its part of `space`, in slices if they do not fit. */
static void copy_tables(const Table tables[SIDES], char *space, size_t part) {
#pragma omp parallel
    {
        size_t thread = (size_t)omp_get_thread_num();
        size_t threads = (size_t)omp_get_num_threads();
        size_t filled = 0;
        for (Side side = LEFT; side < SIDES; side++) {
            for (size_t i = 0; i < extent_count(&tables[side]); i++) {
                Bytes from = extent(&tables[side], i);
                size_t at = share_start(from.size / sizeof(Row), thread, threads) * sizeof(Row);
                size_t end =
                    share_start(from.size / sizeof(Row), thread + 1, threads) * sizeof(Row);
                while (at < end) {
                    filled = end - at > part - filled ? 0 : filled;
                    size_t length = min_u64(end - at, part);
                    memcpy(space + thread * part + filled, (const char *)from.data + at, length);
                    filled += length;
                    at += length;
                }
            }
        }
    }
}

double copy_time(const Cluster *cluster, const Table tables[SIDES], const JoinSpec *spec) {
    uint64_t bytes = 0;
    for (Side side = LEFT; side < SIDES; side++) {
        for (size_t i = 0; i < extent_count(&tables[side]); i++) {
            bytes += extent(&tables[side], i).size;
        }
    }
    size_t threads = (size_t)spec->machine.threads;
    uint64_t largest = max_u64(HOST_DESTINATION / (uint64_t)cluster->host_size, RANK_DESTINATION);
    size_t part = round_up(
        min_u64(bytes, min_u64(spec->memory_limit, largest)) / threads + 4 * sizeof(Row), 64);
    Arena destination;
    arena_open(&destination, part * threads);
    copy_tables(tables, destination.base, part);
    Samples seconds = {0};
    for (int trial = 0;
         trial < (trial && seconds.items[0] > STEADY_SECONDS ? FEWEST_TRIALS : TRIALS); trial++) {
        cluster_barrier(cluster);
        double start = omp_get_wtime();
        copy_tables(tables, destination.base, part);
        LIST_ADD(&seconds, cluster_slowest(cluster, omp_get_wtime() - start));
    }
    arena_close(&destination);
    return samples_take_median(&seconds);
}
