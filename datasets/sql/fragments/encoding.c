#include "datasets/sql/fragments/fragment.h"

const char *encoding_staged_table(Region *region, size_t scan) {
    return region_printf(region, "\"=scan=%zu\"", scan);
}

const char *encoding_dictionary_table(const SqlFragment *fragment, ValueSlot *slot) {
    return region_printf(fragment->cut->region, "\"=dictionary=%zu=%s\"", fragment->number,
                         slot_domain(slot)->column->name);
}

static bool keeps_order(const LogicalOp *op) {
    while (op->kind == LOGICAL_COMPUTE || op->kind == LOGICAL_FILTER ||
           op->kind == LOGICAL_SHARED_READ) {
        op = op->inputs[LEFT];
    }
    return op->kind == LOGICAL_TABLE || op->is_on_ranks;
}

/* Samples and round robin depend on the order of the rows, which must therefore repeat. */
static void stage_scan(const SqlFragment *fragment, size_t number) {
    Region *region = fragment->cut->region;
    const FragmentOperator *scan = &fragment->operators.items[number];
    Text order = {0};
    for (size_t i = 0; i < scan->slots.count; i++) {
        text_printf(&order, ", %s", scan->slots.items[i]->column->name);
    }
    const char *sorting =
        region_printf(region, "ORDER BY node, hash(0%s)", region_text(region, &order));
    session_run(fragment->cut->session,
                region_printf(region, "CREATE TABLE %s AS FROM (%s) %s",
                              encoding_staged_table(region, number), scan->select,
                              keeps_order(scan->op) ? "" : sorting));
}

static void measure_numbers(const SqlFragment *fragment, size_t scan, ValueSlot *slot) {
    Session *session = fragment->cut->session;
    DuckRows rows = session_query(
        session, region_printf(&session->region, "SELECT min(%1$s), max(%1$s) FROM %2$s",
                               slot->column->name, encoding_staged_table(&session->region, scan)));
    bool has_rows = session_next(session, &rows) && !duck_is_null(rows.columns, 0);
    for (size_t end = 0; has_rows && end < rows.column_count; end++) {
        Wide number = duck_integer(&rows.columns[end], 0);
        slot_domain(slot)->is_wide |= number <= NULL_WORD || number > INT64_MAX;
        if (!wide_fits(number)) {
            session_refuse(session, "a value of %s with 38 digits or more", slot->column->label);
        }
    }
    duck_rows_close(&rows);
}

/* `values` collects a SELECT for each scan's values in the domain. */
static void survey_domain(const SqlFragment *fragment, const ValueSlot *domain, Text *values) {
    for (size_t number = 0; number < fragment->operators.count; number++) {
        const ValueSlots *slots = &fragment->operators.items[number].slots;
        for (size_t i = 0; i < slots->count; i++) {
            ValueSlot *slot = slots->items[i];
            if (slot_domain(slot) == domain && domain->type.is_number) {
                measure_numbers(fragment, number, slot);
            } else if (slot_domain(slot) == domain) {
                text_printf(values, "%sSELECT %s AS value FROM %s",
                            values->length ? " UNION ALL " : "", slot->column->name,
                            encoding_staged_table(fragment->cut->region, number));
            }
        }
    }
}

/* An example of values that SQL takes for equal although they differ, or NULL. */
static const char *find_equal_values(Session *session, const char *type, const char *values) {
    const char *found = NULL;
    if (strstr(type, "DOUBLE") || strstr(type, "FLOAT")) {
        const char *suspects = sql_type_is_floating(type) ? "value = 0 OR isnan(value)" : "true";
        found = session_text(
            session, region_printf(&session->region,
                                   "SELECT '-0.0 and 0.0' FROM (%s) WHERE (%s) AND "
                                   "regexp_matches(value::VARCHAR, '-0\\.0\\b|-nan') LIMIT 1",
                                   values, suspects));
    }
    if (!found && strstr(type, "INTERVAL")) {
        found = session_text(
            session,
            region_printf(&session->region,
                          "SELECT min(value::VARCHAR) || ' and ' || max(value::VARCHAR) FROM (%s) "
                          "GROUP BY value HAVING count(DISTINCT value::VARCHAR) > 1 LIMIT 1",
                          values));
    }
    return found;
}

/* With one code for 1 month and 30 days, the result would show one in place of the other. Within a
 * list or a struct, DuckDB takes -0.0 and 0.0 for equal in a join, but not in DISTINCT. */
static void keep_equal_values_apart(Session *session, ValueSlot *domain, const char *values,
                                    bool is_output) {
    const char *type = domain->column->type;
    bool is_plain = word_list_contains("DOUBLE FLOAT INTERVAL", type);
    const char *pair = is_output || !is_plain ? find_equal_values(session, type, values) : NULL;
    domain->is_coded_by_text = pair && !domain->is_compared;
    if (pair && domain->is_compared && !sql_type_is_floating(type)) {
        session_refuse(
            session,
            "comparing %s and keeping its values, since %s are equal in SQL; CAST it to VARCHAR",
            domain->column->label, span_shown(span_of(pair), 100).text);
    }
}

static void create_dictionary(const SqlFragment *fragment, ValueSlot *domain, const char *values) {
    Session *session = fragment->cut->session;
    bool is_output = false;
    for (size_t i = 0; i < fragment->outputs.count; i++) {
        is_output |= slot_domain(fragment->outputs.items[i]) == domain;
    }
    keep_equal_values_apart(session, domain, values, is_output);
    session_run(
        session,
        region_printf(
            &session->region,
            "CREATE OR REPLACE TABLE %s AS SELECT row_number() OVER (ORDER BY key) AS code, "
            "CAST(key AS %s) AS value "
            "FROM (SELECT DISTINCT value%s AS key FROM (%s) WHERE value IS NOT NULL)",
            encoding_dictionary_table(fragment, domain), domain->column->type,
            domain->is_coded_by_text ? "::VARCHAR" : "", values));
}

void encoding_stage(SqlFragment *fragment) {
    for (size_t number = 0; number < fragment->operators.count; number++) {
        if (fragment->operators.items[number].select) {
            stage_scan(fragment, number);
        }
    }
    for (size_t i = 0; i < fragment->slots.count && !session_failed(fragment->cut->session); i++) {
        ValueSlot *slot = fragment->slots.items[i];
        Text values = {0};
        survey_domain(fragment, slot, &values);
        if (values.length) {
            create_dictionary(fragment, slot, region_text(fragment->cut->region, &values));
        }
    }
}

DuckRows encoding_read_scan(const SqlFragment *fragment, size_t scan) {
    Region *region = fragment->cut->region;
    const ValueSlots *slots = &fragment->operators.items[scan].slots;
    Text sql = {0}, lookups = {0};
    text_printf(&sql, "SELECT ");
    for (size_t i = 0; i < slots->count; i++) {
        ValueSlot *slot = slots->items[i];
        text_printf(&sql, slot->type.is_number ? "%s, " : "d%s.code, ", slot->column->name);
        if (!slot->type.is_number) {
            text_printf(&lookups,
                        " LEFT JOIN %1$s AS d%2$s ON d%2$s.value%3$s IS NOT DISTINCT FROM %2$s%3$s",
                        encoding_dictionary_table(fragment, slot), slot->column->name,
                        slot->is_coded_by_text ? "::VARCHAR" : "");
        }
    }
    /* A row's node may depend on its place, which DuckDB's joins do not keep. */
    const char *sorting = lookups.length ? " ORDER BY source.rowid" : "";
    text_printf(&sql, "node FROM %s AS source%s%s", encoding_staged_table(region, scan),
                region_text(region, &lookups), sorting);
    return session_query(fragment->cut->session, region_text(region, &sql));
}

char *encoding_describe(const SqlFragment *fragment, Column column, Word word) {
    Region *region = fragment->cut->region;
    ValueSlot *slot = fragment_find_slot(fragment, column);
    const char *text = sql_decimal(region, word, slot ? slot->type.scale : 0);
    if (slot && strcmp(slot->column->type, "BOOLEAN") == 0) {
        text = word ? "true" : "false";
    } else if (slot && !slot->type.is_number) {
        text = session_text(fragment->cut->session,
                            region_printf(region,
                                          "SELECT CAST(value AS VARCHAR) FROM %s WHERE code = %s",
                                          encoding_dictionary_table(fragment, slot), text));
    }
    return text_copy(text ? text : "");
}
