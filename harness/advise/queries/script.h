/* A query's text with DuckDB's syntax tree for it. The tree gives the position at which each node
 * starts, but not where it ends, nor those of keywords. The parser finds those too: it is tried on
 * parts of the text, so no rule of SQL's spelling is repeated here. */
#pragma once

#include "datasets/sql/syntax.h"
#include "harness/advise/rewrite/edits.h"

/* A node of the tree, with the innermost SELECT around it, if the search started outside that. */
typedef struct {
    const json_t *node;
    const json_t *select;
    bool is_in_expression; /* that SELECT is within one, as after EXISTS */
} ScriptNode;

typedef LIST(ScriptNode) ScriptNodes;

/* Set the first two members. DuckDB is started only when the tree is first asked for. */
typedef struct {
    Region *region;
    const char *sql;
    Session session;
    json_t *root;
} Script;

/* NULL without DuckDB's library. Ask for it before any text. */
const json_t *script_tree(Script *script);
void script_close(Script *script);

/* The nodes in `within`, itself included, whose member `name` is this text, or for NULL any text.
 * Outer ones come first. */
ScriptNodes script_find(const Script *script, const json_t *within, const char *name,
                        const char *text);

bool script_contains(const json_t *within, const json_t *node);

/* Whether two nodes are the same but for their positions and their own aliases. A column may be
 * qualified in only one. */
bool script_same(const json_t *first, const json_t *second);

/* A column reference's last part, as it is written. */
const char *script_column_sql(Script *script, const json_t *column);

bool script_is_aggregate(Script *script, const char *function);

/* The position that the tree gives the node, and the first of any node within it. 0 if none. */
size_t script_position(const json_t *node);
size_t script_start(const json_t *node);

/* The text of an expression without its alias, and of a table or a join. Empty if it is not found.
 */
TextRange script_expression(Script *script, const json_t *expression);
TextRange script_table(Script *script, const json_t *table, bool with_alias);

/* The text of a SELECT's FROM and WHERE, with their keywords. */
TextRange script_source(Script *script, const json_t *select);

/* The position after the keyword of a SELECT; 0 if it is not found. */
size_t script_after_select(Script *script, const json_t *select);

/* The edit that ends the statement with one semicolon. */
TextEdit script_ending(Script *script);

const char *script_text(const Script *script, TextRange range);

/* Whether the name that ends the range is in quotes. */
static inline bool script_ends_quoted(const Script *script, TextRange range) {
    return range.end && script->sql[range.end - 1] == '"';
}
