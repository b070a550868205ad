#include "harness/advise/queries/script.h"

#include "harness/advise/databases/sql.h"

#include <ctype.h>
#include <stdlib.h>

static Token read_token(Region *region, const char *text) {
    Token token = {0};
    Text name = {0};
    token.text = lexer_next(text, &token.kind, &name);
    token.name = region_text(region, &name);
    return token;
}

/* The clause of a token that is not nested in parentheses within its SELECT. */
static Clause clause_from(const Script *script, size_t at, Clause so_far) {
    bool is_operator = script_is(script, at - 1, " distinct "); /* as in IS DISTINCT FROM */
    return script_is(script, at, " from ") && !is_operator                      ? CLAUSE_FROM
           : script_is(script, at, " where ")                                   ? CLAUSE_WHERE
           : script_is(script, at, " group ")                                   ? CLAUSE_GROUP
           : script_is(script, at, " having order limit offset fetch qualify ") ? CLAUSE_TAIL
                                                                                : so_far;
}

/* Sets the last token's depth, SELECT and clause from the token before it, or from its opening
 * parenthesis. */
static void place_token(Script *script) {
    size_t at = script->tokens.count - 1;
    Token *token = &script->tokens.items[at];
    size_t from = at - 1;
    token->depth = token[-1].depth + script_is(script, from, " ( ");
    if (script_is(script, at, " ) ") && token->depth) {
        for (token->depth--; script_at(script, from)->depth > token->depth; from--) {
        }
    }
    token->select = script_at(script, from)->select;
    token->clause = script_at(script, from)->clause;
    if (script_is(script, at, " select ")) {
        token->select = at;
        token->clause = CLAUSE_SELECT;
    } else if (token->depth == script_at(script, token->select)->depth) {
        token->clause = clause_from(script, at, token->clause);
    }
}

Script script_read(Region *region, const char *sql) {
    Script script = {.region = region};
    LIST_ADD_IN(region, &script.tokens, (Token){TOKEN_END, {sql, 0}, .name = ""});
    for (Token token = read_token(region, sql); token.kind != TOKEN_END && *token.text.data != ';';
         token = read_token(region, token.text.data + token.text.length)) {
        LIST_ADD_IN(region, &script.tokens, token);
        place_token(&script);
    }
    return script;
}

bool script_is(const Script *script, size_t at, const char *words) {
    const Token *token = script_at(script, at);
    char word[16] = {0};
    if ((token->kind != TOKEN_WORD && token->kind != TOKEN_SYMBOL) ||
        token->text.length >= sizeof word || script_at(script, at - 1)->text.data[0] == '.') {
        return token->kind == TOKEN_SYMBOL && strchr(words, token->text.data[0]);
    }
    for (size_t i = 0; i < token->text.length; i++) {
        word[i] = (char)tolower((unsigned char)token->text.data[i]);
    }
    return sql_is_among(word, words);
}

bool script_names(const Script *script, size_t at, const char *name) {
    return *name && strcasecmp(script_at(script, at)->name, name) == 0;
}

bool script_mentions(const Script *script, const char *name) {
    size_t at = 1;
    while (at < script->tokens.count && !script_names(script, at, name)) {
        at++;
    }
    return at < script->tokens.count;
}

size_t script_after_parentheses(const Script *script, size_t open) {
    size_t at = open + 1;
    while (script_at(script, at)->depth > script_at(script, open)->depth) {
        at++;
    }
    return at + 1;
}

static size_t clause_start(const Script *script, size_t select, unsigned clause) {
    size_t at = select;
    for (; at < script->tokens.count; at++) {
        const Token *token = script_at(script, at);
        if (token->depth < script_at(script, select)->depth ||
            (token->select == select && token->clause >= clause)) {
            break;
        }
    }
    return at;
}

TokenRange script_clause(const Script *script, size_t select, Clause clause) {
    return (TokenRange){clause_start(script, select, clause),
                        clause_start(script, select, clause + 1)};
}

bool script_selects_all(const Script *script, size_t select) {
    TokenRange list = script_clause(script, select, CLAUSE_SELECT);
    bool has_star = false;
    for (size_t at = list.first; at < list.end; at++) {
        has_star |=
            script_is(script, at, " * ") && script_is(script, at - 1, " select distinct all , . ");
    }
    return has_star && !script_is(script, select - 2, " exists ");
}

static const char *token_end(const Script *script, size_t at) {
    return script_at(script, at)->text.data + script_at(script, at)->text.length;
}

const char *script_text(const Script *script, TokenRange range, const TokenEdits *edits) {
    Text text = {0};
    for (size_t at = range.first; at < range.end;) {
        Span written = script_at(script, at)->text;
        if (at > range.first && at < script->tokens.count) {
            const char *blanks = token_end(script, at - 1);
            text_add(&text, blanks, (size_t)(written.data - blanks));
        }
        size_t next = at + 1;
        for (size_t i = 0; edits && i < edits->count; i++) {
            const TokenEdit *edit = &edits->items[i];
            if (edit->range.first == at && edit->range.end == at) {
                text_printf(&text, "%s", edit->text);
            } else if (edit->range.first == at) {
                written = span_of(edit->text);
                next = edit->range.end;
            }
        }
        text_add(&text, written.data, written.length);
        at = next;
    }
    return region_text(script->region, &text);
}

static bool is_known(const TokenEdits *edits, const TokenEdit *edit, bool *overlaps) {
    for (const TokenEdit *known = edits->items; known < edits->items + edits->count; known++) {
        if (known->range.first == edit->range.first && strcmp(known->text, edit->text) == 0) {
            return true;
        }
        *overlaps |= known->range.first < edit->range.end && edit->range.first < known->range.end;
    }
    return false;
}

bool script_merge_edits(Region *region, TokenEdits *edits, const TokenEdits *more) {
    size_t count = edits->count;
    bool overlaps = false;
    for (size_t i = 0; i < more->count; i++) {
        if (!is_known(edits, &more->items[i], &overlaps)) {
            LIST_ADD_IN(region, edits, more->items[i]);
        }
    }
    edits->count = overlaps ? count : edits->count;
    return !overlaps;
}
