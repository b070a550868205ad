/* Most operators take an input's first column, so that one often finds its rows where the one
 * before has left them. */
#include "kernels/base/memory.h"
#include "mpi/plan/strategy.h"
#include "tests/unit/support/query_case.h"
#include "tests/unit/support/random_plan.h"

#include <stdlib.h>

typedef struct {
    Random *random;
    QueryCase *test;
    size_t most_rows;
    Word spread;               /* what keys are multiples of */
    Column high[TEST_COLUMNS]; /* of a column that is a wide number's low word */
} Builder;

static Word random_word(Builder *builder, uint64_t range, uint64_t style) {
    static const Word EDGES[] = {INT64_MAX, -INT64_MAX, 0, -1, INT64_MAX - 1};
    Random *random = builder->random;
    if (style % 3 == 0 && one_in(random, 6)) {
        return NULL_WORD;
    }
    if (style % 11 == 1 && one_in(random, 3)) {
        return EDGES[random_below(random, LENGTH(EDGES))];
    }
    bool is_hot = style % 2 == 0 && one_in(random, 3);
    return ((Word)random_below(random, is_hot ? 2 : range) - 1) * builder->spread;
}

static size_t random_scan(Builder *builder) {
    Random *random = builder->random;
    size_t width = 2 + random_below(random, 2);
    size_t rows = random_below(random, (one_in(random, 4) ? 12 : builder->most_rows) + 1);
    Word *words = memory_new(rows * width, sizeof *words);
    bool is_large = builder->most_rows > 1000;
    for (size_t column = 0; column < width; column++) {
        uint64_t range =
            1 + (is_large ? rows / 2 : 0) + random_below(random, one_in(random, 3) ? 6 : rows + 1);
        uint64_t style = is_large ? 3 + 2 * random_below(random, 2) : random_next(random);
        bool is_unique = column == 0 && one_in(random, 3);
        for (size_t row = 0; row < rows; row++) {
            words[row * width + column] =
                is_unique ? (Word)row * builder->spread : random_word(builder, range, style);
        }
    }
    size_t number = query_case_scan(builder->test, words, rows, width);
    free(words);
    Scan *scan = &builder->test->query->operators[number].scan;
    static const Storage STORAGES[] = {STORED_BY_ID,     STORED_BY_COLUMN,   STORED_BY_COLUMN,
                                       STORED_BY_COLUMN, STORED_ROUND_ROBIN, STORED_REPLICATED};
    scan->storage = STORAGES[random_below(random, LENGTH(STORAGES))];
    for (size_t i = 0; scan->storage == STORED_BY_COLUMN && (i == 0 || one_in(random, 4)); i++) {
        columns_add(&scan->stored_by, scan->columns.items[one_in(random, 6) ? 1 : i % width]);
    }
    return number;
}

static Column random_column(Builder *builder, const Columns *columns, size_t likely) {
    return columns->items[one_in(builder->random, 3) ? random_below(builder->random, columns->count)
                                                     : likely % columns->count];
}

static ValueColumns random_value(Builder *builder, const Columns *columns) {
    Column low = columns->items[random_below(builder->random, columns->count)];
    return (ValueColumns){low, columns_have(columns, builder->high[low]) ? builder->high[low]
                                                                         : NO_COLUMN};
}

static void make_join(Builder *builder, Operator *op) {
    Random *random = builder->random;
    Query *query = builder->test->query;
    Join *join = &op->join;
    const Columns inputs[] = {query_columns(query, op->inputs[LEFT]),
                              query_columns(query, op->inputs[RIGHT])};
    join->type = one_in(random, 4) ? JOIN_INNER : (JoinType)random_below(random, JOIN_TYPES);
    join->key_count = join->type != JOIN_NOT_IN && one_in(random, 4) ? 2 : 1;
    size_t turn = random_below(random, join->key_count);
    for (size_t i = 0; i < join->key_count; i++) {
        for (Side side = LEFT; side < SIDES; side++) {
            join->keys[i].columns[side] = random_column(builder, &inputs[side], i + turn);
        }
        join->keys[i].nulls_match = join->type != JOIN_NOT_IN && one_in(random, 4);
    }
    for (Side side = LEFT; side < SIDES; side++) {
        Column column = inputs[side].items[inputs[side].count - 1];
        bool is_plain = !builder->high[column] && !builder->high[column - 1];
        if (is_plain && one_in(random, 3)) {
            join->paddings[join->padding_count].column = column;
            join->paddings[join->padding_count++].word = (Word)random_below(random, 3);
        }
    }
}

static Aggregate random_aggregate(Builder *builder, const Columns *input) {
    Query *query = builder->test->query;
    Aggregate aggregate = {.function = (Function)random_below(builder->random, FUNCTIONS),
                           .result = {query_add_column(query, "result"), NO_COLUMN}};
    if (aggregate.function != FUNCTION_COUNT_ROWS) {
        aggregate.argument = random_value(builder, input);
    }
    if (aggregate.function == FUNCTION_SUM ||
        (aggregate.function > FUNCTION_SUM && aggregate.argument.high)) {
        aggregate.result.high = builder->high[aggregate.result.low] =
            query_add_column(query, "high");
    }
    return aggregate;
}

static void make_aggregation(Builder *builder, Operator *op) {
    Random *random = builder->random;
    Aggregation *aggregation = &op->aggregation;
    Columns input = query_columns(builder->test->query, op->inputs[LEFT]);
    for (size_t i = 0, count = one_in(random, 2) ? 1 : random_below(random, 5); i < count; i++) {
        Column column = random_column(builder, &input, i);
        /* Half of a wide number is not NULL when the other half is, once it has been grouped. */
        if (!builder->high[column] && !builder->high[column - 1]) {
            columns_add(&aggregation->groups, column);
        }
    }
    aggregation->set_count = one_in(random, 4) ? 1 + random_below(random, 4) : 0;
    for (size_t set = 0; set < aggregation->set_count; set++) {
        aggregation->sets[set] = (uint32_t)(random_next(random) | one_in(random, 2)) &
                                 ((1U << aggregation->groups.count) - 1);
    }
    if (one_in(random, 5)) {
        aggregation->set_number = query_add_column(builder->test->query, "set");
    }
    aggregation->aggregate_count = !aggregation->groups.count + random_below(random, 4);
    for (size_t i = 0; i < aggregation->aggregate_count; i++) {
        aggregation->aggregates[i] = random_aggregate(builder, &input);
    }
}

static size_t random_tree(Builder *builder, size_t operators) { // NOLINT(misc-no-recursion)
    if (operators == 0) {
        return random_scan(builder);
    }
    Random *random = builder->random;
    Query *query = builder->test->query;
    Operator op = {.kind = one_in(random, 3) ? OPERATOR_AGGREGATE : OPERATOR_JOIN};
    size_t on_right = op.kind == OPERATOR_JOIN ? random_below(random, operators) : 0;
    op.inputs[LEFT] = random_tree(builder, operators - 1 - on_right);
    op.inputs[RIGHT] = op.kind == OPERATOR_JOIN ? random_tree(builder, on_right) : 0;
    (op.kind == OPERATOR_JOIN ? make_join : make_aggregation)(builder, &op);
    return query_add(query, &op);
}

QueryCase query_case_random(Random *random, int most_ranks, size_t most_rows) {
    int ranks = one_in(random, 5) ? 1 : 1 + (int)random_below(random, (uint64_t)most_ranks);
    uint64_t choice = random_below(random, SOUND_STRATEGIES + 2);
    QueryCase test =
        query_case_new(ranks, choice < SOUND_STRATEGIES ? strategies[choice] : &strategy_random);
    test.spec.seed = random_next(random);
    test.spec.schedule.transport = (Transport)(test.spec.seed % TRANSPORTS);
    test.spec.machine.threads = 1 + one_in(random, 4);
    test.spec.machine.private_cache = one_in(random, 2) ? 4 * KIB : 256 * KIB;
    test.spec.schedule.round_bytes = one_in(random, 2); /* the least, so that threads pause */
    test.spec.broadcast_side = (Side)random_below(random, SIDES + 1);
    Builder builder = {random, &test, most_rows, .spread = one_in(random, 2) ? 1 : 0x100000001};
    Columns columns = query_columns(
        test.query, random_tree(&builder, random_below(random, 5) + !one_in(random, 20)));
    for (size_t i = 0; i < columns.count; i++) {
        if (!one_in(random, 3)) {
            columns_add(&test.query->outputs, columns.items[i]);
        }
    }
    return test;
}
