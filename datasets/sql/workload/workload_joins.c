#include "datasets/sql/workload/workload_joins.h"

#include "datasets/sql/workload/equalities.h"
#include "datasets/sql/workload/statements.h"

#include <stdlib.h>
#include <strings.h>

typedef struct {
    Session session;
    Region *region;
    const NamedTables *tables;
    JoinConsumer consumer;
    Equalities found; /* in this statement */
    bool lacks_table; /* in this statement */
    size_t item_count;
} Walk;

static Origins walk_query(Walk *walk, const Sight *outer, const json_t *query);

static void walk_subqueries(Walk *walk, const Sight *sight, const json_t *node) {
    if (syntax_is(node, "class", "SUBQUERY")) {
        const json_t *select = syntax_select(syntax_member(node, "subquery"));
        Origins outputs = walk_query(walk, sight, select);
        const json_t *tested = syntax_member(node, "child");
        bool is_row = syntax_is(tested, "function_name", "row");
        /* = ANY (array) is parsed as a subquery of no table. */
        bool is_join = syntax_is(node, "comparison_type", "COMPARE_EQUAL") &&
                       !syntax_is(syntax_member(select, "from_table"), "type", "EMPTY") &&
                       !syntax_is(tested, "class", "CONSTANT");
        for (size_t i = 0; is_join && i < outputs.count; i++) {
            Origin own = sight_find(sight, is_row ? syntax_item(tested, "children", i) : tested);
            equalities_add(walk->region, &walk->found, own, outputs.items[i], JOIN_SEMI);
        }
        return;
    }
    for (size_t i = 0; i < json_array_size(node); i++) {
        walk_subqueries(walk, sight, json_array_get(node, i));
    }
    const char *name = NULL;
    json_t *member = NULL;
    json_object_foreach((json_t *)node, name, member) {
        walk_subqueries(walk, sight, member);
    }
}

static Origins table_origins(Walk *walk, const Sight *sight, const json_t *from) {
    const char *schema = syntax_text(from, "schema_name"), *name = syntax_text(from, "table_name");
    for (const Named *named = sight->with; named && !*schema; named = named->earlier) {
        if (strcasecmp(named->name, name) == 0) {
            return named->outputs;
        }
    }
    Region *region = walk->region;
    const NamedTables *tables = walk->tables;
    /* A file is named after its table, but has no schema. */
    bool is_qualified = *schema && tables->count && *tables->items[0].schema;
    const char *written =
        region_printf(region, "%s%s%s", is_qualified ? schema : "", is_qualified ? "." : "", name);
    Error error = {0};
    size_t table = named_tables_find(tables, span_of(written), &error);
    Origins origins = {0};
    if (table < tables->count && !tables->items[table].columns.count) {
        error_set(&error, STATUS_BAD_INPUT, "no column of '%s' is known",
                  span_shown(span_of(written), 80).text);
    }
    if (error.status != STATUS_OK) {
        walk->lacks_table = true;
        walk->consumer.note("%s: %s, so its joins are left out", walk->session.file, error.message);
        return origins;
    }
    for (size_t i = 0; i < tables->items[table].columns.count; i++) {
        LIST_ADD_IN(region, &origins,
                    {"", tables->items[table].columns.items[i], true, table, .column = i});
    }
    return origins;
}

/* A copy, with the names in the node's list in place of the first ones. */
static Origins renamed(Walk *walk, Origins origins, const json_t *node, const char *list) {
    Origins copy = {0};
    for (size_t i = 0; i < origins.count; i++) {
        LIST_ADD_IN(walk->region, &copy, origins.items[i]);
        copy.items[i].name =
            *syntax_word(node, list, i) ? syntax_word(node, list, i) : copy.items[i].name;
    }
    return copy;
}

static void add_item(Walk *walk, Sight *sight, const json_t *from, Origins origins) {
    const char *alias = syntax_text(from, "alias");
    origins = renamed(walk, origins, from, "column_name_alias");
    walk->item_count++;
    for (Origin *origin = origins.items; origin < origins.items + origins.count; origin++) {
        origin->qualifier = *alias ? alias : syntax_text(from, "table_name");
        origin->scan = hash_seeded(origin->scan, origin->item);
        origin->item = walk->item_count;
        LIST_ADD_IN(walk->region, &sight->origins, *origin);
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

static void walk_from(Walk *walk, Sight *sight, const json_t *from) {
    if (syntax_is(from, "type", "BASE_TABLE")) {
        add_item(walk, sight, from, table_origins(walk, sight, from));
    } else if (syntax_is(from, "type", "SUBQUERY")) {
        add_item(walk, sight, from,
                 walk_query(walk, sight, syntax_select(syntax_member(from, "subquery"))));
    } else if (syntax_is(from, "type", "JOIN")) {
        size_t start = sight->origins.count;
        walk_from(walk, sight, syntax_member(from, "left"));
        size_t middle = sight->origins.count;
        walk_from(walk, sight, syntax_member(from, "right"));
        for (size_t i = middle; i < sight->origins.count; i++) {
            Origin right = sight->origins.items[i];
            const Origin *left = origins_find(
                &(Origins){sight->origins.items + start, .count = middle - start}, "", right.name);
            if (left && joins_by_name(from, right.name)) {
                equalities_add(walk->region, &walk->found, *left, right, type_of(from));
            }
        }
        equalities_add_implied(walk->region, sight, syntax_member(from, "condition"), type_of(from),
                               &walk->found);
        walk_subqueries(walk, sight, syntax_member(from, "condition"));
    }
}

static void walk_with(Walk *walk, Sight *sight, const json_t *clause) {
    for (size_t i = 0; i < syntax_count(clause, "map"); i++) {
        const json_t *entry = syntax_item(clause, "map", i), *value = syntax_member(entry, "value");
        const json_t *query = syntax_select(syntax_member(value, "query"));
        Named *named = region_new(walk->region, sizeof *named);
        *named = (Named){syntax_text(entry, "key"), .earlier = sight->with};
        sight->with = syntax_is(query, "type", "RECURSIVE_CTE_NODE") ? named : sight->with;
        named->outputs = renamed(walk, walk_query(walk, sight, query), value, "aliases");
        sight->with = named;
    }
}

static Origins outputs_of(Walk *walk, const Sight *sight, const json_t *select) {
    Origins outputs = {0};
    for (size_t i = 0; i < syntax_count(select, "select_list"); i++) {
        const json_t *item = syntax_item(select, "select_list", i);
        const char *qualifier = syntax_text(item, "relation_name");
        bool is_star = syntax_is(item, "class", "STAR");
        for (size_t at = 0; is_star && at < sight->origins.count; at++) {
            if (!*qualifier || strcasecmp(sight->origins.items[at].qualifier, qualifier) == 0) {
                LIST_ADD_IN(walk->region, &outputs, sight->origins.items[at]);
            }
        }
        if (!is_star) {
            Origin output = sight_find(sight, item);
            output.name = *syntax_text(item, "alias") ? syntax_text(item, "alias") : output.name;
            LIST_ADD_IN(walk->region, &outputs, output);
        }
    }
    return outputs;
}

/* Returns its outputs. A set operation has none that is one table's column. */
static Origins walk_query(Walk *walk, const Sight *outer, const json_t *query) {
    if (!query) {
        return (Origins){0};
    }
    Sight sight = {.with = outer->with, .outer = outer, .first_item = walk->item_count + 1};
    walk_with(walk, &sight, syntax_member(query, "cte_map"));
    walk_query(walk, &sight, syntax_member(query, "left"));
    walk_query(walk, &sight, syntax_member(query, "right"));
    for (size_t i = 0; i < syntax_count(query, "children"); i++) {
        walk_query(walk, &sight, syntax_item(query, "children", i));
    }
    walk_from(walk, &sight, syntax_member(query, "from_table"));
    equalities_add_implied(walk->region, &sight, syntax_member(query, "where_clause"), JOIN_INNER,
                           &walk->found);
    walk_subqueries(walk, &sight, syntax_member(query, "where_clause"));
    walk_subqueries(walk, &sight, syntax_member(query, "having"));
    walk_subqueries(walk, &sight, syntax_member(query, "select_list"));
    return outputs_of(walk, &sight, query);
}

static Shown column_shown(Region *region, const Origin *column) {
    const char *name = *column->name ? column->name : "an expression";
    return span_shown(span_of(region_printf(region, "%s%s%s", column->qualifier,
                                            *column->qualifier && *column->name ? "." : "", name)),
                      64);
}

/* A column that is not found beside a missing table needs no note of its own. */
static void walk_statement(Walk *walk, const json_t *statement, size_t line) {
    walk->lacks_table = false;
    walk_query(walk, &(Sight){0}, syntax_select(statement));
    Equalities left_out = equalities_hand_over(walk->region, &walk->found, walk->consumer);
    for (const Equality *at = left_out.items; at < left_out.items + left_out.count; at++) {
        if (at->sides[LEFT].item || !walk->lacks_table) {
            walk->consumer.note(
                "%s: line %zu: the join on %s and %s is left out, as it is no equality of two "
                "columns of the given tables",
                walk->session.file, line, column_shown(walk->region, &at->sides[LEFT]).text,
                column_shown(walk->region, &at->sides[RIGHT]).text);
        }
    }
}

/* Returns why the statement cannot be parsed, or NULL. That is no failure of the session. */
static const char *read_statement(Walk *walk, const WorkloadStatement *statement) {
    json_t *root = syntax_parse_all(&walk->session, statement->select);
    const char *problem = NULL;
    if (json_is_true(json_object_get(root, "error"))) {
        problem = region_printf(walk->region, "line %zu: %s", statement->line,
                                span_shown(span_of(syntax_text(root, "error_message")), 200).text);
        walk->session.error = (Error){0};
    } else {
        walk_statement(walk, syntax_item(root, "statements", 0), statement->line);
    }
    json_decref(root);
    return problem;
}

/* One note for them all, since a dump has hundreds. */
static void note_statements_without_query(Walk *walk, const WorkloadStatements *statements) {
    enum { MOST_KEYWORDS = 20 };
    Names keywords = {0};
    Text list = {0};
    size_t count = 0;
    for (const WorkloadStatement *at = statements->items;
         at < statements->items + statements->count; at++) {
        count += !at->select;
        if (!at->select && !names_have(&keywords, at->keyword) && keywords.count < MOST_KEYWORDS) {
            LIST_ADD_IN(walk->region, &keywords, at->keyword);
            text_printf(&list, "%s%s (line %zu)", list.data ? ", " : "",
                        span_shown(span_of(at->keyword), 20).text, at->line);
        }
    }
    if (count) {
        walk->consumer.note("%s: %zu statement(s) without a query are left out: %s%s",
                            walk->session.file, count, list.data,
                            count > keywords.count ? " and more" : "");
    }
    free(list.data);
}

Status workload_joins_read(const char *path, const NamedTables *tables, JoinConsumer consumer,
                           Error *error) {
    Walk walk = {.tables = tables, .consumer = consumer};
    walk.region = &walk.session.region;
    WorkloadStatements statements =
        workload_statements(walk.region, session_open(&walk.session, path, 1, 0));
    Names problems = {0};
    size_t queries = 0;
    for (size_t i = 0; i < statements.count && !session_failed(&walk.session); i++) {
        const char *problem =
            statements.items[i].select ? read_statement(&walk, &statements.items[i]) : NULL;
        queries += statements.items[i].select != NULL;
        if (problem) {
            LIST_ADD_IN(walk.region, &problems, problem);
        }
    }
    if (problems.count && problems.count == queries) {
        session_fail(&walk.session, "%s", problems.items[0]);
    }
    if (session_failed(&walk.session)) {
        error_set(error, walk.session.error.status, "%s", walk.session.error.message);
    } else {
        for (size_t i = 0; i < problems.count; i++) {
            consumer.note("%s: %s; that statement is left out", walk.session.file,
                          problems.items[i]);
        }
        note_statements_without_query(&walk, &statements);
    }
    session_close(&walk.session);
    return error->status;
}
