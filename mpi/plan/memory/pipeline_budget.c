/* The budget of a query's join, in bytes on one node. The probe side streams, so the join holds
 *
 *   plan + Bloom filter + exchange buffers + the table of its build side
 *
 * If that table would take over two thirds of the room that the query has left, the keys are joined
 * in passes whose tables take a third. Each pass runs the probe side's pipeline again. */
#include "mpi/plan/memory/budget.h"

#include "kernels/base/numbers.h"

#include <math.h>

/* Up to here an array takes about the room of a hash table. A few more slots are allowed, if there
 * are enough probes to pay for clearing them. */
enum { MOST_SLOTS_PER_ROW = 8, MOST_FREE_SLOTS = 16384, PROBES_PER_FREE_SLOT = 4 };

/* A smaller table is not cut, as the join's other memory would then be the larger part. */
enum { LEAST_PASS_BYTES = 64 * KIB };

/* All the exchanges of a pipeline hold their buffers at once, and those take about four rounds. So
 * a round is no larger than a quarter of what a node has to send. */
ExchangeShape pipeline_exchange_shape(const JoinSpec *spec, const Plan *plan, Side side,
                                      bool keeps_nulls) {
    enum { LEAST_ROUNDS = 4, SMALL_ROUND_BYTES = 128 * KIB };
    const TableFacts *table = &plan->inputs[side].table;
    Route route = route_keyed(plan, side, 0, NULL, 0);
    if (route.is_local && keeps_nulls) {
        route = route_nulls(plan, side, 0);
    }
    uint64_t rows = table->largest_shard + table->most_nulls;
    double bytes =
        (double)rows * table->row_bytes * (route.way == ROUTE_BROADCAST ? plan->nodes : 1);
    JoinSpec smaller = *spec;
    smaller.schedule.round_bytes = (uint64_t)fmin((double)spec->schedule.round_bytes,
                                                  fmax(bytes / LEAST_ROUNDS, SMALL_ROUND_BYTES));
    smaller.schedule.spare_round_bytes = 0;
    return exchange_shape(&smaller, &route, table->is_estimated ? MAX_ROWS / MIB : rows);
}

static uint64_t rows_on_a_node(const Plan *plan, Side side) {
    const TableFacts *table = &plan->inputs[side].table;
    return plan_copies_all(plan, side)    ? table->keyed_rows
           : plan_keeps_local(plan, side) ? table->largest_shard
                                          : divide_up(table->keyed_rows, plan->nodes);
}

/* Keys surely repeat if the rows outnumber them. */
static bool suits_an_array(const BuildShape *shape, const Plan *plan, Side side) {
    uint64_t free_slots =
        min_u64(rows_on_a_node(plan, other_side(side)) / PROBES_PER_FREE_SLOT, MOST_FREE_SLOTS);
    return shape->key_range <=
               min_u64(rows_on_a_node(plan, side) * MOST_SLOTS_PER_ROW + free_slots, UINT32_MAX) &&
           (!shape->keeps_repeats || plan->inputs[side].table.keyed_rows <= shape->key_range);
}

/* Only where repeats do not matter is an array sure to stay one. */
static uint64_t safe_table_bytes(const JoinSpec *spec, const Plan *plan, Side side) {
    BuildShape shape = spec->pipeline->shapes[side];
    shape.key_range *= !shape.keeps_repeats && suits_an_array(&shape, plan, side);
    return build_table_bytes(&shape, rows_on_a_node(plan, side));
}

/* A side that is on every node is built on, as in a database. But a table that the user has asked
 * to broadcast may be by far the larger, and then streams if none of its rows is emitted alone. */
static bool streams_its_broadcast(const Plan *plan, const Semantics *semantics, Side side) {
    const TableFacts *other = &plan->inputs[other_side(side)].table;
    return plan->inputs[side].move == MOVE_BROADCAST && !other->is_produced &&
           semantics->reported_rows[side] == REPORT_NONE &&
           other->keyed_bytes < plan->inputs[side].table.keyed_bytes;
}

static Side build_side_of(const JoinSpec *spec, const Plan *plan, const Semantics *semantics) {
    for (Side side = LEFT; side < SIDES && plan->nodes > 1; side++) {
        if (plan_copies_all(plan, side)) {
            return streams_its_broadcast(plan, semantics, side) ? other_side(side) : side;
        }
    }
    if (plan->inputs[LEFT].table.is_produced != plan->inputs[RIGHT].table.is_produced) {
        return plan->inputs[LEFT].table.is_produced ? RIGHT : LEFT;
    }
    return safe_table_bytes(spec, plan, RIGHT) < safe_table_bytes(spec, plan, LEFT) ? RIGHT : LEFT;
}

static void size_buffers(Budget *budget, const JoinSpec *spec, const Plan *plan) {
    uint64_t words = plan_filter_words(plan);
    for (Side side = LEFT; side < SIDES; side++) {
        budget->keyed[side] =
            pipeline_exchange_shape(spec, plan, side, budget->semantics.keeps_nulls[side]);
        budget->lasting_bytes =
            max_u64(budget->lasting_bytes, exchange_channel_bytes(budget->keyed[side]));
        words += match_bits_words(plan, &budget->semantics, side);
    }
    budget->lasting_bytes += words * sizeof(uint64_t);
}

/* The rows that are emitted alone are copied out of the table. */
static uint64_t table_bytes(const BuildShape *shape, uint64_t rows) {
    return build_table_bytes(shape, rows) + shape->is_marked * rows * shape->width * sizeof(Word);
}

/* An array keeps what a hash table would need, in case a key repeats. It need not if it has just as
 * many rows as slots, which is all but proof of a primary key. */
static void choose_table(Budget *budget, const Plan *plan, uint64_t room) {
    Side side = budget->build_side;
    uint64_t rows = rows_on_a_node(plan, side);
    BuildShape array = budget->table;
    bool is_complete = plan->inputs[side].table.keyed_rows == array.key_range;
    array.width = is_complete ? array.array_width : array.width;
    budget->table.key_range = 0;
    if (array.key_range && suits_an_array(&array, plan, side) &&
        table_bytes(&array, rows) <= room) {
        budget->needs_its_array =
            array.width < budget->table.width || table_bytes(&budget->table, rows) > room;
        budget->table = array;
    }
}

Budget pipeline_budget(const JoinSpec *spec, const Plan *plan) {
    Semantics semantics = semantics_of(spec->type, &plan->inputs[RIGHT].table);
    Side side = build_side_of(spec, plan, &semantics);
    Budget budget = {.semantics = semantics,
                     .build_side = side,
                     .partitions = 1,
                     .limit = spec->pipeline->room,
                     .plan_bytes = plan_bytes(plan) - plan->statistics_bytes,
                     .build_room = INT64_MAX,
                     .is_pipelined = true,
                     .table = spec->pipeline->shapes[side]};
    size_buffers(&budget, spec, plan);
    uint64_t rows = rows_on_a_node(plan, side);
    uint64_t third = max_u64(budget.limit / 3, LEAST_PASS_BYTES);
    choose_table(&budget, plan, 2 * third);
    uint64_t bytes = table_bytes(&budget.table, rows);
    uint64_t passes = max_u64(bytes <= 2 * third ? 1 : divide_up(bytes, third),
                              budget.table.key_range ? 1 : divide_up(rows, TABLE_MAX_ROWS / 2));
    budget.passes = (uint32_t)clamp_u64(passes, 1, INT32_MAX);
    budget.pass_rows = rows / budget.passes;
    budget.fits = budget.passes == 1;
    return budget;
}

uint64_t pipeline_budget_peak(const Budget *budget, uint64_t rows) {
    return budget->plan_bytes + budget->lasting_bytes +
           build_table_bytes(&budget->table, rows / budget->passes);
}
