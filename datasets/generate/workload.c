#include "datasets/generate/workload.h"

#include "datasets/generate/key_rules.h"
#include "kernels/base/heartbeat.h"
#include "kernels/base/numbers.h"
#include "kernels/base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const char *const knob_names[KNOBS] = {"zipf",      "right-zipf", "hot-count",
                                       "hot-share", "match-rate", "null-share"};

#define USUAL_ROWS                                                                                 \
    { 16 * MIB, 4 * MIB }

enum {
    NULLS = 1 << KNOB_NULL_SHARE,
    /* A match rate can be set only where the right table has every key that the left may draw. */
    FOREIGN_KEYS = NULLS | 1 << KNOB_MATCH_RATE,
    ZIPF = 1 << KNOB_ZIPF,
    RIGHT_ZIPF = 1 << KNOB_RIGHT_ZIPF,
    HOT_KEYS = 1 << KNOB_HOT_COUNT | 1 << KNOB_HOT_SHARE,
};

const Workload workloads[WORKLOADS] = {
    {"gaussdb",
     {&gaussdb_keys, &gaussdb_keys},
     {128000, 128000},
     -1,
     .style = KEYS_DENSE,
     .knobs = FOREIGN_KEYS},
    {"clickhouse",
     {&clickhouse_keys, &unique_keys},
     {288, 53912447},
     -1,
     JOIN_LEFT,
     .knobs = FOREIGN_KEYS},
    {"uniform", {&uniform_keys, &unique_keys}, USUAL_ROWS, -1, .knobs = FOREIGN_KEYS},
    {"zipf", {&zipf_keys, &unique_keys}, USUAL_ROWS, 1.25, .knobs = FOREIGN_KEYS | ZIPF},
    {"clustered",
     {&clustered_keys, &unique_keys},
     USUAL_ROWS,
     1.25,
     .left_storage = STORED_IN_ORDER,
     .knobs = FOREIGN_KEYS | ZIPF},
    {"warm-keys", {&warm_keys, &unique_keys}, USUAL_ROWS, -1, .knobs = FOREIGN_KEYS | HOT_KEYS},
    {"both-hot", {&zipf_keys, &zipf_keys}, {MIB, MIB}, 0.8, .knobs = NULLS | ZIPF | RIGHT_ZIPF},
    {"output-skew",
     {&heavy_or_uniform_keys, &heavy_or_unique_keys},
     USUAL_ROWS,
     -1,
     .knobs = NULLS},
    {"nulls",
     {&uniform_keys, &unique_keys},
     USUAL_ROWS,
     -1,
     JOIN_LEFT,
     .has_nulls = true,
     .is_half_null = true,
     .knobs = FOREIGN_KEYS},
};

const Workload *workload_named(const char *name) {
    for (size_t i = 0; i < WORKLOADS; i++) {
        if (strcmp(workloads[i].name, name) == 0) {
            return &workloads[i];
        }
    }
    return NULL;
}

const char *const *workload_names(Knob knob) {
    static const char *names[KNOBS + 1][WORKLOADS + 1];
    for (size_t i = 0, count = 0; i < WORKLOADS; i++) {
        if (knob == KNOBS || workloads[i].knobs >> knob & 1) {
            names[knob][count++] = workloads[i].name;
        }
    }
    return names[knob];
}

static Status check_knobs(const Workload *workload, const double values[KNOBS], Error *error) {
    for (Knob knob = 0; knob < KNOBS; knob++) {
        if (values[knob] >= 0 && !(workload->knobs >> knob & 1)) {
            Text takers = {0};
            for (const char *const *name = workload_names(knob); *name; name++) {
                text_printf(&takers, "%s%s", !takers.length ? "" : name[1] ? ", " : " and ", *name);
            }
            error_set(error, STATUS_BAD_INPUT, "--%s is for %s, not %s", knob_names[knob],
                      takers.data, workload->name);
            free(takers.data);
        }
    }
    if (values[KNOB_MATCH_RATE] > 0 && workload->rows[RIGHT] == 0) {
        error_set(error, STATUS_BAD_INPUT, "--match-rate needs rows in the right table");
    }
    return error->status;
}

static Status tune_hot_keys(Workload *workload, double count, double share, Error *error) {
    workload->keys[LEFT] = &hot_or_cold_keys;
    workload->hot_count = count >= 0 ? (uint64_t)count : WARM_KEYS;
    workload->hot_share = share >= 0 ? share : 0.5;
    uint64_t needed = workload->hot_count + (workload->hot_share < 1);
    if (needed > workload->rows[RIGHT]) {
        error_set(error, STATUS_BAD_INPUT,
                  "with --hot-count %" PRIu64 ", --right-rows must be at least %" PRIu64,
                  workload->hot_count, needed);
    }
    return error->status;
}

Status workload_tune(Workload *workload, const double values[KNOBS], Error *error) {
    if (check_knobs(workload, values, error) != STATUS_OK) {
        return error->status;
    }
    workload->exponent = values[KNOB_ZIPF] >= 0 ? values[KNOB_ZIPF] : workload->exponent;
    workload->has_right_exponent = values[KNOB_RIGHT_ZIPF] >= 0;
    workload->right_exponent = values[KNOB_RIGHT_ZIPF];
    /* A share that is given takes the place of the workload's own. */
    const KeyRule **left = &workload->keys[LEFT];
    if (values[KNOB_MATCH_RATE] >= 0) {
        workload->unmatched_share = 1 - values[KNOB_MATCH_RATE];
        *left = *left == &clickhouse_keys ? &uniform_keys : *left;
    }
    if (values[KNOB_NULL_SHARE] >= 0) {
        workload->null_share = values[KNOB_NULL_SHARE];
        workload->has_nulls = workload->null_share > 0;
        workload->is_half_null = false;
    }
    return values[KNOB_HOT_COUNT] >= 0 || values[KNOB_HOT_SHARE] >= 0
               ? tune_hot_keys(workload, values[KNOB_HOT_COUNT], values[KNOB_HOT_SHARE], error)
               : STATUS_OK;
}

Generator generator_open(const Workload *workload, uint64_t seed) {
    Generator generator = {.workload = *workload,
                           .key_count = max_u64(workload->rows[RIGHT], 1),
                           .salts = {hash_seeded(seed, 101), hash_seeded(seed, 102)},
                           .key_salt = hash_seeded(seed, 103)};
    if (workload->exponent >= 0) {
        generator.zipfs[LEFT] = zipf_open(generator.key_count, workload->exponent);
        generator.zipfs[RIGHT] =
            zipf_open(generator.key_count,
                      workload->has_right_exponent ? workload->right_exponent : workload->exponent);
    }
    return generator;
}

uint64_t generator_spell(const Generator *generator, uint64_t number) {
    KeyStyle style = generator->workload.style;
    return style == KEYS_SPARSE    ? hash_mix(number + generator->key_salt)
           : style == KEYS_STRIDED ? number << 32 | number >> 32
                                   : number;
}

bool generator_key(const Generator *generator, Side side, uint64_t id, uint64_t *key) {
    heartbeat();
    const Workload *workload = &generator->workload;
    uint64_t number = workload->keys[side]->number(generator, side, id);
    bool is_unmatched =
        side == LEFT && key_rule_picks(generator, KNOB_MATCH_RATE, workload->unmatched_share, id);
    *key = generator_spell(generator, is_unmatched ? generator_twin(generator, number) : number);
    return side == RIGHT || !(workload->is_half_null ? key_rule_random(generator, side, id) & 1
                                                     : key_rule_picks(generator, KNOB_NULL_SHARE,
                                                                      workload->null_share, id));
}

void generator_payload(const Generator *generator, Side side, uint64_t id, void *payload) {
    uint64_t state = hash_mix(id ^ generator->salts[side]);
    for (size_t at = 0; at < generator->workload.payload_bytes[side]; at += sizeof state) {
        state = state * 0x5851f42d4c957f2dU + 1;
        uint64_t letters = ((state ^ state >> 36) & 0x0f0f0f0f0f0f0f0fU) + 0x6161616161616161U;
        memcpy((char *)payload + at, &letters, sizeof letters);
    }
}
