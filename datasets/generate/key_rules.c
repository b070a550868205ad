#include "datasets/generate/key_rules.h"

#include "kernels/base/numbers.h"

#include <math.h>

__extension__ typedef unsigned __int128 Product;

/* Of output-skew, each of a few keys has one row in so many. */
enum { HEAVY_KEYS = 3, ONE_IN = 1600 };

uint64_t key_rule_random(const Generator *generator, Side side, uint64_t id) {
    return hash_mix(hash_mix(id + generator->salts[side]) + id);
}

static uint64_t random_below(uint64_t random, uint64_t count) {
    return (uint64_t)(((Product)random * count) >> 64);
}

/* The multiples of an irrational number
 * fill the unit interval far more evenly than random draws, so even a small table has the share
 * that was asked for. These three are the inverse powers of the root of x^4 = x + 1, which keeps
 * the knobs' picks independent. */
bool key_rule_picks(const Generator *generator, Knob knob, double share, uint64_t id) {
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

/* The same steps backwards. The two factors' product is 1. */
static uint64_t unique_id(const Generator *generator, Side side, uint64_t number) {
    if (is_sorted(generator)) {
        return number;
    }
    unsigned bits = bits_for(generator->key_count);
    uint64_t mask = ((uint64_t)1 << bits) - 1;
    uint64_t value = number - 1;
    do {
        for (int round = 0; round < 3; round++) {
            value ^= value >> (bits / 2 + 1);
            value = (value - generator->salts[side]) * 0xf1de83e19937733dU & mask;
        }
    } while (value >= generator->key_count);
    return value + 1;
}

static uint64_t uniform_key(const Generator *generator, Side side, uint64_t id) {
    if (is_sorted(generator)) {
        return 1 + (uint64_t)((Product)(id - 1) * generator->key_count /
                              generator->workload.rows[side]);
    }
    return 1 + random_below(key_rule_random(generator, side, id), generator->key_count);
}

static double even_share(const Generator *generator, Side side, uint64_t number) {
    (void)side;
    return fmin((double)number / (double)generator->key_count, 1);
}

static uint64_t clustered_key(const Generator *generator, Side side, uint64_t id) {
    return zipf_quantile(&generator->zipfs[side],
                         ((double)id - 0.5) / (double)generator->workload.rows[side]);
}

static double clustered_share(const Generator *generator, Side side, uint64_t number) {
    return zipf_quantile_share(&generator->zipfs[side], number);
}

static uint64_t zipf_key(const Generator *generator, Side side, uint64_t id) {
    return is_sorted(generator)
               ? clustered_key(generator, side, id)
               : zipf_draw(&generator->zipfs[side], key_rule_random(generator, side, id));
}

static double zipf_share(const Generator *generator, Side side, uint64_t number) {
    return (is_sorted(generator) ? zipf_quantile_share : zipf_drawn_share)(&generator->zipfs[side],
                                                                           number);
}

/* uniform_key draws on the top bits of the same random number, and these on the low ones. */
static uint64_t warm_key(const Generator *generator, Side side, uint64_t id) {
    uint64_t draw = (uint32_t)key_rule_random(generator, side, id) % (2 * WARM_KEYS);
    return draw < WARM_KEYS ? 1 + draw % generator->key_count : uniform_key(generator, side, id);
}

static double warm_share(const Generator *generator, Side side, uint64_t number) {
    uint64_t draws = 0;
    for (uint64_t draw = 0; draw < WARM_KEYS; draw++) {
        draws += draw % generator->key_count < number;
    }
    return ((double)draws / WARM_KEYS + even_share(generator, side, number)) / 2;
}

/* The other rows avoid the hot keys, which would otherwise hold more than their share. */
static uint64_t hot_or_cold_key(const Generator *generator, Side side, uint64_t id) {
    uint64_t hot = generator->workload.hot_count;
    uint64_t random = key_rule_random(generator, side, id);
    return key_rule_picks(generator, KNOB_HOT_SHARE, generator->workload.hot_share, id)
               ? 1 + random_below(random, hot)
               : 1 + hot + random_below(random, generator->key_count - hot);
}

static double hot_or_cold_share(const Generator *generator, Side side, uint64_t number) {
    (void)side;
    double hot = (double)generator->workload.hot_count;
    double share = generator->workload.hot_share;
    double cold = fmax((double)number - hot, 0) / fmax((double)generator->key_count - hot, 1);
    return share * fmin((double)number / hot, 1) + (1 - share) * fmin(cold, 1);
}

static uint64_t output_skew_key(const Generator *generator, Side side, uint64_t id) {
    uint64_t draw = (uint32_t)key_rule_random(generator, side, id) % ONE_IN;
    if (draw < HEAVY_KEYS) {
        return 1 + draw;
    }
    return (side == LEFT ? uniform_key : unique_key)(generator, side, id);
}

static double output_skew_share(const Generator *generator, Side side, uint64_t number) {
    return ((double)min_u64(number, HEAVY_KEYS) +
            (ONE_IN - HEAVY_KEYS) * even_share(generator, side, number)) /
           ONE_IN;
}

static uint64_t gaussdb_key(const Generator *generator, Side side, uint64_t id) {
    (void)generator;
    /* 1..1000, doubled again and again by adding 2000, 4000, ... */
    return side == LEFT ? 1 : (id - 1) / 1000 * 2000 + (id - 1) % 1000 + 1;
}

static double gaussdb_share(const Generator *generator, Side side, uint64_t number) {
    uint64_t rows = number / 2000 * 1000 + min_u64(number % 2000, 1000);
    return side == LEFT ? number > 0 : even_share(generator, side, rows);
}

static uint64_t clickhouse_key(const Generator *generator, Side side, uint64_t id) {
    return id % 8 == 0 ? generator->key_count + id : uniform_key(generator, side, id);
}

static double clickhouse_share(const Generator *generator, Side side, uint64_t number) {
    uint64_t rows = max_u64(generator->workload.rows[side], 1);
    uint64_t unmatched = rows / 8;
    uint64_t so_far = min_u64(number - min_u64(number, generator->key_count), rows) / 8;
    return ((double)(rows - unmatched) * even_share(generator, side, number) + (double)so_far) /
           (double)rows;
}

const KeyRule unique_keys = {unique_key, even_share, DRAWN_NEVER, .id_of = unique_id},
              uniform_keys = {uniform_key, even_share, .drawn = DRAWN_UNLESS_SORTED},
              clustered_keys = {clustered_key, clustered_share, .drawn = DRAWN_NEVER},
              zipf_keys = {zipf_key, zipf_share, .drawn = DRAWN_UNLESS_SORTED},
              warm_keys = {warm_key, warm_share, .drawn = DRAWN_ALWAYS},
              hot_or_cold_keys = {hot_or_cold_key, hot_or_cold_share, .drawn = DRAWN_ALWAYS},
              heavy_or_uniform_keys = {output_skew_key, output_skew_share, DRAWN_UNLESS_SORTED,
                                       .is_interleaved = true},
              heavy_or_unique_keys = {output_skew_key, output_skew_share, DRAWN_NEVER,
                                      .is_interleaved = true},
              gaussdb_keys = {gaussdb_key, gaussdb_share, .drawn = DRAWN_NEVER},
              clickhouse_keys = {clickhouse_key, clickhouse_share, DRAWN_UNLESS_SORTED,
                                 .is_interleaved = true};
