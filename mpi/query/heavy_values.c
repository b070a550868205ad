/* Each rank tallies a sample of each input. Its most frequent values are the candidates, and all
 * ranks' tallies of those are added up. */
#include "mpi/query/heavy_values.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

#include <math.h>
#include <stdlib.h>

enum { SAMPLE_ROWS = 1 << 15, CANDIDATES = 2 * MOST_HEAVY_VALUES, LEAST_HITS = 4 };

/* A value with less than this share of an operator's rows is not worth naming. */
static const double LEAST_SHARE = 0.002;

typedef struct {
    uint64_t key, rows, hits;
    size_t number;
} Tally;

struct Watch {
    uint16_t places[MAX_GROUP_COLUMNS + 1];
    size_t count, hidden; /* the number of a grouping set comes first, and is not shown */
    uint64_t salt;
    const ColumnHash *hash;
    uint32_t nodes;
    uint64_t stride, skipped, draws;
    KeyIndex index;
    Tally *tallies;
    Word *words; /* `count` for each tally */
    size_t tally_capacity, word_capacity;
};

static Tally *tally_of(Watch *watch, const Word *words) {
    uint64_t key = 0;
    size_t known = watch->index.count;
    watch->words =
        memory_grow(watch->words, &watch->word_capacity, (known + 1) * watch->count, sizeof(Word));
    for (size_t part = 0; part < watch->count; part++) {
        watch->words[known * watch->count + part] = words[part];
        key = part ? key_fold(key, words[part], watch->salt) : (uint64_t)words[part];
    }
    if (column_hash_marks_keys(watch->hash, watch->count)) {
        key = column_hash_mark(watch->hash, words, key, watch->nodes);
    }
    size_t number = key_index_add(&watch->index, key);
    if (number == known) {
        watch->tallies =
            memory_grow(watch->tallies, &watch->tally_capacity, known + 1, sizeof(Tally));
        watch->tallies[number] = (Tally){.key = key, .number = number};
    }
    return &watch->tallies[number];
}

static void draw_row(Watch *watch, Vectors input, size_t i) {
    Word words[LENGTH(watch->places)];
    for (size_t part = 0; part < watch->count; part++) {
        words[part] = input.columns[watch->places[part]][i];
    }
    Tally *tally = tally_of(watch, words);
    tally->rows += watch->stride;
    tally->hits++;
    /* The input may be far larger than was expected. */
    watch->stride <<= ++watch->draws % (2 * (uint64_t)SAMPLE_ROWS) == 0;
}

static void draw_rows(const void *context, Vectors input, Desk *desk, VectorConsumer consumer) {
    Watch *watch = (Watch *)context;
    (void)desk;
#pragma omp critical(watch)
    {
        for (; watch->skipped < input.count;
             watch->skipped += 1 + hash_mix(watch->draws) % (2 * watch->stride - 1)) {
            draw_row(watch, input, watch->skipped);
        }
        watch->skipped -= input.count;
    }
    vectors_push(consumer, input);
}

/* NULL if there is nothing to find. */
static Watch *open_watch(Execution *run, size_t number, Side side, size_t count) {
    if (!run->taps->finds_heavy_values || count == 0) {
        return NULL;
    }
    Watch *watch = run->watches[number][side] = memory_new(1, sizeof *watch);
    watch->count = count;
    const Operator *op = &run->query->operators[number];
    watch->hidden = op->kind == OPERATOR_AGGREGATE && op->aggregation.set_count > 1;
    watch->salt = op->kind == OPERATOR_JOIN ? run->salt : 0;
    watch->hash = run->prepared->operators[number].hash;
    watch->nodes = run->nodes;
    watch->stride = 1;
    return watch;
}

Stream *heavy_values_watch(Stream *input, size_t number, Side side, const uint16_t *places,
                           size_t count) {
    Watch *watch = open_watch(input->run, number, side, count);
    if (!watch) {
        return input;
    }
    memcpy(watch->places, places, count * sizeof *places);
    Stream *watched = stream_map(input, 0, draw_rows, watch);
    watched->width = input->width;
    return watched;
}

void heavy_values_tell(Execution *run, size_t number, Side side, const Mix *mix, double rows) {
    Watch *watch = open_watch(run, number, side, mix->width);
    for (size_t i = 0; watch && i < mix_listed(mix); i++) {
        if (mix->listed[i].share >= LEAST_SHARE / 4) {
            Tally *tally = tally_of(watch, mix_words(mix, i));
            tally->rows = tally->hits = (uint64_t)(mix->listed[i].share * rows + 0.5);
        }
    }
}

void heavy_values_free(Watch *watch) {
    if (watch) {
        key_index_free(&watch->index);
        free(watch->tallies);
        free(watch->words);
        free(watch);
    }
}

typedef struct {
    uint64_t key;
    double cost;
    HeavyValue value;
} Candidate;

static int compare_most_rows_first(const void *a, const void *b) {
    const Tally *first = a;
    const Tally *second = b;
    return (first->rows < second->rows) - (first->rows > second->rows);
}

static size_t nominate(const Watch *watch, Candidate *candidates) {
    size_t known = watch ? watch->index.count : 0;
    if (known == 0) {
        return 0;
    }
    Tally *sorted =
        memcpy(memory_new(known, sizeof *sorted), watch->tallies, known * sizeof *sorted);
    qsort(sorted, known, sizeof *sorted, compare_most_rows_first);
    size_t count = min_u64(known, CANDIDATES);
    for (size_t i = 0; i < count; i++) {
        candidates[i] = (Candidate){.key = sorted[i].key};
        memcpy(candidates[i].value.words,
               watch->words + sorted[i].number * watch->count + watch->hidden,
               (watch->count - watch->hidden) * sizeof(Word));
    }
    free(sorted);
    return count;
}

/* Every rank's candidates, each once. */
static size_t gather_candidates(const Execution *run, size_t number, Candidate **candidates) {
    Candidate own[SIDES * CANDIDATES];
    size_t count = nominate(run->watches[number][LEFT], own);
    count += nominate(run->watches[number][RIGHT], own + count);
    Bytes all = cluster_gather_all(run->cluster, own, count * sizeof(Candidate));
    KeyIndex index = {0};
    *candidates = all.data;
    for (size_t i = 0; i < all.size / sizeof(Candidate); i++) {
        (*candidates)[key_index_add(&index, (*candidates)[i].key)] = (*candidates)[i];
    }
    count = index.count;
    key_index_free(&index);
    return count;
}

/* A few hits show that a value exists, and say little of its rows. */
static void count_side(const Execution *run, const Watch *watch, Side side, Candidate *candidates,
                       size_t count) {
    uint64_t(*sums)[2] = memory_new(count, sizeof *sums);
    for (size_t i = 0; watch && i < count; i++) {
        size_t number = key_index_find(&watch->index, candidates[i].key);
        sums[i][0] = number == KEY_ABSENT ? 0 : watch->tallies[number].rows;
        sums[i][1] = number == KEY_ABSENT ? 0 : watch->tallies[number].hits;
    }
    cluster_sum(run->cluster, (uint64_t *)sums, 2 * count);
    for (size_t i = 0; i < count; i++) {
        candidates[i].value.rows[side] = (double)sums[i][sums[i][1] < LEAST_HITS];
    }
    free(sums);
}

static double cost_of(const Operator *op, const HeavyValue *value) {
    bool makes_pairs = op->kind == OPERATOR_JOIN && join_emits_pairs(&op->join);
    for (size_t part = 0; makes_pairs && part < op->join.key_count; part++) {
        makes_pairs = value->words[part] != NULL_WORD;
    }
    return value->rows[LEFT] + value->rows[RIGHT] +
           makes_pairs * fmax(value->rows[LEFT], 1) * fmax(value->rows[RIGHT], 1);
}

static int compare_costliest_first(const void *a, const void *b) {
    const Candidate *first = a;
    const Candidate *second = b;
    return first->cost != second->cost ? (first->cost < second->cost) - (first->cost > second->cost)
                                       : (first->key > second->key) - (first->key < second->key);
}

void heavy_values_report(Execution *run, size_t number) {
    const Operator *op = &run->query->operators[number];
    OperatorFacts *facts = &run->result->facts[number];
    if (op->kind == OPERATOR_AGGREGATE) {
        facts->key_columns = op->aggregation.groups;
    }
    for (size_t i = 0; op->kind == OPERATOR_JOIN && i < op->join.key_count; i++) {
        facts->key_columns.items[facts->key_columns.count++] = op->join.keys[i].columns[LEFT];
    }
    Candidate *candidates = NULL;
    size_t count = gather_candidates(run, number, &candidates);
    for (Side side = LEFT; side < SIDES; side++) {
        count_side(run, run->watches[number][side], side, candidates, count);
    }
    for (size_t i = 0; i < count; i++) {
        candidates[i].cost = cost_of(op, &candidates[i].value);
        candidates[i].value.is_split = plan_hot_key(&run->plans[number][0], candidates[i].key);
    }
    qsort(candidates, count, sizeof *candidates, compare_costliest_first);
    for (size_t i = 0; i < count && facts->heavy_count < MOST_HEAVY_VALUES; i++) {
        const HeavyValue *value = &candidates[i].value;
        if (fmax(value->rows[LEFT], value->rows[RIGHT]) >= LEAST_HITS &&
            candidates[i].cost >= LEAST_SHARE * (double)facts->input_rows) {
            facts->heavy_values[facts->heavy_count++] = *value;
        }
    }
    free(candidates);
}
