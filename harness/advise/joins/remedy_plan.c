/* The plan that a database would run for a remedy. A hint is the plan of the strategy `broadcast`
 * or `partial`, a setting that of `adaptive`, a split that of `prpd`, a salt that of `salt`, and a
 * key filter that of `filter`. */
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

/* The plan's own hash decides its node for NULL, so the nodes are renumbered to agree with it. */
static uint32_t planned_node(const JoinCase *join, uint32_t node) {
    return (node + node_of_key(NULL_KEY, join->nodes) + join->nodes - join->null_node) %
           join->nodes;
}

/* The grid on which a salt or an adaptive split joins a key that hashes to `node`. */
typedef struct {
    uint32_t node, lines[SIDES];
} KeyGrid;

typedef LIST(KeyGrid) KeyGrids;

/* `spread` is the side whose rows are salted, or SIDES. */
static KeyGrid grid_of(const JoinCase *join, const Remedy *remedy,
                       const PartitionSplit splits[SIDES], uint32_t node, Side spread) {
    KeyGrid grid = {planned_node(join, node), {1, 1}};
    if (remedy->kind == REMEDY_SETTING) {
        Side side = splits[RIGHT].spans[node] > splits[LEFT].spans[node] ? RIGHT : LEFT;
        grid.lines[side] = splits[side].spans[node];
    } else if (remedy->kind == REMEDY_SALT && spread != SIDES) {
        grid.lines[spread] = salted_nodes(join->nodes);
    }
    return grid;
}

/* NULLs that are salted or split are one more hot key, which has no partners. */
static void add_nulls_as_key(JoinStatistics *statistics, Side side, KeyGrid grid) {
    InputSize *input = &statistics->inputs[side];
    double rows[SIDES] = {0};
    rows[side] = input->colliding_nulls;
    cost_add_key(statistics, grid.node, rows, rows[side]);
    input->nulls -= rows[side];
    input->colliding_nulls = 0;
}

/* Lists the join's frequent keys, and returns a grid for each. What is copied adds to its table. */
static KeyGrids add_keys(JoinStatistics *statistics, const JoinCase *join, const Remedy *remedy) {
    PartitionSplit splits[SIDES] = {0};
    for (Side side = LEFT; side < SIDES && remedy->kind == REMEDY_SETTING; side++) {
        Side other = other_side(side);
        splits[side] = planner_split(join, remedy, side);
        statistics->inputs[other].rows +=
            splits[side].extra_pieces * join_case_cold_keys(join).rows[other] / join->nodes;
    }
    KeyGrids grids = {0};
    for (size_t i = 0; i < join->values.count; i++) {
        const FrequentValue *value = &join->values.items[i];
        double rows[SIDES] = {value->rows[LEFT], value->rows[RIGHT]};
        Side spread = spread_side(remedy, i);
        if (remedy->kind == REMEDY_FILTER && rows[other_side(remedy->side)] == 0) {
            continue; /* the filter stops its rows as it does cold ones */
        }
        if (spread != SIDES && remedy->kind == REMEDY_SALT) { /* a node has several salts */
            Side copied = other_side(spread);
            rows[copied] *= (double)SALTS / salted_nodes(join->nodes);
            statistics->inputs[copied].rows += rows[copied] - value->rows[copied];
        }
        KeyGrid grid = grid_of(join, remedy, splits, value->node, spread);
        LIST_ADD_IN(join->region, &grids, grid);
        cost_add_key(statistics, grid.node, rows, join_case_value_output(join, value));
    }
    for (Side side = LEFT; side < SIDES; side++) {
        KeyGrid grid = grid_of(join, remedy, splits, join->null_node,
                               remedy->spreads_nulls[side] ? side : SIDES);
        if (grid.lines[side] > 1 && join->semantics.keeps_nulls[side]) {
            LIST_ADD_IN(join->region, &grids, grid);
            add_nulls_as_key(statistics, side, grid);
        }
    }
    statistics->cold_output = join_case_cold_keys(join).output;
    return grids;
}

/* Rows that are stored by the join key gain nothing by staying, as they are on one node. */
static void spread_hot_rows(Plan *plan, const JoinStatistics *statistics, const KeyGrids *grids,
                            const Remedy *remedy) {
    bool stays = remedy->kind == REMEDY_SPLIT;
    bool spreads = stays || remedy->kind == REMEDY_SKEW_HINT;
    for (size_t i = 0; i < grids->count; i++) {
        const KeyFacts *key = &statistics->keys.items[i];
        const KeyGrid *grid = &grids->items[i];
        Side side = spread_side(remedy, i);
        if (grid->lines[LEFT] * grid->lines[RIGHT] > 1) {
            plan_add_grid(plan, key, grid->node, grid->lines);
        } else if (spreads && side != SIDES && !(stays && statistics->inputs[side].is_placed)) {
            plan_add_spread(plan, key, side, stays);
        }
    }
    for (Side side = LEFT; side < SIDES; side++) {
        if (stays ? side == remedy->side : spreads && remedy->spreads_nulls[side]) {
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

/* How many more times than once the SQL reads a side. A scan of keys alone may count for less. */
static double rescans(const JoinCase *join, const Remedy *remedy, Side side) {
    double key_share =
        (double)(join->key_parts * sizeof(uint64_t)) / join->inputs[side].size.row_bytes;
    double keys = join->dialect->joins.reads_columns ? fmin(key_share, 1) : 1;
    switch (remedy->kind) {
    case REMEDY_FILTER:
        return side != remedy->side ? keys : 0;
    case REMEDY_UNMATCHED:
        return keys + (side == remedy->side);
    case REMEDY_SPLIT:
        return side == remedy->side || remedy_value_count(remedy, remedy->side) > 0;
    case REMEDY_SALT:
        return remedy_value_count(remedy, side) > 0 && join_case_preserves(join, other_side(side));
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
    KeyGrids grids = add_keys(&statistics, join, remedy);
    Plan plan = cost_open_plan(&statistics);
    if (copied != SIDES) {
        plan_broadcast(&plan, copied);
    }
    if (remedy->kind == REMEDY_FILTER) {
        filter_by_keys(&plan, join, remedy->side);
    }
    spread_hot_rows(&plan, &statistics, &grids, remedy);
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
    extra.busiest_rows = 0;
    cost_add(cost, extra, times);
}

/* In SQL a key filter is a semi join of a table where it lies, so its rows count as load. */
static void add_filter_load(CostEstimate *cost, const JoinCase *join, Side filtered) {
    const InputSize *input = &join->inputs[filtered].size;
    double rows = input->rows * input->stored_load / join->nodes +
                  join->inputs[other_side(filtered)].distinct_keys;
    cost->load_ratio += cost->even_rows > 0 ? rows / cost->even_rows : 0;
    cost->busiest_rows = max_u64(cost->busiest_rows, (uint64_t)rows);
}

/* The time of the first scan is in the plan's. */
static void add_scans(CostEstimate *cost, const JoinCase *join, Side side, double more) {
    const JoinInput *input = &join->inputs[side];
    double bytes =
        input->file_bytes > 0 ? input->file_bytes : input->size.rows * input->size.row_bytes;
    add_extra_work(
        cost, cost_of_scan(input->size.rows, input->size.stored_load, join->nodes, join->speeds),
        more);
    cost->bytes_read += input->is_stored ? (uint64_t)fmin(bytes * (1 + more), 0x1p61) : 0;
}

CostEstimate remedy_cost(const JoinCase *join, const Remedy *remedy) {
    Side copied = copied_side(join, remedy);
    CostEstimate cost = copied == SIDES && join->dialect->joins.broadcasts_right
                            ? cost_of_gathering(join)
                            : cost_of_remedy_plan(join, remedy, copied);
    if (remedy->kind == REMEDY_UNMATCHED) { /* a second join finds the unmatched rows */
        JoinStatistics second = sizes_of(join);
        second.type = JOIN_INNER;
        add_extra_work(&cost, cost_of_join(&second, copied), 1);
        add_filter_load(&cost, join, other_side(copied));
    } else if (remedy->kind == REMEDY_FILTER) {
        add_filter_load(&cost, join, remedy->side);
    }
    for (Side side = LEFT; side < SIDES; side++) {
        add_scans(&cost, join, side, rescans(join, remedy, side));
    }
    return cost;
}
