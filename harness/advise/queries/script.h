/* A query's tokens, and edits to its text. Advice keeps the user's formatting and comments, which a
 * syntax tree loses. The query has been parsed and run by now, so this only locates its parts. */
#pragma once

#include "datasets/sql/workload/lexer.h"
#include "kernels/base/region.h"

/* ON is a part of FROM, and the last stands for all that may follow GROUP BY. */
typedef enum {
    CLAUSE_NONE,
    CLAUSE_SELECT,
    CLAUSE_FROM,
    CLAUSE_WHERE,
    CLAUSE_GROUP,
    CLAUSE_TAIL
} Clause;

typedef struct {
    TokenKind kind;
    Span text;
    const char *name; /* of a word or a quoted name; otherwise empty */
    size_t depth;     /* in parentheses; these themselves are outside */
    size_t select;    /* the token that starts the innermost SELECT, or NO_TOKEN */
    Clause clause;    /* of that */
} Token;

/* Tokens are numbered from 1, between two of TOKEN_END. */
enum { NO_TOKEN = 0 };

/* Tokens from `first` to before `end`. */
typedef struct {
    size_t first, end;
} TokenRange;

/* Replaces a range of tokens. An empty range inserts the text before its first token. */
typedef struct {
    TokenRange range;
    const char *text;
} TokenEdit;

typedef LIST(TokenEdit) TokenEdits;

typedef struct {
    Region *region;
    LIST(Token) tokens;
} Script;

/* The text must last. */
Script script_read(Region *region, const char *sql);

/* Past the end is TOKEN_END too. */
static inline const Token *script_at(const Script *script, size_t at) {
    return &script->tokens.items[at < script->tokens.count ? at : 0];
}

/* Whether the token is one of these keywords or symbols, which have a space before and after each.
 */
bool script_is(const Script *script, size_t at, const char *words);

static inline bool script_has_name(const Script *script, size_t at) {
    return *script_at(script, at)->name;
}

/* Whether it is this name, in any letter case. */
bool script_names(const Script *script, size_t at, const char *name);
bool script_mentions(const Script *script, const char *name);

/* The token after the parenthesis that closes the one at `open`. */
size_t script_after_parentheses(const Script *script, size_t open);

/* With its keywords. A clause that is missing is empty, and where it would be. */
TokenRange script_clause(const Script *script, size_t select, Clause clause);

/* Whether the select list has a star, and so would output a column that a rewrite adds. */
bool script_selects_all(const Script *script, size_t select);

/* As it was written, with those of the edits that lie within it. `edits` may be NULL. */
const char *script_text(const Script *script, TokenRange range, const TokenEdits *edits);

/* Adds all, unless one would overlap an earlier edit that is not the same. */
bool script_merge_edits(Region *region, TokenEdits *edits, const TokenEdits *more);
