/* The join's two hash tables. Neither reserves a key value, and both build in linear time.
 *
 * The chained table is the quicker one while keys are unique: it builds in one pass, and nearly
 * every probe looks at a single row. Repeated keys would turn it into pointer chasing, so its build
 * counts collisions and gives way to the sorted table, which also serves the joins that must know
 * which rows matched. */
#pragma once

#include "kernels/rows/partitions.h"

/* A head, and the top bits of each row's id, give the next row of a bucket; 0 ends the chain. */
typedef struct {
    Row *rows; /* from 1 */
    uint16_t *heads;
    uint32_t buckets;
} ChainedTable;

enum { CHAINED_MAX_ROWS = UINT16_MAX, CHAIN_SHIFT = 48 };
static const uint64_t CHAIN_ID_MASK = ((uint64_t)1 << CHAIN_SHIFT) - 1;

/* The rows, counting-sorted by bucket. Those that share a key lie together, so a probe compares a
 * window of rows at a time and copies out the ids that match. */
typedef struct {
    Row *rows;        /* followed by a window of padding */
    uint32_t *starts; /* bucket b is rows[starts[b]] up to rows[starts[b + 1]] */
    uint32_t count, buckets;
} SortedTable;

enum { WINDOW_ROWS = 4 };

/* Positions in a sorted table are 32 bits wide. */
static const size_t TABLE_MAX_ROWS = INT32_MAX;

static inline uint32_t chained_table_buckets(size_t rows) {
    return (uint32_t)(4 * rows + 1);
}

static inline uint32_t sorted_table_buckets(size_t rows) {
    return (uint32_t)(2 * rows + 1);
}

/* The size of either. */
static inline size_t table_bytes(size_t rows) {
    return (rows + WINDOW_ROWS) * sizeof(Row) + (2 * rows + 2) * sizeof(uint32_t);
}

/* Independent of hash_mix, whose bits all keys of a partition have partly in common. */
static inline uint32_t table_bucket(uint64_t key, uint32_t buckets) {
    uint64_t product = key * 0x9e3779b97f4a7c15U;
    uint32_t hash = ((uint32_t)(product >> 32) ^ (uint32_t)(product >> 17)) * 0x85ebca6bU;
    return (uint32_t)(((uint64_t)hash * buckets) >> 32);
}
