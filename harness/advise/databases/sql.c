#include "harness/advise/databases/sql.h"

#include "kernels/base/memory.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* The words that PostgreSQL, Greenplum or GaussDB do not take as a name. */
static const char RESERVED[] =
    " all analyse analyze and any array as asc asymmetric authorization binary both buckets case "
    "cast check collate collation"
    " column compact concurrently constraint create cross current_catalog current_date "
    "current_role current_schema"
    " current_time current_timestamp current_user decode default deferrable desc distinct "
    "distributed do else end except exclude false fetch"
    " following for foreign freeze from full grant group having ilike in initially inner intersect "
    "into is isnull join lateral"
    " leading left less like limit localtime localtimestamp log maxvalue minus modify natural not "
    "notnull null offset on only or order outer"
    " overlaps partition performance placing preceding primary procedure references reject "
    "returning right rownum scatter select session_user similar some symmetric"
    " sysdate system_user table tablesample then to trailing true unbounded union unique user "
    "using variadic verbose when where window with ";

/* Those that Spark, ClickHouse or AnalyticDB reserve besides. */
static const char ALSO_RESERVED[] =
    " add alter anti asof before between bigint blob by call change char character condition "
    "continue convert cube cursor database databases decimal declare delete dense_rank describe "
    "div double drop each empty escape exists exit explain filter final float force format "
    "function global groups if ignore index inf insert int integer interval key keys kill lag lead "
    "leave lines load lock long loop match mod nan of option out over paste precision prewhere "
    "qualify range rank read real regexp release rename repeat replace require restrict return "
    "rlike rollup row row_number rows sample schema semi set settings show signal sql system time "
    "top trigger unknown unlock update usage use values varchar while write xor ";

static bool is_control(char byte) {
    return (unsigned char)byte < ' ' || byte == 0x7f;
}

static bool has_control(const char *text) {
    while (*text && !is_control(*text)) {
        text++;
    }
    return *text;
}

bool sql_is_among(const char *word, const char *words) {
    char *spaced = memory_printf(" %s ", word);
    bool is_there = strstr(words, spaced) != NULL;
    free(spaced);
    return is_there;
}

static bool is_plain_name(Quoting quoting, const char *name) {
    return *name && !isdigit((unsigned char)*name) &&
           strspn(name, "abcdefghijklmnopqrstuvwxyz_0123456789") == strlen(name) &&
           !sql_is_among(name, RESERVED) &&
           (quoting == QUOTING_STANDARD || !sql_is_among(name, ALSO_RESERVED));
}

/* Escapes keep a text with a line break on its line, and a terminal's codes out of the output. */
static char *escaped(const char *prefix, const char *text, char quote, const char *code_format) {
    Text sql = {0};
    text_printf(&sql, "%s%c", prefix, quote);
    for (; *text; text++) {
        if (is_control(*text) && code_format) {
            text_printf(&sql, code_format, (unsigned char)*text);
        } else {
            bool is_doubled = *text == '\\' || (*text == quote && *prefix);
            text_add(&sql, is_doubled ? text : "\\", is_doubled || *text == quote);
            text_add(&sql, text, 1);
        }
    }
    text_add(&sql, &quote, 1);
    return sql.data;
}

static char *quoted(const char *text, char quote) {
    Text sql = {0};
    text_add_quoted(&sql, text, quote);
    return sql.data;
}

char *sql_identifier(Quoting quoting, const char *name) {
    return is_plain_name(quoting, name)    ? memory_printf("%s", name)
           : quoting == QUOTING_CLICKHOUSE ? escaped("", name, '`', "\\x%02X")
           : quoting == QUOTING_BACKQUOTES ? quoted(name, '`')
           : has_control(name)             ? escaped("U&", name, '"', "\\%04X")
                                           : quoted(name, '"');
}

char *sql_identifiers(Quoting quoting, const char *owner, const Strings *names) {
    Text list = {0};
    text_add(&list, "", 0);
    for (size_t i = 0; i < names->count; i++) {
        char *name = sql_identifier(quoting, names->items[i]);
        text_printf(&list, "%s%s%s%s", i ? ", " : "", owner ? owner : "", owner ? "." : "", name);
        free(name);
    }
    return list.data;
}

/* Returns what follows the part, or NULL if the text does not start with one. */
static const char *take_part(const char *text, Strings *parts) {
    if (*text != '"' && *text != '`') {
        size_t length = strcspn(text, ".");
        strings_add(parts, (Span){text, length});
        return isalpha((unsigned char)*text) || *text == '_' || (*text & 0x80) ? text + length
                                                                               : NULL;
    }
    char quote = *text++;
    Text part = {0};
    for (; *text && (*text != quote || text[1] == quote); text += 1 + (*text == quote)) {
        text_add(&part, text, 1);
    }
    strings_add(parts, span_of(part.data ? part.data : ""));
    free(part.data);
    return *text && part.length ? text + 1 : NULL;
}

Strings sql_table_parts(const char *table) {
    enum { MOST_PARTS = 3 };
    Strings parts = {0};
    const char *rest = take_part(table, &parts);
    while (rest && *rest == '.' && parts.count < MOST_PARTS) {
        rest = take_part(rest + 1, &parts);
    }
    if (!rest || *rest) {
        strings_free(&parts);
        strings_add(&parts, span_of(table));
    }
    return parts;
}

static char *table_from(Quoting quoting, const char *table, const char *suffix, bool is_bare) {
    Strings parts = sql_table_parts(table);
    Text sql = {0};
    for (size_t i = is_bare ? parts.count - 1 : 0; i < parts.count; i++) {
        char *whole = memory_printf("%s%s", parts.items[i], i + 1 == parts.count ? suffix : "");
        char *name = sql_identifier(quoting, whole);
        text_printf(&sql, "%s%s", sql.data ? "." : "", name);
        free(name);
        free(whole);
    }
    strings_free(&parts);
    return sql.data;
}

char *sql_table(Quoting quoting, const char *table, const char *suffix) {
    return table_from(quoting, table, suffix, false);
}

char *sql_bare_table(Quoting quoting, const char *table, const char *suffix) {
    return table_from(quoting, table, suffix, true);
}

/* Spark replaces ${name} even within a literal, before it parses the statement. */
static char *without_variables(char *literal) {
    Text sql = {0};
    for (const char *at = literal; *at; at++) {
        text_add(&sql, at, 1);
        text_add(&sql, "\\", at[0] == '$' && at[1] == '{');
    }
    free(literal);
    return sql.data;
}

/* An E string means the same whatever standard_conforming_strings is. */
char *sql_literal(Quoting quoting, const char *value) {
    return quoting == QUOTING_BACKQUOTES   ? without_variables(escaped("", value, '\'', NULL))
           : quoting == QUOTING_CLICKHOUSE ? escaped("", value, '\'', NULL)
           : has_control(value) || strchr(value, '\\') ? escaped("E", value, '\'', "\\x%02X")
                                                       : quoted(value, '\'');
}

char *sql_do_block(const char *body) {
    Text tag = {0};
    for (text_printf(&tag, "$$"); strstr(body, tag.data); text_printf(&tag, "x$")) {
        tag.length--;
    }
    char *block = memory_printf("DO %s%s%s;", tag.data, body, tag.data);
    free(tag.data);
    return block;
}

bool sql_breaks_comment(const char *text) {
    return strstr(text, "*/") || strstr(text, "/*") || has_control(text);
}
