/* Balances input and output together, and moves as few rows as that allows.
 *
 * A key's weight is the bytes of its rows on both sides plus those of its output. A key whose
 * rows are already spread evenly stays in place if that saves traffic. Any other heavy key is
 * cut into a grid of small cells, which is placed on the least loaded run of consecutive nodes.
 * The light keys are hashed to buckets, and the buckets are assigned so as to even out the
 * remaining differences. */
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "mpi/plan/cost/estimate.h"
#include "mpi/plan/packing.h"
#include "mpi/plan/strategy.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    Plan *plan;
    const Statistics *statistics;
    Semantics semantics;
    double output_bytes; /* what an output row weighs: the mean of its two halves */
    double cell_weight;  /* what a cell should weigh */
    double *node_weights, *bucket_weights;
    double on_grids;   /* the sum of the nodes' weights */
    double everywhere; /* the weight of the keys that stay, on each node */
} Balance;

static double bytes_of(const Balance *balance, const KeyFacts *key, Side side) {
    return key_bytes(balance->statistics, key, side);
}

static double output_weight(const Balance *balance, const KeyFacts *key) {
    return estimate_key_output(&balance->semantics, key) * balance->output_bytes;
}

static double key_weight(const Balance *balance, const KeyFacts *key) {
    return bytes_of(balance, key, LEFT) + bytes_of(balance, key, RIGHT) +
           output_weight(balance, key);
}

typedef struct {
    uint32_t lines[SIDES];
    double bytes, cell_weight; /* `bytes` counts copies */
    double added_load;         /* what it adds to the busiest node */
} Grid;

static Grid grid_of(const Balance *balance, const KeyFacts *key, uint32_t left, uint32_t right) {
    double nodes = balance->plan->nodes;
    double cells = (double)left * right;
    Grid grid = {{left, right},
                 bytes_of(balance, key, LEFT) * right + bytes_of(balance, key, RIGHT) * left,
                 0,
                 0};
    double weight = grid.bytes + output_weight(balance, key);
    grid.cell_weight = weight / cells;
    /* The more nodes have a cell, the less each of them exceeds the mean. */
    grid.added_load =
        weight / nodes + fmax(0, grid.cell_weight - balance->cell_weight) * (1 - cells / nodes);
    return grid;
}

static Grid best_grid(const Balance *balance, const KeyFacts *key) {
    uint32_t nodes = balance->plan->nodes;
    Grid best = grid_of(balance, key, 1, 1);
    uint32_t cells = (uint32_t)fmin(ceil(best.cell_weight / balance->cell_weight), nodes);
    for (; cells > 1; cells /= 2) {
        for (uint32_t few = 1; few * few <= cells; few++) {
            uint32_t many = (uint32_t)min_u64(divide_up(cells, few), nodes / few);
            Grid grid = larger_side_of(balance->statistics, key) == LEFT
                            ? grid_of(balance, key, many, few)
                            : grid_of(balance, key, few, many);
            best = grid.added_load < best.added_load ? grid : best;
        }
    }
    return best;
}

/* Grows with the square of a node's weight above `level`. With a linear penalty, the few light
 * nodes that a large grid left out would attract grid after grid, and overload their neighbours. */
static double overload_penalty(double weight, double level) {
    return weight > level ? (weight - level) * (weight - level) : 0;
}

/* The start of the least loaded run of `length` consecutive nodes, wrapping around. */
static uint32_t lightest_run(const Balance *balance, uint32_t length) {
    const double *weights = balance->node_weights;
    uint32_t nodes = balance->plan->nodes;
    double level = balance->on_grids / nodes - balance->cell_weight;
    uint32_t best = 0;
    double above_best = 0;
    for (uint32_t first = 1, last = length; first < nodes; first++, last++) {
        above_best += overload_penalty(weights[last < nodes ? last : last - nodes], level) -
                      overload_penalty(weights[first - 1], level);
        best = above_best < 0 ? first : best;
        above_best = above_best < 0 ? 0 : above_best;
    }
    return best;
}

static void place_grid(Balance *balance, const KeyFacts *key, const Grid *grid) {
    uint32_t nodes = balance->plan->nodes;
    uint32_t cells = grid->lines[LEFT] * grid->lines[RIGHT];
    uint32_t first = cells == nodes ? 0 : lightest_run(balance, cells);
    plan_add_grid(balance->plan, key, first, grid->lines);
    /* If a grid leaves out only a few nodes, they count as covered. Leaving them light costs the
     * others little, while filling them up would overload them if the key's weight is
     * overestimated. */
    uint32_t covered =
        !recount_is_whole(&balance->statistics->recount) && nodes - cells <= nodes / 16 ? nodes
                                                                                        : cells;
    for (uint32_t cell = 0; cell < covered; cell++) {
        balance->node_weights[(first + cell) % nodes] += grid->cell_weight;
    }
    balance->on_grids += covered * grid->cell_weight;
}

static void place_key(Balance *balance, const KeyFacts *key) {
    Plan *plan = balance->plan;
    Grid grid = best_grid(balance, key);
    Side larger = larger_side_of(balance->statistics, key);
    double weight = key_weight(balance, key);
    double copies = bytes_of(balance, key, other_side(larger)) * plan->nodes;
    bool lies_everywhere = key->even[larger] && key->rows[larger] >= plan->nodes;
    if (lies_everywhere && copies <= grid.bytes && copies <= STAYING_OVERHEAD * weight) {
        plan_add_spread(plan, key, larger, true);
        balance->everywhere += (weight + copies) / plan->nodes;
    } else if (grid.lines[LEFT] * grid.lines[RIGHT] > 1) {
        place_grid(balance, key, &grid);
    } else {
        balance->bucket_weights[bucket_of_key(key->key, plan->nodes)] += weight;
    }
}

static bool is_stored_evenly(const Plan *plan, Side side) {
    const TableFacts *table = &plan->inputs[side].table;
    return shards_are_even(table->largest_shard, table->keyed_rows, plan->nodes);
}

/* NULL-key rows stay in place if they are spread evenly, and so does a table that is joined with
 * a replicated one. */
static void choose_moves(Plan *plan) {
    for (Side side = LEFT; side < SIDES; side++) {
        const TableFacts *table = &plan->inputs[side].table;
        bool even_nulls = shards_are_even(table->most_nulls, table->null_rows, plan->nodes);
        plan_move_nulls(plan, side, even_nulls ? NULLS_STAY : NULLS_SPREAD);
        if (plan->inputs[side].move == MOVE_STAY && !is_stored_evenly(plan, side)) {
            plan->inputs[side].move = MOVE_HASH;
        }
    }
}

/* `cold` receives the weight of the cold keys, split by the side whose rows it follows. */
static void weigh_tables(Balance *balance, double cold[SIDES]) {
    const Statistics *statistics = balance->statistics;
    const TableFacts *tables = statistics->tables;
    balance->output_bytes = balance->semantics.emits_pairs
                                ? (tables[LEFT].row_bytes + tables[RIGHT].row_bytes) / 2
                                : tables[LEFT].row_bytes;
    cold[LEFT] = tables[LEFT].cold_rows * tables[LEFT].row_bytes;
    cold[RIGHT] = tables[RIGHT].cold_rows * tables[RIGHT].row_bytes;
    cold[balance->semantics.emits_pairs ? side_of_most_repeats(tables) : LEFT] +=
        estimate_cold_output(&balance->semantics, tables) * balance->output_bytes;
    double total = cold[LEFT] + cold[RIGHT];
    for (size_t i = 0; i < statistics->key_count; i++) {
        total += key_weight(balance, &statistics->keys[i]);
    }
    balance->cell_weight = total / statistics->nodes * CELL_SHARE;
}

static void weigh_buckets(Balance *balance, Side side, double cold) {
    size_t buckets = (size_t)balance->plan->nodes * BUCKETS_PER_NODE;
    const double *shares = balance->statistics->bucket_shares[side];
    for (size_t bucket = 0; bucket < buckets; bucket++) {
        balance->bucket_weights[bucket] += shares ? cold * shares[bucket] : cold / (double)buckets;
    }
}

/* A small excess of output is worth many light rows, so correcting it makes the traffic uneven.
 * That pays only if the weights are counted, and among so many nodes that the largest of their
 * errors is several percent already. */
static double tolerance_of(const Statistics *statistics) {
    enum { MANY_NODES = 1024 };
    return recount_is_whole(&statistics->recount) && statistics->nodes >= MANY_NODES ? 0.002
                                                                                     : 0.015;
}

static void plan_balanced(Plan *plan, const Statistics *statistics, const JoinSpec *spec) {
    choose_moves(plan);
    if (plan->inputs[LEFT].move != MOVE_HASH && plan->inputs[RIGHT].move != MOVE_HASH) {
        return;
    }
    size_t buckets = (size_t)plan->nodes * BUCKETS_PER_NODE;
    Balance balance = {plan, statistics,
                       .semantics = semantics_of(spec->type, &statistics->tables[RIGHT])};
    balance.node_weights = memory_new(plan->nodes + buckets, sizeof(double));
    balance.bucket_weights = balance.node_weights + plan->nodes;
    double cold[SIDES];
    weigh_tables(&balance, cold);
    for (size_t i = 0; i < statistics->key_count; i++) {
        place_key(&balance, &statistics->keys[i]);
    }
    weigh_buckets(&balance, LEFT, cold[LEFT]);
    weigh_buckets(&balance, RIGHT, cold[RIGHT]);
    for (uint32_t node = 0; node < plan->nodes; node++) {
        balance.node_weights[node] += balance.everywhere;
    }
    /* Another database's even placement has no buckets of ours, and is better left as it is. */
    bool lies_well = (plan_keeps_cold_rows(plan, LEFT) || plan_keeps_cold_rows(plan, RIGHT)) &&
                     is_stored_evenly(plan, LEFT) && is_stored_evenly(plan, RIGHT);
    if (plan->placement.function == &placement_hash || !lies_well) {
        plan_assign_buckets(plan,
                            packing_place_buckets(balance.node_weights, balance.bucket_weights,
                                                  plan->nodes, tolerance_of(statistics)));
        plan->packs_by_counts = statistics->recount.weighs_buckets;
    }
    free(balance.node_weights);
}

const Strategy strategy_balanced = {
    "balanced", SKEWBENCH_WEIGHTS, plan_balanced, {SAMPLE_PARAMETER(2048)}};
