#include "datasets/generate/workload.h"

#include "kernels/base/heartbeat.h"
#include "kernels/base/numbers.h"

#include <string.h>

__extension__ typedef unsigned __int128 Wide;

static uint64_t random_of(const Generator *generator, Side side, uint64_t id) {
    return hash_mix(hash_mix(id + generator->salts[side]) + id);
}

static uint64_t random_below(uint64_t random, uint64_t count) {
    return (uint64_t)(((Wide)random * count) >> 64);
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
    return zipf_quantile(&generator->zipf,
                         ((double)id - 0.5) / (double)generator->workload.rows[side]);
}

static uint64_t zipf_key(const Generator *generator, Side side, uint64_t id) {
    return is_sorted(generator) ? clustered_key(generator, side, id)
                                : zipf_draw(&generator->zipf, random_of(generator, side, id));
}

/* uniform_key draws on the top bits of the same random number, and these on the low ones. */
static uint64_t warm_key(const Generator *generator, Side side, uint64_t id) {
    enum { WARM_KEYS = 40 };
    uint64_t draw = (uint32_t)random_of(generator, side, id) % (2 * WARM_KEYS);
    return draw < WARM_KEYS ? 1 + draw % generator->key_count : uniform_key(generator, side, id);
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

const Workload workloads[WORKLOADS] = {
    {"gaussdb", {gaussdb_key, gaussdb_key}, {128000, 128000}, -1, .style = KEYS_DENSE},
    {"clickhouse", {clickhouse_key, unique_key}, {288, 53912447}, -1, .type = JOIN_LEFT},
    {"uniform", {uniform_key, unique_key}, USUAL_ROWS, .exponent = -1},
    {"zipf", {zipf_key, unique_key}, USUAL_ROWS, .exponent = 1.25},
    {"clustered", {clustered_key, unique_key}, USUAL_ROWS, 1.25, .left_storage = STORED_IN_ORDER},
    {"warm-keys", {warm_key, unique_key}, USUAL_ROWS, .exponent = -1},
    {"both-hot", {zipf_key, zipf_key}, {MIB, MIB}, .exponent = 0.8},
    {"output-skew", {output_skew_key, output_skew_key}, USUAL_ROWS, .exponent = -1},
    {"nulls", {half_null_key, unique_key}, USUAL_ROWS, -1, JOIN_LEFT, .has_nulls = true},
};

const Workload *workload_named(const char *name) {
    for (size_t i = 0; i < WORKLOADS; i++) {
        if (strcmp(workloads[i].name, name) == 0) {
            return &workloads[i];
        }
    }
    return NULL;
}

Generator generator_open(const Workload *workload, uint64_t seed) {
    Generator generator = {.workload = *workload,
                           .key_count = max_u64(workload->rows[RIGHT], 1),
                           .salts = {hash_seeded(seed, 101), hash_seeded(seed, 102)},
                           .key_salt = hash_seeded(seed, 103)};
    if (workload->exponent >= 0) {
        generator.zipf = zipf_open(generator.key_count, workload->exponent);
    }
    return generator;
}

bool generator_key(const Generator *generator, Side side, uint64_t id, uint64_t *key) {
    heartbeat();
    uint64_t number = generator->workload.keys[side](generator, side, id);
    KeyStyle style = generator->workload.style;
    *key = style == KEYS_SPARSE    ? hash_mix(number + generator->key_salt)
           : style == KEYS_STRIDED ? number << 32 | number >> 32
                                   : number;
    return number != 0;
}
