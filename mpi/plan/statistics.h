/* What a strategy knows about the tables. It is gathered inside the timed run, and is the same on
 * every rank. */
#pragma once

#include "mpi/comm/cluster.h"
#include "mpi/plan/sampling/ranking.h"
#include "mpi/relation/evenness.h"
#include "mpi/relation/table.h"

#include <math.h>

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
    uint64_t wholly_null_rows;          /* of `null_rows`, those that hash as NULL_KEY */
    uint64_t keyed_bytes;
    double row_bytes; /* on average */
    RowFormat format;
    Distribution distribution;
    /* Of the cold keys, which are too rare to be listed: their rows, and the rows per key. */
    double cold_rows, cold_repeats;
    double sharing_pairs; /* the number of ordered pairs of cold rows with equal keys */
    /* Of its rows, those whose neighbours have the same key. Only a prediction fills it in. */
    double clustered_share;
    uint64_t stride;   /* the rows that one sampled row stands for */
    bool is_estimated; /* the counts of rows are from a sample */
    bool is_produced;  /* as in Table */
} TableFacts;

/* The textbook containment assumption: every key of the side with fewer distinct keys occurs in
 * the other. */
static inline double cold_pairs(const TableFacts tables[SIDES]) {
    return fmin(tables[LEFT].cold_rows * tables[RIGHT].cold_repeats,
                tables[RIGHT].cold_rows * tables[LEFT].cold_repeats);
}

/* The side whose distribution the output of the cold keys follows. */
static inline Side side_of_most_repeats(const TableFacts tables[SIDES]) {
    return tables[RIGHT].cold_repeats > tables[LEFT].cold_repeats ? RIGHT : LEFT;
}

static inline double table_facts_cold_share(const TableFacts *table) {
    return table->keyed_rows ? fmin(table->cold_rows / (double)table->keyed_rows, 1) : 1;
}

/* Whether all its rows have the same width. */
static inline bool table_facts_are_fixed(const TableFacts *table) {
    return table->row_bytes >= (double)format_widest(table->format);
}

/* About how many bytes its tuples have; 0 for a narrow table. */
static inline size_t table_facts_width(const TableFacts *table) {
    return format_is_wide(table->format) ? (size_t)table->row_bytes : 0;
}

typedef struct {
    uint64_t key;
    double rows[SIDES];
    bool even[SIDES]; /* whether those rows are stored evenly over the nodes */
    uint32_t ranking; /* its number among the rankings, from 1; 0 without */
} KeyFacts;

/* Describes the recount (sampling/recount.c), which follows the sample. */
typedef struct {
    uint64_t strides[SIDES]; /* it counts one row in so many; 0 for none */
    bool ranks, weighs_buckets;
    uint64_t rows, bytes; /* the rows read on all nodes, and the bytes all-reduced */
} RecountFacts;

static inline bool recount_is_whole(const RecountFacts *recount) {
    return recount->strides[LEFT] == 1 && recount->strides[RIGHT] == 1;
}

typedef struct skewbench_statistics {
    uint32_t nodes;
    TableFacts tables[SIDES];
    KeyFacts *keys; /* the frequent ones, by most rows first */
    size_t key_count;
    RecountFacts recount;
    Rankings rankings;
    double *bucket_shares[SIDES]; /* of the cold rows; NULL if they are taken to be even */
    double larger_matching; /* if asked for: the share of the larger table's rows with a partner */
    double sender_excess[SIDES]; /* if known: the busiest sender sends 1 + this many even shares */
    const double *output_rows;   /* if they are known: of each key, and then of all cold keys */
    uint64_t sampled_rows;
    size_t bytes; /* the most memory that gathering them takes on a node */
} Statistics;

/* By bytes. */
static inline Side smaller_table(const Statistics *statistics) {
    return statistics->tables[RIGHT].keyed_bytes < statistics->tables[LEFT].keyed_bytes ? RIGHT
                                                                                        : LEFT;
}

typedef struct {
    Detection detection;
    bool measures_overlap;
    bool counts_buckets; /* without any detection: fills in `bucket_shares` for all rows */
    /* The sample's resolution: a key with one node's share of a table gets about this many hits. */
    uint32_t samples_per_node;
    /* A sample of at least this many rows, where it costs little beside the join. */
    uint32_t least_sample;
    uint32_t sketch_counters;
    /* If not 0, a key whose pairs alone make a node's share appears at least about this often. Such
     * a key needs only the square root of a share in each table. */
    uint32_t output_hits;
    /* the strategy balances load, so a sample that is too uncertain is followed by a recount */
    bool balances;
    bool weighs_pairs; /* it balances load, and the join emits pairs */
    uint64_t memory_limit;
    /* If not NULL, the keys to describe in place of the frequent ones. */
    const uint64_t *listed_keys;
    size_t listed_count;
    uint64_t seed;
} SamplingSpec;

/* Collective. */
Statistics statistics_gather(const Cluster *cluster, const Table tables[SIDES],
                             const SamplingSpec *sampling);

void statistics_free(Statistics *statistics);

static inline bool shards_are_even(uint64_t largest, uint64_t total, uint32_t nodes) {
    return !evenness_is_overloaded((double)largest, (double)total, nodes, PLANNING_TOLERANCE);
}
