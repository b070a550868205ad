#include "datasets/sql/lower/lowering.h"

#include "datasets/sql/lower/encoding.h"

#include <stdio.h>

static Storage storage_of(const TableRequest *table) {
    return !table->stored_by || strcmp(table->stored_by, "row-id") == 0 ? STORED_BY_ID
           : strcmp(table->stored_by, "round-robin") == 0               ? STORED_ROUND_ROBIN
           : strcmp(table->stored_by, "replicated") == 0                ? STORED_REPLICATED
                                                                        : STORED_BY_COLUMN;
}

static void store_by(Tree *tree, size_t number, const char *name) {
    TreeNode *scan = &tree->nodes[number];
    for (size_t i = 0; i < scan->columns.count; i++) {
        if (dialect_names_match(span_of(scan->table->columns.items[i].name), span_of(name))) {
            slots_add(tree->region, &scan->stored_by,
                      tree_carry(tree, number, scan->columns.items[i], "--stored-by"));
            return;
        }
    }
    error_set(&tree->session->error, STATUS_BAD_INPUT, "--stored-by: %s has no column '%s'",
              scan->table->request->name, span_shown(span_of(name), 60).text);
}

void lowering_add_storage(Tree *tree) {
    for (size_t number = 0; number < tree->node_count; number++) {
        const SqlTable *table = tree->nodes[number].table;
        Strings names = {0};
        if (table && storage_of(table->request) == STORED_BY_COLUMN) {
            csv_add_fields(&names, table->request->stored_by);
        }
        for (size_t i = 0; i < names.count; i++) {
            store_by(tree, number, names.items[i]);
        }
        strings_free(&names);
    }
}

/* Whether one more fits. */
static bool has_room(Tree *tree, size_t count, size_t most, const char *what) {
    if (count >= most) {
        session_refuse(tree->session, "more than %zu %s", most, what);
    }
    return count < most;
}

static void add_values(Columns *columns, const ValueSlots *slots) {
    for (size_t i = 0; i < slots->count; i++) {
        columns_add_value(columns, slots->items[i]->value);
    }
}

static void lower_scan(const TreeNode *node, Scan *scan) {
    DisplayText name = span_shown(span_of(node->name), (NAME_BYTES - 1) / 4);
    snprintf(scan->name, sizeof scan->name, "%.*s", NAME_BYTES - 1,
             strlen(node->name) < NAME_BYTES ? node->name : name.text);
    scan->storage = storage_of(node->table->request);
    add_values(&scan->columns, &node->slots);
    add_values(&scan->stored_by, &node->stored_by);
}

static void add_key(Tree *tree, Join *join, JoinKey key) {
    if (key.columns[LEFT] && has_room(tree, join->key_count, MAX_JOIN_KEYS, "keys in a join")) {
        join->keys[join->key_count++] = key;
    }
}

static void add_padding(Join *join, Column column, Word word) {
    if (column && word != NULL_WORD) {
        join->paddings[join->padding_count].column = column;
        join->paddings[join->padding_count++].word = word;
    }
}

static void lower_join(Tree *tree, size_t number, Join *join) {
    const TreeNode *node = &tree->nodes[number];
    join->type = node->type;
    for (size_t i = 0; i < node->keys.count; i++) {
        const TreeKey *key = &node->keys.items[i];
        ValueColumns left = key->sides[LEFT]->value, right = key->sides[RIGHT]->value;
        ValueColumns merged = key->merged ? key->merged->value : (ValueColumns){0};
        add_key(tree, join, (JoinKey){{left.low, right.low}, merged.low});
        add_key(tree, join, (JoinKey){{left.high, right.high}, merged.high});
    }
    for (size_t i = 0; i < node->slots.count && node->type != JOIN_INNER; i++) {
        ValueSlot *slot = node->slots.items[i];
        WordPair words = encoding_padding(tree, number, slot);
        add_padding(join, slot->value.low, words.low);
        add_padding(join, slot->value.high, words.high);
    }
}

/* From a bit for each slot to a bit for each column. */
static uint32_t lower_set(const TreeNode *node, const Columns *groups, uint32_t set) {
    uint32_t columns = 0;
    for (size_t i = 0; i < node->slots.count; i++) {
        ValueColumns value = node->slots.items[i]->value;
        uint32_t bits = value.high ? 3 : 1;
        columns |= set >> i & 1 ? bits << columns_find(groups, value.low) : 0;
    }
    return columns;
}

static void lower_aggregate(Tree *tree, const TreeNode *node, Aggregation *aggregation) {
    add_values(&aggregation->groups, &node->slots);
    if (aggregation->groups.count > MAX_GROUP_COLUMNS || node->aggregates.count > MAX_AGGREGATES) {
        session_refuse(tree->session, "more than %d columns to group by, or %d aggregates",
                       MAX_GROUP_COLUMNS, MAX_AGGREGATES);
        return;
    }
    for (size_t i = 0; i < node->sets.count; i++) {
        aggregation->sets[aggregation->set_count++] =
            lower_set(node, &aggregation->groups, node->sets.items[i]);
    }
    aggregation->set_number = node->set_number ? node->set_number->value.low : NO_COLUMN;
    for (size_t i = 0; i < node->aggregates.count; i++) {
        const TreeAggregate *own = &node->aggregates.items[i];
        if (own->function < FUNCTION_SUM && own->result->value.high) {
            session_refuse(tree->session, "a join of %s to a sum, or to numbers beyond 64 bits",
                           own->result->label);
        }
        aggregation->aggregates[aggregation->aggregate_count++] =
            (Aggregate){own->function, own->argument ? own->argument->value : (ValueColumns){0},
                        own->result->value};
    }
}

static void lower_node(Tree *tree, size_t number, Operator *op) {
    TreeNode *node = &tree->nodes[number];
    op->kind = node->kind;
    memcpy(op->inputs, node->inputs, sizeof op->inputs);
    if (node->kind == OPERATOR_SCAN) {
        lower_scan(node, &op->scan);
    } else if (node->kind == OPERATOR_JOIN) {
        lower_join(tree, number, &op->join);
    } else {
        lower_aggregate(tree, node, &op->aggregation);
    }
    for (size_t i = 0; i < node->ranges.count &&
                       has_room(tree, i, MAX_CONDITIONS, "conditions that wait for one operator");
         i++) {
        TreeRange *range = &node->ranges.items[i];
        if (range->test) {
            encoding_find_range(tree, range);
        }
        op->conditions[op->condition_count++] =
            (Condition){range->least, range->most, range->slot->value, range->keeps_null};
    }
}

void lowering_fill(Tree *tree, const ValueSlots *outputs, Query *query) {
    for (size_t i = 0; i < tree->slots.count; i++) {
        ValueSlot *slot = tree->slots.items[i];
        slot->value.low = slot->count ? NO_COLUMN : query_add_column(query, slot->label);
        if (slot_domain(slot)->is_wide) {
            slot->value.high =
                query_add_column(query, region_printf(tree->region, "%s / 2^63", slot->label));
        }
    }
    Operator *op = region_new(tree->region, sizeof *op);
    for (size_t number = 0; number < tree->node_count && !query->is_too_large; number++) {
        memset(op, 0, sizeof *op);
        lower_node(tree, number, op);
        query_add(query, op);
    }
    add_values(&query->outputs, outputs);
    if (!session_failed(tree->session)) {
        query_check(query, &tree->session->error);
    }
}
