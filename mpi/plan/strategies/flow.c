/* Flow-Join (Rödiger et al., 2016). A sketch finds the keys with over 1% of a table. Their rows
 * stay and the other side's are broadcast; a key that is hot on both sides gets a grid of all
 * nodes. */
#include "kernels/base/sketch.h"
#include "mpi/plan/strategy.h"

#include <math.h>

/* Chooses the grid of all nodes that copies the fewest bytes. */
static void add_whole_grid(Plan *plan, const Statistics *statistics, const KeyFacts *key) {
    uint32_t best[SIDES] = {0};
    double fewest = INFINITY;
    for (uint32_t right = 1; right <= plan->nodes; right++) {
        uint32_t left = plan->nodes / right;
        double copies =
            key_bytes(statistics, key, LEFT) * right + key_bytes(statistics, key, RIGHT) * left;
        if (left * right == plan->nodes && copies < fewest) {
            fewest = copies;
            best[LEFT] = left;
            best[RIGHT] = right;
        }
    }
    plan_add_grid(plan, key, 0, best);
}

static void plan_flow(Plan *plan, const Statistics *statistics, const JoinSpec *spec) {
    double share = skewbench_parameter_value(spec, "threshold");
    for (size_t i = 0; i < statistics->key_count; i++) {
        const KeyFacts *key = &statistics->keys[i];
        Side side = strategy_hot_side(plan, statistics, spec, key, share);
        if (side == SIDES) {
            continue;
        }
        if (key_exceeds(statistics, key, LEFT, share) &&
            key_exceeds(statistics, key, RIGHT, share)) {
            add_whole_grid(plan, statistics, key);
        } else {
            plan_add_spread(plan, key, side, true);
        }
    }
    plan_move_nulls(plan, LEFT, NULLS_STAY);
    plan_move_nulls(plan, RIGHT, NULLS_STAY);
}

const Strategy strategy_flow = {
    "flow",
    SKEWBENCH_SKETCH,
    plan_flow,
    {{"threshold", "a hot key's least share of a table", 0.01, 0, 1, false},
     SAMPLE_PARAMETER(1024),
     {"sketch", "counters in each node's sketch", SKETCH_COUNTERS, 1, MOST_SKETCH, true}}};
