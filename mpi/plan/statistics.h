/* What a strategy knows about the tables. It is gathered inside the timed run, and is the same on
 * every rank. */
#pragma once

#include "mpi/comm/cluster.h"
#include "mpi/relation/table.h"

typedef enum {
    DETECT_SAMPLE,
    DETECT_EXACT,   /* a far denser sample names candidates, and a scan counts them */
    DETECT_GAUSSDB, /* the sample, judged by GaussDB's rule */
    DETECT_SKETCH,  /* each node's sample passes through a SpaceSaving sketch */
    DETECT_NOTHING, /* table sizes only */
} Detection;

typedef struct {
    uint64_t keyed_rows, null_rows;
    uint64_t largest_shard, most_nulls; /* the most of each on one node */
    Storage storage;
    /* Of the keys too rare to be listed: their rows, and how many rows share one. */
    double cold_rows, cold_repeats;
} TableFacts;

typedef struct {
    uint64_t key;
    double rows[SIDES];
    bool even[SIDES]; /* whether those rows are stored evenly over the nodes */
} KeyFacts;

typedef struct {
    uint32_t nodes;
    TableFacts tables[SIDES];
    KeyFacts *keys; /* the frequent ones, by most rows first */
    size_t key_count;
    uint64_t sampled_rows;
    size_t bytes; /* the memory that gathering them took on this rank */
} Statistics;

typedef struct {
    Detection detection;
    /* How fine the sample is. A key with a node's share of a table appears about this often. */
    uint32_t samples_per_node;
    /* A sample of at least this many rows, where it costs little beside the join. */
    uint32_t least_sample;
    /* If not 0, a key whose pairs alone make a node's share appears at least about this often. Such
     * a key needs only the square root of a share in each table. */
    uint32_t output_hits;
    uint64_t memory_limit;
    /* If not NULL, the keys to describe in place of the frequent ones. */
    const uint64_t *listed_keys;
    size_t listed_count;
    uint64_t seed;
} Survey;

/* Collective. The caller frees `keys`. */
Statistics statistics_gather(const Cluster *cluster, const Table tables[SIDES],
                             const Survey *survey);

/* Whether the largest of the nodes' counts is about their mean, allowing for chance. */
bool shards_are_even(uint64_t largest, uint64_t total, uint32_t nodes);
