/* How the workloads' rows get their key numbers, one by one and in sum. */
#pragma once

#include "datasets/generate/workload.h"

enum { WARM_KEYS = 40 };

/* Whether a row draws its key at random. */
typedef enum { DRAWN_NEVER, DRAWN_UNLESS_SORTED, DRAWN_ALWAYS } Drawn;

struct KeyRule {
    /* The key number, from 1, of the row with this id. */
    uint64_t (*number)(const Generator *generator, Side side, uint64_t id);
    /* The share of the rows that are expected to have a key number up to this one. */
    double (*share_up_to)(const Generator *generator, Side side, uint64_t number);
    Drawn drawn;
    /* Even where they are not drawn, the rows are not in the order of their numbers. */
    bool is_interleaved;
    /* Optional, where a number has one row: its id. */
    uint64_t (*id_of)(const Generator *generator, Side side, uint64_t number);
};

extern const KeyRule unique_keys, uniform_keys, clustered_keys, zipf_keys, warm_keys,
    hot_or_cold_keys, heavy_or_uniform_keys, heavy_or_unique_keys, gaussdb_keys, clickhouse_keys;

/* The random number that a row draws with. */
uint64_t key_rule_random(const Generator *generator, Side side, uint64_t id);

/* Whether a left row is among the share that a knob picks. */
bool key_rule_picks(const Generator *generator, Knob knob, double share, uint64_t id);
