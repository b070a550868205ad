#include "mpi/query/query.h"

Column query_add_column(Query *query, const char *name) {
    if (query->column_count + 1 == MAX_QUERY_COLUMNS) {
        query->is_too_large = true;
        return (Column)query->column_count;
    }
    /* A name that is too long is cut between characters. */
    size_t length = strnlen(name, NAME_BYTES - 1);
    while (length && (name[length] & 0xc0) == 0x80) {
        length--;
    }
    memcpy(query->column_names[++query->column_count], name, length);
    return (Column)query->column_count;
}

size_t query_add(Query *query, const Operator *op) {
    if (query->operator_count == MAX_OPERATORS) {
        query->is_too_large = true;
    } else {
        query->operators[query->operator_count++] = *op;
    }
    return query_root(query);
}

size_t columns_find(const Columns *columns, Column column) {
    size_t place = 0;
    while (place < columns->count && columns->items[place] != column) {
        place++;
    }
    return place;
}

void columns_add(Columns *columns, Column column) {
    if (!columns_have(columns, column)) {
        columns->items[columns->count++] = column;
    }
}

static bool has_value(const Columns *columns, ValueColumns value) {
    return columns_have(columns, value.low) && (!value.high || columns_have(columns, value.high));
}

static bool has_all(const Columns *columns, const Columns *wanted) {
    bool has = true;
    for (size_t i = 0; i < wanted->count; i++) {
        has &= columns_have(columns, wanted->items[i]);
    }
    return has;
}

void columns_add_value(Columns *columns, ValueColumns value) {
    if (value.low) {
        columns_add(columns, value.low);
    }
    if (value.high) {
        columns_add(columns, value.high);
    }
}

void columns_add_all(Columns *columns, const Columns *more) {
    for (size_t i = 0; i < more->count; i++) {
        columns_add(columns, more->items[i]);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): a tree has at most MAX_OPERATORS levels */
Columns query_columns(const Query *query, size_t number) {
    const Operator *op = &query->operators[number];
    if (op->kind == OPERATOR_SCAN) {
        return op->scan.columns;
    }
    if (op->kind == OPERATOR_AGGREGATE) {
        const Aggregation *aggregation = &op->aggregation;
        Columns columns = aggregation->groups;
        columns_add_value(&columns, (ValueColumns){aggregation->set_number, NO_COLUMN});
        for (size_t i = 0; i < aggregation->aggregate_count; i++) {
            columns_add_value(&columns, aggregation->aggregates[i].result);
        }
        return columns;
    }
    Columns columns = query_columns(query, op->inputs[LEFT]);
    if (join_emits_pairs(&op->join)) {
        Columns right = query_columns(query, op->inputs[RIGHT]);
        columns_add_all(&columns, &right);
    }
    return columns;
}

Word join_padding(const Join *join, Column column) {
    for (size_t i = 0; i < join->padding_count; i++) {
        if (join->paddings[i].column == column) {
            return join->paddings[i].word;
        }
    }
    return NULL_WORD;
}

static bool join_is_sound(const Query *query, const Operator *op) {
    const Join *join = &op->join;
    bool is_sound = join->key_count > 0 && join->key_count <= MAX_JOIN_KEYS;
    for (Side side = LEFT; side < SIDES; side++) {
        Columns input = query_columns(query, op->inputs[side]);
        for (size_t i = 0; is_sound && i < join->key_count; i++) {
            is_sound = columns_have(&input, join->keys[i].columns[side]);
        }
    }
    return is_sound;
}

static bool aggregation_is_sound(const Query *query, const Operator *op) {
    const Aggregation *aggregation = &op->aggregation;
    Columns input = query_columns(query, op->inputs[LEFT]);
    bool is_sound =
        aggregation->groups.count <= MAX_GROUP_COLUMNS && has_all(&input, &aggregation->groups);
    for (size_t i = 0; i < aggregation->aggregate_count; i++) {
        const Aggregate *aggregate = &aggregation->aggregates[i];
        bool is_wide = aggregate->function == FUNCTION_SUM ||
                       (aggregate->function > FUNCTION_SUM && aggregate->argument.high);
        is_sound &=
            aggregate->result.low && is_wide == (aggregate->result.high != NO_COLUMN) &&
            (aggregate->function == FUNCTION_COUNT_ROWS || has_value(&input, aggregate->argument));
    }
    return is_sound;
}

static bool operator_is_sound(const Query *query, size_t number) {
    const Operator *op = &query->operators[number];
    Columns columns = query_columns(query, number);
    bool is_sound = op->kind == OPERATOR_JOIN        ? join_is_sound(query, op)
                    : op->kind == OPERATOR_AGGREGATE ? aggregation_is_sound(query, op)
                                                     : has_all(&columns, &op->scan.stored_by);
    return is_sound && (number < query_root(query) || has_all(&columns, &query->outputs));
}

static bool is_tree(const Query *query) {
    size_t readers[MAX_OPERATORS] = {0};
    for (size_t number = 0; number < query->operator_count; number++) {
        const Operator *op = &query->operators[number];
        for (size_t side = 0; side < operator_input_count(op); side++) {
            if (op->inputs[side] >= number) {
                return false;
            }
            readers[op->inputs[side]]++;
        }
    }
    bool is_read_once = query->operator_count > 0;
    for (size_t number = 0; number + 1 < query->operator_count; number++) {
        is_read_once &= readers[number] == 1;
    }
    return is_read_once;
}

Status query_check(const Query *query, Error *error) {
    if (query->is_too_large) {
        return error_set(error, STATUS_BAD_INPUT,
                         "the query is too large: it may have %d tables, joins and aggregates, and "
                         "%d columns and expressions",
                         MAX_OPERATORS, MAX_QUERY_COLUMNS - 1);
    }
    if (!is_tree(query)) {
        return error_set(error, STATUS_BAD_INPUT, "the query's operators are not a tree");
    }
    for (size_t number = 0; number < query->operator_count; number++) {
        if (!operator_is_sound(query, number)) {
            return error_set(error, STATUS_BAD_INPUT,
                             "operator %zu of the query does not have the columns that it needs",
                             number + 1);
        }
    }
    return STATUS_OK;
}

Status query_report_overflow(const Query *query, Column sum, Error *error) {
    return error_set(error, STATUS_BAD_INPUT,
                     "%s overflows: an exact sum, counted in its last decimal place, must stay "
                     "within 8.5e37",
                     query->column_names[sum]);
}

size_t query_shown_number(const Query *query, size_t number) {
    size_t shown = 0;
    for (size_t earlier = 0; earlier <= number; earlier++) {
        shown += query->operators[earlier].kind != OPERATOR_SCAN;
    }
    return shown;
}
