/* Reads the scans of the user's tables, with the filters that DuckDB has pushed into them. */
#include "datasets/sql/serialized/reader.h"

#include "kernels/base/numbers.h"

static const SqlTable *table_of(const PlanReader *reader, const json_t *get) {
    const char *name = syntax_text(syntax_member(get, "function_data"), "table");
    const SqlTables *tables = reader->source->tables;
    for (size_t i = 0; i < tables->count; i++) {
        if (strcmp(tables->items[i].typed, name) == 0) {
            return &tables->items[i];
        }
    }
    return NULL;
}

static void find_reads(PlanReader *reader, const json_t *node) {
    const SqlTable *table = json_is_operator(node, "GET") ? table_of(reader, node) : NULL;
    if (table) {
        TableMention *mention = region_new(reader->region, sizeof *mention);
        mention->table = table;
        LIST_ADD_IN(reader->region, &reader->tables, {node, mention});
    }
    for (size_t i = 0; i < syntax_count(node, "children"); i++) {
        find_reads(reader, json_child(node, i));
    }
}

/* The plan has no aliases, but it numbers its tables as they are bound. */
static const char *find_alias(const PlanReader *reader, const TableRead *read, bool is_in_order) {
    const SqlTable *table = read->mention->table;
    size_t count = 0, place = 0;
    for (size_t i = 0; i < reader->tables.count; i++) {
        const TableRead *other = &reader->tables.items[i];
        count += other->mention->table == table;
        place += other->mention->table == table && syntax_integer(other->json, "table_index") <
                                                       syntax_integer(read->json, "table_index");
    }
    Names aliases =
        tables_aliases(reader->region, reader->source->request, table, reader->source->statement);
    return count == aliases.count && (count == 1 || is_in_order) ? aliases.items[place] : NULL;
}

void read_mentions(PlanReader *reader, const json_t *root, bool is_rewritten) {
    find_reads(reader, root);
    for (size_t i = 0; i < reader->tables.count; i++) {
        const TableRead *read = &reader->tables.items[i];
        read->mention->alias = find_alias(
            reader, read, !is_rewritten && !reader->source->statement->binds_out_of_order);
    }
}

static Expr read_table_filter(PlanReader *reader, Expr column, const json_t *filter);

static Expr read_filter_list(PlanReader *reader, Expr column, const json_t *filter) {
    Exprs parts = {0};
    for (size_t i = 0; i < syntax_count(filter, "child_filters"); i++) {
        LIST_ADD_IN(reader->region, &parts,
                    read_table_filter(reader, column, syntax_item(filter, "child_filters", i)));
    }
    const char *between = syntax_is(filter, "filter_type", "CONJUNCTION_OR") ? " OR " : " AND ";
    return EXPR(reader->region, "BOOLEAN", "(?)", expr_joined(reader->region, parts, between));
}

static Expr read_table_filter(PlanReader *reader, Expr column, const json_t *filter) {
    Region *region = reader->region;
    const char *kind = syntax_text(filter, "filter_type");
    if (strcmp(kind, "CONSTANT_COMPARISON") == 0) {
        const char *comparison = read_comparison(reader, syntax_text(filter, "comparison_type"));
        return EXPR(region, "BOOLEAN", "(? ? ?)", column, expr_of_text(comparison, NULL),
                    read_constant(reader, syntax_member(filter, "constant")));
    }
    if (word_list_contains("CONJUNCTION_AND CONJUNCTION_OR", kind)) {
        return read_filter_list(reader, column, filter);
    }
    if (strcmp(kind, "EXPRESSION_FILTER") == 0) {
        return read_expression(reader, &(Exprs){&column, .count = 1},
                               syntax_member(filter, "expr"));
    }
    if (strcmp(kind, "STRUCT_EXTRACT") == 0) {
        Expr name = expr_of_text(sql_string(region, syntax_text(filter, "child_name")), NULL);
        return read_table_filter(reader, EXPR(region, "", "struct_extract(?, ?)", column, name),
                                 syntax_member(filter, "child_filter"));
    }
    if (word_list_contains("IS_NULL IS_NOT_NULL", kind)) {
        return EXPR(region, "BOOLEAN", strstr(kind, "NOT") ? "(? IS NOT NULL)" : "(? IS NULL)",
                    column);
    }
    if (strcmp(kind, "OPTIONAL_FILTER") != 0) { /* which an operator above repeats */
        session_refuse(reader->session, "a filter of the kind %s", kind);
    }
    return expr_of_text("true", "BOOLEAN");
}

static Exprs define_columns(PlanReader *reader, const json_t *node, LogicalOp *op) {
    Region *region = reader->region;
    const TableMention *mention = op->mention;
    Exprs columns = {0};
    for (size_t i = 0; i < syntax_count(node, "names"); i++) {
        const char *name = syntax_word(node, "names", i);
        Expr expr = expr_of_text(sql_name(region, name),
                                 read_type(reader, syntax_item(node, "returned_types", i)));
        LogicalColumn origin = {.mention = mention,
                                .stored =
                                    mention ? tables_typed_column(mention->table, name) : NULL};
        expr.column = &origin;
        expr.label = origin.stored ? region_printf(region, "%s.%s", table_mention_name(mention),
                                                   origin.stored->name)
                                   : region_printf(region, "%s", name);
        const LogicalColumn *column = logical_define(reader->plan, op, (Definition){.expr = expr});
        op->definitions.items[i].expr.column = NULL;
        LIST_ADD_IN(region, &columns, expr_of_column(region, column));
    }
    return columns;
}

static LogicalOp *read_source(PlanReader *reader, const json_t *node) {
    Region *region = reader->region;
    for (size_t i = 0; i < reader->tables.count; i++) {
        TableMention *mention = reader->tables.items[i].mention;
        if (reader->tables.items[i].json == node) {
            mention->reads++;
            return logical_add(reader->plan,
                               (LogicalOp){LOGICAL_TABLE,
                                           .source = sql_name(region, mention->table->typed),
                                           .mention = mention});
        }
    }
    const char *name = syntax_text(node, "name");
    if (!word_list_contains(SERIES_FUNCTIONS, name)) {
        session_refuse(reader->session, "reading %s; name each table with --table NAME=PATH", name);
    }
    Exprs parameters = {0};
    for (size_t i = 0; i < syntax_count(node, "parameters"); i++) {
        LIST_ADD_IN(region, &parameters, read_constant(reader, syntax_item(node, "parameters", i)));
    }
    return logical_add(
        reader->plan,
        (LogicalOp){LOGICAL_OTHER, "series",
                    .source = region_printf(region, "%s(%s) AS series(%s)", name,
                                            expr_joined(region, parameters, ", ").sql,
                                            sql_name(region, syntax_word(node, "names", 0)))});
}

/* Where no column is used, DuckDB reads a virtual one. */
static Expr column_at(const Exprs *columns, Wide place) {
    return columns->items && place < columns->count ? columns->items[place]
                                                    : expr_of_text("true", "BOOLEAN");
}

Relation read_get(PlanReader *reader, const json_t *node) {
    Region *region = reader->region;
    if (json_child(node, 0)) {
        /* DuckDB leaves the columns of its input unresolved. */
        session_refuse(
            reader->session,
            "a table function of another table's columns; put unnest() in a select list");
    }
    Relation scan = {.op = read_source(reader, node)};
    Exprs columns = define_columns(reader, node, scan.op), conditions = {0};
    const json_t *filters = syntax_member(syntax_member(node, "table_filters"), "filters");
    for (size_t i = 0; i < json_array_size(filters); i++) {
        const json_t *entry = json_array_get(filters, i);
        LIST_ADD_IN(region, &conditions,
                    read_table_filter(reader, column_at(&columns, syntax_integer(entry, "key")),
                                      syntax_member(entry, "value")));
    }
    if (conditions.count) {
        scan.op = logical_filter(reader->plan, scan.op, expr_joined(region, conditions, " AND "));
    }
    for (size_t i = 0; i < syntax_count(node, "column_indexes"); i++) {
        LIST_ADD_IN(
            region, &scan.outputs,
            column_at(&columns, syntax_integer(syntax_item(node, "column_indexes", i), "index")));
    }
    return scan;
}

void read_check_order(PlanReader *reader, const Expr *expr) {
    const SqlColumn *column = reader->matches_keys && expr->column ? expr->column->stored : NULL;
    if (!column || !column->typing || column->question || column->typing->seen.is_text ||
        reader->source->request->key_type != KEY_TYPE_DETECT || !typing_is_text(column)) {
        return;
    }
    const SqlTable *table = expr->column->mention->table;
    const char *pair =
        typing_find_misordered(reader->session, table->source, column, table->options.notation);
    if (pair) {
        session_fail(reader->session,
                     "it orders %s, which is text, so that %s; CAST it, or add --key-type loose to "
                     "read numbers and dates as such, or --key-type strict to order it as text",
                     expr->label, span_shown(span_of(pair), 100).text);
    }
}
