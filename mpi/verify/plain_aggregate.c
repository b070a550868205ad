/* Each rank totals the rows that it has, group by group, and then sends its totals to the groups'
 * ranks. A distinct value goes to a rank of its own, and counts there if it is new. */
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "mpi/verify/plain_operator.h"

#include <stdlib.h>

/* A sum is carry * 2^63 + value, and a least or greatest value has no carry. */
typedef struct __attribute__((packed, aligned(8), may_alias)) {
    Wide value, carry;
    uint64_t count;
} Total;

enum { TOTAL_WORDS = sizeof(Total) / sizeof(Word), DISTINCT_WORDS = 3 };

/* A key is the number of a grouping set, and a word for each column of the groups. */
typedef struct {
    WordRowSet keys;
    WordRows totals;
} PlainGroups;

typedef struct {
    PlainGroups own, merged;
    WordRowSet distinct; /* a key, the number of an aggregate, and a value's two words */
    size_t next;
} PlainAggregate;

static void groups_free(PlainGroups *groups) {
    word_set_free(&groups->keys);
    word_rows_free(&groups->totals);
}

void plain_aggregate_free(void *state) {
    PlainAggregate *aggregate = state;
    groups_free(&aggregate->own);
    groups_free(&aggregate->merged);
    word_set_free(&aggregate->distinct);
    free(aggregate);
}

static Total *totals_of(PlainGroups *groups, const Word *key) {
    size_t number = word_set_add(&groups->keys, key);
    if (number == groups->totals.count) {
        memset(word_rows_add(&groups->totals), 0, groups->totals.width * sizeof(Word));
    }
    return (Total *)word_rows_at(&groups->totals, number);
}

static void add_to(Total *total, Function function, Total more) {
    if (function == FUNCTION_SUM) {
        total->value += more.value;
        total->carry += more.carry;
    } else if (more.count &&
               (total->count == 0 || (function == FUNCTION_MIN) == (more.value < total->value))) {
        total->value = more.value;
    }
    total->count += more.count;
}

static void key_of(const PlainOperator *plain, size_t set, const Word *row, Word *key) {
    const Aggregation *aggregation = &plain->op->aggregation;
    key[0] = (Word)set;
    for (size_t i = 0; i < aggregation->groups.count; i++) {
        key[i + 1] = aggregation_set(aggregation, set) >> i & 1
                         ? row[plain_input(plain, LEFT)->places[aggregation->groups.items[i]]]
                         : NULL_WORD;
    }
}

/* At the start of each block of the slice's rows, prefetches their keys and totals. */
static void prefetch_block(const PlainOperator *plain, size_t set, const WordRows *slice,
                           size_t row) {
    const PlainGroups *groups = &((const PlainAggregate *)plain->state)->own;
    size_t count = row % PREFETCHED_ROWS ? 0 : min_u64(slice->count - row, PREFETCHED_ROWS);
    if (count == 0 || groups->totals.count < CACHED_KEYS) {
        return;
    }
    Word keys[PREFETCHED_ROWS * (MAX_GROUP_COLUMNS + 1)];
    size_t numbers[PREFETCHED_ROWS];
    for (size_t i = 0; i < count; i++) {
        key_of(plain, set, word_rows_at(slice, row + i), keys + i * groups->keys.rows.width);
    }
    word_set_prefetch(&groups->keys, keys, count, numbers);
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(word_rows_at(&groups->totals, numbers[i]));
        __builtin_prefetch(word_rows_at(&groups->totals, numbers[i] + 1));
    }
}

static void total_row(PlainOperator *plain, size_t set, const Word *row, WordRows *values) {
    const Aggregation *aggregation = &plain->op->aggregation;
    PlainAggregate *state = plain->state;
    Word key[MAX_GROUP_COLUMNS + 1];
    key_of(plain, set, row, key);
    Total *totals = totals_of(&state->own, key);
    for (size_t i = 0; i < aggregation->aggregate_count; i++) {
        Function function = aggregation->aggregates[i].function;
        Wide value = 0;
        if (function != FUNCTION_COUNT_ROWS &&
            !plain_value(plain_input(plain, LEFT), row, aggregation->aggregates[i].argument,
                         &value)) {
            continue;
        }
        if (function == FUNCTION_COUNT_DISTINCT) {
            Word *rest =
                mempcpy(word_rows_add(values), key, state->own.keys.rows.width * sizeof(Word));
            memcpy(rest, (Word[]){(Word)i, wide_high(value), wide_low(value)},
                   DISTINCT_WORDS * sizeof(Word));
        } else {
            add_to(&totals[i], function,
                   function == FUNCTION_SUM ? (Total){wide_low(value), wide_high(value), 1}
                                            : (Total){value, 0, 1});
        }
    }
}

/* Sends each row to the rank of its first words. */
static void send_by_key(const Cluster *cluster, WordRows *rows, size_t words) {
    uint32_t *ranks = memory_new(rows->count, sizeof *ranks);
    for (size_t i = 0; i < rows->count; i++) {
        ranks[i] = word_key_rank(cluster, word_rows_at(rows, i), words);
    }
    word_rows_send_to_ranks(cluster, rows, ranks);
}

static void count_new_values(PlainOperator *plain, WordRows *values) {
    PlainAggregate *state = plain->state;
    send_by_key(plain->verifier->cluster, values, values->width);
    for (size_t i = 0; i < values->count; i++) {
        const Word *value = word_rows_at(values, i);
        if (i % PREFETCHED_ROWS == 0) {
            word_set_prefetch(&state->distinct, value, min_u64(values->count - i, PREFETCHED_ROWS),
                              (size_t[PREFETCHED_ROWS]){0});
        }
        size_t known = state->distinct.rows.count;
        if (word_set_add(&state->distinct, value) == known) {
            totals_of(&state->own, value)[value[values->width - DISTINCT_WORDS]].count++;
        }
    }
    values->count = 0;
}

static void total_input(PlainOperator *plain) {
    const Aggregation *aggregation = &plain->op->aggregation;
    PlainAggregate *state = plain->state;
    size_t sets = aggregation->set_count ? aggregation->set_count : 1;
    WordRows slice = {0};
    WordRows values = {.width = state->distinct.rows.width};
    while (plain_next(plain_input(plain, LEFT), &slice)) {
        for (size_t set = 0; set < sets; set++) {
            for (size_t i = 0; i < slice.count; i++) {
                prefetch_block(plain, set, &slice, i);
                total_row(plain, set, word_rows_at(&slice, i), &values);
            }
            count_new_values(plain, &values);
        }
        /* The merged groups will take as much again. */
        plain->bytes = word_set_bytes(&state->distinct) +
                       2 * (word_set_bytes(&state->own.keys) + word_rows_bytes(&state->own.totals));
    }
    for (size_t set = 0; set < sets; set++) {
        Word key[MAX_GROUP_COLUMNS + 1];
        if (aggregation_set(aggregation, set) == 0) {
            key_of(plain, set, NULL, key);
            totals_of(&state->own, key);
        }
    }
    word_rows_free(&slice);
    word_rows_free(&values);
    word_set_free(&state->distinct);
}

static void merge_totals(PlainOperator *plain) {
    const Verifier *verifier = plain->verifier;
    const Aggregation *aggregation = &plain->op->aggregation;
    PlainAggregate *state = plain->state;
    const PlainGroups *own = &state->own;
    size_t key_words = own->keys.rows.width;
    WordRows slice = {.width = key_words + own->totals.width};
    for (size_t next = 0; plain_on_any_rank(verifier->cluster, next < own->totals.count);) {
        for (slice.count = 0; next < own->totals.count && slice.count < verifier->slice_rows;
             next++) {
            memcpy(mempcpy(word_rows_add(&slice), word_rows_at(&own->keys.rows, next),
                           key_words * sizeof(Word)),
                   word_rows_at(&own->totals, next), own->totals.width * sizeof(Word));
        }
        send_by_key(verifier->cluster, &slice, key_words);
        for (size_t row = 0; row < slice.count; row++) {
            Total *totals = totals_of(&state->merged, word_rows_at(&slice, row));
            const Total *more = (const Total *)(word_rows_at(&slice, row) + key_words);
            for (size_t i = 0; i < aggregation->aggregate_count; i++) {
                add_to(&totals[i], aggregation->aggregates[i].function, more[i]);
            }
        }
    }
    word_rows_free(&slice);
    groups_free(&state->own);
}

static void put_result(const PlainOperator *plain, const Aggregate *aggregate, Total total,
                       Word *row) {
    bool is_count = aggregate->function <= FUNCTION_COUNT_DISTINCT;
    bool is_null = !is_count && total.count == 0;
    Wide value = is_count ? (Wide)total.count : total.value;
    Wide high = total.carry + (value >> 63);
    if (high <= NULL_WORD || high > INT64_MAX) {
        query_report_overflow(plain->verifier->query, aggregate->result.low,
                              plain->verifier->error);
    }
    row[plain->places[aggregate->result.low]] = is_null                  ? NULL_WORD
                                                : aggregate->result.high ? wide_low(value)
                                                                         : (Word)value;
    if (aggregate->result.high) {
        row[plain->places[aggregate->result.high]] = is_null ? NULL_WORD : (Word)high;
    }
}

bool plain_aggregate_next(PlainOperator *plain, WordRows *rows) {
    const Aggregation *aggregation = &plain->op->aggregation;
    PlainAggregate *state = plain->state;
    if (!state) {
        state = plain->state = memory_new(1, sizeof *state);
        state->own.keys.rows.width = aggregation->groups.count + 1;
        state->own.totals.width = aggregation->aggregate_count * TOTAL_WORDS;
        state->merged = state->own;
        state->distinct.rows.width = state->own.keys.rows.width + DISTINCT_WORDS;
        total_input(plain);
        if (plain->verifier->error->status == STATUS_OK) {
            merge_totals(plain);
        }
    }
    const PlainGroups *groups = &state->merged;
    for (; state->next < groups->totals.count && rows->count < plain->verifier->slice_rows;
         state->next++) {
        const Word *key = word_rows_at(&groups->keys.rows, state->next);
        const Total *totals = (const Total *)word_rows_at(&groups->totals, state->next);
        Word *row = word_rows_add(rows);
        for (size_t i = 0; i < aggregation->groups.count; i++) {
            row[plain->places[aggregation->groups.items[i]]] = key[i + 1];
        }
        if (aggregation->set_number) {
            row[plain->places[aggregation->set_number]] = key[0];
        }
        for (size_t i = 0; i < aggregation->aggregate_count; i++) {
            put_result(plain, &aggregation->aggregates[i], totals[i], row);
        }
    }
    return plain_on_any_rank(plain->verifier->cluster, rows->count > 0);
}
