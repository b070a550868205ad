#include "datasets/sql/workload/workload_joins.h"

#include "datasets/sql/workload/join_predicates.h"
#include "datasets/sql/workload/statements.h"

#include <stdlib.h>
#include <strings.h>

typedef struct {
    Session session;
    Region *region;
    const NamedTables *tables;
    JoinConsumer consumer;
    JoinPredicates found; /* in this statement */
    bool lacks_table;     /* in this statement */
    size_t item_count;
} JoinFinder;

static ColumnRefs walk_query(JoinFinder *finder, const NameScope *outer, const json_t *query);

static void walk_subqueries(JoinFinder *finder, const NameScope *scope, const json_t *node) {
    if (syntax_is(node, "class", "SUBQUERY")) {
        const json_t *select = syntax_select(syntax_member(node, "subquery"));
        ColumnRefs outputs = walk_query(finder, scope, select);
        const json_t *tested = syntax_member(node, "child");
        bool is_row = syntax_is(tested, "function_name", "row");
        /* = ANY (array) is parsed as a subquery of no table. */
        bool is_join = syntax_is(node, "comparison_type", "COMPARE_EQUAL") &&
                       !syntax_is(syntax_member(select, "from_table"), "type", "EMPTY") &&
                       !syntax_is(tested, "class", "CONSTANT");
        for (size_t i = 0; is_join && i < outputs.count; i++) {
            ColumnRef own =
                name_scope_resolve(scope, is_row ? syntax_item(tested, "children", i) : tested);
            join_predicates_add(finder->region, &finder->found, own, outputs.items[i], JOIN_SEMI);
        }
        return;
    }
    SyntaxChildren children = {.parent = node};
    for (const json_t *child = NULL; (child = syntax_next_child(&children));) {
        walk_subqueries(finder, scope, child);
    }
}

static ColumnRefs table_columns(JoinFinder *finder, const NameScope *scope, const json_t *from) {
    const char *schema = syntax_text(from, "schema_name"), *name = syntax_text(from, "table_name");
    for (const WithQuery *named = scope->with; named && !*schema; named = named->earlier) {
        if (strcasecmp(named->name, name) == 0) {
            return named->outputs;
        }
    }
    Region *region = finder->region;
    const NamedTables *tables = finder->tables;
    /* A file is named after its table, but has no schema. */
    bool is_qualified = *schema && tables->count && *tables->items[0].schema;
    const char *written =
        region_printf(region, "%s%s%s", is_qualified ? schema : "", is_qualified ? "." : "", name);
    Error error = {0};
    size_t table = named_tables_find(tables, span_of(written), &error);
    ColumnRefs columns = {0};
    if (table < tables->count && !tables->items[table].columns.count) {
        error_set(&error, STATUS_BAD_INPUT, "no column of '%s' is known",
                  span_shown(span_of(written), 80).text);
    }
    if (error.status != STATUS_OK) {
        finder->lacks_table = true;
        finder->consumer.note("%s: %s, so its joins are left out", finder->session.file,
                              error.message);
        return columns;
    }
    for (size_t i = 0; i < tables->items[table].columns.count; i++) {
        LIST_ADD_IN(region, &columns,
                    {"", tables->items[table].columns.items[i], true, table, .column = i});
    }
    return columns;
}

/* A copy, with the names in the node's list in place of the first ones. */
static ColumnRefs renamed(JoinFinder *finder, ColumnRefs columns, const json_t *node,
                          const char *list) {
    ColumnRefs copy = {0};
    for (size_t i = 0; i < columns.count; i++) {
        LIST_ADD_IN(finder->region, &copy, columns.items[i]);
        copy.items[i].name =
            *syntax_word(node, list, i) ? syntax_word(node, list, i) : copy.items[i].name;
    }
    return copy;
}

static void add_item(JoinFinder *finder, NameScope *scope, const json_t *from, ColumnRefs columns) {
    columns = renamed(finder, columns, from, "column_name_alias");
    finder->item_count++;
    for (ColumnRef *column = columns.items; column < columns.items + columns.count; column++) {
        column->qualifier = syntax_table_alias(from);
        column->scan = hash_seeded(column->scan, column->item);
        column->item = finder->item_count;
        LIST_ADD_IN(finder->region, &scope->columns, *column);
    }
}

static JoinType type_of(const json_t *join) {
    const char *type = syntax_text(join, "join_type");
    return word_list_contains("FULL OUTER", type)  ? JOIN_FULL
           : word_list_contains("SEMI ANTI", type) ? JOIN_SEMI
           : word_list_contains("LEFT", type)      ? JOIN_LEFT
           : word_list_contains("RIGHT", type)     ? JOIN_RIGHT
                                                   : JOIN_INNER;
}

static bool joins_by_name(const json_t *join, const char *name) {
    bool joins = syntax_is(join, "ref_type", "NATURAL");
    for (size_t i = 0; i < syntax_count(join, "using_columns"); i++) {
        joins |= strcasecmp(syntax_word(join, "using_columns", i), name) == 0;
    }
    return joins;
}

static void walk_from(JoinFinder *finder, NameScope *scope, const json_t *from) {
    if (syntax_is(from, "type", "BASE_TABLE")) {
        add_item(finder, scope, from, table_columns(finder, scope, from));
    } else if (syntax_is(from, "type", "SUBQUERY")) {
        add_item(finder, scope, from,
                 walk_query(finder, scope, syntax_select(syntax_member(from, "subquery"))));
    } else if (syntax_is(from, "type", "JOIN")) {
        size_t start = scope->columns.count;
        walk_from(finder, scope, syntax_member(from, "left"));
        size_t middle = scope->columns.count;
        walk_from(finder, scope, syntax_member(from, "right"));
        for (size_t i = middle; i < scope->columns.count; i++) {
            ColumnRef right = scope->columns.items[i];
            const ColumnRef *left = column_refs_find(
                &(ColumnRefs){scope->columns.items + start, .count = middle - start}, "",
                right.name);
            if (left && joins_by_name(from, right.name)) {
                join_predicates_add(finder->region, &finder->found, *left, right, type_of(from));
            }
        }
        join_predicates_add_implied(finder->region, scope, syntax_member(from, "condition"),
                                    type_of(from), &finder->found);
        walk_subqueries(finder, scope, syntax_member(from, "condition"));
    }
}

static void walk_with(JoinFinder *finder, NameScope *scope, const json_t *clause) {
    for (size_t i = 0; i < syntax_count(clause, "map"); i++) {
        const json_t *entry = syntax_item(clause, "map", i), *value = syntax_member(entry, "value");
        const json_t *query = syntax_select(syntax_member(value, "query"));
        WithQuery *named = region_new(finder->region, sizeof *named);
        *named = (WithQuery){syntax_text(entry, "key"), .earlier = scope->with};
        scope->with = syntax_is(query, "type", "RECURSIVE_CTE_NODE") ? named : scope->with;
        named->outputs = renamed(finder, walk_query(finder, scope, query), value, "aliases");
        scope->with = named;
    }
}

static ColumnRefs outputs_of(JoinFinder *finder, const NameScope *scope, const json_t *select) {
    ColumnRefs outputs = {0};
    for (size_t i = 0; i < syntax_count(select, "select_list"); i++) {
        const json_t *item = syntax_item(select, "select_list", i);
        const char *qualifier = syntax_text(item, "relation_name");
        bool is_star = syntax_is(item, "class", "STAR");
        for (size_t at = 0; is_star && at < scope->columns.count; at++) {
            if (!*qualifier || strcasecmp(scope->columns.items[at].qualifier, qualifier) == 0) {
                LIST_ADD_IN(finder->region, &outputs, scope->columns.items[at]);
            }
        }
        if (!is_star) {
            ColumnRef output = name_scope_resolve(scope, item);
            output.name = *syntax_text(item, "alias") ? syntax_text(item, "alias") : output.name;
            LIST_ADD_IN(finder->region, &outputs, output);
        }
    }
    return outputs;
}

/* Returns its outputs. A set operation has none that is one table's column. */
static ColumnRefs walk_query(JoinFinder *finder, const NameScope *outer, const json_t *query) {
    if (!query) {
        return (ColumnRefs){0};
    }
    NameScope scope = {.with = outer->with, .outer = outer, .first_item = finder->item_count + 1};
    walk_with(finder, &scope, syntax_member(query, "cte_map"));
    walk_query(finder, &scope, syntax_member(query, "left"));
    walk_query(finder, &scope, syntax_member(query, "right"));
    for (size_t i = 0; i < syntax_count(query, "children"); i++) {
        walk_query(finder, &scope, syntax_item(query, "children", i));
    }
    walk_from(finder, &scope, syntax_member(query, "from_table"));
    join_predicates_add_implied(finder->region, &scope, syntax_member(query, "where_clause"),
                                JOIN_INNER, &finder->found);
    walk_subqueries(finder, &scope, syntax_member(query, "where_clause"));
    walk_subqueries(finder, &scope, syntax_member(query, "having"));
    walk_subqueries(finder, &scope, syntax_member(query, "select_list"));
    return outputs_of(finder, &scope, query);
}

static DisplayText column_shown(Region *region, const ColumnRef *column) {
    const char *name = *column->name ? column->name : "an expression";
    return span_shown(span_of(region_printf(region, "%s%s%s", column->qualifier,
                                            *column->qualifier && *column->name ? "." : "", name)),
                      64);
}

/* A column that is not found beside a missing table needs no note of its own. */
static void walk_statement(JoinFinder *finder, const json_t *statement, size_t line) {
    finder->lacks_table = false;
    walk_query(finder, &(NameScope){0}, syntax_select(statement));
    JoinPredicates left_out =
        join_predicates_emit(finder->region, &finder->found, finder->consumer);
    for (const JoinPredicate *at = left_out.items; at < left_out.items + left_out.count; at++) {
        if (at->sides[LEFT].item || !finder->lacks_table) {
            finder->consumer.note(
                "%s: line %zu: the join on %s and %s is left out, as it is no equality of two "
                "columns of the given tables",
                finder->session.file, line, column_shown(finder->region, &at->sides[LEFT]).text,
                column_shown(finder->region, &at->sides[RIGHT]).text);
        }
    }
}

/* Returns why the statement cannot be parsed, or NULL. That is no failure of the session. */
static const char *read_statement(JoinFinder *finder, const WorkloadStatement *statement) {
    json_t *root = syntax_parse_all(&finder->session, statement->select);
    const char *problem = NULL;
    if (json_is_true(json_object_get(root, "error"))) {
        problem = region_printf(finder->region, "line %zu: %s", statement->line,
                                span_shown(span_of(syntax_text(root, "error_message")), 200).text);
        finder->session.error = (Error){0};
    } else {
        walk_statement(finder, syntax_item(root, "statements", 0), statement->line);
    }
    json_decref(root);
    return problem;
}

/* One note for them all, since a dump has hundreds. */
static void note_statements_without_query(JoinFinder *finder,
                                          const WorkloadStatements *statements) {
    enum { MOST_KEYWORDS = 20 };
    Names keywords = {0};
    Text list = {0};
    size_t count = 0;
    for (const WorkloadStatement *at = statements->items;
         at < statements->items + statements->count; at++) {
        count += !at->select;
        if (!at->select && !names_have(&keywords, at->keyword) && keywords.count < MOST_KEYWORDS) {
            LIST_ADD_IN(finder->region, &keywords, at->keyword);
            text_printf(&list, "%s%s (line %zu)", list.data ? ", " : "",
                        span_shown(span_of(at->keyword), 20).text, at->line);
        }
    }
    if (count) {
        finder->consumer.note("%s: %zu statement(s) without a query are left out: %s%s",
                              finder->session.file, count, list.data,
                              count > keywords.count ? " and more" : "");
    }
    free(list.data);
}

Status workload_joins_read(const char *path, const NamedTables *tables, JoinConsumer consumer,
                           Error *error) {
    JoinFinder finder = {.tables = tables, .consumer = consumer};
    finder.region = &finder.session.region;
    WorkloadStatements statements =
        workload_statements(finder.region, session_open(&finder.session, path, 1, 0));
    Names problems = {0};
    size_t queries = 0;
    for (size_t i = 0; i < statements.count && !session_failed(&finder.session); i++) {
        const char *problem =
            statements.items[i].select ? read_statement(&finder, &statements.items[i]) : NULL;
        queries += statements.items[i].select != NULL;
        if (problem) {
            LIST_ADD_IN(finder.region, &problems, problem);
        }
    }
    if (problems.count && problems.count == queries) {
        session_fail(&finder.session, "%s", problems.items[0]);
    }
    if (session_failed(&finder.session)) {
        error_set(error, finder.session.error.status, "%s", finder.session.error.message);
    } else {
        for (size_t i = 0; i < problems.count; i++) {
            consumer.note("%s: %s; that statement is left out", finder.session.file,
                          problems.items[i]);
        }
        note_statements_without_query(&finder, &statements);
    }
    session_close(&finder.session);
    return error->status;
}
