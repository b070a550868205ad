#include "tests/unit/support/random_plan.h"

#include "kernels/base/memory.h"
#include "tests/unit/support/random.h"

#include <assert.h>
#include <stdlib.h>

static void add_random_grid(Plan *plan, const KeyFacts *key, Random *random) {
    assert(plan->nodes > 0);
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

static void add_random_keys(Plan *plan, const Statistics *statistics, Random *random) {
    for (size_t i = 0; i < statistics->key_count; i++) {
        const KeyFacts *key = &statistics->keys[i];
        Side side = (Side)random_below(random, plan->splits_groups ? 1 : SIDES);
        uint64_t choice = random_below(random, 5);
        if (choice <= 1) {
            add_random_grid(plan, key, random);
        } else if (choice == 2) {
            plan_add_spread(plan, key, side, one_in(random, 2));
        } else if (choice == 3) {
            plan_add_salts(plan, key, side,
                           1 + (uint32_t)random_below(random, 3 * (uint64_t)plan->nodes));
        }
    }
}

static void split_random_buckets(Plan *plan, const Semantics *semantics, Random *random) {
    for (uint32_t bucket = 0; bucket < plan->nodes * BUCKETS_PER_NODE; bucket++) {
        Side side = (Side)random_below(random, SIDES);
        if (one_in(random, 3) && semantics->reported_rows[other_side(side)] == REPORT_NONE) {
            uint32_t first = (uint32_t)random_below(random, plan->nodes);
            plan_split_bucket(plan, &(KeyFacts){.key = bucket}, side, first,
                              1 + (uint32_t)random_below(random, plan->nodes));
        }
    }
}

/* Some nodes get far more buckets than others. */
static void assign_random_buckets(Plan *plan, Random *random) {
    size_t buckets = (size_t)plan->nodes * BUCKETS_PER_NODE;
    uint32_t *nodes = memory_new(buckets, sizeof *nodes);
    for (size_t bucket = 0; bucket < buckets; bucket++) {
        nodes[bucket] = (uint32_t)random_below(random, 1 + random_below(random, plan->nodes));
    }
    plan_assign_buckets(plan, nodes);
}

static void plan_random(Plan *plan, const Statistics *statistics, const JoinSpec *spec) {
    Random random = {(spec->seed + spec->type) << 32};
    Semantics semantics = semantics_of(spec->type, &statistics->tables[RIGHT]);
    bool is_free = !plan_has_replica(plan) && !plan->splits_groups;
    Side side = (Side)random_below(&random, SIDES);
    if (is_free && one_in(&random, 8)) {
        plan_broadcast(plan, side);
    } else if (is_free && one_in(&random, 4)) {
        split_random_buckets(plan, &semantics, &random);
    } else {
        add_random_keys(plan, statistics, &random);
        if (one_in(&random, 2)) {
            assign_random_buckets(plan, &random);
        }
    }
    if (is_free && !plan_copies_all(plan, side) && one_in(&random, 4)) {
        plan_filter(plan, side, (double)statistics->tables[other_side(side)].keyed_rows, 1,
                    spec->memory_limit);
    }
    for (side = LEFT; side < SIDES && plan->placement.function->place; side++) {
        plan_move_nulls(plan, side, (NullMove)random_below(&random, NULLS_STAY + 1));
    }
}

const Strategy strategy_random = {
    .name = "random", SKEWBENCH_SAMPLE, plan_random, {SAMPLE_PARAMETER(512)}};
