#include "datasets/generate/workload.h"

#include "kernels/base/heartbeat.h"
#include "kernels/base/numbers.h"
#include "kernels/base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

__extension__ typedef unsigned __int128 Wide;

enum { WARM_KEYS = 40 };

const char *const knob_names[KNOBS] = {"zipf",      "right-zipf", "hot-count",
                                       "hot-share", "match-rate", "null-share"};

static uint64_t random_of(const Generator *generator, Side side, uint64_t id) {
    return hash_mix(hash_mix(id + generator->salts[side]) + id);
}

static uint64_t random_below(uint64_t random, uint64_t count) {
    return (uint64_t)(((Wide)random * count) >> 64);
}

/* Whether a left row is among the share that a knob picks. The multiples of an irrational number
 * fill the unit interval far more evenly than random draws, so even a small table has the share
 * that was asked for. These three are the inverse powers of the root of x^4 = x + 1, which keeps
 * the knobs' picks independent. */
static bool is_picked(const Generator *generator, Knob knob, double share, uint64_t id) {
    static const uint64_t steps[KNOBS] = {[KNOB_HOT_SHARE] = 0xd1b54a32d192ed03U,
                                          [KNOB_MATCH_RATE] = 0xabc98388fb8fac03U,
                                          [KNOB_NULL_SHARE] = 0x8cb92ba72f3d8dd7U};
    return share > 0 &&
           (double)((id * steps[knob] + generator->salts[LEFT]) >> 11) * 0x1p-53 < share;
}

static bool is_sorted(const Generator *generator) {
    return generator->workload.style == KEYS_SORTED;
}

/* Shuffles 1..key_count: each step is a bijection on the next power of two, and a value that falls
 * outside the range is shuffled again. */
static uint64_t unique_key(const Generator *generator, Side side, uint64_t id) {
    if (is_sorted(generator)) {
        return id;
    }
    unsigned bits = bits_for(generator->key_count);
    uint64_t mask = ((uint64_t)1 << bits) - 1;
    uint64_t value = id - 1;
    do {
        for (int round = 0; round < 3; round++) {
            value = (value * 0x9e3779b97f4a7c15U + generator->salts[side]) & mask;
            value ^= value >> (bits / 2 + 1);
        }
    } while (value >= generator->key_count);
    return value + 1;
}

static uint64_t uniform_key(const Generator *generator, Side side, uint64_t id) {
    if (is_sorted(generator)) {
        return 1 +
               (uint64_t)((Wide)(id - 1) * generator->key_count / generator->workload.rows[side]);
    }
    return 1 + random_below(random_of(generator, side, id), generator->key_count);
}

static uint64_t clustered_key(const Generator *generator, Side side, uint64_t id) {
    return zipf_quantile(&generator->zipfs[side],
                         ((double)id - 0.5) / (double)generator->workload.rows[side]);
}

static uint64_t zipf_key(const Generator *generator, Side side, uint64_t id) {
    return is_sorted(generator)
               ? clustered_key(generator, side, id)
               : zipf_draw(&generator->zipfs[side], random_of(generator, side, id));
}

/* uniform_key draws on the top bits of the same random number, and these on the low ones. */
static uint64_t warm_key(const Generator *generator, Side side, uint64_t id) {
    uint64_t draw = (uint32_t)random_of(generator, side, id) % (2 * WARM_KEYS);
    return draw < WARM_KEYS ? 1 + draw % generator->key_count : uniform_key(generator, side, id);
}

/* The other rows avoid the hot keys, which would otherwise hold more than their share. */
static uint64_t hot_or_cold_key(const Generator *generator, Side side, uint64_t id) {
    uint64_t hot = generator->workload.hot_count;
    uint64_t random = random_of(generator, side, id);
    return is_picked(generator, KNOB_HOT_SHARE, generator->workload.hot_share, id)
               ? 1 + random_below(random, hot)
               : 1 + hot + random_below(random, generator->key_count - hot);
}

static uint64_t half_null_key(const Generator *generator, Side side, uint64_t id) {
    return random_of(generator, side, id) & 1 ? 0 : uniform_key(generator, side, id);
}

static uint64_t output_skew_key(const Generator *generator, Side side, uint64_t id) {
    enum { HEAVY_KEYS = 3, ONE_IN = 1600 };
    uint64_t draw = (uint32_t)random_of(generator, side, id) % ONE_IN;
    if (draw < HEAVY_KEYS) {
        return 1 + draw;
    }
    return (side == LEFT ? uniform_key : unique_key)(generator, side, id);
}

static uint64_t gaussdb_key(const Generator *generator, Side side, uint64_t id) {
    (void)generator;
    /* 1..1000, doubled again and again by adding 2000, 4000, ... */
    return side == LEFT ? 1 : (id - 1) / 1000 * 2000 + (id - 1) % 1000 + 1;
}

static uint64_t clickhouse_key(const Generator *generator, Side side, uint64_t id) {
    return id % 8 == 0 ? generator->key_count + id : uniform_key(generator, side, id);
}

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
     {gaussdb_key, gaussdb_key},
     {128000, 128000},
     -1,
     .style = KEYS_DENSE,
     .knobs = FOREIGN_KEYS},
    {"clickhouse",
     {clickhouse_key, unique_key},
     {288, 53912447},
     -1,
     JOIN_LEFT,
     .knobs = FOREIGN_KEYS},
    {"uniform", {uniform_key, unique_key}, USUAL_ROWS, -1, .knobs = FOREIGN_KEYS},
    {"zipf", {zipf_key, unique_key}, USUAL_ROWS, 1.25, .knobs = FOREIGN_KEYS | ZIPF},
    {"clustered",
     {clustered_key, unique_key},
     USUAL_ROWS,
     1.25,
     .left_storage = STORED_IN_ORDER,
     .knobs = FOREIGN_KEYS | ZIPF},
    {"warm-keys", {warm_key, unique_key}, USUAL_ROWS, -1, .knobs = FOREIGN_KEYS | HOT_KEYS},
    {"both-hot", {zipf_key, zipf_key}, {MIB, MIB}, 0.8, .knobs = NULLS | ZIPF | RIGHT_ZIPF},
    {"output-skew", {output_skew_key, output_skew_key}, USUAL_ROWS, -1, .knobs = NULLS},
    {"nulls",
     {half_null_key, unique_key},
     USUAL_ROWS,
     -1,
     JOIN_LEFT,
     .has_nulls = true,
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
    workload->keys[LEFT] = hot_or_cold_key;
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
    KeyNumber **left = &workload->keys[LEFT];
    if (values[KNOB_MATCH_RATE] >= 0) {
        workload->unmatched_share = 1 - values[KNOB_MATCH_RATE];
        *left = *left == clickhouse_key ? uniform_key : *left;
    }
    if (values[KNOB_NULL_SHARE] >= 0) {
        workload->null_share = values[KNOB_NULL_SHARE];
        workload->has_nulls = workload->null_share > 0;
        *left = *left == half_null_key ? uniform_key : *left;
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

/* A row loses its partner by moving to a twin of its key, past all that the right table has. The
 * rows without a partner are thus as skewed as those with one. */
static uint64_t key_number(const Generator *generator, Side side, uint64_t id) {
    const Workload *workload = &generator->workload;
    uint64_t number = workload->keys[side](generator, side, id);
    if (side == RIGHT) {
        return number;
    }
    if (number == 0 || is_picked(generator, KNOB_NULL_SHARE, workload->null_share, id)) {
        return 0;
    }
    bool is_unmatched = is_picked(generator, KNOB_MATCH_RATE, workload->unmatched_share, id);
    return is_unmatched ? number + 2 * generator->key_count : number;
}

bool generator_key(const Generator *generator, Side side, uint64_t id, uint64_t *key) {
    heartbeat();
    uint64_t number = key_number(generator, side, id);
    KeyStyle style = generator->workload.style;
    *key = style == KEYS_SPARSE    ? hash_mix(number + generator->key_salt)
           : style == KEYS_STRIDED ? number << 32 | number >> 32
                                   : number;
    return number != 0;
}

void generator_payload(const Generator *generator, Side side, uint64_t id, void *payload) {
    uint64_t state = hash_mix(id ^ generator->salts[side]);
    for (size_t at = 0; at < generator->workload.payload_bytes[side]; at += sizeof state) {
        state = state * 0x5851f42d4c957f2dU + 1;
        uint64_t letters = ((state ^ state >> 36) & 0x0f0f0f0f0f0f0f0fU) + 0x6161616161616161U;
        memcpy((char *)payload + at, &letters, sizeof letters);
    }
}
