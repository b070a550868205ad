/* The verifier's table of sums by key: open addressing, filled by all threads at once. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* A count of rows, and the sums of their checksum weights: by id, and by the whole tuple. */
typedef struct {
    uint64_t rows, weights, payload_weights;
} Totals;

static inline Totals totals_plus(Totals a, Totals b) {
    return (Totals){a.rows + b.rows, a.weights + b.weights, a.payload_weights + b.payload_weights};
}

typedef struct {
    uint64_t key;
    Totals totals;
} KeySum;

typedef struct {
    Totals pairs;
    Totals entered, looked_up; /* the rows of either kind that have a partner */
} Matches;

typedef struct {
    void *block;
    KeySum *slots; /* two to a cache line */
    size_t slot_count;
} SumTable;

/* Unrelated to the join's hashes. */
static inline uint64_t sum_table_hash(uint64_t key) {
    key = (key ^ (key >> 31)) * 0x7fb5d329728ea185U;
    key = (key ^ (key >> 27)) * 0x81dadef4bc2dd44dU;
    return key ^ (key >> 33);
}

/* For about `keys` distinct keys. */
size_t sum_table_bytes(uint64_t keys);
SumTable sum_table_open(uint64_t keys);
void sum_table_close(SumTable *table);

/* Any threads may enter sums at once, and later look sums up at once. */
void sum_table_add(SumTable *table, const KeySum *sums, size_t count);

/* Adds to `pairs` and `looked_up`. */
void sum_table_look_up(SumTable *table, const KeySum *sums, size_t count, Matches *matches);

/* Adds to `entered`, and leaves the table empty. It uses all threads. */
void sum_table_drain(SumTable *table, Matches *matches);
