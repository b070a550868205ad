/* Salting, as users write it in SQL. A hot key's rows each get one of a fixed number of salts, the
 * other side's rows are copied for every salt, and the join hashes key and salt together. So
 * several salts may fall on one node, and none on another. */
#include "mpi/plan/strategy.h"

static void plan_salt(Plan *plan, const Statistics *statistics, const JoinSpec *spec) {
    uint32_t salts = (uint32_t)skewbench_parameter_value(spec, "salts");
    double share = strategy_spread_threshold(statistics, spec);
    for (size_t i = 0; i < statistics->key_count; i++) {
        Side side = strategy_hot_side(plan, statistics, spec, &statistics->keys[i], share);
        if (side != SIDES) {
            plan_add_salts(plan, &statistics->keys[i], side, salts);
        }
    }
    plan_move_nulls(plan, LEFT, NULLS_SPREAD);
    plan_move_nulls(plan, RIGHT, NULLS_SPREAD);
}

const Strategy strategy_salt = {"salt",
                                SKEWBENCH_SAMPLE,
                                plan_salt,
                                {{"salts", "salts for each hot key", SALTS, 1, MAX_NODES, true},
                                 SPREAD_THRESHOLD_PARAMETER,
                                 SAMPLE_PARAMETER(512)}};
