#include "harness/advise/queries/script.h"

#include <ctype.h>
#include <stdlib.h>

/* The tree of a text, or NULL if it has an error. Release it. */
static json_t *parse(Script *script, const char *sql) {
    json_t *root = syntax_parse_all(&script->session, sql);
    if (session_failed(&script->session) || syntax_count(root, "statements") != 1) {
        json_decref(root);
        root = NULL;
    }
    script->session.error = (Error){0};
    return root;
}

/* Whether the byte is outside all comments and quotes, where alone a stray parenthesis is an error.
 */
static bool is_code(Script *script, size_t at) {
    char *damaged = text_copy(script->sql);
    damaged[at] = ')';
    json_t *root = parse(script, damaged);
    free(damaged);
    json_decref(root);
    return root == NULL;
}

const json_t *script_tree(Script *script) {
    Session *session = &script->session;
    if (!session->file) {
        session->file = "the query";
        duck_open(&(DuckSettings){"advice", .threads = 1}, &session->duck, &(Error){0});
        script->root = session->duck ? parse(script, script->sql) : NULL;
    }
    return script->root;
}

void script_close(Script *script) {
    json_decref(script->root);
    session_close(&script->session);
}

/* All objects and arrays within `top`, level by level. */
static ScriptNodes flatten(Region *region, const json_t *top) {
    ScriptNodes nodes = {0};
    LIST_ADD_IN(region, &nodes, (ScriptNode){.node = top});
    for (size_t i = 0; i < nodes.count; i++) {
        ScriptNode inner = nodes.items[i];
        SyntaxChildren children = {.parent = inner.node};
        inner.select = syntax_is(inner.node, "type", "SELECT_NODE") ? inner.node : inner.select;
        inner.is_in_expression |= syntax_is(inner.node, "class", "SUBQUERY");
        while ((inner.node = syntax_next_child(&children))) {
            if (json_is_object(inner.node) || json_is_array(inner.node)) {
                LIST_ADD_IN(region, &nodes, inner);
            }
        }
    }
    return nodes;
}

ScriptNodes script_find(const Script *script, const json_t *within, const char *name,
                        const char *text) {
    ScriptNodes all = flatten(script->region, within), found = {0};
    for (size_t i = 0; i < all.count; i++) {
        if (text ? syntax_is(all.items[i].node, name, text)
                 : *syntax_text(all.items[i].node, name)) {
            LIST_ADD_IN(script->region, &found, all.items[i]);
        }
    }
    return found;
}

bool script_contains(const json_t *within, const json_t *node) {
    Region region = {0};
    ScriptNodes all = flatten(&region, within);
    bool contains = false;
    for (size_t i = 0; i < all.count; i++) {
        contains |= all.items[i].node == node;
    }
    region_free(&region);
    return contains;
}

static bool is_same_column(const json_t *first, const json_t *second) {
    const char *table = syntax_column_table(first), *other = syntax_column_table(second);
    return strcasecmp(syntax_column_name(first), syntax_column_name(second)) == 0 &&
           (!*table || !*other || strcasecmp(table, other) == 0);
}

/* A copy without positions, and without the parts of column references. Release it. */
static json_t *stripped(Region *region, const json_t *node, bool with_alias) {
    json_t *copy = json_deep_copy(node);
    ScriptNodes all = flatten(region, copy);
    for (size_t i = all.count; i-- > 0;) {
        json_object_del((json_t *)all.items[i].node, "query_location");
        json_object_del((json_t *)all.items[i].node, "column_names");
    }
    if (!with_alias) {
        json_object_del(copy, "alias");
    }
    return copy;
}

static bool are_same(const json_t *first, const json_t *second, bool with_alias) {
    Region region = {0};
    json_t *own = stripped(&region, first, with_alias),
           *other = stripped(&region, second, with_alias);
    bool same = (!first && !second) || json_equal(own, other);
    ScriptNodes nodes = flatten(&region, first), others = flatten(&region, second);
    for (size_t i = 0; same && i < nodes.count; i++) {
        same = i < others.count && is_same_column(nodes.items[i].node, others.items[i].node);
    }
    json_decref(own);
    json_decref(other);
    region_free(&region);
    return same;
}

bool script_same(const json_t *first, const json_t *second) {
    return are_same(first, second, false);
}

size_t script_position(const json_t *node) {
    Wide position = syntax_integer(node, "query_location");
    return position > UINT32_MAX ? 0 : (size_t)position;
}

/* From the first position within a node to just after the last. */
static TextRange positions(const json_t *node) {
    Region region = {0};
    ScriptNodes all = flatten(&region, node);
    TextRange range = {0};
    for (size_t i = 0; i < all.count; i++) {
        size_t at = script_position(all.items[i].node);
        range.first = at && (!range.first || at < range.first) ? at : range.first;
        range.end = at && at >= range.end ? at + 1 : range.end;
    }
    region_free(&region);
    return range;
}

size_t script_start(const json_t *node) {
    return positions(node).first;
}

const char *script_text(const Script *script, TextRange range) {
    return region_printf(script->region, "%.*s", (int)(range.end - range.first),
                         script->sql + range.first);
}

/* What a part of the text must parse as, after `prefix`. */
typedef struct {
    const char *prefix;
    const json_t *output, *table, *where; /* either the first, or the other two */
} Wanted;

static bool parses_as(Script *script, TextRange range, const Wanted *wanted) {
    json_t *root = parse(
        script, region_printf(script->region, "%s %s", wanted->prefix, script_text(script, range)));
    const json_t *select = syntax_select(syntax_item(root, "statements", 0));
    bool is_so =
        root &&
        (wanted->output ? script_same(syntax_item(select, "select_list", 0), wanted->output)
                        : are_same(syntax_member(select, "from_table"), wanted->table, true) &&
                              script_same(syntax_member(select, "where_clause"), wanted->where));
    json_decref(root);
    return is_so;
}

/* The shortest text that does, with `least` in it. It may start at a parenthesis before that. */
static TextRange find_range(Script *script, TextRange least, const Wanted *wanted) {
    enum { MOST_TRIES = 64 }; /* words and signs after the last position */
    const char *sql = script->sql;
    for (size_t first = least.first; first;) {
        for (size_t end = least.end, tries = 0; sql[end - 1] && tries < MOST_TRIES; end++) {
            bool is_boundary =
                !isspace((unsigned char)sql[end - 1]) &&
                !(syntax_is_word_byte(sql[end - 1]) && syntax_is_word_byte(sql[end]));
            tries += is_boundary;
            if (is_boundary && parses_as(script, (TextRange){first, end}, wanted)) {
                return (TextRange){first, end};
            }
        }
        while (--first && isspace((unsigned char)sql[first])) {
        }
        first = sql[first] == '(' ? first : 0;
    }
    return (TextRange){0};
}

TextRange script_expression(Script *script, const json_t *expression) {
    return find_range(script, positions(expression), &(Wanted){"SELECT", .output = expression});
}

TextRange script_table(Script *script, const json_t *table, bool with_alias) {
    json_t *wanted = json_copy((json_t *)table);
    if (!with_alias) {
        json_object_set_new(wanted, "alias", json_string(""));
    }
    TextRange range =
        find_range(script, positions(table), &(Wanted){"SELECT 1 FROM", .table = wanted});
    json_decref(wanted);
    return range;
}

/* The last place before `at` where this word is a keyword; `at` itself if there is none. */
static size_t keyword_before(Script *script, const char *word, size_t at) {
    const char *sql = script->sql;
    size_t length = strlen(word);
    for (size_t first = at; first-- > 0;) {
        if (strncasecmp(sql + first, word, length) == 0 &&
            !syntax_is_word_byte(sql[first + length]) &&
            (!first || !syntax_is_word_byte(sql[first - 1])) && is_code(script, first)) {
            return first;
        }
    }
    return at;
}

TextRange script_source(Script *script, const json_t *select) {
    Wanted wanted = {"SELECT 1", .table = syntax_member(select, "from_table"),
                     .where = syntax_member(select, "where_clause")};
    TextRange least = {keyword_before(script, "from", script_start(wanted.table)),
                       positions(wanted.where ? wanted.where : wanted.table).end};
    return least.end ? find_range(script, least, &wanted) : (TextRange){0};
}

size_t script_after_select(Script *script, const json_t *select) {
    size_t start = script_start(syntax_member(select, "select_list"));
    size_t keyword = keyword_before(script, "select", start);
    return keyword < start ? keyword + strlen("select") : 0;
}

/* A comment may end the text, and would swallow a semicolon on its line. */
TextEdit script_ending(Script *script) {
    const char *sql = script->sql;
    size_t length = strlen(sql), end = length;
    for (size_t at = positions(script->root).end; at < end; at++) {
        end = sql[at] == ';' && is_code(script, at) ? at : end;
    }
    while (end && isspace((unsigned char)sql[end - 1])) {
        end--;
    }
    const char *line = memrchr(sql, '\n', end);
    bool may_be_comment = strstr(line ? line : sql, "--") != NULL;
    return (TextEdit){{end, length}, may_be_comment ? "\n;" : ";"};
}

const char *script_column_sql(Script *script, const json_t *column) {
    const char *name = syntax_column_name(column);
    return script_ends_quoted(script, script_expression(script, column))
               ? sql_name(script->region, name)
               : name;
}

bool script_is_aggregate(Script *script, const char *function) {
    return session_text(&script->session,
                        region_printf(script->region,
                                      "SELECT function_name FROM duckdb_functions() WHERE "
                                      "function_type = 'aggregate' AND function_name = %s",
                                      sql_string(script->region, function))) != NULL;
}
