#include "mpi/plan/survey/recount.h"

#include "kernels/base/heartbeat.h"
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "kernels/simd/loops.h"
#include "mpi/plan/packing.h"

#include <math.h>
#include <stdlib.h>

/* As parts of a node's share: the overload that is risked to spare the scan, and the standard
 * deviation that one key's luck may keep after it. */
static const double RISKED_OVERLOAD = 0.03, KEPT_LUCK = 0.0004;

typedef struct {
    uint32_t nodes;
    double share; /* of a node: rows in and out, as the sample has them */
} JoinScale;

static double pairs_of(const KeyFacts *key) {
    return key->rows[LEFT] * key->rows[RIGHT];
}

static JoinScale scale_of(const Statistics *statistics) {
    const TableFacts *tables = statistics->tables;
    double rows = (double)(tables[LEFT].keyed_rows + tables[RIGHT].keyed_rows) + cold_pairs(tables);
    for (size_t i = 0; i < statistics->key_count; i++) {
        rows += pairs_of(&statistics->keys[i]);
    }
    return (JoinScale){statistics->nodes, rows / statistics->nodes};
}

/* The key's grid will have about this many cells, and this many lines on a side. */
static double cells_of(JoinScale scale, const KeyFacts *key) {
    return fmin(fmax(pairs_of(key) / (scale.share * CELL_SHARE), 1), scale.nodes);
}

static double lines_of(JoinScale scale, const KeyFacts *key, Side side) {
    double cells = cells_of(scale, key);
    double squareness = key->rows[side] / fmax(key->rows[other_side(side)], 1);
    return fmin(fmax(sqrt(cells * squareness), 1), cells);
}

/* The variance in a cell's pairs that comes of hashing a side's rows to lines. */
static double luck_of(JoinScale scale, const KeyFacts *key, Side side) {
    double partners = key->rows[other_side(side)] / lines_of(scale, key, other_side(side));
    return partners * partners * ranking_variance(key->rows[side], lines_of(scale, key, side), 1);
}

/* How many slots keep luck from showing. With 1 the rows need no ranks. */
static uint32_t slots_of(JoinScale scale, const KeyFacts *key, Side side) {
    double kept = KEPT_LUCK * scale.share;
    double excess = luck_of(scale, key, side) / (kept * kept);
    /* With k slots to a line, ranks leave a line 1/(3k) of its variance. */
    double slots = lines_of(scale, key, side) * fmax(excess / 3, 1);
    return excess > 1 ? (uint32_t)ceil(fmin(fmin(slots, key->rows[side]), INT32_MAX)) : 1;
}

/* The most rows that a side is known to have of one key. */
static double most_repeats(const Statistics *statistics, Side side) {
    double most = statistics->tables[side].cold_repeats;
    for (size_t i = 0; i < statistics->key_count; i++) {
        most = fmax(most, statistics->keys[i].rows[side]);
    }
    return most;
}

/* How many more pairs than the sample says the key may well have: two standard deviations. */
static double error_of(const Statistics *statistics, const KeyFacts *key,
                       const double repeats[SIDES]) {
    double most = 1;
    for (Side side = LEFT; side < SIDES; side++) {
        double unseen = (double)statistics->tables[side].stride - 1;
        double rows = key->rows[side];
        most *= rows > 1 ? rows + 2 * sqrt(rows * unseen) : fmin(1 + 4 * unseen, repeats[side]);
    }
    return most - pairs_of(key);
}

bool recount_is_due(const Statistics *statistics) {
    double repeats[SIDES] = {most_repeats(statistics, LEFT), most_repeats(statistics, RIGHT)};
    if (repeats[LEFT] <= 1 || repeats[RIGHT] <= 1) {
        return false;
    }
    JoinScale scale = scale_of(statistics);
    double variance = 0;
    double worst = 0;
    for (size_t i = 0; i < statistics->key_count; i++) {
        const KeyFacts *key = &statistics->keys[i];
        double cells = cells_of(scale, key);
        double covered = cells / scale.nodes;
        /* An error that all nodes share overloads none. */
        double error = error_of(statistics, key, repeats) / cells * (1 - covered);
        variance +=
            covered * (error * error / 4 + luck_of(scale, key, LEFT) + luck_of(scale, key, RIGHT));
        worst = fmax(worst, error);
    }
    /* The busiest node of a hundred such joins is this many standard deviations above the mean. */
    double deviations = sqrt(2 * log(100.0 * scale.nodes));
    return fmax(worst, deviations * sqrt(variance)) > RISKED_OVERLOAD * scale.share;
}

bool recount_weighs_rare_keys(const Statistics *statistics, uint32_t hits) {
    const TableFacts *tables = statistics->tables;
    return (double)(hits * tables[LEFT].stride) * (double)(hits * tables[RIGHT].stride) >
           RISKED_OVERLOAD / 8 * scale_of(statistics).share;
}

/* A key that is counted. On each side a count of 0 comes first, and then one for each slot. */
typedef struct {
    KeyFacts *facts;
    size_t first[SIDES];
    uint32_t slots[SIDES];
} Counted;

typedef struct {
    Counted *keys;
    size_t key_count;
    uint32_t ranked_count;
    HashTable numbers; /* of those, from 1 */
    size_t count_total;
    uint64_t seed;
} Recount;

static bool is_ranked(const Counted *key) {
    return key->slots[LEFT] > 1 || key->slots[RIGHT] > 1;
}

/* A sample of every row has the counts already, and lacks only ranks. */
static void choose_keys(Recount *recount, Statistics *statistics, bool ranks) {
    JoinScale scale = scale_of(statistics);
    size_t capacity = 0;
    bool are_exact = statistics->tables[LEFT].stride == 1 && statistics->tables[RIGHT].stride == 1;
    for (size_t i = 0; i < statistics->key_count; i++) {
        Counted key = {.facts = &statistics->keys[i]};
        for (Side side = LEFT; side < SIDES; side++) {
            key.slots[side] = ranks ? slots_of(scale, key.facts, side) : 1;
        }
        if (is_ranked(&key) || !are_exact) {
            recount->keys =
                memory_grow(recount->keys, &capacity, recount->key_count + 1, sizeof key);
            recount->keys[recount->key_count++] = key;
        }
    }
}

/* Ranks get coarser rather than take more than a small part of the memory. */
static void lay_out(Recount *recount, uint64_t memory_limit) {
    double wanted = 0;
    for (size_t i = 0; i < recount->key_count; i++) {
        wanted += recount->keys[i].slots[LEFT] + recount->keys[i].slots[RIGHT] - SIDES;
    }
    double granted = fmin((double)memory_limit / (double)KIB / fmax(wanted, 1), 1);
    uint64_t *values = memory_new(recount->key_count, sizeof *values);
    for (size_t i = 0; i < recount->key_count; i++) {
        Counted *key = &recount->keys[i];
        values[i] = key->facts->key;
        for (Side side = LEFT; side < SIDES; side++) {
            key->slots[side] = 1 + (uint32_t)((key->slots[side] - 1) * granted);
            key->first[side] = recount->count_total;
            recount->count_total += key->slots[side] + (size_t)1;
        }
        key->facts->ranking = is_ranked(key) ? ++recount->ranked_count : 0;
    }
    recount->numbers = hash_table_of_keys(values, recount->key_count);
    free(values);
}

static void count_batch(const Recount *recount, const Table *table, Side side, Batch batch,
                        uint64_t *counts) {
    LINE_ALIGNED uint64_t numbers[BATCH_ROOM];
    LINE_ALIGNED uint64_t found[BATCH_ROOM];
    if (loops->look_up(&recount->numbers, batch, false, numbers) == 0) {
        return;
    }
    uint64_t salt = ranking_salt(recount->seed, side);
    for (size_t at = 0, count = loops->list_found(numbers, batch.count, found); at < count; at++) {
        Row row = batch.rows[found[at]];
        const Counted *key = &recount->keys[numbers[found[at]] - 1];
        uint64_t hash = key->slots[side] > 1 ? ranking_hash(salt, table_row_id(table, row)) : 0;
        counts[key->first[side] + 1 + hash_pick(hash, key->slots[side])]++;
    }
}

/* Called by every thread of a parallel region. */
static void count_side(const Recount *recount, const Table *table, Side side, uint64_t *counts) {
    for (uint32_t shard = 0; !table->model && shard < table_counted_shards(table); shard++) {
        Partition batches = rows_in_batches(&table->shards[shard].keyed);
#pragma omp for nowait
        for (size_t index = 0; index < batches.batches; index++) {
            count_batch(recount, table, side, partition_batch(&batches, index), counts);
            heartbeat();
        }
    }
}

/* A model has no ids to rank, and deals its rows by the number of slots alone. */
static void count_modelled(const Recount *recount, const Table *table, Side side,
                           uint64_t *counts) {
    KeyIndex index = {0};
    for (size_t i = 0; i < recount->key_count; i++) {
        key_index_add(&index, recount->keys[i].facts->key);
    }
    uint64_t *rows = memory_new(recount->key_count, sizeof *rows);
    table->model->count(table, &index, rows);
    for (size_t i = 0; i < recount->key_count; i++) {
        counts[recount->keys[i].first[side] + 1] = rows[i];
    }
    free(rows);
    key_index_free(&index);
}

static uint64_t *count_rows(const Recount *recount, const Table tables[SIDES]) {
    uint64_t *counts = memory_new(recount->count_total, sizeof *counts);
    for (Side side = LEFT; side < SIDES; side++) {
        if (tables[side].model) {
            count_modelled(recount, &tables[side], side, counts);
        }
    }
#pragma omp parallel
    {
        uint64_t *own = memory_new(recount->count_total, sizeof *own);
        count_side(recount, &tables[LEFT], LEFT, own);
        count_side(recount, &tables[RIGHT], RIGHT, own);
#pragma omp critical
        for (size_t i = 0; i < recount->count_total; i++) {
            counts[i] += own[i];
        }
        free(own);
    }
    return counts;
}

/* Turns a side's counts into running totals, the last of which is the key's rows. */
static Ranking sum_up(const Counted *key, Side side, uint64_t *counts) {
    uint64_t *before = counts + key->first[side];
    uint32_t slots = key->slots[side];
    for (uint32_t slot = 0; slot < slots; slot++) {
        before[slot + 1] += before[slot];
    }
    key->facts->rows[side] = (double)before[slots];
    key->facts->even[side] &= slots == 1; /* storage is no more even than hashing */
    return (Ranking){before, slots};
}

/* Takes `counts`. */
static void keep_results(const Recount *recount, uint64_t *counts, Statistics *statistics) {
    Rankings rankings = {memory_new(recount->ranked_count, sizeof *rankings.keys), counts};
    for (size_t i = 0; i < recount->key_count; i++) {
        const Counted *key = &recount->keys[i];
        for (Side side = LEFT; side < SIDES; side++) {
            Ranking ranking = sum_up(key, side, counts);
            if (is_ranked(key)) {
                rankings.keys[key->facts->ranking - 1][side] = ranking;
            }
        }
    }
    if (recount->ranked_count) {
        statistics->rankings = rankings;
        statistics->bytes +=
            recount->count_total * sizeof *counts + recount->ranked_count * sizeof *rankings.keys;
    } else {
        rankings_free(&rankings);
    }
}

void recount_take(const Cluster *cluster, const Table tables[SIDES], const Survey *survey,
                  Statistics *statistics) {
    Recount recount = {.seed = survey->seed};
    choose_keys(&recount, statistics, survey->weighs_pairs);
    if (recount.key_count == 0) {
        return;
    }
    lay_out(&recount, survey->memory_limit);
    uint64_t *counts = count_rows(&recount, tables);
    cluster_sum(cluster, counts, recount.count_total);
    keep_results(&recount, counts, statistics);
    statistics->is_counted = true;
    free(recount.keys);
    hash_table_free(&recount.numbers);
}
