/* Each partition builds a table on one side and probes it with the other.
 *
 * Threads take partitions as they come free, and build in space of their own. Skew breaks that in
 * two ways. A partition with much probing or much output to do is cut into tasks, which idle
 * threads take up. A partition whose table is far above the average is joined by all threads
 * together, before the rest, so that only one such table exists at a time. */
#include "kernels/join/local_join.h"

#include "kernels/base/numbers.h"
#include "kernels/simd/loops.h"

#include <omp.h>
#include <string.h>

/* Rows probed plus pairs emitted: long enough to dwarf the cost of making a task. */
static const uint64_t WORK_PER_TASK = 1 << 17;

uint32_t local_join_max_streams(const Machine *machine) {
    /* Only the line being filled must be close; the rest of a buffer may sink to the last level. */
    size_t cache = clamp_u64(machine->shared_cache / (size_t)machine->threads,
                             machine->private_cache, 4 * machine->private_cache);
    return (uint32_t)max_u64(cache / PACKET_BYTES, 2);
}

uint32_t local_join_fan_out(const Machine *machine, uint64_t build_rows) {
    size_t bytes = table_bytes(build_rows);
    if (bytes <= machine->private_cache) {
        return 1;
    }
    /* The other half of the cache is for the rows that stream through. */
    return (uint32_t)min_u64(divide_up(bytes, machine->private_cache / 2),
                             local_join_max_streams(machine));
}

size_t local_join_space(size_t rows) {
    return round_up(table_bytes(rows) + rows + 1, ARENA_ALIGNMENT);
}

/* A partition whose table is built. */
typedef struct {
    const LocalJoin *join;
    Side probe_side;
    const Partition *probe_rows;
    bool is_chained;
    ChainedTable chained;
    SortedTable sorted;
    /* At the first of each key's rows, whether a probe found it; misses mark one past the end.
     * NULL when nobody asks. */
    atomic_uchar *found;
} Built;

/* Reports those of `piece` whose `matched` flag is as the caller wants it. */
static void report_rows(const LocalJoin *join, Side side, Piece piece, const bool *matched) {
    Row chosen[BATCH_ROWS];
    size_t count = 0;
    bool wanted = join->reports[side] == REPORT_MATCHED;
    for (size_t i = 0; i < piece.count; i++) {
        chosen[count] = piece.rows[i];
        count += matched[i] == wanted;
    }
    if (count) {
        join->report(join->context, side, (Piece){chosen, count, chosen},
                     &join->sinks[omp_get_thread_num()]);
    }
}

static void mark_found(atomic_uchar *found, const uint32_t *matches, size_t count) {
    /* Storing a flag that is already set would bounce a hot key's cache line between threads. */
    uint32_t fresh[BATCH_ROWS];
    size_t fresh_count = 0;
    for (size_t i = 0; i < count; i++) {
        fresh[fresh_count] = matches[i];
        fresh_count += !atomic_load_explicit(&found[matches[i]], memory_order_relaxed);
    }
    for (size_t i = 0; i < fresh_count; i++) {
        atomic_store_explicit(&found[fresh[i]], 1, memory_order_relaxed);
    }
}

static void probe_pieces(const Built *built, size_t begin, size_t end) {
    const LocalJoin *join = built->join;
    Sink *sink = join->emits_pairs ? &join->sinks[omp_get_thread_num()] : NULL;
    if (built->is_chained) {
        loops->probe_chained(&built->chained, built->probe_rows, begin, end, built->probe_side,
                             sink);
        return;
    }
    bool reports = join->reports[built->probe_side] != REPORT_NONE;
    uint32_t matches[BATCH_ROWS];
    bool matched[BATCH_ROWS];
    for (size_t index = begin; index < end; index++) {
        Piece piece = partition_piece(built->probe_rows, index);
        loops->probe_sorted(&built->sorted, piece, built->probe_side, sink,
                            reports || built->found ? matches : NULL);
        if (built->found) {
            mark_found(built->found, matches, piece.count);
        }
        if (reports) {
            for (size_t i = 0; i < piece.count; i++) {
                matched[i] = matches[i] != built->sorted.count;
            }
            report_rows(join, built->probe_side, piece, matched);
        }
    }
}

/* A build row has matched if the first row with its key has, and a lookup finds that row. */
static void report_build_rows(const Built *built) {
    Side side = other_side(built->probe_side);
    Partition rows = partition_in_place(built->sorted.rows, built->sorted.count);
    uint32_t firsts[BATCH_ROWS];
    bool matched[BATCH_ROWS];
    for (size_t index = 0; index < rows.pieces; index++) {
        Piece piece = partition_piece(&rows, index);
        loops->probe_sorted(&built->sorted, piece, side, NULL, firsts);
        for (size_t i = 0; i < piece.count; i++) {
            matched[i] = atomic_load_explicit(&built->found[firsts[i]], memory_order_relaxed);
        }
        report_rows(built->join, side, piece, matched);
    }
}

/* How many rows share the bucket of a typical build row: about the pairs that a match yields. */
static uint64_t typical_repeats(const SortedTable *table) {
    enum { LOOKS = 32 };
    uint64_t total = 0;
    for (uint64_t look = 0; table->count && look < LOOKS; look++) {
        uint64_t key = table->rows[look * table->count / LOOKS].key;
        const uint32_t *start = &table->starts[table_bucket(key, table->buckets)];
        total += start[1] - start[0];
    }
    return max_u64(total / LOOKS, 1);
}

static void probe_partition(const Built *built) {
    const Partition *rows = built->probe_rows;
    uint64_t work = rows->rows * typical_repeats(&built->sorted);
    size_t tasks =
        min_u64(work / WORK_PER_TASK, min_u64(rows->pieces, 16 * (size_t)built->join->threads));
    if (tasks <= 1 || built->join->threads == 1) {
        probe_pieces(built, 0, rows->pieces);
        return;
    }
    for (size_t task = 0; task < tasks; task++) {
#pragma omp task
        probe_pieces(built, share_start(rows->pieces, task, tasks),
                     share_start(rows->pieces, task + 1, tasks));
    }
    /* While it waits here a thread runs only these tasks, so its table stays intact. */
#pragma omp taskwait
}

/* The planned side is the one likely to have unique keys, which is worth more than a smaller table.
 */
static Side build_side(const LocalJoin *join, uint32_t index) {
    Side side = join->build_side;
    size_t rows = join->partitions[side][index].rows;
    size_t other_rows = join->partitions[other_side(side)][index].rows;
    return other_rows == 0 || (other_rows < rows && rows > CHAINED_MAX_ROWS) ? other_side(side)
                                                                             : side;
}

static size_t build_rows(const LocalJoin *join, uint32_t index) {
    return join->partitions[build_side(join, index)][index].rows;
}

static void join_partition(const LocalJoin *join, uint32_t index, char *space) {
    Side side = build_side(join, index);
    const Partition *partition = &join->partitions[side][index];
    Built built = {.join = join, .probe_side = other_side(side)};
    built.probe_rows = &join->partitions[built.probe_side][index];
    size_t rows = partition->rows;
    if (rows == 0 && join->reports[built.probe_side] != REPORT_UNMATCHED) {
        return;
    }
    meter_enter(join->meter, PHASE_BUILD);
    bool only_pairs = join->reports[LEFT] == REPORT_NONE && join->reports[RIGHT] == REPORT_NONE;
    built.is_chained = only_pairs && rows <= CHAINED_MAX_ROWS &&
                       loops->build_chained(partition, space, &built.chained);
    if (!built.is_chained) {
        built.sorted = loops->build_sorted(partition, space);
    }
    if (join->reports[side] != REPORT_NONE) {
        built.found = memset(space + table_bytes(rows), 0, rows + 1);
    }
    meter_enter(join->meter, PHASE_PROBE);
    probe_partition(&built);
    if (built.found) {
        report_build_rows(&built);
    }
}

/* Tables of up to `own_rows` rows are built by each thread in its own space. */
typedef struct {
    size_t own_rows, most_rows;
} TableSizes;

static TableSizes table_sizes(const LocalJoin *join) {
    size_t total = 0;
    for (uint32_t index = 0; index < join->partition_count; index++) {
        total += build_rows(join, index);
    }
    size_t ordinary = 2 * total / max_u64(join->partition_count, 1);
    if (join->partition_count < (uint32_t)join->threads) {
        ordinary = 0;
    }
    TableSizes sizes = {0};
    for (uint32_t index = 0; index < join->partition_count; index++) {
        size_t rows = build_rows(join, index);
        sizes.most_rows = max_u64(sizes.most_rows, rows);
        sizes.own_rows = max_u64(sizes.own_rows, rows <= ordinary ? rows : 0);
    }
    return sizes;
}

size_t local_join_bytes(const LocalJoin *join) {
    TableSizes sizes = table_sizes(join);
    if (sizes.most_rows > TABLE_MAX_ROWS) {
        return SIZE_MAX / 2;
    }
    return max_u64(local_join_space(sizes.most_rows),
                   local_join_space(sizes.own_rows) * (size_t)join->threads);
}

void local_join_run(const LocalJoin *join, void *space) {
    size_t own_rows = table_sizes(join).own_rows;
#pragma omp parallel
    {
        meter_enter(join->meter, PHASE_PROBE);
#pragma omp master
        for (uint32_t index = 0; index < join->partition_count; index++) {
            if (build_rows(join, index) > own_rows) {
                join_partition(join, index, space);
            }
        }
#pragma omp barrier
        char *own = (char *)space + local_join_space(own_rows) * (size_t)omp_get_thread_num();
#pragma omp for schedule(dynamic)
        for (uint32_t index = 0; index < join->partition_count; index++) {
            if (build_rows(join, index) <= own_rows) {
                join_partition(join, index, own);
            }
        }
    }
}
