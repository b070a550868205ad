/* From a fragment to the Query that the executor runs, in which a slot is one column or two. */
#include "datasets/sql/fragments/fragment.h"

#include <stdio.h>
#include <stdlib.h>

/* Whether one more fits. */
static bool has_room(const SqlFragment *fragment, size_t count, size_t most, const char *what) {
    if (count >= most) {
        session_refuse(fragment->cut->session, "more than %zu %s", most, what);
    }
    return count < most;
}

static void lower_scan(const SqlFragment *fragment, const FragmentOperator *own, Scan *scan) {
    const char *name = own->home && own->home->mention ? table_mention_name(own->home->mention)
                                                       : "intermediate rows";
    DisplayText shown = span_shown(span_of(name), (NAME_BYTES - 1) / 4);
    snprintf(scan->name, sizeof scan->name, "%.*s", NAME_BYTES - 1,
             strlen(name) < NAME_BYTES ? name : shown.text);
    for (size_t i = 0; i < own->slots.count; i++) {
        columns_add_value(&scan->columns, own->slots.items[i]->value);
    }
    storage_choose(fragment, own, scan);
}

static void add_key(const SqlFragment *fragment, Join *join, JoinKey key) {
    if (key.columns[LEFT] && has_room(fragment, join->key_count, MAX_JOIN_KEYS, "keys in a join")) {
        join->keys[join->key_count++] = key;
    }
}

static void lower_join(SqlFragment *fragment, const LogicalOp *op, Join *join) {
    join->type = op->type;
    for (const LogicalKey *key = op->keys.items; key < op->keys.items + op->keys.count; key++) {
        ValueColumns left = fragment_slot(fragment, key->columns[LEFT])->value;
        ValueColumns right = fragment_slot(fragment, key->columns[RIGHT])->value;
        add_key(fragment, join, (JoinKey){{left.low, right.low}, key->nulls_match});
        add_key(fragment, join, (JoinKey){{left.high, right.high}, key->nulls_match});
    }
}

/* From a bit for each group to a bit for each column. */
static uint32_t lower_set(SqlFragment *fragment, const LogicalOp *op, const Columns *groups,
                          uint32_t set) {
    uint32_t columns = 0;
    for (size_t i = 0; i < op->groups.count; i++) {
        ValueColumns value = fragment_slot(fragment, op->groups.items[i])->value;
        uint32_t bits = value.high ? 3 : 1;
        columns |= set >> i & 1 ? bits << columns_find(groups, value.low) : 0;
    }
    return columns;
}

static void add_aggregate(const SqlFragment *fragment, Aggregation *aggregation, Function function,
                          ValueColumns argument, const ValueSlot *result) {
    if (function < FUNCTION_SUM && result->value.high) {
        session_refuse(fragment->cut->session, "a join of %s to numbers beyond 64 bits",
                       result->column->label);
    }
    if (has_room(fragment, aggregation->aggregate_count, MAX_AGGREGATES,
                 "aggregates in a grouping")) {
        aggregation->aggregates[aggregation->aggregate_count++] =
            (Aggregate){function, argument, result->value};
    }
}

static void lower_definition(SqlFragment *fragment, const LogicalOp *op,
                             const Definition *definition, Aggregation *aggregation) {
    const ValueSlot *result = fragment_slot(fragment, definition->column);
    ValueColumns argument = definition->argument
                                ? fragment_slot(fragment, definition->argument)->value
                                : (ValueColumns){0};
    if (definition->column == op->set_number) {
        aggregation->set_number = result->value.low;
    } else if (definition->is_average) {
        add_aggregate(fragment, aggregation, FUNCTION_SUM, argument, result->sum);
        add_aggregate(fragment, aggregation, FUNCTION_COUNT, argument, result->count);
    } else {
        add_aggregate(fragment, aggregation, definition->function, argument, result);
    }
}

static void lower_aggregate(SqlFragment *fragment, const LogicalOp *op, Aggregation *aggregation) {
    for (size_t i = 0; i < op->groups.count; i++) {
        columns_add_value(&aggregation->groups,
                          fragment_slot(fragment, op->groups.items[i])->value);
    }
    if (aggregation->groups.count > MAX_GROUP_COLUMNS) {
        session_refuse(fragment->cut->session, "more than %d columns to group by",
                       MAX_GROUP_COLUMNS);
        return;
    }
    for (size_t i = 0; i < op->sets.count; i++) {
        aggregation->sets[aggregation->set_count++] =
            lower_set(fragment, op, &aggregation->groups, op->sets.items[i]);
    }
    for (size_t i = 0; i < op->definitions.count; i++) {
        if (logical_columns_have(&op->needed, op->definitions.items[i].column)) {
            lower_definition(fragment, op, &op->definitions.items[i], aggregation);
        }
    }
}

static void lower_operator(SqlFragment *fragment, const FragmentOperator *own, Operator *op) {
    memset(op, 0, sizeof *op);
    memcpy(op->inputs, own->inputs, sizeof op->inputs);
    if (own->select) {
        op->kind = OPERATOR_SCAN;
        lower_scan(fragment, own, &op->scan);
    } else if (own->op->kind == LOGICAL_JOIN) {
        op->kind = OPERATOR_JOIN;
        lower_join(fragment, own->op, &op->join);
    } else {
        op->kind = OPERATOR_AGGREGATE;
        lower_aggregate(fragment, own->op, &op->aggregation);
    }
}

void lowering_fill(SqlFragment *fragment, Query *query) {
    Region *region = fragment->cut->region;
    for (size_t i = 0; i < fragment->slots.count; i++) {
        ValueSlot *slot = fragment->slots.items[i];
        const char *label = slot->column->label;
        slot->value.low = slot->count ? NO_COLUMN : query_add_column(query, label);
        if (slot_domain(slot)->is_wide) {
            slot->value.high = query_add_column(query, region_printf(region, "%s / 2^63", label));
        }
    }
    Operator *op = memory_new(1, sizeof *op);
    for (size_t number = 0; number < fragment->operators.count && !query->is_too_large; number++) {
        lower_operator(fragment, &fragment->operators.items[number], op);
        query_add(query, op);
    }
    free(op);
    for (size_t i = 0; i < fragment->outputs.count; i++) {
        const ValueSlot *slot = fragment->outputs.items[i];
        columns_add_value(&query->outputs, (slot->count ? slot->sum : slot)->value);
        columns_add_value(&query->outputs, (slot->count ? slot->count : slot)->value);
    }
    if (!session_failed(fragment->cut->session)) {
        query_check(query, &fragment->cut->session->error);
    }
}
