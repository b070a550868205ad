/* All sizes are bytes on one rank. The limit is divided as follows:
 *
 *   limit >= plan_bytes + lasting_bytes + build partitions + hash tables + match flags
 *            + one chunk of the probe side
 *   build_room = limit - the fixed costs of all those parts
 *   passes     = about the fewest for which the expected build rows of one pass, with a margin
 *                of 3% and four standard deviations, fit in build_room
 *
 * The build side is budgeted for the worst case, in which all its rows fall in one partition and
 * need one large hash table. That seldom happens, and the memory that the tables leave goes to
 * the probe side's chunk. */
#include "mpi/plan/memory/budget.h"

#include "kernels/base/numbers.h"
#include "kernels/join/local_join.h"

#include <assert.h>
#include <math.h>

/* The hash tables are rebuilt for each chunk of the probe side. With chunks of this many times
 * the build rows that cost is negligible, so larger ones would only waste memory. */
enum { CHUNK_TO_BUILD_ROWS = 32 };

static uint64_t rows_per_node(const Plan *plan, Side side) {
    const Movement *input = &plan->inputs[side];
    const TableFacts *table = &input->table;
    if (plan_copies_all(plan, side)) {
        return table->keyed_rows;
    }
    uint64_t rows =
        plan_keeps_local(plan, side) ? table->largest_shard : table->keyed_rows / plan->nodes;
    return rows -
           min_u64(rows, (uint64_t)(table->cold_rows * (1 - input->filter_passes) / plan->nodes));
}

/* A hash table takes about three times as long to build if its keys repeat. A filtered side usually
 * has the foreign key, so its keys are likely to. */
static double building_cost(const Budget *budget, const Plan *plan, Side side, uint64_t rows) {
    double repeated = plan->inputs[side].filter_words ? 1
                      : budget->semantics.emits_pairs ? plan_repeated_share(plan, side)
                                                      : 0;
    return (double)rows * (double)(BUILD_ROW_BYTES + budget->tuple_bytes[side]) *
           (1 + 2 * repeated);
}

/* The bytes that a partitioner takes in addition to PARTITIONED_ROW_BYTES for each row. */
static uint64_t partitioner_overhead(PartitionerShape shape) {
    return partitioner_bytes(shape,
                             (RowVolume){(uint64_t)shape.threads * shape.scatter.partitions, 1}) +
           ARENA_ALIGNMENT;
}

static uint64_t least_room(const Budget *budget, Side side, uint64_t row_bytes) {
    return exchange_least_room(budget->keyed[side], row_bytes);
}

/* The memory that gives either side's partitioner this much room. See partitioner_usable. */
static uint64_t with_page_ends(const Budget *budget, uint64_t room) {
    bool has_tuples = budget->partitioners[LEFT].scatter.has_tuples ||
                      budget->partitioners[RIGHT].scatter.has_tuples;
    return has_tuples ? (room / 14 + 1) * 15 : room;
}

uint64_t budget_table_bytes(const Budget *budget, uint64_t rows, uint64_t largest_partition) {
    return local_join_bytes(budget->partitioners[LEFT].threads, budget->partitions, rows,
                            largest_partition);
}

uint64_t budget_flag_bytes(const Budget *budget, Side held, uint64_t rows) {
    bool has_flags = budget->partitions > 1 && budget->semantics.reported_rows[held] != REPORT_NONE;
    return has_flags ? round_up(partitioner_most_extents(budget->partitioners[held], rows) *
                                    scatter_page_rows(budget->partitioners[held].scatter),
                                ARENA_ALIGNMENT)
                     : 0;
}

/* All the memory in use while a block is joined, except for the probe side's chunk. */
static uint64_t block_bytes(const Budget *budget, Side held, RowVolume volume,
                            uint64_t largest_partition) {
    return budget->plan_bytes + budget->lasting_bytes +
           partitioner_bytes(budget->partitioners[held], volume) +
           budget_table_bytes(budget, volume.rows, largest_partition) +
           budget_flag_bytes(budget, held, volume.rows);
}

static uint64_t useful_chunk_room(const Budget *budget, Side streamed, uint64_t build_rows) {
    uint64_t rows = min_u64(CHUNK_TO_BUILD_ROWS * max_u64(build_rows, budget->pass_rows), MAX_ROWS);
    return rows * (PARTITIONED_ROW_BYTES + min_u64(budget->tuple_bytes[streamed], 4 * KIB)) +
           least_room(budget, streamed, PARTITIONED_ROW_BYTES);
}

uint64_t budget_chunk_room(const Budget *budget, Side held, RowVolume volume,
                           uint64_t largest_partition) {
    assert(budget->partitions > 1 && largest_partition <= volume.rows);
    Side streamed = other_side(held);
    uint64_t taken = block_bytes(budget, held, volume, largest_partition) +
                     partitioner_overhead(budget->partitioners[streamed]);
    return min_u64(partitioner_usable(budget->partitioners[streamed], budget->limit - taken),
                   useful_chunk_room(budget, streamed, volume.rows));
}

static bool overflows(const Budget *budget, Side held, RowVolume volume) {
    uint64_t margin = exchange_margin(budget->keyed[held], BUILD_ROW_BYTES);
    return volume.rows * BUILD_ROW_BYTES + volume.tuple_bytes + margin > budget->build_room;
}

bool budget_may_reverse(const Budget *budget, RowVolume built) {
    Side held = budget->build_side;
    return budget->semantics.reported_rows[other_side(held)] != REPORT_NONE &&
           overflows(budget, held, built);
}

uint64_t budget_peak(const Budget *budget, Side held, const RowVolume volumes[SIDES],
                     uint64_t largest_partition) {
    if (budget->is_pipelined) {
        return pipeline_budget_peak(budget, volumes[held].rows);
    }
    Side streamed = other_side(held);
    if (overflows(budget, held, volumes[held])) {
        return budget->limit;
    }
    uint64_t bytes = block_bytes(budget, held, volumes[held], largest_partition);
    if (budget->partitions > 1) {
        PartitionerShape shape = budget->partitioners[streamed];
        bytes += min_u64(
            partitioner_bytes(shape, volumes[streamed]),
            partitioner_overhead(shape) +
                with_page_ends(budget, useful_chunk_room(budget, streamed, volumes[held].rows)));
    }
    return min_u64(bytes, budget->limit);
}

/* The fixed part of a block's memory, whichever side it is built on. */
static uint64_t block_overhead(const Budget *budget) {
    uint64_t most = 0;
    for (Side held = LEFT; held < SIDES; held++) {
        PartitionerShape shape = budget->partitioners[held];
        uint64_t rows = (uint64_t)shape.threads * budget->partitions;
        uint64_t tables =
            (budget->partitions > 1 ? (uint64_t)shape.threads : 1) * hash_table_bytes(BATCH_ROWS);
        uint64_t chunk =
            partitioner_overhead(budget->partitioners[other_side(held)]) +
            with_page_ends(budget, least_room(budget, other_side(held), PARTITIONED_ROW_BYTES));
        most = max_u64(
            most, partitioner_overhead(shape) + tables + budget_flag_bytes(budget, held, rows) +
                      2 * (uint64_t)ARENA_ALIGNMENT + (budget->partitions > 1 ? chunk : 0));
    }
    return budget->plan_bytes + budget->lasting_bytes + most;
}

static void cut_into_passes(Budget *budget, const JoinSpec *spec, const Plan *plan,
                            const uint64_t rows[SIDES], uint32_t passes) {
    Side held = budget->build_side;
    budget->passes = passes;
    budget->pass_rows = rows[held] / passes;
    JoinSize sizes[SIDES];
    for (Side side = LEFT; side < SIDES; side++) {
        const TableFacts *table = &plan->inputs[side].table;
        sizes[side] =
            (JoinSize){rows[side] / passes, table_facts_width(table), table_facts_are_fixed(table)};
    }
    budget->partitions = local_join_fan_out(&spec->machine, sizes[held], sizes[other_side(held)]);
    if (budget->local_join && budget->partitions == 1) {
        budget->partitions = 4 * (uint32_t)spec->machine.threads;
    }
    for (Side side = LEFT; side < SIDES; side++) {
        JoinSize held_at_once = sizes[side];
        held_at_once.rows =
            min_u64(rows[side],
                    spec->memory_limit / max_u64(sizeof(Row), join_size_fixed_bytes(held_at_once)));
        budget->partitioners[side] =
            partitioner_shape(&spec->machine, budget->partitions, held_at_once);
    }
    uint64_t overhead = block_overhead(budget);
    budget->needed_bytes =
        overhead + with_page_ends(budget, max_u64(least_room(budget, LEFT, BUILD_ROW_BYTES),
                                                  least_room(budget, RIGHT, BUILD_ROW_BYTES)));
    budget->fits = budget->needed_bytes <= budget->limit;
    uint64_t free = min_u64(budget->limit - min_u64(overhead, budget->limit),
                            (uint64_t)TABLE_MAX_ROWS * BUILD_ROW_BYTES);
    budget->build_room = min_u64(partitioner_usable(budget->partitioners[LEFT], free),
                                 partitioner_usable(budget->partitioners[RIGHT], free));
}

/* Leaves a margin for the random variation of hashing, and for repeated keys. */
static bool fits_a_pass(const Budget *budget) {
    uint64_t rows =
        (uint64_t)(1.03 * (double)budget->pass_rows + 4 * sqrt((double)budget->pass_rows));
    Side held = budget->build_side;
    return budget->fits &&
           !overflows(budget, held, (RowVolume){rows, rows * budget->tuple_bytes[held]});
}

/* Each pass scans the tables again, which is not worthwhile for less than a batch of narrow
 * rows. */
static bool is_worth_cutting(const Budget *budget) {
    uint64_t row_bytes = BUILD_ROW_BYTES + budget->tuple_bytes[budget->build_side];
    return budget->pass_rows * row_bytes > (uint64_t)BATCH_ROWS * BUILD_ROW_BYTES &&
           budget->passes < INT32_MAX;
}

static void size_buffers(Budget *budget, const JoinSpec *spec, const Plan *plan) {
    uint64_t keyed = 0;
    uint64_t nulls = 0;
    budget->lasting_bytes = round_up(plan_filter_words(plan) * sizeof(uint64_t), ARENA_ALIGNMENT);
    for (Side side = LEFT; side < SIDES; side++) {
        const TableFacts *table = &plan->inputs[side].table;
        Route route = route_keyed(plan, side, 0, NULL, 0);
        Route null_route = route_nulls(plan, side, 0);
        budget->keyed[side] = exchange_shape(spec, &route, table->largest_shard);
        budget->nulls[side] = exchange_shape(spec, &null_route, table->most_nulls);
        double copied = table->row_bytes <= SMALL_TUPLE_BYTES ? 1
                        : route.is_local                      ? 0
                                                              : 1 - 1.0 / plan->nodes;
        budget->tuple_bytes[side] =
            format_is_wide(table->format) ? (uint64_t)ceil(table->row_bytes * copied) : 0;
        keyed += exchange_bytes(budget->keyed[side]);
        nulls = max_u64(
            nulls, budget->semantics.keeps_nulls[side] ? exchange_bytes(budget->nulls[side]) : 0);
        budget->lasting_bytes += round_up(
            match_bits_words(plan, &budget->semantics, side) * sizeof(uint64_t), ARENA_ALIGNMENT);
    }
    budget->lasting_bytes += max_u64(keyed, nulls);
}

static Budget divide_memory(const JoinSpec *spec, const Plan *plan) {
    Budget budget = {.semantics = semantics_of(spec->type, &plan->inputs[RIGHT].table),
                     .local_join = spec->local_join,
                     .limit = spec->memory_limit,
                     .plan_bytes = plan_bytes(plan)};
    size_buffers(&budget, spec, plan);
    uint64_t rows[SIDES] = {rows_per_node(plan, LEFT), rows_per_node(plan, RIGHT)};
    budget.build_side = building_cost(&budget, plan, LEFT, rows[LEFT]) <
                                building_cost(&budget, plan, RIGHT, rows[RIGHT])
                            ? LEFT
                            : RIGHT;
    cut_into_passes(&budget, spec, plan, rows, 1);
    while (!fits_a_pass(&budget) && is_worth_cutting(&budget)) {
        cut_into_passes(&budget, spec, plan, rows, budget.passes + 1 + budget.passes / 16);
    }
    return budget;
}

Budget budget_of(const JoinSpec *spec, const Plan *plan) {
    assert(spec->machine.threads > 0 && plan->nodes > 0);
    if (spec->pipeline) {
        return pipeline_budget(spec, plan);
    }
    Budget budget = divide_memory(spec, plan);
    /* Buffers grow with the limit, so the least limit that fits is found by iteration. */
    JoinSpec larger = *spec;
    for (Budget trial = budget; !trial.fits; trial = divide_memory(&larger, plan)) {
        budget.needed_bytes = larger.memory_limit = trial.needed_bytes + trial.needed_bytes / 32;
    }
    RowVolume everything[SIDES];
    for (Side side = LEFT; side < SIDES; side++) {
        const TableFacts *table = &plan->inputs[side].table;
        uint64_t most = budget.keyed[side].slots
                            ? table->keyed_bytes
                            : table->keyed_rows * budget.keyed[side].small_tuple_bytes;
        everything[side] =
            (RowVolume){table->keyed_rows,
                        format_is_wide(table->format) ? min_u64(most, table->keyed_bytes) : 0};
    }
    assert(budget.passes > 0 && budget.partitions > 0);
    assert(budget.fits == (budget.needed_bytes <= budget.limit));
    Side held = budget.build_side;
    budget.may_overflow = overflows(&budget, held, everything[held]);
    uint64_t most = budget_peak(&budget, held, everything, everything[held].rows);
    budget.arena_bytes = most - min_u64(most, budget.plan_bytes);
    return budget;
}

bool budget_builds_in_place(const Budget *budget, const Plan *plan) {
    Side side = budget->build_side;
    return budget->partitions == 1 && budget->passes == 1 && !budget->may_overflow &&
           plan_keeps_local(plan, side) && !plan->inputs[side].filter_words &&
           !plan_routes_hot(plan, side);
}
