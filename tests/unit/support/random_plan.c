#include "tests/unit/support/random_plan.h"

#include "kernels/base/memory.h"
#include "tests/unit/support/random.h"

#include <stdlib.h>

static void add_random_grid(Plan *plan, const KeyFacts *key, Random *random) {
    uint32_t *nodes = memory_new(plan->nodes, sizeof *nodes);
    for (uint32_t node = 0; node < plan->nodes; node++) {
        uint64_t other = random_below(random, node + 1);
        nodes[node] = nodes[other];
        nodes[other] = node;
    }
    uint32_t lines[SIDES];
    Side first = (Side)random_below(random, SIDES);
    lines[first] = 1 + (uint32_t)random_below(random, plan->nodes);
    lines[other_side(first)] = 1 + (uint32_t)random_below(random, plan->nodes / lines[first]);
    plan_add_grid_on(plan, key, nodes, lines);
    free(nodes);
}

static void plan_random(Plan *plan, const Statistics *statistics, const JoinSpec *spec) {
    Random random = {spec->seed << 32};
    for (size_t i = 0; i < statistics->key_count; i++) {
        if (!one_in(&random, 4)) {
            add_random_grid(plan, &statistics->keys[i], &random);
        }
    }
}

const Strategy strategy_random = {"random", SKEWBENCH_SAMPLE, plan_random, {SAMPLE_PARAMETER(512)}};
