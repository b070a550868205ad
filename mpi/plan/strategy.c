#include "mpi/plan/strategy.h"

#include <stdlib.h>

#define LIST_STRATEGY(name) &strategy_##name,
const Strategy *const strategies[STRATEGIES] = {EACH_SOUND_STRATEGY(LIST_STRATEGY)
                                                    LIST_STRATEGY(naive_broadcast)};

static SamplingSpec sampling_for(const JoinSpec *spec) {
    SamplingSpec sampling = spec->strategy->sampling;
    sampling.seed = spec->seed;
    sampling.memory_limit = spec->memory_limit;
    if (sampling.detection == DETECT_NOTHING) {
        return sampling;
    }
    sampling.weighs_pairs =
        sampling.balances && semantics_of(spec->type, &(TableFacts){0}).emits_pairs;
    sampling.listed_keys = spec->hot_keys;
    sampling.listed_count = spec->hot_key_count;
    if (spec->detection != DETECT_SAMPLE || spec->hot_keys) {
        sampling.detection = spec->detection;
    }
    if (spec->counts_exactly) {
        sampling.detection = DETECT_EXACT;
    }
    return sampling;
}

Plan strategy_plan(const Cluster *cluster, const Table tables[SIDES], const JoinSpec *spec,
                   Meter *meter) {
    meter_enter_all(meter, PHASE_DETECT);
    SamplingSpec sampling = sampling_for(spec);
    Statistics statistics = statistics_gather(cluster, tables, &sampling);
    for (size_t i = 0; spec->splits_groups && i < statistics.key_count; i++) {
        statistics.keys[i].even[LEFT] = false;
    }
    meter_enter_all(meter, PHASE_PLAN);
    Plan plan = plan_open(&statistics);
    plan.splits_groups = spec->splits_groups;
    plan.knows_overlap = sampling.measures_overlap;
    spec->strategy->plan(&plan, &statistics, spec);
    plan.rankings = statistics.rankings;
    statistics.rankings = (Rankings){0};
    plan_close(&plan);
    statistics_free(&statistics);
    return plan;
}

const Strategy *strategy_for_groups(const Strategy *strategy) {
    if (strategy->sampling.detection == DETECT_NOTHING) {
        return &strategy_redistribute;
    }
    return strategy == &strategy_auto ? &strategy_balanced : strategy;
}

Side strategy_hot_side(const Plan *plan, const Statistics *statistics, const JoinSpec *spec,
                       const KeyFacts *key, double share) {
    enum { GAUSSDB_MOST_KEYS = 10 };
    /* By rows and not bytes, so that wide partners do not make a scheme broadcast the hot rows
     * themselves. */
    Side larger = key->rows[RIGHT] > key->rows[LEFT] ? RIGHT : LEFT;
    if (spec->hot_keys) {
        return larger;
    }
    if (spec->detection == DETECT_GAUSSDB) {
        share = 2.0 / (statistics->nodes + 2); /* f / (1 - f) * P + 1 >= 3, solved for f */
        Semantics semantics = semantics_of(spec->type, &statistics->tables[RIGHT]);
        if (plan_hot_count(plan) == GAUSSDB_MOST_KEYS ||
            semantics.reported_rows[other_side(larger)] != REPORT_NONE) {
            return SIDES;
        }
    }
    bool hot =
        key_exceeds(statistics, key, LEFT, share) || key_exceeds(statistics, key, RIGHT, share);
    return hot ? larger : SIDES;
}

void strategy_spread_hot_keys(Plan *plan, const Statistics *statistics, const JoinSpec *spec,
                              bool stays) {
    double share = 1.0 / 16 / statistics->nodes;
    for (size_t i = 0; i < statistics->key_count; i++) {
        Side side = strategy_hot_side(plan, statistics, spec, &statistics->keys[i], share);
        if (side != SIDES) {
            plan_add_spread(plan, &statistics->keys[i], side, stays);
        }
    }
    plan_move_nulls(plan, LEFT, stays ? NULLS_STAY : NULLS_SPREAD);
    plan_move_nulls(plan, RIGHT, stays ? NULLS_STAY : NULLS_SPREAD);
}
