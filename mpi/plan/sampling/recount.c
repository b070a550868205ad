/* A second, more precise count after the sample has listed the frequent keys. */
#include "mpi/plan/sampling/sample.h"

#include "kernels/base/list.h"
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "kernels/join/hash_table.h"
#include "kernels/simd/loops.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>

/* A key that is counted. On each side a count of 0 comes first, and then one for each slot. */
typedef struct {
    KeyFacts *facts;
    size_t first[SIDES];
    uint32_t slots[SIDES];
} Counted;

/* The counts are one array: each key's, and then each side's buckets'. */
typedef struct {
    RecountFacts *facts;
    const Table *tables;
    const SamplingSpec *sampling;
    LIST(Counted) keys;
    uint32_t ranked_count, buckets;
    HashTable numbers; /* of the keys, from 1 */
    size_t first_bucket[SIDES], count_total;
} Recount;

static bool is_ranked(const Counted *key) {
    return key->slots[LEFT] > 1 || key->slots[RIGHT] > 1;
}

/* A sample of every row has the keys' counts already. */
static void choose_keys(Recount *recount, Statistics *statistics) {
    JoinScale scale = risk_scale(statistics, recount->sampling);
    bool are_known = statistics->tables[LEFT].stride == 1 &&
                     statistics->tables[RIGHT].stride == 1 && !recount->buckets;
    for (size_t i = 0; i < statistics->key_count; i++) {
        Counted key = {.facts = &statistics->keys[i]};
        for (Side side = LEFT; side < SIDES; side++) {
            key.slots[side] = recount->facts->ranks ? risk_slots(scale, key.facts, side) : 1;
        }
        if (is_ranked(&key) || !are_known) {
            LIST_ADD(&recount->keys, key);
        }
    }
}

/* The histograms are made coarser if they would take more than a small part of the memory. */
static void lay_out(Recount *recount) {
    double wanted = 0;
    for (size_t i = 0; i < recount->keys.count; i++) {
        wanted += recount->keys.items[i].slots[LEFT] + recount->keys.items[i].slots[RIGHT] - SIDES;
    }
    double granted =
        fmin((double)recount->sampling->memory_limit / (double)KIB / fmax(wanted, 1), 1);
    for (Counted *key = recount->keys.items; key && key < recount->keys.items + recount->keys.count;
         key++) {
        for (Side side = LEFT; side < SIDES; side++) {
            key->slots[side] = 1 + (uint32_t)((key->slots[side] - 1) * granted);
            key->first[side] = recount->count_total;
            recount->count_total += recount->facts->strides[side] ? key->slots[side] + 1 : 0;
        }
        key->facts->ranking = is_ranked(key) ? ++recount->ranked_count : 0;
    }
    for (Side side = LEFT; side < SIDES; side++) {
        recount->first_bucket[side] = recount->count_total;
        recount->count_total += recount->facts->strides[side] ? recount->buckets : 0;
    }
}

static HashTable number_keys(const Recount *recount) {
    uint64_t *values = memory_new(recount->keys.count, sizeof *values);
    for (size_t i = 0; i < recount->keys.count; i++) {
        values[i] = recount->keys.items[i].facts->key;
    }
    HashTable numbers = hash_table_of_keys(values, recount->keys.count);
    free(values);
    return numbers;
}

static void count_batch(const Recount *recount, Side side, Batch batch, uint64_t *counts) {
    LINE_ALIGNED uint32_t buckets[BATCH_ROOM];
    uint64_t *bucket_counts = counts + recount->first_bucket[side];
    if (recount->buckets) {
        loops->place(batch, recount->buckets, buckets);
        for (size_t i = 0; i < batch.count; i++) {
            bucket_counts[buckets[i]]++;
        }
    }
    LINE_ALIGNED uint64_t numbers[BATCH_ROOM];
    LINE_ALIGNED uint64_t found[BATCH_ROOM];
    if (!recount->keys.count || loops->look_up(&recount->numbers, batch, false, numbers) == 0) {
        return;
    }
    uint64_t salt = ranking_salt(recount->sampling->seed, side);
    for (size_t at = 0, count = loops->list_found(numbers, batch.count, found); at < count; at++) {
        const Counted *key = &recount->keys.items[numbers[found[at]] - 1];
        uint32_t slots = key->slots[side];
        uint64_t id = slots > 1 ? table_row_id(&recount->tables[side], batch.rows[found[at]]) : 0;
        counts[key->first[side] + 1 + hash_pick(ranking_hash(salt, id), slots)]++;
        if (recount->buckets) {
            bucket_counts[buckets[found[at]]]--;
        }
    }
}

/* A modelled table has no row ids, so only the number of slots is recorded. */
static void count_modelled(const Recount *recount, Side side, uint64_t *counts) {
    const Table *table = &recount->tables[side];
    KeyIndex index = {0};
    for (size_t i = 0; i < recount->keys.count; i++) {
        key_index_add(&index, recount->keys.items[i].facts->key);
    }
    uint64_t *hits = memory_new(recount->keys.count, sizeof *hits);
    table->model->recount(table, &index, recount->facts->strides[side], hits,
                          recount->buckets ? counts + recount->first_bucket[side] : NULL);
    for (size_t i = 0; i < recount->keys.count; i++) {
        counts[recount->keys.items[i].first[side] + 1] = hits[i];
    }
    free(hits);
    key_index_free(&index);
}

/* Threads share copies of the counts, unless each has enough rows to pay for the memory and the
 * merging of its own. */
static int copies_for(const Recount *recount) {
    const Table *table = &recount->tables[LEFT];
    uint64_t own_rows = recount->facts->rows / table->nodes * table->shard_count;
    uint64_t room = min_u64(own_rows, recount->sampling->memory_limit / 16 / sizeof(uint64_t));
    return (int)clamp_u64(room / recount->count_total, 1, (uint64_t)omp_get_max_threads());
}

typedef struct {
    _Alignas(64) omp_lock_t lock;
    uint64_t *counts;
} CountCopy;

typedef struct {
    const Recount *recount;
    Side side;
    CountCopy *copies;
    int copy_count;
} SideCounter;

static void count_in_copy(void *context, Batch batch) {
    const SideCounter *counter = context;
    CountCopy *copy = &counter->copies[omp_get_thread_num() % counter->copy_count];
    omp_set_lock(&copy->lock);
    count_batch(counter->recount, counter->side, batch, copy->counts);
    omp_unset_lock(&copy->lock);
}

static uint64_t *count_rows(const Recount *recount) {
    int count = copies_for(recount);
    CountCopy *copies = memory_aligned((size_t)count * sizeof *copies);
    for (CountCopy *copy = copies; copy < copies + count; copy++) {
        omp_init_lock(&copy->lock);
        copy->counts = memory_new(recount->count_total, sizeof *copy->counts);
    }
    uint64_t *counts = copies->counts;
    for (Side side = LEFT; side < SIDES; side++) {
        uint64_t stride = recount->facts->strides[side];
        if (stride && recount->tables[side].model) {
            count_modelled(recount, side, counts);
        } else if (stride) {
            sample_scan(&recount->tables[side], side, stride, recount->sampling->seed,
                        (RowConsumer){count_in_copy, &(SideCounter){recount, side, copies, count}});
        }
    }
    for (CountCopy *copy = copies; copy < copies + count; copy++) {
        for (size_t i = 0; copy > copies && i < recount->count_total; i++) {
            counts[i] += copy->counts[i];
        }
        omp_destroy_lock(&copy->lock);
        free(copy > copies ? copy->counts : NULL);
    }
    free(copies);
    return counts;
}

/* Turns each key's counts into running totals, the last of which gives its rows. */
static void keep_keys(const Recount *recount, Side side, uint64_t *counts, Rankings *rankings) {
    for (size_t i = 0; i < recount->keys.count; i++) {
        const Counted *key = &recount->keys.items[i];
        uint64_t *before = counts + key->first[side];
        uint32_t slots = key->slots[side];
        for (uint32_t slot = 0; slot < slots; slot++) {
            before[slot + 1] += before[slot];
        }
        key->facts->rows[side] = sample_rows(before[slots], recount->facts->strides[side]);
        /* leaving the rows in place is no more even than hashing them */
        key->facts->even[side] &= slots == 1;
        if (is_ranked(key)) {
            rankings->keys[key->facts->ranking - 1][side] = (Ranking){before, slots};
        }
    }
}

/* NULL if no cold rows were counted. */
static double *shares_of(const uint64_t *counts, uint32_t buckets) {
    uint64_t total = 0;
    for (uint32_t bucket = 0; bucket < buckets; bucket++) {
        total += counts[bucket];
    }
    double *shares = total ? memory_new(buckets, sizeof *shares) : NULL;
    for (uint32_t bucket = 0; shares && bucket < buckets; bucket++) {
        shares[bucket] = (double)counts[bucket] / (double)total;
    }
    return shares;
}

/* Takes ownership of `counts`. */
static void keep_results(const Recount *recount, uint64_t *counts, Statistics *statistics) {
    Rankings *rankings = &statistics->rankings;
    *rankings = (Rankings){memory_new(recount->ranked_count, sizeof *rankings->keys), counts};
    recount->facts->bytes = recount->count_total * sizeof *counts;
    statistics->bytes += recount->facts->bytes + recount->ranked_count * sizeof *rankings->keys;
    for (Side side = LEFT; side < SIDES; side++) {
        if (recount->facts->strides[side]) {
            keep_keys(recount, side, counts, rankings);
            statistics->bucket_shares[side] =
                shares_of(counts + recount->first_bucket[side], recount->buckets);
            statistics->bytes += recount->buckets * sizeof(double);
        }
    }
}

/* Reading a row costs as much as reading its cache line. */
static void count_rows_read(RecountFacts *facts, const Statistics *statistics) {
    enum { ROWS_PER_LINE = LINE_BYTES / sizeof(Row) };
    for (Side side = LEFT; side < SIDES; side++) {
        uint64_t stride = facts->strides[side];
        facts->rows +=
            stride ? statistics->tables[side].keyed_rows / divide_up(stride, ROWS_PER_LINE) : 0;
    }
}

void recount_take(const Cluster *cluster, const Table tables[SIDES], const SamplingSpec *sampling,
                  Statistics *statistics) {
    RecountFacts *facts = &statistics->recount;
    Recount recount = {facts, tables, sampling,
                       .buckets = facts->weighs_buckets ? statistics->nodes * BUCKETS_PER_NODE : 0};
    choose_keys(&recount, statistics);
    lay_out(&recount);
    if (recount.count_total) {
        count_rows_read(facts, statistics);
        recount.numbers = recount.keys.count ? number_keys(&recount) : (HashTable){0};
        uint64_t *counts = count_rows(&recount);
        cluster_sum(cluster, counts, recount.count_total);
        keep_results(&recount, counts, statistics);
    }
    free(recount.keys.items);
    hash_table_free(&recount.numbers);
}
