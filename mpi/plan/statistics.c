/* From a sample's hits to the statistics of a join: the tables' rows, the frequent keys and how
 * evenly they are stored, and whether a second sample or a recount is needed. */
#include "mpi/plan/statistics.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "mpi/plan/sampling/tally.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Fewer hits than this say little about a key. */
enum { FREQUENT_HITS = 6 };

/* A key with this many hits may be included if a recount is taken anyway. */
enum { SUSPECT_HITS = 3 };

/* With this many, a key that weighs a thirtieth of a node's share is all but sure to be counted. */
enum { EXACT_OUTPUT_HITS = 96 };

/* Bounds the time and memory of a prediction for very many nodes. */
static const uint64_t LARGEST_SAMPLE = 4 * MIB, LARGEST_SECOND_SAMPLE = 16 * MIB;

/* A second sample is to give this many hits, in both tables together, to the rarest key that is
 * worth counting. */
static const double RARE_KEY_HITS = 4;

/* Of many estimates, the largest is too large by chance. It is lowered by three standard
 * deviations, so that even shards are not taken for uneven. */
static uint64_t largest_count(const Table *table, uint64_t largest, uint64_t total) {
    double unseen = table->stream ? (double)table->stream->counted_stride - 1 : 0;
    uint64_t noise = (uint64_t)(3 * sqrt((double)largest * unseen));
    return largest - min_u64(noise, largest - min_u64(divide_up(total, table->nodes), largest));
}

static void count_rows(const Cluster *cluster, const Table tables[SIDES], Statistics *statistics) {
    enum { KEYED, NULLS, WHOLLY_NULL, KEYED_PAYLOAD, NULL_PAYLOAD, KINDS };
    uint64_t sums[SIDES][KINDS] = {{0}};
    uint64_t largest[SIDES][KINDS] = {{0}};
    for (Side side = LEFT; side < SIDES; side++) {
        const Table *table = &tables[side];
        for (uint32_t index = 0; index < table_counted_shards(table); index++) {
            const Shard *shard = &table->shards[index];
            uint64_t nulls = rows_total(&shard->nulls);
            uint64_t counts[] = {rows_total(&shard->keyed), nulls, nulls - shard->partly_null_rows,
                                 shard->keyed.payload_bytes, shard->nulls.payload_bytes};
            for (size_t kind = 0; kind < KINDS; kind++) {
                sums[side][kind] += counts[kind];
                largest[side][kind] = max_u64(largest[side][kind], counts[kind]);
            }
        }
    }
    cluster_sum(cluster, &sums[0][0], sizeof sums / sizeof(uint64_t));
    cluster_max(cluster, &largest[0][0], sizeof largest / sizeof(uint64_t));
    for (Side side = LEFT; side < SIDES; side++) {
        const uint64_t *sum = sums[side];
        const TableStream *stream = tables[side].stream;
        double payload = (double)(sum[KEYED_PAYLOAD] + sum[NULL_PAYLOAD]) /
                         fmax((double)(sum[KEYED] + sum[NULLS]), 1);
        statistics->tables[side] = (TableFacts){
            .keyed_rows = sum[KEYED],
            .null_rows = sum[NULLS],
            .largest_shard = largest_count(&tables[side], largest[side][KEYED], sum[KEYED]),
            .most_nulls = largest_count(&tables[side], largest[side][NULLS], sum[NULLS]),
            .wholly_null_rows = sum[WHOLLY_NULL],
            .keyed_bytes = sum[KEYED] * sizeof(Row) + sum[KEYED_PAYLOAD],
            .row_bytes = sizeof(Row) + payload,
            .format = tables[side].format,
            .distribution = tables[side].distribution,
            .cold_rows = (double)sum[KEYED],
            .cold_repeats = 1,
            .is_estimated = stream && (stream->counted_stride > 1 || tables[side].is_produced),
            .is_produced = tables[side].is_produced};
    }
}

static uint64_t least_stride(const Table *table) {
    return table->stream ? table->stream->least_stride : 1;
}

static uint64_t affordable_draws(const SamplingSpec *sampling, const Statistics *statistics) {
    return clamp_u64(sampling->memory_limit / KIB, 256, LARGEST_SAMPLE) * statistics->nodes;
}

static uint64_t stride_for(const SamplingSpec *sampling, const Statistics *statistics, Side side) {
    uint64_t rows = statistics->tables[side].keyed_rows;
    uint64_t nodes = statistics->nodes;
    uint64_t size =
        max_u64(sampling->samples_per_node * nodes, min_u64(sampling->least_sample, rows / 64));
    double share =
        2.0 * (double)(statistics->tables[LEFT].keyed_rows + statistics->tables[RIGHT].keyed_rows) /
        (double)nodes;
    double hits = sampling->detection == DETECT_EXACT ? EXACT_OUTPUT_HITS : sampling->output_hits;
    size = min_u64(max_u64(size, (uint64_t)((double)rows * hits / sqrt(share + 1))),
                   affordable_draws(sampling, statistics));
    return max_u64(rows / min_u64(size, LARGEST_SAMPLE), 1);
}

static double most_chi_squared(double nodes) {
    return nodes + 5 * sqrt(2 * nodes) + 4;
}

/* A chi-squared test of the hits per node, on a table whose shards are themselves even. */
static bool stored_evenly(const Hits *hits, const TableFacts *facts, uint32_t node_count) {
    if (facts->distribution.columns == BY_KEY || !hits->hits) {
        return false;
    }
    double nodes = node_count;
    double chi_squared = nodes * (double)hits->squares / hits->hits - hits->hits;
    return shards_are_even(facts->largest_shard, facts->keyed_rows, node_count) &&
           chi_squared <= most_chi_squared(nodes);
}

/* On few nodes, a key with few hits passes that test even if one node has them all. Such keys are
 * taken to be uneven if most of the others are, as in a table that is sorted by its key. */
static void doubt_untested_keys(Statistics *statistics, Side side) {
    double nodes = statistics->nodes;
    double least_rows =
        most_chi_squared(nodes) / fmax(nodes - 1, 1) * (double)statistics->tables[side].stride;
    int64_t votes = 0;
    for (size_t i = 0; i < statistics->key_count; i++) {
        const KeyFacts *key = &statistics->keys[i];
        votes += key->rows[side] <= least_rows ? 0 : key->even[side] ? 1 : -1;
    }
    for (size_t i = 0; votes < 0 && i < statistics->key_count; i++) {
        statistics->keys[i].even[side] &= statistics->keys[i].rows[side] > least_rows;
    }
}

/* A key that repeats on both sides makes many pairs, so then its hits count together. */
static bool is_frequent(const KeyHits *tally, const uint64_t strides[SIDES]) {
    uint32_t left = tally->sides[LEFT].hits;
    uint32_t right = tally->sides[RIGHT].hits;
    return left >= (strides[LEFT] == 1 ? 2 : FREQUENT_HITS) ||
           right >= (strides[RIGHT] == 1 ? 2 : FREQUENT_HITS) ||
           (left > 1 && right > 1 && left + right >= FREQUENT_HITS);
}

static int compare_by_rows(const void *a, const void *b) {
    const KeyFacts *first = a;
    const KeyFacts *second = b;
    double more = second->rows[LEFT] + second->rows[RIGHT] - first->rows[LEFT] - first->rows[RIGHT];
    return more != 0 ? (more > 0) - (more < 0)
                     : (first->key > second->key) - (first->key < second->key);
}

/* Sorts the keys first, so that every sum over them is the same on any number of ranks. */
static void describe_cold_keys(Statistics *statistics) {
    qsort(statistics->keys, statistics->key_count, sizeof(KeyFacts), compare_by_rows);
    for (Side side = LEFT; side < SIDES; side++) {
        TableFacts *facts = &statistics->tables[side];
        double rows = (double)facts->keyed_rows;
        for (size_t i = 0; i < statistics->key_count; i++) {
            rows -= statistics->keys[i].rows[side];
        }
        facts->cold_rows = fmax(rows, 0);
        facts->cold_repeats = 1 + facts->sharing_pairs / fmax(rows, 1);
    }
}

/* The keys to describe come first in `tallies`, if the user listed them. */
static void describe_keys(const Cluster *cluster, const TalliedSample *sample, double least_hits,
                          Statistics *statistics) {
    const KeyHitTable *tallies = &sample->tallies;
    const uint64_t *strides = sample->strides;
    KeyFacts *keys = memory_new(tallies->index.count, sizeof *keys);
    size_t count = 0;
    uint64_t sharing[SIDES] = {0};
    for (size_t i = 0; i < tallies->index.count; i++) {
        const KeyHits *tally = &tallies->items[i];
        bool is_suspect = tally->sides[LEFT].hits + tally->sides[RIGHT].hits >= least_hits;
        bool described = sample->listed == KEY_ABSENT ? is_suspect || is_frequent(tally, strides)
                                                      : i < sample->listed;
        keys[count].key = tally->key;
        for (Side side = LEFT; side < SIDES; side++) {
            const Hits *hits = &tally->sides[side];
            keys[count].rows[side] = sample_rows(hits->hits, strides[side]);
            keys[count].even[side] =
                stored_evenly(hits, &statistics->tables[side], statistics->nodes);
            sharing[side] += described ? 0 : (uint64_t)hits->hits * hits->hits - hits->hits;
        }
        count += described;
    }
    Bytes all = cluster_gather_all(cluster, keys, count * sizeof *keys);
    free(keys);
    free(statistics->keys);
    statistics->keys = all.data;
    statistics->key_count = all.size / sizeof(KeyFacts);
    cluster_sum(cluster, sharing, SIDES);
    for (Side side = LEFT; side < SIDES; side++) {
        statistics->tables[side].sharing_pairs =
            (double)sharing[side] * (double)strides[side] * (double)strides[side];
        doubt_untested_keys(statistics, side);
    }
    describe_cold_keys(statistics);
}

/* The fewest hits that are expected of a key which makes these pairs, however its rows divide. */
static double hits_for_pairs(double pairs, const uint64_t strides[SIDES]) {
    return 2 * sqrt(pairs / (double)strides[LEFT] / (double)strides[RIGHT]);
}

/* Shortens the strides so that a key that makes these pairs would be seen, as far as that is
 * affordable. Returns whether the sample would grow enough to be worth drawing again. */
static bool shorten_strides(const Table tables[SIDES], const SamplingSpec *sampling,
                            const Statistics *statistics, double pairs, uint64_t strides[SIDES]) {
    const double least_growth = 1.5;
    double before = (double)strides[LEFT] * (double)strides[RIGHT];
    double factor = fmin(hits_for_pairs(pairs, strides) / RARE_KEY_HITS, 1);
    uint64_t most_draws = min_u64(affordable_draws(sampling, statistics), LARGEST_SECOND_SAMPLE);
    uint64_t shorter[SIDES];
    for (Side side = LEFT; side < SIDES; side++) {
        uint64_t least =
            max_u64(statistics->tables[side].keyed_rows / most_draws, least_stride(&tables[side]));
        shorter[side] = max_u64((uint64_t)((double)strides[side] * factor), least);
    }
    bool grows = least_growth * (double)shorter[LEFT] * (double)shorter[RIGHT] <= before;
    if (grows) {
        memcpy(strides, shorter, sizeof shorter);
    }
    return grows;
}

/* Also decides on the recount. If that reads every row of a many-to-many join, it should also count
 * the keys that are rare in each table but make many pairs. The first sample could not aim at
 * those, because it is what tells the size of the output. */
static void find_frequent_keys(const Cluster *cluster, const Table tables[SIDES],
                               const SamplingSpec *sampling, Statistics *statistics) {
    TalliedSample sample = {0};
    for (Side side = LEFT; side < SIDES; side++) {
        sample.strides[side] =
            max_u64(stride_for(sampling, statistics, side), least_stride(&tables[side]));
    }
    tally_sample(cluster, tables, sampling, &sample, statistics);
    describe_keys(cluster, &sample, INFINITY, statistics);
    statistics->recount = risk_recount(statistics, sampling);
    double pairs = statistics->recount.ranks ? risk_least_pairs(statistics, sampling) : INFINITY;
    if (hits_for_pairs(pairs, sample.strides) < FREQUENT_HITS) {
        if (shorten_strides(tables, sampling, statistics, pairs, sample.strides)) {
            tally_free(&sample.tallies);
            tally_sample(cluster, tables, sampling, &sample, statistics);
        }
        describe_keys(cluster, &sample,
                      fmax(round(hits_for_pairs(pairs, sample.strides)), SUSPECT_HITS), statistics);
    }
    statistics->bytes = sample.bytes + statistics->key_count * sizeof(KeyFacts);
    tally_free(&sample.tallies);
}

Statistics statistics_gather(const Cluster *cluster, const Table tables[SIDES],
                             const SamplingSpec *sampling) {
    Statistics statistics = {.nodes = tables[LEFT].nodes};
    count_rows(cluster, tables, &statistics);
    if (sampling->measures_overlap) {
        Side larger = other_side(smaller_table(&statistics));
        statistics.larger_matching =
            overlap_measure(cluster, &tables[larger], statistics.tables[larger].keyed_rows,
                            &tables[other_side(larger)], sampling);
    }
    if (sampling->counts_buckets && statistics.nodes > 1 &&
        !tables[LEFT].distribution.is_replicated && !tables[RIGHT].distribution.is_replicated) {
        statistics.recount = (RecountFacts){
            {least_stride(&tables[LEFT]), least_stride(&tables[RIGHT])}, .weighs_buckets = true};
        recount_take(cluster, tables, sampling, &statistics);
    }
    if (sampling->detection == DETECT_NOTHING) {
        return statistics;
    }
    find_frequent_keys(cluster, tables, sampling, &statistics);
    uint64_t *strides = statistics.recount.strides;
    if (sampling->detection == DETECT_EXACT) {
        strides[LEFT] = strides[RIGHT] = 1;
    }
    if (strides[LEFT] || strides[RIGHT]) {
        recount_take(cluster, tables, sampling, &statistics);
        describe_cold_keys(&statistics);
    }
    return statistics;
}

void statistics_free(Statistics *statistics) {
    free(statistics->keys);
    rankings_free(&statistics->rankings);
    free(statistics->bucket_shares[LEFT]);
    free(statistics->bucket_shares[RIGHT]);
}
