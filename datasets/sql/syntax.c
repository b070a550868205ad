#include "datasets/sql/syntax.h"

#include "datasets/values/vocabulary.h"
#include "kernels/base/numbers.h"

#include <regex.h>
#include <stdlib.h>
#include <strings.h>

bool word_list_contains(const char *words, const char *word) {
    size_t length = strlen(word);
    for (const char *at = words; *at; at += strspn(at, " ")) {
        size_t own = strcspn(at, " ");
        if (own == length && strncmp(at, word, length) == 0) {
            return true;
        }
        at += own;
    }
    return false;
}

bool names_have(const Names *names, const char *name) {
    for (size_t i = 0; i < names->count; i++) {
        if (strcasecmp(names->items[i], name) == 0) {
            return true;
        }
    }
    return false;
}

const json_t *syntax_member(const json_t *node, const char *name) {
    const json_t *member = json_object_get(node, name);
    return json_is_null(member) ? NULL : member;
}

const char *syntax_text(const json_t *node, const char *name) {
    const char *text = json_string_value(json_object_get(node, name));
    return text ? text : "";
}

Wide syntax_integer(const json_t *node, const char *name) {
    const char *digits = json_string_value(json_object_get(node, name));
    if (!digits) {
        return json_integer_value(json_object_get(node, name));
    }
    return *digits == '-' ? (Wide)strtoll(digits, NULL, 10) : (Wide)strtoull(digits, NULL, 10);
}

/* WITH ... AS MATERIALIZED adds a node, whose child has the whole clause again. */
const json_t *syntax_select(const json_t *statement) {
    const json_t *node = syntax_member(statement, "node");
    while (syntax_is(node, "type", "CTE_NODE")) {
        node = syntax_member(node, "child");
    }
    return node;
}

const json_t *syntax_next_child(SyntaxChildren *children) {
    json_t *parent = (json_t *)children->parent;
    if (json_is_array(parent)) {
        return json_array_get(parent, children->index++);
    }
    children->member = children->index++ ? json_object_iter_next(parent, children->member)
                                         : json_object_iter(parent);
    return json_object_iter_value(children->member);
}

static const char *column_part(const json_t *column, size_t from_end) {
    size_t count = syntax_count(column, "column_names");
    return count >= from_end ? syntax_word(column, "column_names", count - from_end) : "";
}

const char *syntax_column_name(const json_t *column) {
    return column_part(column, 1);
}

const char *syntax_column_table(const json_t *column) {
    return column_part(column, 2);
}

static void explain_failure(Session *session, const char *sql, const json_t *root) {
    const char *message = syntax_text(root, "error_message");
    if (!syntax_is(root, "error_type", "parser")) {
        session_refuse(session, "a statement other than a SELECT");
        return;
    }
    size_t position = strtoul(syntax_text(root, "position"), NULL, 10), line = 1;
    for (const char *at = sql; *at && position; at++) { /* it counts characters */
        position -= (*at & 0xc0) != 0x80;
        line += *at == '\n';
    }
    session_fail(session, "line %zu: %s", line, span_shown(span_of(message), 200).text);
}

/* Unlike the C interface, the trees change between versions. */
static void check_version(Session *session) {
    const char *version = session_text(session, "SELECT version()");
    if (version && !span_matches_any(span_of(version), "v1.4.#|v1.5.#")) {
        error_set(&session->error, STATUS_BAD_INPUT,
                  "--sql knows the plans of DuckDB 1.4 and 1.5, and this is %s; build "
                  "without DUCKDB_LIBRARY, and run `make libduckdb`",
                  version);
    }
}

/* Jansson has no number for NaN, the infinities or more than 63 bits, so these become strings. In a
 * string a quote follows a backslash, so the patterns match only members. */
json_t *syntax_load(Session *session, const char *expression) {
    const char *json = session_text(
        session,
        region_printf(&session->region,
                      "SELECT regexp_replace(regexp_replace(%s, "
                      "'\"(query_location|lower|upper)\":(-?\\d+)', '\"\\1\":\"\\2\"', 'g'), "
                      "'([a-z]\"):(-?(?:\\d{19,}|NaN|Infinity))([,}])', '\\1:\"\\2\"\\3', 'g')",
                      expression));
    json_t *root = json ? json_loads(json, 0, NULL) : NULL;
    if (!root) {
        session_refuse(session, "a statement nested this deeply, or a text with a zero byte");
    }
    return root;
}

json_t *syntax_parse_all(Session *session, const char *sql) {
    check_version(session);
    json_t *root = syntax_load(session, region_printf(&session->region, "json_serialize_sql(%s)",
                                                      sql_string(&session->region, sql)));
    if (json_is_true(json_object_get(root, "error"))) {
        explain_failure(session, sql, root);
    }
    return root;
}

void syntax_suggest_dialect(Session *session, const char *sql) {
    static const char *const suggestions[][2] = {
        {"`", "write \"name\" for `name`"},
        {"\\bglobal\\s+((any|all|inner|left|right|full|outer|not)\\s+)*(join|in)\\b",
         "leave out GLOBAL"},
        {"\\bleft\\s+(semi|anti)\\s+join\\b", "write SEMI JOIN or ANTI JOIN without LEFT"},
    };
    Text all = {0};
    for (size_t i = 0; i < LENGTH(suggestions); i++) {
        regex_t pattern;
        if (regcomp(&pattern, suggestions[i][0], REG_EXTENDED | REG_ICASE | REG_NOSUB) == 0) {
            if (regexec(&pattern, sql, 0, NULL, 0) == 0) {
                text_printf(&all, "%s%s", all.length ? ", and " : ". The dialect is DuckDB's: ",
                            suggestions[i][1]);
            }
            regfree(&pattern);
        }
    }
    Error failure = session->error;
    if (failure.status == STATUS_BAD_INPUT && all.data) {
        session->error = (Error){0};
        error_set(&session->error, failure.status, "%s%s", failure.message, all.data);
    }
    free(all.data);
}
