/* The inputs are counts of rows, and the result is a Work in rows and bytes. A frequent key (one
 * that the statistics list) is charged to the nodes on which the plan joins it. All other keys
 * are cold, and are assumed to hash evenly over the P nodes:
 *
 *   rows on a node   = cold rows / P + sum over its frequent keys of rows * copies / nodes used
 *   bytes received   = rows that move to the node * (P - 1) / P * bytes per row
 *   output of a key  = left rows * right rows, or the left rows alone in a semi or anti join
 *
 * The estimate prices one node that has the maximum of each count. */
#include "mpi/plan/cost/estimate.h"

#include "kernels/base/memory.h"
#include "mpi/plan/cost/forecast.h"
#include "mpi/plan/memory/budget.h"

#include <math.h>
#include <stdlib.h>

double estimate_key_output(const Semantics *semantics, const KeyFacts *key) {
    return semantics->emits_pairs ? fmax(key->rows[LEFT], 1) * fmax(key->rows[RIGHT], 1)
                                  : key->rows[LEFT];
}

double estimate_cold_output(const Semantics *semantics, const TableFacts tables[SIDES]) {
    return semantics->emits_pairs ? cold_pairs(tables) : tables[LEFT].cold_rows;
}

/* Expected numbers of rows on a node. They may be fractional. */
enum { KEYED, ARRIVING = KEYED + SIDES, NULLS = ARRIVING + SIDES, OUTPUT = NULLS + SIDES, COUNTS };

typedef struct {
    double of[COUNTS];
} RowCounts;

typedef struct {
    const Plan *plan;
    const Budget *budget;
    RowCounts everywhere;
    RowCounts *nodes;
    double travelling[SIDES]; /* rows that change node, summed over all nodes */
    double largest_key_rows;  /* the most build rows of one key on one node */
} LoadModel;

/* Divides `counts` evenly among `count` consecutive nodes from `first`, wrapping around. */
static void spread(LoadModel *model, uint32_t first, uint32_t count, RowCounts counts) {
    uint32_t nodes = model->plan->nodes;
    model->travelling[LEFT] += counts.of[ARRIVING + LEFT];
    model->travelling[RIGHT] += counts.of[ARRIVING + RIGHT];
    for (uint32_t i = 0; i < (count == nodes ? 1 : count); i++) {
        RowCounts *sum = count == nodes ? &model->everywhere : &model->nodes[(first + i) % nodes];
        for (size_t kind = 0; kind < COUNTS; kind++) {
            sum->of[kind] += counts.of[kind] / count;
        }
    }
}

/* The counts for `rows` of a side, each of which is joined on `copies` nodes. */
static RowCounts counts_of(const Plan *plan, Side side, double rows, double copies, bool travels) {
    RowCounts counts = {0};
    counts.of[KEYED + side] = rows * copies;
    counts.of[ARRIVING + side] = travels ? rows * copies * (plan->nodes - 1) / plan->nodes : 0;
    return counts;
}

static RowCounts unplanned_counts(const Plan *plan, Side side, double rows) {
    return counts_of(plan, side, rows, plan_copies_all(plan, side) ? plan->nodes : 1,
                     !plan_keeps_cold_rows(plan, side));
}

/* Whether a side stays in place although it is not distributed by its join key. */
static bool is_scattered(const Plan *plan, Side side) {
    return plan->inputs[side].move == MOVE_STAY &&
           plan->inputs[side].table.distribution.columns != BY_KEY;
}

static void add_key(LoadModel *model, const KeyFacts *key, double output_rows) {
    const Plan *plan = model->plan;
    const HotKey *hot = plan_hot_key(plan, key->key);
    uint32_t first = hot ? hot->first_node : placement_node(&plan->placement, key->key);
    uint32_t holders = hot ? hot->lines[LEFT] * hot->lines[RIGHT]
                       : is_scattered(plan, LEFT) || is_scattered(plan, RIGHT) ? plan->nodes
                                                                               : 1;
    /* A plan that reassigns buckets evens out the load around this key, so only the total
     * matters. */
    uint32_t sharers = plan->placement.bucket_nodes ? plan->nodes : holders;
    for (Side side = LEFT; side < SIDES; side++) {
        bool is_everywhere = plan_copies_all(plan, side);
        RowCounts counts = hot && !is_everywhere
                               ? counts_of(plan, side, key->rows[side], hot_key_copies(hot, side),
                                           !hot->stays[side])
                               : unplanned_counts(plan, side, key->rows[side]);
        spread(model, first, is_everywhere ? plan->nodes : sharers, counts);
        if (side == model->budget->build_side) {
            model->largest_key_rows =
                fmax(model->largest_key_rows,
                     counts.of[KEYED + side] / (is_everywhere ? plan->nodes : holders));
        }
    }
    spread(model, first, sharers, (RowCounts){.of[OUTPUT] = output_rows});
}

static void add_cold_rows(LoadModel *model, Side side) {
    const Plan *plan = model->plan;
    const Movement *input = &plan->inputs[side];
    const TableFacts *table = &input->table;
    double rows = table->cold_rows * input->filter_passes;
    if (is_scattered(plan, side)) {
        rows *= (double)table->largest_shard * plan->nodes / fmax((double)table->keyed_rows, 1);
    }
    spread(model, 0, plan->nodes, unplanned_counts(plan, side, rows));
    if (model->budget->semantics.keeps_nulls[side]) {
        Route route = route_nulls(plan, side, 0);
        RowCounts nulls = counts_of(plan, side, (double)table->null_rows, 1, !route.is_local);
        nulls.of[OUTPUT] = nulls.of[NULLS + side] = nulls.of[KEYED + side];
        nulls.of[KEYED + side] = 0;
        double together = input->null_move == NULLS_HASH
                              ? (double)table->wholly_null_rows / fmax((double)table->null_rows, 1)
                              : 0;
        RowCounts on_one_node = nulls;
        for (size_t kind = 0; kind < COUNTS; kind++) {
            on_one_node.of[kind] *= together;
            nulls.of[kind] -= on_one_node.of[kind];
        }
        spread(model, placement_node(&plan->placement, NULL_KEY), 1, on_one_node);
        spread(model, 0, plan->nodes, nulls);
    }
}

static uint64_t whole(double count) {
    return (uint64_t)fmin(count, 0x1p56);
}

/* The work of a node that has the maximum of every count. */
static Work busiest_work(const LoadModel *model, const double sender_excess[SIDES]) {
    const Plan *plan = model->plan;
    RowCounts most = model->everywhere;
    for (uint32_t node = 0; node < plan->nodes; node++) {
        for (size_t kind = 0; kind < COUNTS; kind++) {
            most.of[kind] =
                fmax(most.of[kind], model->everywhere.of[kind] + model->nodes[node].of[kind]);
        }
    }
    uint64_t merging = match_bits_traffic(plan, &model->budget->semantics);
    Work work = {.output_rows = whole(most.of[OUTPUT]), .traffic = {merging, merging, 0}};
    uint64_t stored_rows = 0;
    for (Side side = LEFT; side < SIDES; side++) {
        const TableFacts *table = &plan->inputs[side].table;
        uint64_t arriving = whole(most.of[ARRIVING + side] * table->row_bytes);
        work.rows[side] = whole(most.of[KEYED + side] + most.of[NULLS + side]);
        work.keyed[side] =
            (RowVolume){whole(most.of[KEYED + side]),
                        whole(most.of[KEYED + side] * (double)model->budget->tuple_bytes[side])};
        work.traffic.bytes_received += arriving;
        work.traffic.bytes_sent += whole(model->travelling[side] * table->row_bytes / plan->nodes *
                                         (1 + sender_excess[side]));
        stored_rows += table->largest_shard;
    }
    uint64_t built = work.keyed[model->budget->build_side].rows;
    work.largest_partition = whole(
        fmin((double)built, model->largest_key_rows + (double)built / model->budget->partitions));
    work_complete(&work, model->budget, stored_rows);
    return work;
}

static double load_of(const RowCounts *counts, bool with_output) {
    const double *of = counts->of;
    return of[KEYED + LEFT] + of[KEYED + RIGHT] + of[NULLS + LEFT] + of[NULLS + RIGHT] +
           with_output * of[OUTPUT];
}

static double busiest_load(const LoadModel *model, bool with_output) {
    double most = 0;
    for (uint32_t node = 0; node < model->plan->nodes; node++) {
        most = fmax(most, load_of(&model->nodes[node], with_output));
    }
    return most + load_of(&model->everywhere, with_output);
}

Estimate estimate_plan(const Plan *plan, const Statistics *statistics, const JoinSpec *spec) {
    Budget budget = budget_of(spec, plan);
    LoadModel model = {
        .plan = plan, .budget = &budget, .nodes = memory_new(plan->nodes, sizeof(RowCounts))};
    const double *known = statistics->output_rows;
    for (size_t i = 0; i < statistics->key_count; i++) {
        const KeyFacts *key = &statistics->keys[i];
        add_key(&model, key, known ? known[i] : estimate_key_output(&budget.semantics, key));
    }
    add_cold_rows(&model, LEFT);
    add_cold_rows(&model, RIGHT);
    double cold_output = known ? known[statistics->key_count]
                               : estimate_cold_output(&budget.semantics, statistics->tables);
    spread(&model, 0, plan->nodes, (RowCounts){.of[OUTPUT] = cold_output});
    Work work = busiest_work(&model, statistics->sender_excess);
    double bytes_sent = (double)match_bits_traffic(plan, &budget.semantics) * plan->nodes;
    for (Side side = LEFT; side < SIDES; side++) {
        bytes_sent += model.travelling[side] * plan->inputs[side].table.row_bytes;
    }
    Forecast time =
        forecast_join((Works){&work, 1, bytes_sent / plan->nodes}, plan, &budget, &spec->speeds);
    Estimate estimate = {
        .seconds = time.seconds,
        .busiest_rows = (double)(work.rows[LEFT] + work.rows[RIGHT]),
        .busiest_bytes = fmax((double)work.traffic.bytes_sent, (double)work.traffic.bytes_received),
        .fits = budget.fits,
        .fixed_seconds =
            time.bound_seconds[BOTTLENECK_LATENCY] + time.bound_seconds[BOTTLENECK_PLANNING],
        .busiest_load = busiest_load(&model, true),
        .busiest_input = busiest_load(&model, false),
        .bytes_sent = bytes_sent};
    free(model.nodes);
    return estimate;
}
