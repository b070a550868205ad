#include "datasets/sql/workload/statements.h"

#include "datasets/sql/syntax.h"
#include "datasets/values/vocabulary.h"

#include <ctype.h>

/* Comments nest. */
static const char *skip_blanks(const char *text) {
    for (size_t depth = 0; *text; text++) {
        if (strncmp(text, "/*", 2) == 0 || (depth && strncmp(text, "*/", 2) == 0)) {
            depth = *text++ == '/' ? depth + 1 : depth - 1;
        } else if (!depth && strncmp(text, "--", 2) == 0) {
            text += strcspn(text, "\r\n") - 1;
        } else if (!depth && !isspace((unsigned char)*text)) {
            break;
        }
    }
    return text;
}

static const char *skip_quoted(const char *text, bool has_escapes) {
    char quote = *text++;
    for (; *text && (*text != quote || text[1] == quote); text++) {
        text += *text == quote || (has_escapes && *text == '\\' && text[1]);
    }
    return text + (*text != 0);
}

/* As in $tag$ ... $tag$. A parameter such as $1 is no such quote. */
static const char *skip_dollars(const char *text) {
    size_t length = 1;
    while (syntax_is_word_byte(text[length]) && !isdigit((unsigned char)text[1])) {
        length++;
    }
    const char *close = text[length] == '$'
                            ? memmem(text + length + 1, strlen(text + length + 1), text, length + 1)
                            : NULL;
    return close ? close + length + 1 : text + 1;
}

/* The first word, quoted text or sign at or after `text`, by PostgreSQL's rules. */
static Span token_at(const char *text) {
    text = skip_blanks(text);
    const char *end = text + (*text != 0);
    bool has_escapes = tolower((unsigned char)*text) == 'e' && text[1] == '\'';
    if (*text == '"' || *text == '\'' || has_escapes) {
        end = skip_quoted(text + has_escapes, has_escapes);
    } else if (*text == '$') {
        end = skip_dollars(text);
    } else if (syntax_is_word_byte(*text)) {
        while (syntax_is_word_byte(*end) || *end == (isdigit((unsigned char)*text) ? '.' : '$')) {
            end++;
        }
    }
    return (Span){text, (size_t)(end - text)};
}

static Span token_after(Span token) {
    return token_at(token.data + token.length);
}

/* The first of these tokens outside parentheses. Otherwise the one that ends the enclosing
 * parentheses, or the empty one at the end. */
static Span find_token(Span token, const char *words) {
    int depth = 0;
    for (Span before = {0}; token.length; before = token, token = token_after(token)) {
        bool is_name = span_matches_any(before, ".|distinct"); /* as in IS DISTINCT FROM */
        if (!depth && (*token.data == ')' || (!is_name && span_matches_any(token, words)))) {
            break;
        }
        depth += (*token.data == '(') - (*token.data == ')');
    }
    return token;
}

static const char *text_between(Region *region, Span first, Span end) {
    return region_printf(region, "%.*s", end.data > first.data ? (int)(end.data - first.data) : 0,
                         first.data);
}

/* A query ends before the clauses of the statement around it, and before its row locks. */
static Span query_end(Span query) {
    for (Span token = token_after(query);; token = token_after(token)) {
        token = find_token(token, "on|with|for|distributed|distribute|returning");
        if (!token.length || span_matches_any(token, ")|returning") ||
            span_matches_any(token_after(token), "conflict|duplicate|data|no|check|local|cascaded|"
                                                 "update|share|key|by|randomly|replicated")) {
            return token;
        }
    }
}

/* UPDATE t SET a = b FROM u WHERE c is read as SELECT a = b FROM t, u WHERE c, and DELETE FROM t
 * USING u WHERE c likewise. */
static const char *select_of_change(Region *region, Span verb) {
    bool is_update = span_matches_any(verb, "update");
    Span table = token_after(verb);
    while (span_matches_any(table, "from|only")) {
        table = token_after(table);
    }
    Span set = find_token(table, is_update ? "set" : "using|where|returning");
    Span rest = find_token(set, "from|using|where|returning");
    bool has_more_tables = span_matches_any(rest, "from|using");
    return region_printf(region, "SELECT %s FROM %s%s %s",
                         is_update ? text_between(region, token_after(set), rest) : "1",
                         text_between(region, table, set), has_more_tables ? "," : "",
                         text_between(region, has_more_tables ? token_after(rest) : rest,
                                      find_token(rest, "returning")));
}

/* WHEN NOT MATCHED needs the source's rows that have no partner. */
static const char *select_of_merge(Region *region, Span verb) {
    Span table = token_after(token_after(verb)), source = find_token(table, "using");
    Span end = {0};
    bool keeps_source = false;
    for (Span when = find_token(source, "when"); span_matches_any(when, "when");
         when = find_token(token_after(when), "when")) {
        end = !end.data && span_matches_any(token_after(when), "matched|not") ? when : end;
        keeps_source |= span_matches_any(token_after(when), "not");
    }
    return end.data
               ? region_printf(region, "SELECT 1 FROM %s %sJOIN %s",
                               text_between(region, table, source), keeps_source ? "RIGHT " : "",
                               text_between(region, token_after(source), end))
               : NULL;
}

/* WITH also starts options, as in CREATE VIEW v WITH (security_barrier) and WITH HOLD. */
static bool starts_query(Span token) {
    while (span_matches_any(token, "(")) {
        token = token_after(token);
    }
    Span name = token_after(token);
    return span_matches_any(token, "select") ||
           (span_matches_any(token, "with") &&
            (span_matches_any(name, "recursive") || span_matches_any(token_after(name), "as|(")));
}

/* Skips what stands before the query in EXPLAIN, INSERT, CREATE VIEW and their like. */
static Span find_query(Span token) {
    static const char STARTS[] = "select|with|update|delete|merge|(";
    bool may_change = span_matches_any(token, "update|delete|merge|explain|prepare");
    for (token = find_token(token, STARTS);
         token.length && !starts_query(token) &&
         !(may_change && span_matches_any(token, "update|delete|merge"));) {
        token = *token.data == '(' ? find_token(token_after(token), "") : token;
        token = find_token(token_after(token), STARTS);
    }
    return token;
}

static const char *select_of(Region *region, Span first) {
    if (!span_matches_any(first, "select|with|(|from|update|delete|merge|insert|create|explain|"
                                 "prepare|declare|copy")) {
        return NULL;
    }
    Span query = span_matches_any(first, "from") ? first : find_query(first);
    query = span_matches_any(first, "copy") && *query.data == '(' ? token_after(query) : query;
    Span verb = span_matches_any(query, "with")
                    ? find_token(query, "select|insert|update|delete|merge")
                    : query;
    const char *with = text_between(region, query, verb), *select = NULL;
    if (span_matches_any(verb, "update|delete")) {
        select = select_of_change(region, verb);
    } else if (span_matches_any(verb, "merge")) {
        select = select_of_merge(region, verb);
    } else {
        verb = span_matches_any(verb, "insert") ? find_query(verb) : verb;
        Span last = *verb.data == '(' ? find_token(token_after(verb), "") : verb;
        select = verb.length ? text_between(region, verb, query_end(last)) : *with ? "" : NULL;
    }
    return select ? region_printf(region, "%s%s", with, select) : NULL;
}

/* A command of psql ends with its line, and ends the statement before it, as \g does. */
static const char *statement_end(Span first) {
    if (*first.data == '\\') {
        return first.data + strcspn(first.data, "\n");
    }
    Span token = first;
    while (token.length && !strchr(";\\", *token.data)) {
        token = token_after(token);
    }
    return token.data;
}

/* The rows of COPY ... FROM STDIN follow it, up to a line of their own. */
static const char *skip_copied_rows(Span first, const char *end) {
    bool has_rows = span_matches_any(first, "copy") &&
                    span_matches_any(token_after(find_token(first, "from")), "stdin");
    const char *mark = has_rows ? strstr(end, "\n\\.") : NULL;
    return mark ? mark + strlen("\n\\.") : end;
}

WorkloadStatements workload_statements(Region *region, const char *sql) {
    WorkloadStatements statements = {0};
    size_t line = 1;
    for (Span first = token_at(sql); first.length;) {
        for (; sql < first.data; sql++) {
            line += *sql == '\n';
        }
        const char *end = statement_end(first);
        Span own = token_at(text_between(region, first, (Span){end, 0}));
        if (own.length) {
            int length = (int)(*own.data == '\\' ? strcspn(own.data, " \t\r") : own.length);
            LIST_ADD_IN(
                region, &statements,
                {line, region_printf(region, "%.*s", length, own.data), select_of(region, own)});
        }
        first = token_at(skip_copied_rows(own, end + (*end == ';')));
    }
    return statements;
}
