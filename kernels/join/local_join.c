/* Each partition builds a table on one side and probes it with the other.
 *
 * Threads take partitions as they come free, and build in space of their own. Skew breaks that in
 * two ways. A partition with much probing or much output to do is cut into tasks, which idle
 * threads take up. A partition that is far above the average on both sides is joined by all threads
 * together, before the rest, so that only one such table exists at a time. */
#include "kernels/join/local_join.h"

#include "kernels/base/numbers.h"
#include "kernels/join/shared_table.h"
#include "kernels/rows/scatter.h"
#include "kernels/simd/loops.h"

#include <math.h>
#include <omp.h>

/* Rows probed plus pairs emitted: long enough to dwarf the cost of making a task. */
static const uint64_t WORK_PER_TASK = 1 << 18;

/* A table past the private cache costs each probe a trip to the shared one, which is still cheaper
 * than writing the row to memory and reading it back. But it is slower to build, which pays only
 * when there is much to probe. */
static bool is_quick_from_cache(const Machine *machine, JoinSize build, JoinSize probe) {
    /* Partitioning leaves large tuples where they lie, so they make no difference. */
    uint64_t bytes = hash_table_hot_bytes(build.rows) +
                     build.rows * (build.width <= SMALL_TUPLE_BYTES ? build.width : 0);
    uint64_t shared =
        max_u64(min_u64(24 * machine->private_cache, 6 * MIB), machine->shared_cache / 2);
    return bytes <= 3 * machine->private_cache / 2 / min_u64((uint64_t)machine->threads, 2) ||
           (bytes <= shared && probe.rows >= 3 * build.rows);
}

/* Probing a table in main memory costs one cache line for the bucket and one for the partner.
 * That is no more than partitioning costs for a row and tuple that fill a line. Short tuples of one
 * length are partitioned at the speed of a copy, which is less. */
static bool is_too_wide_to_partition(JoinSize probe) {
    return !join_size_fixed_bytes(probe) && sizeof(Row) + probe.width >= LINE_BYTES;
}

uint32_t local_join_fan_out(const Machine *machine, JoinSize build, JoinSize probe) {
    if (is_quick_from_cache(machine, build, probe) || is_too_wide_to_partition(probe)) {
        return 1;
    }
    uint64_t bytes = build.rows * (TABLE_HOT_ROW_BYTES + build.width);
    /* A table gets most of the cache; the rest is for the rows that stream through. */
    uint64_t room = machine->private_cache * 5 / 8;
    uint64_t wanted = divide_up(bytes, room);
    /* The write-combining buffers need the same cache, and suffer more without it. So the tables
     * outgrow the cache first, and beyond four times their room both grow. */
    uint64_t easy = divide_up(machine->private_cache * 3 / 8, LONG_BUFFER_ROWS * sizeof(Row));
    uint64_t bearable = max_u64(easy, (uint64_t)ceil(sqrt((double)wanted * (double)easy / 4)));
    return (uint32_t)min_u64(max_u64(min_u64(wanted, bearable), 4 * (uint64_t)machine->threads),
                             MAX_PARTITIONS);
}

/* The most rows in a table that a thread builds in its own space. All such together take no more
 * than one table of all the rows. */
static uint64_t ordinary_rows(int threads, uint32_t partitions, uint64_t rows, uint64_t largest) {
    return min_u64(largest, 2 * rows / max_u64(partitions, 2 * (uint64_t)threads));
}

uint64_t local_join_bytes(int threads, uint32_t partitions, uint64_t rows, uint64_t largest) {
    size_t own = hash_table_bytes(ordinary_rows(threads, partitions, rows, largest));
    return max_u64(hash_table_bytes(largest), partitions > 1 ? own * (size_t)threads : 0);
}

/* About how many pairs a probe makes, judged by the first rows. */
static uint64_t typical_pairs(const HashTable *table, const Partition *rows) {
    if (!table->has_repeats || rows->rows == 0) {
        return 1;
    }
    LINE_ALIGNED uint64_t entries[BATCH_ROOM];
    LINE_ALIGNED Row space[BATCH_ROWS];
    Batch batch = partition_read(rows, 0, space);
    uint64_t pairs = batch.count;
    loops->look_up(table, batch, false, entries);
    for (size_t i = 0; i < batch.count; i++) {
        pairs += entries[i] & ENTRY_RUN ? run_length(entries[i]) : 0;
    }
    return pairs / max_u64(batch.count, 1);
}

static void probe_batches(const LocalJoin *join, const HashTable *table, Side side,
                          const Partition *rows, size_t begin, size_t end) {
    for (size_t index = begin; index < end; index++) {
        probe_held(table, join->output, side, rows, index);
    }
}

static void probe_partition(const LocalJoin *join, const HashTable *table, Side side,
                            const Partition *rows) {
    uint64_t work = rows->rows * (join->output->pairs.take ? typical_pairs(table, rows) : 1);
    size_t tasks =
        min_u64(work / WORK_PER_TASK, min_u64(rows->batches, 16 * (size_t)join->threads));
    if (tasks <= 1 || join->threads == 1) {
        probe_batches(join, table, side, rows, 0, rows->batches);
        return;
    }
    for (size_t task = 0; task < tasks; task++) {
#pragma omp task
        probe_batches(join, table, side, rows, share_start(rows->batches, task, tasks),
                      share_start(rows->batches, task + 1, tasks));
    }
    /* While it waits here a thread runs only these tasks, so its table stays intact. */
#pragma omp taskwait
}

static void probe_built(const LocalJoin *join, uint32_t index, Side side, const HashTable *table) {
    const Partition *rows = &join->partitions[side][index];
    const MatchReporting *reporting = &join->output->reporting[side];
    meter_enter(join->meter, PHASE_PROBE);
    probe_partition(join, table, other_side(side), &join->partitions[other_side(side)][index]);
    for (size_t batch = 0; reporting->report != REPORT_NONE && batch < rows->batches; batch++) {
        probe_report_built(table, reporting, rows, batch);
    }
}

/* The planned side is the one likely to have unique keys, which is worth more than a smaller table.
 */
static Side build_side(const LocalJoin *join, uint32_t index, uint64_t ordinary) {
    Side side = join->build_side;
    size_t rows = join->partitions[side][index].rows;
    size_t other_rows = join->partitions[other_side(side)][index].rows;
    return other_rows == 0 || (rows > ordinary && other_rows < rows) ? other_side(side) : side;
}

/* All threads call it, with the same table. */
static void join_oversized(const LocalJoin *join, uint64_t ordinary, HashTable *table) {
    for (uint32_t index = 0; index < join->partition_count; index++) {
        Side side = build_side(join, index, ordinary);
        const Partition *rows = &join->partitions[side][index];
        if (rows->rows > ordinary) {
            meter_enter(join->meter, PHASE_BUILD);
            shared_table_build(table, rows, join->partition_count,
                               join->output->pairs.take != NULL);
            meter_enter(join->meter, PHASE_PROBE);
#pragma omp master
            probe_built(join, index, side, table);
#pragma omp barrier
        }
    }
}

void local_join_run(const LocalJoin *join, void *space) {
    uint64_t rows = 0;
    uint64_t largest = 0;
    for (uint32_t index = 0; index < join->partition_count; index++) {
        rows += join->partitions[join->build_side][index].rows;
        largest = max_u64(largest, join->partitions[join->build_side][index].rows);
    }
    uint64_t ordinary = ordinary_rows(join->threads, join->partition_count, rows, largest);
    HashTable shared = hash_table_open(space, largest);
    meter_enter_all(join->meter, PHASE_PROBE);
#pragma omp parallel
    {
        if (largest > ordinary) {
            join_oversized(join, ordinary, &shared);
        }
        HashTable own = hash_table_open(
            (char *)space + hash_table_bytes(ordinary) * (size_t)omp_get_thread_num(), ordinary);
#pragma omp for schedule(dynamic)
        for (uint32_t index = 0; index < join->partition_count; index++) {
            Side side = build_side(join, index, ordinary);
            const Partition *built = &join->partitions[side][index];
            if (built->rows <= ordinary) {
                meter_enter(join->meter, PHASE_BUILD);
                hash_table_build(&own, built, join->partition_count,
                                 join->output->pairs.take != NULL);
                probe_built(join, index, side, &own);
            }
        }
    }
}
