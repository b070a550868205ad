#include "mpi/plan/strategy.h"

#include "kernels/base/numbers.h"
#include "kernels/base/sketch.h"

#include <stdlib.h>

#define LIST_STRATEGY(name) &strategy_##name,
const Strategy *const strategies[STRATEGIES] = {EACH_SOUND_STRATEGY(LIST_STRATEGY)
                                                    LIST_STRATEGY(naive_broadcast)};

size_t strategy_parameter_count(const Strategy *strategy) {
    size_t count = 0;
    while (count < SKEWBENCH_MOST_PARAMETERS && strategy->parameters[count].name) {
        count++;
    }
    return count;
}

double strategy_parameter(const Strategy *strategy, const char *name, double otherwise) {
    for (size_t i = 0; i < strategy_parameter_count(strategy); i++) {
        const Parameter *parameter = &strategy->parameters[i];
        if (strcmp(parameter->name, name) == 0 && !isnan(parameter->value)) {
            return parameter->value;
        }
    }
    return otherwise;
}

static const SamplingSpec SAMPLINGS[] = {
    [SKEWBENCH_SIZES] = {.detection = DETECT_NOTHING},
    [SKEWBENCH_OVERLAP] = {.detection = DETECT_NOTHING, .measures_overlap = true},
    [SKEWBENCH_SAMPLE] = {.detection = DETECT_SAMPLE},
    [SKEWBENCH_SKETCH] = {.detection = DETECT_SKETCH},
    /* Fine enough to find a key that is rare in the input and heavy in the output. */
    [SKEWBENCH_WEIGHTS] = {.detection = DETECT_SAMPLE, .output_hits = 12, .balances = true},
    [SKEWBENCH_BUCKETS] = {.detection = DETECT_NOTHING, .counts_buckets = true},
};

bool strategy_detection_exists(const Strategy *strategy) {
    return (size_t)strategy->detection < LENGTH(SAMPLINGS);
}

/* A plug-in may declare any range for these parameters. */
static uint32_t size_parameter(const Strategy *strategy, const char *name, double otherwise,
                               double most) {
    return (uint32_t)fmin(fmax(strategy_parameter(strategy, name, otherwise), 1), most);
}

SamplingSpec strategy_sampling(const Strategy *strategy) {
    SamplingSpec sampling = SAMPLINGS[strategy->detection];
    sampling.samples_per_node = size_parameter(strategy, "sample", 1024, MOST_SAMPLE);
    /* A small cluster draws as many rows as this many nodes would. */
    uint32_t least_nodes = sampling.balances ? 16 : sampling.detection == DETECT_SKETCH ? 4 : 0;
    sampling.least_sample = least_nodes * sampling.samples_per_node;
    sampling.sketch_counters = size_parameter(strategy, "sketch", SKETCH_COUNTERS, MOST_SKETCH);
    return sampling;
}

static SamplingSpec sampling_for(const JoinSpec *spec) {
    SamplingSpec sampling = strategy_sampling(spec->strategy);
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

static bool is_our_own(const Strategy *strategy) {
    bool is_own = false;
    for (size_t i = 0; i < STRATEGIES; i++) {
        is_own |= strategies[i]->plan == strategy->plan;
    }
    return is_own;
}

static uint64_t hash_with(uint64_t hash, uint64_t first, uint64_t second) {
    return hash_mix(hash_mix(hash + first) + second);
}

/* A hash of all that decides where a row goes. The plan is valid. */
static uint64_t fingerprint(const Plan *plan) {
    uint64_t hash = 1;
    for (const Movement *input = plan->inputs; input < plan->inputs + SIDES; input++) {
        hash = hash_with(hash, input->move, input->null_move);
        hash = hash_with(hash, input->filter_words, (uint64_t)(1e15 * input->filter_passes));
    }
    for (size_t i = 0; i < plan_hot_count(plan); i++) {
        const HotKey *hot = &plan->hot_keys[i];
        hash = hash_with(hash_with(hash, hot->key, hot->lines[LEFT]), hot->stays[LEFT],
                         hot->stays[RIGHT]);
        for (uint32_t cell = 0; cell < hot_key_cells(hot); cell++) {
            hash = hash_with(hash, cell, hot_key_cell_node(hot, cell, plan->nodes));
        }
    }
    const uint32_t *bucket_nodes = plan->placement.bucket_nodes;
    for (size_t i = 0; bucket_nodes && i < (size_t)plan->nodes * BUCKETS_PER_NODE; i++) {
        hash = hash_with(hash, i, bucket_nodes[i]);
    }
    return hash;
}

Status strategy_check(const Cluster *cluster, const Plan *plan, const Strategy *strategy,
                      Error *error) {
    bool is_valid = plan_check(plan, strategy->name, error) == STATUS_OK;
    if (cluster->size > 1 && !is_our_own(strategy) &&
        !cluster_all_equal(cluster, is_valid ? fingerprint(plan) : 0)) {
        *error = (Error){0};
        error_set(error, STATUS_WRONG,
                  "%s made different plans on different ranks; a plan may depend only on the "
                  "statistics and the parameters",
                  strategy->name);
    }
    return error->status;
}

Strategy strategy_for_groups(const Strategy *strategy) {
    Strategy chosen = *strategy;
    if (strategy_sampling(strategy).detection == DETECT_NOTHING) {
        return strategy_redistribute;
    }
    chosen.plan = chosen.plan == strategy_auto.plan ? strategy_balanced.plan : chosen.plan;
    return chosen;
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

double strategy_spread_threshold(const Statistics *statistics, const JoinSpec *spec) {
    return strategy_parameter(spec->strategy, "threshold", 1.0 / 16 / statistics->nodes);
}

void strategy_spread_hot_keys(Plan *plan, const Statistics *statistics, const JoinSpec *spec,
                              bool stays) {
    double share = strategy_spread_threshold(statistics, spec);
    for (size_t i = 0; i < statistics->key_count; i++) {
        Side side = strategy_hot_side(plan, statistics, spec, &statistics->keys[i], share);
        if (side != SIDES) {
            plan_add_spread(plan, &statistics->keys[i], side, stays);
        }
    }
    plan_move_nulls(plan, LEFT, stays ? NULLS_STAY : NULLS_SPREAD);
    plan_move_nulls(plan, RIGHT, stays ? NULLS_STAY : NULLS_SPREAD);
}
