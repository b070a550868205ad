#include "datasets/sql/lower/encoding.h"

const char *encoding_staged_table(Region *region, size_t scan) {
    return region_printf(region, "\"=scan=%zu\"", scan);
}

const char *encoding_dictionary_table(Region *region, ValueSlot *slot) {
    return region_printf(region, "\"=dictionary=%zu\"", slot_domain(slot)->number);
}

static void check_exact(Tree *tree, const SqlTable *table, const Expr *leaf) {
    const SqlColumn *column = tree_column_of(tree, leaf);
    if (column && column->question) {
        error_set(&tree->session->error, STATUS_BAD_INPUT, "%s", column->question);
    } else if (column && column->is_rounded) {
        session_refuse(tree->session,
                       "%s, whose numbers need over 37 digits and would be rounded; add --key-type "
                       "text, and CAST the columns that are numbers",
                       leaf->label);
    }
    parquet_table_check_column(tree->session, table, leaf->table_place);
}

static void stage_scan(Tree *tree, size_t number) {
    Region *region = tree->region;
    const TreeNode *scan = &tree->nodes[number];
    Exprs columns = {0};
    Text sql = {0}, filters = {0};
    text_printf(&sql, "CREATE TABLE %s AS SELECT true AS unused",
                encoding_staged_table(region, number));
    for (size_t i = 0; i < scan->slots.count; i++) {
        const ValueSlot *slot = scan->slots.items[i];
        text_printf(&sql, ", %s AS s%zu", expr_sql(region, slot->expr), slot->number);
        expr_find_leaves(region, slot->expr, &columns);
    }
    for (size_t i = 0; i < scan->filters.count; i++) {
        text_printf(&filters, " %s %s", i ? "AND" : "WHERE",
                    expr_sql(region, scan->filters.items[i]));
        expr_find_leaves(region, scan->filters.items[i], &columns);
    }
    text_printf(&sql, " FROM (SELECT 0");
    for (size_t i = 0; i < columns.count; i++) {
        check_exact(tree, scan->table, columns.items[i]);
        text_printf(&sql, ", %s AS %s", columns.items[i]->stored, columns.items[i]->form);
    }
    text_printf(&sql, " FROM %s)%s", scan->table->source, region_text(region, &filters));
    session_run(tree->session, region_text(region, &sql));
}

void encoding_stage(Tree *tree) {
    for (size_t number = 0; number < tree->node_count; number++) {
        if (tree->nodes[number].kind == OPERATOR_SCAN) {
            stage_scan(tree, number);
        }
    }
}

/* Where a node brings values of the slot into the query: a scan's rows, or a join's padding. */
static const char *source_of(Tree *tree, size_t node, const ValueSlot *slot) {
    if (tree->nodes[node].kind == OPERATOR_SCAN) {
        return encoding_staged_table(tree->region, node);
    }
    const char *name = region_printf(tree->region, " AS s%zu", slot->number);
    const Expr *value = expr_cast(tree->region, slot->expr, slot->type.name);
    return region_printf(tree->region, "(%s)",
                         expr_select_on_nulls(tree->region, "", value, name, node));
}

static void measure_numbers(Tree *tree, size_t node, ValueSlot *slot) {
    DuckRows rows = session_query(
        tree->session, region_printf(tree->region, "SELECT min(s%zu), max(s%zu) FROM %s",
                                     slot->number, slot->number, source_of(tree, node, slot)));
    bool has_rows = session_next(tree->session, &rows) && !duck_is_null(rows.columns, 0);
    for (size_t end = 0; has_rows && end < rows.column_count; end++) {
        Wide number = duck_integer(&rows.columns[end], 0);
        slot_domain(slot)->is_wide |= number <= NULL_WORD || number > INT64_MAX;
        if (!wide_fits(number)) {
            session_refuse(tree->session, "a value of %s with 38 digits or more", slot->label);
        }
    }
    duck_rows_close(&rows);
}

/* `values` collects a SELECT for each source of the domain. */
static void survey_domain(Tree *tree, const ValueSlot *domain, Text *values) {
    for (size_t number = 0; number < tree->node_count; number++) {
        const TreeNode *node = &tree->nodes[number];
        for (size_t i = 0; i < node->slots.count && node->kind != OPERATOR_AGGREGATE; i++) {
            ValueSlot *slot = node->slots.items[i];
            if (slot_domain(slot) == domain && domain->type.is_number) {
                measure_numbers(tree, number, slot);
            } else if (slot_domain(slot) == domain) {
                text_printf(values, "%sSELECT s%zu AS value FROM %s",
                            values->length ? " UNION ALL " : "", slot->number,
                            source_of(tree, number, slot));
            }
        }
    }
}

/* Whether any operator compares the slot's values, which then have to go by SQL's equality. */
static bool is_compared(const Tree *tree, const ValueSlot *slot) {
    bool compared = false;
    for (size_t i = 0; i < tree->slots.count; i++) {
        compared |= tree->slots.items[i] != slot && slot_domain(tree->slots.items[i]) == slot;
    }
    for (const TreeNode *node = tree->nodes; node < tree->nodes + tree->node_count; node++) {
        compared |=
            node->kind == OPERATOR_AGGREGATE && slots_find(&node->slots, slot) < node->slots.count;
        for (size_t i = 0; i < node->aggregates.count; i++) {
            const TreeAggregate *aggregate = &node->aggregates.items[i];
            compared |= aggregate->argument == slot && aggregate->function != FUNCTION_COUNT;
        }
    }
    return compared;
}

/* An example of values that SQL takes for equal although they differ, or NULL. */
static const char *find_equal_values(Tree *tree, const char *type, const char *values) {
    const char *found = NULL;
    if (strstr(type, "DOUBLE") || strstr(type, "FLOAT")) {
        const char *suspects =
            word_list_contains("DOUBLE FLOAT", type) ? "value = 0 OR isnan(value)" : "true";
        found = session_text(
            tree->session, region_printf(tree->region,
                                         "SELECT '-0.0 and 0.0' FROM (%s) WHERE (%s) AND "
                                         "regexp_matches(value::VARCHAR, '-0\\.0\\b|-nan') LIMIT 1",
                                         values, suspects));
    }
    if (!found && strstr(type, "INTERVAL")) {
        found = session_text(
            tree->session,
            region_printf(tree->region,
                          "SELECT min(value::VARCHAR) || ' and ' || max(value::VARCHAR) FROM (%s) "
                          "GROUP BY value HAVING count(DISTINCT value::VARCHAR) > 1 LIMIT 1",
                          values));
    }
    return found;
}

/* With one code for 1 month and 30 days, the result would show one in place of the other. Within a
 * list or a struct, DuckDB takes -0.0 and 0.0 for equal in a join, but not in DISTINCT. */
static void keep_equal_values_apart(Tree *tree, ValueSlot *domain, const char *values,
                                    bool is_output) {
    const char *type = domain->type.name;
    bool is_plain = word_list_contains("DOUBLE FLOAT INTERVAL", type);
    const char *pair = is_output || !is_plain ? find_equal_values(tree, type, values) : NULL;
    domain->is_coded_by_text = pair && !is_compared(tree, domain);
    if (pair && !domain->is_coded_by_text && !word_list_contains("DOUBLE FLOAT", type)) {
        session_refuse(
            tree->session,
            "comparing %s and keeping its values, since %s are equal in SQL; CAST it to VARCHAR",
            domain->label, span_shown(span_of(pair), 100).text);
    }
}

static void create_dictionary(Tree *tree, ValueSlot *domain, const char *values,
                              const ValueSlots *outputs) {
    bool is_output = false;
    for (size_t i = 0; i < outputs->count; i++) {
        is_output |= slot_domain(outputs->items[i]) == domain;
    }
    keep_equal_values_apart(tree, domain, values, is_output);
    const char *type = domain->type.name;
    session_run(
        tree->session,
        region_printf(tree->region,
                      "CREATE TABLE %s AS SELECT row_number() OVER (ORDER BY key) AS code, "
                      "CAST(key AS %s) AS value "
                      "FROM (SELECT DISTINCT value%s AS key FROM (%s) WHERE value IS NOT NULL)",
                      encoding_dictionary_table(tree->region, domain), type,
                      domain->is_coded_by_text ? "::VARCHAR" : "", values));
}

void encoding_choose(Tree *tree, const ValueSlots *outputs) {
    for (size_t i = 0; i < tree->slots.count && !session_failed(tree->session); i++) {
        ValueSlot *slot = tree->slots.items[i];
        Text values = {0};
        survey_domain(tree, slot, &values);
        if (values.length) {
            create_dictionary(tree, slot, region_text(tree->region, &values), outputs);
        }
    }
}

static DuckRows read_encoded(Tree *tree, const char *source, const ValueSlots *slots,
                             bool has_order) {
    Text sql = {0}, lookups = {0};
    text_printf(&sql, "SELECT ");
    for (size_t i = 0; i < slots->count; i++) {
        ValueSlot *slot = slots->items[i];
        text_printf(&sql, slot->type.is_number ? "s%zu, " : "d%zu.code, ", slot->number);
        if (!slot->type.is_number) {
            text_printf(
                &lookups,
                " LEFT JOIN %1$s AS d%2$zu ON d%2$zu.value%3$s IS NOT DISTINCT FROM s%2$zu%3$s",
                encoding_dictionary_table(tree->region, slot), slot->number,
                slot->is_coded_by_text ? "::VARCHAR" : "");
        }
    }
    /* A row's node may depend on its place, which DuckDB's joins do not keep. */
    bool must_sort = lookups.length && has_order;
    text_printf(&sql, "true FROM %s AS source%s%s", source, region_text(tree->region, &lookups),
                must_sort ? " ORDER BY source.rowid" : "");
    return session_query(tree->session, region_text(tree->region, &sql));
}

DuckRows encoding_read_scan(Tree *tree, size_t scan) {
    return read_encoded(tree, encoding_staged_table(tree->region, scan), &tree->nodes[scan].slots,
                        true);
}

WordPair encoding_padding(Tree *tree, size_t join, ValueSlot *slot) {
    DuckRows rows =
        read_encoded(tree, source_of(tree, join, slot), &(ValueSlots){&slot, .count = 1}, false);
    WordPair words = {NULL_WORD, NULL_WORD};
    if (session_next(tree->session, &rows)) {
        words = encoding_words(rows.columns, 0, slot_domain(slot)->is_wide);
    }
    duck_rows_close(&rows);
    return words;
}

void encoding_find_range(Tree *tree, TreeRange *range) {
    Exprs subject = {0};
    expr_find_leaves(tree->region, range->test, &subject);
    DuckRows rows = session_query(
        tree->session,
        region_printf(tree->region,
                      "SELECT coalesce(min(code), 1), coalesce(max(code), 0), count(*) FROM "
                      "(SELECT code, value AS %s FROM %s) WHERE %s",
                      subject.items[0]->form, encoding_dictionary_table(tree->region, range->slot),
                      expr_sql(tree->region, range->test)));
    if (session_next(tree->session, &rows)) {
        range->least = duck_integer(&rows.columns[0], 0);
        range->most = duck_integer(&rows.columns[1], 0);
        if (range->most - range->least + 1 != duck_integer(&rows.columns[2], 0)) {
            session_refuse(tree->session,
                           "the condition %s, which casts an aggregate to another type",
                           expr_label(tree->region, range->test));
        }
    }
    duck_rows_close(&rows);
}
