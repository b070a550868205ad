/* DuckDB's syntax tree for a statement, and access to it and to a plan, which are JSON. */
#pragma once

#include "datasets/sql/session.h"
#include "kernels/rows/word.h"

#include <ctype.h>
#include <jansson.h>

/* The tree of any number of SELECTs, in its member "statements", unchecked. Release it. */
json_t *syntax_parse_all(Session *session, const char *sql);

/* The JSON that an SQL expression gives. Release it. */
json_t *syntax_load(Session *session, const char *expression);

/* After a failure, says what to write in place of another dialect's syntax, if the SQL has some. */
void syntax_suggest_dialect(Session *session, const char *sql);

/* As SQL compares them. */
bool names_have(const Names *names, const char *name);

/* Whether `word` is among the words, which spaces part. */
bool word_list_contains(const char *words, const char *word);

/* Whether a name or a keyword may have this byte. */
static inline bool syntax_is_word_byte(char byte) {
    return isalnum((unsigned char)byte) || byte == '_' || (byte & 0x80);
}

/* NULL if it is missing or null. */
const json_t *syntax_member(const json_t *node, const char *name);

/* The SELECT of a statement or a subquery. */
const json_t *syntax_select(const json_t *statement);

/* Empty if it is missing. */
const char *syntax_text(const json_t *node, const char *name);

/* 0 if it is missing. */
Wide syntax_integer(const json_t *node, const char *name);

static inline bool syntax_is(const json_t *node, const char *name, const char *text) {
    return strcmp(syntax_text(node, name), text) == 0;
}

static inline size_t syntax_count(const json_t *node, const char *name) {
    return json_array_size(json_object_get(node, name));
}

static inline const json_t *syntax_item(const json_t *node, const char *name, size_t index) {
    return json_array_get(json_object_get(node, name), index);
}

/* An item of a list of names. */
static inline const char *syntax_word(const json_t *node, const char *name, size_t index) {
    const char *word = json_string_value(syntax_item(node, name, index));
    return word ? word : "";
}

/* The last part of a column reference, and the table before it. Empty if there is none. */
const char *syntax_column_name(const json_t *column);
const char *syntax_column_table(const json_t *column);

/* The name by which a query refers to this mention of a table. */
static inline const char *syntax_table_alias(const json_t *table) {
    return syntax_text(table, *syntax_text(table, "alias") ? "alias" : "table_name");
}

/* Goes through the members of an object or the items of an array. Set `parent`. */
typedef struct {
    const json_t *parent;
    void *member;
    size_t index;
} SyntaxChildren;

/* NULL after the last. */
const json_t *syntax_next_child(SyntaxChildren *children);
