/* The plan that a database would run for a remedy. A hint is the plan of the strategy `broadcast`
 * or `partial`, a split that of `prpd`, and a key filter that of `filter`. */
#include "harness/advise/joins/joins.h"

#include "kernels/base/numbers.h"
#include "mpi/plan/strategy.h"

/* The side that goes to every node whole, or SIDES. */
static Side copied_side(const JoinCase *join, const Remedy *remedy) {
    if (remedy->kind == REMEDY_NONE || remedy->kind == REMEDY_FILTER) {
        Side side = remedy->kind == REMEDY_NONE ? RIGHT : remedy->side;
        return join->dialect->joins.broadcasts_right && !join_case_preserves(join, side) ? side
                                                                                         : SIDES;
    }
    return remedy->kind == REMEDY_BROADCAST || remedy->kind == REMEDY_REPLICATE ||
                   remedy->kind == REMEDY_UNMATCHED
               ? remedy->side
               : SIDES;
}

/* The nodes over which salted rows would be as even as they are on the fullest of all nodes. That
 * one gets about mean + sqrt(2 mean ln nodes) of the SALTS salts. */
static uint32_t salted_nodes(uint32_t nodes) {
    double mean = (double)SALTS / nodes;
    return (uint32_t)fmax(round(SALTS / fmax(mean + sqrt(2 * mean * log(nodes)), 3)), 1);
}

/* The side whose rows of value number `index` are spread, or SIDES. */
static Side spread_side(const Remedy *remedy, size_t index) {
    return index >= MAX_LISTED_VALUES      ? SIDES
           : remedy->spreads[LEFT][index]  ? LEFT
           : remedy->spreads[RIGHT][index] ? RIGHT
                                           : SIDES;
}

/* Sets a value's rows on one side. What a remedy drops or copies also changes the table's size. */
static void set_rows(JoinStatistics *statistics, double rows[SIDES], Side side, double count) {
    statistics->inputs[side].rows += count - rows[side];
    rows[side] = count;
}

/* The plan's own hash decides its node for NULL, so the nodes are renumbered to agree with it. */
static void add_values(JoinStatistics *statistics, const JoinCase *join, const Remedy *remedy) {
    uint32_t nodes = join->nodes, shift = node_of_key(NULL_KEY, nodes) + nodes - join->null_node;
    for (size_t i = 0; i < join->values.count; i++) {
        const FrequentValue *value = &join->values.items[i];
        double rows[SIDES] = {value->rows[LEFT], value->rows[RIGHT]};
        Side spread = spread_side(remedy, i), other = other_side(remedy->side);
        if (remedy->kind == REMEDY_FILTER && rows[other] == 0) {
            continue; /* the filter stops its rows as it does cold ones */
        }
        if (spread != SIDES && remedy->kind == REMEDY_SALT) {
            set_rows(statistics, rows, other, rows[other] * SALTS / salted_nodes(nodes));
        } else if (spread != SIDES && remedy->kind == REMEDY_SPLIT &&
                   !join->semantics.emits_pairs) {
            set_rows(statistics, rows, RIGHT, fmin(rows[RIGHT], 1));
        }
        cost_add_key(statistics, (value->node + shift) % nodes, rows,
                     join_case_value_output(join, value));
    }
    statistics->cold_output = join_case_cold_keys(join).output;
}

/* Salted NULLs are one more hot key, which has no partners. */
static void add_salted_nulls(JoinStatistics *statistics, Side side) {
    InputSize *input = &statistics->inputs[side];
    double rows[SIDES] = {0};
    rows[side] = input->nulls;
    cost_add_key(statistics, 0, rows, input->nulls);
    input->nulls = input->colliding_nulls = 0;
}

/* Rows that are stored by the join key gain nothing by staying, as they are on one node. */
static void spread_hot_rows(Plan *plan, const JoinStatistics *statistics, const JoinCase *join,
                            const Remedy *remedy) {
    bool stays = remedy->kind == REMEDY_SPLIT;
    for (size_t i = 0; i < statistics->keys.count; i++) {
        const KeyFacts *key = &statistics->keys.items[i];
        Side side = i < join->values.count ? spread_side(remedy, i) : remedy->side;
        if (side != SIDES && remedy->kind == REMEDY_SALT) {
            uint32_t lines[SIDES] = {1, 1};
            lines[side] = salted_nodes(join->nodes);
            plan_add_grid(plan, key, 0, lines);
        } else if (side != SIDES && !(stays && statistics->inputs[side].is_placed)) {
            plan_add_spread(plan, key, side, stays);
        }
    }
    for (Side side = LEFT; side < SIDES; side++) {
        if (stays || remedy->spreads_nulls[side]) {
            plan_move_nulls(plan, side, stays ? NULLS_STAY : NULLS_SPREAD);
        }
        if (plan->inputs[side].null_move == NULLS_STAY && statistics->inputs[side].is_placed) {
            plan_move_nulls(plan, side, NULLS_HASH);
        }
    }
}

/* The filter is made from a whole table, which may have more keys than reach the join. */
static void filter_by_keys(Plan *plan, const JoinCase *join, Side side) {
    const JoinInput *source = &join->inputs[other_side(side)];
    double passing = join_case_cold_keys(join).pairs *
                     fmax(source->distinct_keys / fmax(source->size.rows, 1), 1);
    double matching = fmin(passing / fmax(plan->inputs[side].table.cold_rows, 1), 1);
    plan_filter(plan, side, source->distinct_keys, matching, UINT64_MAX);
}

/* How many more times than once the SQL reads a side. */
static double rescans(const JoinCase *join, const Remedy *remedy, Side side) {
    bool is_preserved = join_case_preserves(join, side);
    switch (remedy->kind) {
    case REMEDY_FILTER:
    case REMEDY_SALT:
        return side != remedy->side;
    case REMEDY_UNMATCHED:
        return side == remedy->side;
    case REMEDY_SPLIT:
        return is_preserved + (remedy_value_count(remedy, side) > 0) +
               (remedy_value_count(remedy, other_side(side)) > 0) * (1 + is_preserved);
    default:
        return 0;
    }
}

/* A remedy pays for the statistics that its strategy gathers, so that both show one time. */
static void add_planning(Plan *plan, const Remedy *remedy) {
    bool samples = remedy->kind == REMEDY_SKEW_HINT || remedy->kind == REMEDY_SPLIT ||
                   remedy->kind == REMEDY_SALT;
    for (Side side = LEFT; side < SIDES && samples; side++) {
        plan->sampled_rows +=
            min_u64(plan->inputs[side].table.keyed_rows,
                    (uint64_t)strategy_sampling(&strategy_partial).samples_per_node * plan->nodes);
    }
    plan->knows_overlap = remedy->kind == REMEDY_FILTER;
}

static JoinStatistics sizes_of(const JoinCase *join) {
    return (JoinStatistics){join->nodes, join->type, join->speeds,
                            .inputs = {join->inputs[LEFT].size, join->inputs[RIGHT].size}};
}

/* A database that can neither hash nor broadcast sends all rows to one server, as if they had one
 * key. */
static CostEstimate cost_of_gathering(const JoinCase *join) {
    JoinStatistics statistics = sizes_of(join);
    double rows[SIDES];
    for (Side side = LEFT; side < SIDES; side++) {
        InputSize *input = &statistics.inputs[side];
        input->nulls = join->semantics.keeps_nulls[side] ? 0 : input->nulls;
        input->is_placed = false;
        rows[side] = input->rows - input->nulls;
    }
    cost_add_key(&statistics, 0, rows, join_case_output(join));
    return cost_of_join(&statistics, SIDES);
}

static CostEstimate cost_of_remedy_plan(const JoinCase *join, const Remedy *remedy, Side copied) {
    JoinStatistics statistics = sizes_of(join);
    statistics.inputs[remedy->side].is_replicated = remedy->kind == REMEDY_REPLICATE;
    add_values(&statistics, join, remedy);
    if (remedy->kind == REMEDY_SALT && remedy->spreads_nulls[remedy->side]) {
        add_salted_nulls(&statistics, remedy->side);
    }
    Plan plan = cost_open_plan(&statistics);
    if (copied != SIDES) {
        plan_broadcast(&plan, copied);
    }
    if (remedy->kind == REMEDY_FILTER) {
        filter_by_keys(&plan, join, remedy->side);
    }
    spread_hot_rows(&plan, &statistics, join, remedy);
    add_planning(&plan, remedy);
    CostEstimate cost = cost_of_plan(&plan, &statistics);

    /* The even share is that of the join as it was written. */
    double rows =
        join->inputs[LEFT].size.rows + join->inputs[RIGHT].size.rows + join_case_output(join);
    cost.load_ratio *= rows > 0 ? cost.even_rows * join->nodes / rows : 1;
    cost.even_rows = rows / join->nodes;
    return cost;
}

/* Time and traffic add up, while the load stays that of the join itself. */
static void add_extra_work(CostEstimate *cost, CostEstimate extra, double times) {
    extra.even_rows = 0;
    cost_add(cost, extra, times);
}

/* In SQL a key filter is a semi join of a table where it lies, so its rows count as load. */
static void add_filter_load(CostEstimate *cost, const JoinCase *join, Side filtered) {
    const InputSize *input = &join->inputs[filtered].size;
    double rows = input->rows * input->stored_load / join->nodes +
                  join->inputs[other_side(filtered)].distinct_keys;
    cost->load_ratio += cost->even_rows > 0 ? rows / cost->even_rows : 0;
}

CostEstimate remedy_cost(const JoinCase *join, const Remedy *remedy) {
    Side copied = copied_side(join, remedy);
    if (copied == SIDES && join->dialect->joins.broadcasts_right) {
        return cost_of_gathering(join);
    }
    CostEstimate cost = cost_of_remedy_plan(join, remedy, copied);
    if (remedy->kind == REMEDY_UNMATCHED) { /* a second join finds the unmatched rows */
        JoinStatistics second = sizes_of(join);
        second.type = JOIN_INNER;
        add_extra_work(&cost, cost_of_join(&second, copied), 1);
        add_filter_load(&cost, join, other_side(copied));
    } else if (remedy->kind == REMEDY_FILTER) {
        add_filter_load(&cost, join, remedy->side);
    }
    for (Side side = LEFT; side < SIDES; side++) {
        const InputSize *input = &join->inputs[side].size;
        add_extra_work(&cost,
                       cost_of_scan(input->rows, input->stored_load, join->nodes, join->speeds),
                       rescans(join, remedy, side));
    }
    return cost;
}
