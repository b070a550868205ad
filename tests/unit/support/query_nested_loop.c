/* SQL's definitions, as directly as they can be written. */
#include "kernels/base/memory.h"
#include "tests/unit/support/query_case.h"

#include <stdlib.h>

enum { MOST_ROWS = 1500 };

typedef enum { IS_FALSE, IS_UNKNOWN, IS_TRUE } Truth;

static void add_row(TestRows *rows, const TestRow *row) {
    if (rows->count <= MOST_ROWS) {
        LIST_ADD(rows, *row);
    }
}

static Truth keys_equal(const Join *join, const TestRow *left, const TestRow *right) {
    Truth all = IS_TRUE;
    for (const JoinKey *key = join->keys; key < join->keys + join->key_count; key++) {
        Word a = left->words[key->columns[LEFT]];
        Word b = right->words[key->columns[RIGHT]];
        Truth truth = !key->nulls_match && (a == NULL_WORD || b == NULL_WORD) ? IS_UNKNOWN
                      : a == b                                                ? IS_TRUE
                                                                              : IS_FALSE;
        all = truth < all ? truth : all;
    }
    return all;
}

static void add_joined(const Join *join, const Columns columns[SIDES], const TestRow *left,
                       const TestRow *right, TestRows *rows) {
    const TestRow *halves[] = {left, right};
    TestRow row = {{0}};
    for (Side side = LEFT; side < SIDES; side++) {
        for (size_t i = 0; i < columns[side].count; i++) {
            Column column = columns[side].items[i];
            row.words[column] =
                halves[side] ? halves[side]->words[column] : join_padding(join, column);
        }
    }
    add_row(rows, &row);
}

static void join_rows(const Query *query, const Operator *op, const TestRows inputs[SIDES],
                      TestRows *rows) {
    const Join *join = &op->join;
    const Columns columns[] = {query_columns(query, op->inputs[LEFT]),
                               query_columns(query, op->inputs[RIGHT])};
    bool is_matched[MOST_ROWS + 1] = {false};
    for (size_t l = 0; l < inputs[LEFT].count; l++) {
        const TestRow *left = &inputs[LEFT].items[l];
        Truth any = IS_FALSE;
        for (size_t r = 0; r < inputs[RIGHT].count; r++) {
            Truth truth = keys_equal(join, left, &inputs[RIGHT].items[r]);
            any = truth > any ? truth : any;
            is_matched[r] |= truth == IS_TRUE;
            if (truth == IS_TRUE && join->type <= JOIN_FULL) {
                add_joined(join, columns, left, &inputs[RIGHT].items[r], rows);
            }
        }
        bool keeps_left =
            join->type == JOIN_LEFT || join->type == JOIN_FULL || join->type == JOIN_ANTI;
        if ((keeps_left && any != IS_TRUE) || (join->type == JOIN_SEMI && any == IS_TRUE) ||
            (join->type == JOIN_NOT_IN && any == IS_FALSE)) {
            add_joined(join, columns, left, NULL, rows);
        }
    }
    for (size_t r = 0; r < inputs[RIGHT].count; r++) {
        if (!is_matched[r] && (join->type == JOIN_RIGHT || join->type == JOIN_FULL)) {
            add_joined(join, columns, NULL, &inputs[RIGHT].items[r], rows);
        }
    }
}

static bool number_in(const TestRow *row, ValueColumns value, Wide *number) {
    Word low = row->words[value.low];
    *number = value.high && low != NULL_WORD ? wide_of(row->words[value.high], low) : low;
    return low != NULL_WORD;
}

static bool same_group(const Aggregation *aggregation, uint32_t set, const TestRow *a,
                       const TestRow *b) {
    bool same = true;
    for (size_t i = 0; i < aggregation->groups.count; i++) {
        Column column = aggregation->groups.items[i];
        same &= !(set >> i & 1) || a->words[column] == b->words[column];
    }
    return same;
}

static void aggregate_group(const Aggregate *aggregate, const TestRow *const *members, size_t count,
                            TestRow *row) {
    Wide values[MOST_ROWS + 1];
    Wide results[FUNCTIONS] = {[FUNCTION_COUNT_ROWS] = (Wide)count};
    size_t known = 0;
    for (size_t i = 0; i < count; i++) {
        known +=
            aggregate->argument.low && number_in(members[i], aggregate->argument, &values[known]);
    }
    for (size_t i = 0; i < known; i++) {
        size_t first = 0;
        while (values[first] != values[i]) {
            first++;
        }
        results[FUNCTION_COUNT]++;
        results[FUNCTION_COUNT_DISTINCT] += first == i;
        results[FUNCTION_SUM] += values[i];
        results[FUNCTION_MIN] =
            i && results[FUNCTION_MIN] < values[i] ? results[FUNCTION_MIN] : values[i];
        results[FUNCTION_MAX] =
            i && results[FUNCTION_MAX] > values[i] ? results[FUNCTION_MAX] : values[i];
    }
    Wide result = results[aggregate->function];
    bool is_null = known == 0 && aggregate->function >= FUNCTION_SUM;
    row->words[aggregate->result.low] = is_null                  ? NULL_WORD
                                        : aggregate->result.high ? wide_low(result)
                                                                 : (Word)result;
    row->words[aggregate->result.high] = is_null ? NULL_WORD : wide_high(result);
}

static void add_group(const Aggregation *aggregation, size_t set, const TestRow *const *members,
                      size_t count, TestRows *rows) {
    TestRow row = {{0}};
    for (size_t i = 0; i < aggregation->groups.count; i++) {
        Column column = aggregation->groups.items[i];
        row.words[column] = count && aggregation_set(aggregation, set) >> i & 1
                                ? members[0]->words[column]
                                : NULL_WORD;
    }
    row.words[aggregation->set_number] = (Word)set;
    for (size_t i = 0; i < aggregation->aggregate_count; i++) {
        aggregate_group(&aggregation->aggregates[i], members, count, &row);
    }
    add_row(rows, &row);
}

static void aggregate_rows(const Aggregation *aggregation, const TestRows *input, TestRows *rows) {
    for (size_t set = 0; set == 0 || set < aggregation->set_count; set++) {
        uint32_t kept = aggregation_set(aggregation, set);
        bool is_taken[MOST_ROWS + 1] = {false};
        const TestRow *members[MOST_ROWS + 1] = {NULL};
        if (kept == 0 && input->count == 0) {
            add_group(aggregation, set, members, 0, rows);
        }
        for (size_t first = 0; first < input->count; first++) {
            size_t count = 0;
            for (size_t i = first; (count || !is_taken[first]) && i < input->count; i++) {
                if (same_group(aggregation, kept, &input->items[first], &input->items[i])) {
                    members[count++] = &input->items[i];
                    is_taken[i] = true;
                }
            }
            if (count) {
                add_group(aggregation, set, members, count, rows);
            }
        }
    }
}

static bool evaluate(const QueryCase *test, size_t number, const TestRows *all, TestRows *rows) {
    const Operator *op = &test->query->operators[number];
    if (op->kind == OPERATOR_JOIN) {
        join_rows(test->query, op, (TestRows[]){all[op->inputs[LEFT]], all[op->inputs[RIGHT]]},
                  rows);
    } else if (op->kind == OPERATOR_AGGREGATE) {
        aggregate_rows(&op->aggregation, &all[op->inputs[LEFT]], rows);
    }
    for (size_t i = 0; i < test->tables[number].count; i++) {
        add_row(rows, &test->tables[number].items[i]);
    }
    return rows->count <= MOST_ROWS;
}

bool query_nested_loop(const QueryCase *test, TestRows *rows) {
    const Query *query = test->query;
    TestRows all[MAX_OPERATORS] = {{0}};
    bool is_whole = true;
    for (size_t number = 0; is_whole && number < query->operator_count; number++) {
        is_whole = evaluate(test, number, all, &all[number]);
    }
    for (size_t i = 0; i < all[query_root(query)].count; i++) {
        TestRow row = {{0}};
        for (size_t output = 0; output < query->outputs.count; output++) {
            row.words[output] = all[query_root(query)].items[i].words[query->outputs.items[output]];
        }
        add_row(rows, &row);
    }
    for (size_t number = 0; number < query->operator_count; number++) {
        free(all[number].items);
    }
    return is_whole;
}
