/* Each rank counts the values in a sample of each input. Its most frequent values are the
 * candidates, and all ranks' counts of those are added up. */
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
} ValueCounter;

struct ValueSample {
    uint16_t places[MAX_GROUP_COLUMNS + 1];
    size_t count, hidden; /* the number of a grouping set comes first, and is not shown */
    uint64_t salt;
    const ColumnHash *hash;
    uint32_t nodes;
    uint64_t stride, skipped, draws;
    KeyIndex index;
    ValueCounter *tallies;
    Word *words; /* `count` for each counted value */
    size_t tally_capacity, word_capacity;
};

static ValueCounter *tally_of(ValueSample *sample, const Word *words) {
    uint64_t key = 0;
    size_t known = sample->index.count;
    sample->words = memory_grow(sample->words, &sample->word_capacity, (known + 1) * sample->count,
                                sizeof(Word));
    for (size_t part = 0; part < sample->count; part++) {
        sample->words[known * sample->count + part] = words[part];
        key = part ? key_fold(key, words[part], sample->salt) : (uint64_t)words[part];
    }
    if (column_hash_marks_keys(sample->hash, sample->count)) {
        key = column_hash_mark(sample->hash, words, key, sample->nodes);
    }
    size_t number = key_index_add(&sample->index, key);
    if (number == known) {
        sample->tallies =
            memory_grow(sample->tallies, &sample->tally_capacity, known + 1, sizeof(ValueCounter));
        sample->tallies[number] = (ValueCounter){.key = key, .number = number};
    }
    return &sample->tallies[number];
}

static void draw_row(ValueSample *sample, Vectors input, size_t i) {
    Word words[LENGTH(sample->places)];
    for (size_t part = 0; part < sample->count; part++) {
        words[part] = input.columns[sample->places[part]][i];
    }
    ValueCounter *tally = tally_of(sample, words);
    tally->rows += sample->stride;
    tally->hits++;
    /* The input may be far larger than was expected. */
    sample->stride <<= ++sample->draws % (2 * (uint64_t)SAMPLE_ROWS) == 0;
}

static void draw_rows(void *context, Vectors input) {
    ValueSample *sample = context;
#pragma omp critical(sample)
    {
        for (; sample->skipped < input.count;
             sample->skipped += 1 + hash_mix(sample->draws) % (2 * sample->stride - 1)) {
            draw_row(sample, input, sample->skipped);
        }
        sample->skipped -= input.count;
    }
}

/* NULL if there is nothing to find. */
static ValueSample *open_watch(QueryExecution *run, size_t number, Side side, size_t count) {
    if (!run->hooks->finds_heavy_values || count == 0) {
        return NULL;
    }
    ValueSample *sample = run->samples[number][side] = memory_new(1, sizeof *sample);
    sample->count = count;
    const Operator *op = &run->query->operators[number];
    sample->hidden = op->kind == OPERATOR_AGGREGATE && op->aggregation.set_count > 1;
    sample->salt = op->kind == OPERATOR_JOIN ? run->salt : 0;
    sample->hash = run->prepared->operators[number].hash;
    sample->nodes = run->nodes;
    sample->stride = 1;
    return sample;
}

VectorStream *heavy_values_sample(VectorStream *input, size_t number, Side side,
                                  const RowKey *key) {
    ValueSample *sample = open_watch(input->run, number, side, key->count);
    if (!sample) {
        return input;
    }
    memcpy(sample->places, key->places, sizeof key->places);
    return stream_watched(input, (VectorConsumer){draw_rows, sample});
}

void heavy_values_from_model(QueryExecution *run, size_t number, Side side,
                             const Frequencies *frequencies, double rows) {
    ValueSample *sample = open_watch(run, number, side, frequencies->width);
    for (size_t i = 0; sample && i < frequencies_listed(frequencies); i++) {
        if (frequencies->listed[i].share >= LEAST_SHARE / 4) {
            ValueCounter *tally = tally_of(sample, frequencies_words(frequencies, i));
            tally->rows = tally->hits = (uint64_t)(frequencies->listed[i].share * rows + 0.5);
        }
    }
}

void heavy_values_free(ValueSample *sample) {
    if (sample) {
        key_index_free(&sample->index);
        free(sample->tallies);
        free(sample->words);
        free(sample);
    }
}

typedef struct {
    uint64_t key;
    double cost;
    HeavyValue value;
} Candidate;

static int compare_most_rows_first(const void *a, const void *b) {
    const ValueCounter *first = a;
    const ValueCounter *second = b;
    return (first->rows < second->rows) - (first->rows > second->rows);
}

static size_t nominate(const ValueSample *sample, Candidate *candidates) {
    size_t known = sample ? sample->index.count : 0;
    if (known == 0) {
        return 0;
    }
    ValueCounter *sorted =
        memcpy(memory_new(known, sizeof *sorted), sample->tallies, known * sizeof *sorted);
    qsort(sorted, known, sizeof *sorted, compare_most_rows_first);
    size_t count = min_u64(known, CANDIDATES);
    for (size_t i = 0; i < count; i++) {
        candidates[i] = (Candidate){.key = sorted[i].key};
        memcpy(candidates[i].value.words,
               sample->words + sorted[i].number * sample->count + sample->hidden,
               (sample->count - sample->hidden) * sizeof(Word));
    }
    free(sorted);
    return count;
}

/* Every rank's candidates, each once. */
static size_t gather_candidates(const QueryExecution *run, size_t number, Candidate **candidates) {
    Candidate own[SIDES * CANDIDATES];
    size_t count = nominate(run->samples[number][LEFT], own);
    count += nominate(run->samples[number][RIGHT], own + count);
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
static void count_side(const QueryExecution *run, const ValueSample *sample, Side side,
                       Candidate *candidates, size_t count) {
    uint64_t(*sums)[2] = memory_new(count, sizeof *sums);
    for (size_t i = 0; sample && i < count; i++) {
        size_t number = key_index_find(&sample->index, candidates[i].key);
        sums[i][0] = number == KEY_ABSENT ? 0 : sample->tallies[number].rows;
        sums[i][1] = number == KEY_ABSENT ? 0 : sample->tallies[number].hits;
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
        makes_pairs = value->words[part] != NULL_WORD || op->join.keys[part].nulls_match;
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

void heavy_values_report(QueryExecution *run, size_t number) {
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
        count_side(run, run->samples[number][side], side, candidates, count);
    }
    for (size_t i = 0; i < count; i++) {
        candidates[i].cost = cost_of(op, &candidates[i].value);
        const Plan *plan = &run->plans[number][0];
        candidates[i].value.is_split =
            !plan->splits_buckets && plan_hot_key(plan, candidates[i].key);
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
