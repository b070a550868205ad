/* What a database does with a join when it gets no advice. */
#include "harness/advise/joins/joins.h"

#include <math.h>

static double given_or(double given, double usual) {
    return isnan(given) ? usual : given;
}

Planner planner_of(const SqlDialect *dialect, const DatabaseOptions *options) {
    const double *given = options->settings;
    Planner planner = dialect->joins.planner;
    planner.broadcast_bytes = given_or(given[SETTING_BROADCAST], planner.broadcast_bytes);
    planner.split = (SplitSettings){given_or(given[SETTING_FACTOR], planner.split.factor),
                                    given_or(given[SETTING_THRESHOLD], planner.split.threshold),
                                    given_or(given[SETTING_SIZE], planner.split.size)};
    return planner;
}

/* Each node's rows of a side that have a frequent value or NULL. */
static double *hot_rows_by_node(const JoinCase *join, Side side) {
    double *rows = region_new(join->region, join->nodes * sizeof *rows);
    for (size_t i = 0; i < join->values.count; i++) {
        rows[join->values.items[i].node] += join->values.items[i].rows[side];
    }
    rows[join->null_node] +=
        join->semantics.keeps_nulls[side] * join->inputs[side].size.colliding_nulls;
    return rows;
}

/* Only a shuffle's partitions can be split, and the other side's are then read once for each piece.
 */
static bool can_split(const JoinCase *join, const Remedy *remedy, Side side) {
    return remedy->split.factor > 0 && !join_case_preserves(join, other_side(side)) &&
           !join->inputs[LEFT].size.is_placed && !join->inputs[RIGHT].size.is_placed &&
           (remedy->forces_split || !join->feeds_same_key);
}

/* A piece is a task, which runs on whichever node is free. So the busiest node has one piece or an
 * even share, whichever is more, and hot rows span as many nodes as gives that load. */
PartitionSplit planner_split(const JoinCase *join, const Remedy *remedy, Side side) {
    uint32_t nodes = join->nodes;
    double row_bytes = join->inputs[side].size.row_bytes, *hot = hot_rows_by_node(join, side);
    double cold = join_case_cold_keys(join).rows[side] / nodes, even = cold;
    double *bytes = region_new(join->region, nodes * sizeof *bytes);
    for (uint32_t node = 0; node < nodes; node++) {
        bytes[node] = (cold + hot[node]) * row_bytes;
        even += hot[node] / nodes;
    }
    SplitRule rule = can_split(join, remedy, side)
                         ? strategy_split_rule(bytes, nodes, remedy->split)
                         : (SplitRule){INFINITY, INFINITY};
    double piece = rule.piece / row_bytes;
    PartitionSplit split = {.spans = region_new(join->region, nodes * sizeof *split.spans)};
    for (uint32_t node = 0; node < nodes; node++) {
        split.spans[node] = 1;
        if ((cold + hot[node]) * row_bytes > rule.most) {
            split.extra_pieces += ceil((cold + hot[node]) / piece) - 1;
            split.spans[node] =
                piece <= even ? nodes
                              : (uint32_t)fmin(fmax(round(hot[node] / (piece - cold)), 1), nodes);
        }
    }
    return split;
}

/* Spark goes by the files' size when it plans, and by the shuffle's while it runs. */
static bool broadcasts(const JoinCase *join, Side side) {
    const JoinInput *input = &join->inputs[side];
    const Planner *planner = &join->planner;
    double bytes = fmin(input->size.rows * input->size.row_bytes,
                        input->file_bytes > 0 ? input->file_bytes : INFINITY);
    return !join_case_preserves(join, side) &&
           ((join->type == JOIN_NOT_IN && planner->broadcasts_not_in) ||
            (planner->broadcast_bytes > 0 && bytes <= planner->broadcast_bytes) ||
            (planner->broadcasts_by_cost && join_case_is_small(join, side, input->size.row_bytes) &&
             !join->inputs[other_side(side)].size.is_placed));
}

static Remedy choose_plan(const JoinCase *join) {
    Side smaller = join_case_smaller(join);
    Side side = broadcasts(join, smaller) ? smaller : other_side(smaller);
    if (broadcasts(join, side)) {
        return (Remedy){REMEDY_BROADCAST, .side = side};
    }
    Remedy adaptive = {REMEDY_SETTING, .split = join->planner.split};
    bool splits = planner_split(join, &adaptive, LEFT).extra_pieces +
                      planner_split(join, &adaptive, RIGHT).extra_pieces >
                  0;
    return splits ? adaptive : (Remedy){.kind = REMEDY_NONE};
}

Remedy planner_plan(const JoinCase *join) {
    Remedy plan = choose_plan(join);
    plan.estimate = remedy_cost(join, &plan);
    return plan;
}

bool planner_copes(const Remedy *unasked) {
    static const double MOST_LOAD_RATIO = 1.5; /* the pieces' copies of the other side add to it */
    return unasked->kind == REMEDY_BROADCAST ||
           (unasked->kind == REMEDY_SETTING && unasked->estimate.load_ratio <= MOST_LOAD_RATIO);
}
