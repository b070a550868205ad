/* The model adds up each node's rows and traffic, and prices the busiest. Cold keys are taken to be
 * even; frequent keys count where the plan puts them. */
#include "mpi/model/estimate.h"

#include "kernels/base/memory.h"

#include <math.h>
#include <stdlib.h>

/* The cost of each step for a row, as a part of Speeds.row_seconds. */
static const double PARTITION_COST = 0.5;
static const double JOIN_COST = 0.45;
static const double OUTPUT_COST = 0.1;
static const double HOT_LOOKUP_COST = 0.3;
static const double FILTER_COST = 0.7;

double estimate_key_output(const Semantics *semantics, const KeyFacts *key) {
    return semantics->emits_pairs ? fmax(key->rows[LEFT], 1) * fmax(key->rows[RIGHT], 1)
                                  : key->rows[LEFT];
}

double estimate_cold_output(const Semantics *semantics, const TableFacts tables[SIDES]) {
    if (!semantics->emits_pairs) {
        return tables[LEFT].cold_rows;
    }
    /* The textbook guess: the side with fewer distinct keys finds them all in the other. */
    return fmin(tables[LEFT].cold_rows * tables[RIGHT].cold_repeats,
                tables[RIGHT].cold_rows * tables[LEFT].cold_repeats);
}

typedef struct {
    double rows, received, output;
} Load;

typedef struct {
    const Plan *plan;
    Semantics semantics;
    Load everywhere;
    Load *nodes;
    double lump; /* the most rows of one key on one node, which no passes can split */
    double sent; /* rows, by all nodes together */
} Model;

/* Adds `load` in equal parts to `count` nodes around the ring. */
static void add_load(Model *model, uint32_t first, uint32_t count, Load load) {
    uint32_t nodes = model->plan->nodes;
    model->sent += load.received;
    for (uint32_t i = 0; i < (count == nodes ? 1 : count); i++) {
        Load *sum = count == nodes ? &model->everywhere : &model->nodes[(first + i) % nodes];
        *sum = (Load){sum->rows + load.rows / count, sum->received + load.received / count,
                      sum->output + load.output / count};
    }
}

/* Adds `rows` rows of a side, each of which is joined on `copies` nodes. */
static void add_rows(Load *load, const Plan *plan, double rows, double copies, bool travels) {
    load->rows += rows * copies;
    load->received += travels ? rows * copies * (plan->nodes - 1) / plan->nodes : 0;
}

static void add_unplanned_rows(Load *load, const Plan *plan, Side side, double rows) {
    bool hashed = plan->moves[side] == MOVE_HASH && plan->tables[side].storage != STORED_BY_KEY;
    add_rows(load, plan, rows, plan_copies_all(plan, side) ? plan->nodes : 1,
             hashed || plan->moves[side] == MOVE_BROADCAST);
}

static void add_key(Model *model, const KeyFacts *key) {
    const Plan *plan = model->plan;
    size_t number = key_index_find(&plan->hot_index, key->key);
    const HotKey *hot = number == KEY_ABSENT ? NULL : &plan->hot_keys[number];
    Load load = {.output = estimate_key_output(&model->semantics, key)};
    bool spread = plan->bucket_nodes != NULL;
    for (Side side = LEFT; side < SIDES; side++) {
        if (hot && !plan_copies_all(plan, side)) {
            add_rows(&load, plan, key->rows[side], hot_key_copies(hot, side), !hot->stays[side]);
        } else {
            add_unplanned_rows(&load, plan, side, key->rows[side]);
        }
        spread |= plan->moves[side] == MOVE_STAY && plan->tables[side].storage != STORED_BY_KEY;
    }
    uint32_t holders = hot                             ? hot->lines[LEFT] * hot->lines[RIGHT]
                       : spread && !plan->bucket_nodes ? plan->nodes
                                                       : 1;
    model->lump = fmax(model->lump, load.rows / holders);
    if (hot && !plan->bucket_nodes) {
        add_load(model, hot->first_node, holders, load);
    } else {
        add_load(model, node_of_key(key->key, plan->nodes), spread ? plan->nodes : 1, load);
    }
}

static void add_cold_rows(Model *model, Side side) {
    const Plan *plan = model->plan;
    const TableFacts *table = &plan->tables[side];
    double rows = table->cold_rows * (plan_filters(plan, side) ? plan->filter_passes : 1);
    if (plan->moves[side] == MOVE_STAY && table->storage != STORED_BY_KEY) {
        rows *= (double)table->largest_shard * plan->nodes / fmax((double)table->keyed_rows, 1);
    }
    Load load = {0};
    add_unplanned_rows(&load, plan, side, rows);
    add_load(model, 0, plan->nodes, load);
    if (model->semantics.keeps_nulls[side]) {
        NullMove move = plan->null_moves[side];
        Load nulls = {.output = (double)table->null_rows};
        add_rows(&nulls, plan, move == NULLS_STAY ? 0 : nulls.output, 1, true);
        add_load(model, node_of_null(plan->nodes), move == NULLS_HASH ? 1 : plan->nodes, nulls);
    }
}

/* The work that a node does on its stored rows before they travel. */
static double scanning_cost(const Plan *plan, const Machine *machine) {
    bool partitions =
        local_join_fan_out(machine, plan_rows_per_node(plan, plan_build_side(plan))) > 1;
    double cost = 0;
    for (Side side = LEFT; side < SIDES; side++) {
        bool hot = plan_routes_hot(plan, side);
        bool copies = partitions || hot || !plan_keeps_local(plan, side);
        cost += (double)plan->tables[side].largest_shard *
                ((copies ? PARTITION_COST : 0) + (hot ? HOT_LOOKUP_COST : 0) +
                 (plan->filter_words ? FILTER_COST : 0));
    }
    return cost;
}

static Estimate price(const Model *model, const JoinSpec *spec) {
    const Plan *plan = model->plan;
    Load most = {0};
    for (uint32_t node = 0; node < plan->nodes; node++) {
        most = (Load){fmax(most.rows, model->nodes[node].rows),
                      fmax(most.received, model->nodes[node].received),
                      fmax(most.output, model->nodes[node].output)};
    }
    Estimate estimate = {.busiest_rows = most.rows + model->everywhere.rows};
    double travelling = fmax(most.received + model->everywhere.received, model->sent / plan->nodes);
    estimate.busiest_bytes =
        travelling * (double)sizeof(Row) + (double)plan_merge_traffic(plan, plan->filter_words);
    double cost = scanning_cost(plan, &spec->machine) + estimate.busiest_rows * JOIN_COST +
                  (most.output + model->everywhere.output) * OUTPUT_COST;
    /* Each further pass reads the tables again. */
    double passes =
        ceil(1.25 * estimate.busiest_rows * (double)sizeof(Row) / (double)spec->memory_limit);
    bool copies_rows =
        !plan_keeps_local(plan, other_side(plan_build_side(plan))) ||
        local_join_fan_out(&spec->machine, plan_rows_per_node(plan, plan_build_side(plan))) > 1;
    passes = copies_rows ? fmax(passes, 1) : 1;
    cost += (passes - 1) * PARTITION_COST *
            (double)(plan->tables[LEFT].largest_shard + plan->tables[RIGHT].largest_shard);
    estimate.seconds =
        cost * spec->speeds.row_seconds + estimate.busiest_bytes * spec->speeds.byte_seconds;
    estimate.fits =
        2 * passes <= SLICES &&
        (!copies_rows || 1.25 * model->lump * (double)sizeof(Row) <= (double)spec->memory_limit);
    return estimate;
}

Estimate estimate_plan(const Plan *plan, const Statistics *statistics, const JoinSpec *spec) {
    Model model = {.plan = plan, .semantics = semantics_of(spec->type, plan->tables)};
    model.nodes = memory_new(plan->nodes, sizeof(Load));
    for (size_t i = 0; i < statistics->key_count; i++) {
        add_key(&model, &statistics->keys[i]);
    }
    add_cold_rows(&model, LEFT);
    add_cold_rows(&model, RIGHT);
    add_load(&model, 0, plan->nodes,
             (Load){.output = estimate_cold_output(&model.semantics, plan->tables)});
    Estimate estimate = price(&model, spec);
    free(model.nodes);
    return estimate;
}
