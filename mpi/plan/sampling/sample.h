/* Samples the shards that a rank holds. A draw is a sampled row, and a key's hits are its draws. */
#pragma once

#include "mpi/comm/cluster.h"
#include "mpi/plan/statistics.h"
#include "mpi/relation/table.h"

typedef struct {
    uint64_t key;
    uint32_t hits;
    uint16_t node;
    uint16_t side;
} Draw;

typedef struct {
    Draw *draws; /* grouped by side and node */
    size_t count, capacity;
} Sample;

static inline uint64_t sample_salt(uint64_t seed, const Table *table, uint32_t shard, Side side) {
    return hash_seeded(seed, 2 * ((uint64_t)table->first_node + shard) + side);
}

/* The position of the row that is sampled from a run of `stride` rows. */
static inline uint64_t sample_place(uint64_t salt, uint64_t stride, uint64_t run) {
    return run * stride + hash_mix(salt + run) % stride;
}

/* Estimates a key's rows. A single hit shows only that the key exists, so it is not scaled by
 * the stride. */
static inline double sample_rows(uint64_t hits, uint64_t stride) {
    return hits > 1 || stride == 1 ? (double)hits * (double)stride : 1;
}

/* Stratified sampling: adds one keyed row from each run of `stride` rows of each shard, at a
 * position that depends only on the seed and the node. Unless `sketch_counters` is 0, a sketch
 * summarises each shard's draws. A stream chooses its own rows, which makes the call collective. */
void sample_draw(Sample *sample, const Table *table, Side side, uint64_t stride, uint64_t seed,
                 uint32_t sketch_counters);

/* Hands another such sample to a consumer, on all threads. It is independent of the first, which
 * overcounts the keys that it has selected. */
void sample_scan(const Table *table, Side side, uint64_t stride, uint64_t seed,
                 RowConsumer consumer);

/* overlap.c: how many of one table's rows have a partner in the other. */

/* The share of `table`'s `keyed_rows`, from `samples_per_node` of them in all. It takes one scan of
 * `other`. Collective. */
double overlap_measure(const Cluster *cluster, const Table *table, uint64_t keyed_rows,
                       const Table *other, const SamplingSpec *sampling);

/* risk.c: decides whether sampling error or the randomness of hashing could overload a node enough
 * to justify a recount. risk.c gives the formula. */

/* A join's size, as estimated from the sample. */
typedef struct {
    uint32_t nodes;
    bool has_pairs;
    double share; /* a node's even share of the input and output rows */
} JoinScale;

JoinScale risk_scale(const Statistics *statistics, const SamplingSpec *sampling);

/* The recount that the risk calls for. Its strides are 0 if there is none. */
RecountFacts risk_recount(const Statistics *statistics, const SamplingSpec *sampling);

/* A key that makes this many pairs is worth counting. */
double risk_least_pairs(const Statistics *statistics, const SamplingSpec *sampling);

/* The number of histogram slots (ranking.h) that one side of a key needs to be spread evenly
 * enough. 1 means that hashing will do. */
uint32_t risk_slots(JoinScale scale, const KeyFacts *key, Side side);

/* recount.c: a second, more precise count after the sample has listed the frequent keys. Each node
 * counts those keys, and optionally the hash buckets of all others, in its own rows or a dense
 * sample of them. One all-reduce then gives every node the totals. */

/* Takes the recount that `statistics->recount` describes. Replaces the keys' rows, and fills in the
 * rankings and the buckets' shares if it asks for them. Collective. */
void recount_take(const Cluster *cluster, const Table tables[SIDES], const SamplingSpec *sampling,
                  Statistics *statistics);
