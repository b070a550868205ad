#include "harness/advise/databases/sql.h"

#include "datasets/sql/syntax.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* The words that PostgreSQL, Greenplum or GaussDB do not take as a name. */
static const char RESERVED[] =
    "all analyse analyze and any array as asc asymmetric authorization binary both buckets case "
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
    "using variadic verbose when where window with";

/* Those that Spark, ClickHouse or AnalyticDB reserve besides. */
static const char ALSO_RESERVED[] =
    "add alter anti asof before between bigint blob by call change char character condition "
    "continue convert cube cursor database databases decimal declare delete dense_rank describe "
    "div double drop each empty escape exists exit explain filter final float force format "
    "function global groups if ignore index inf insert int integer interval key keys kill lag lead "
    "leave lines load lock long loop match mod nan of option out over paste precision prewhere "
    "qualify range rank read real regexp release rename repeat replace require restrict return "
    "rlike rollup row row_number rows sample schema semi set settings show signal sql system time "
    "top trigger unknown unlock update usage use values varchar while write xor";

static bool is_control(char byte) {
    return (unsigned char)byte < ' ' || byte == 0x7f;
}

static bool has_control(const char *text) {
    while (*text && !is_control(*text)) {
        text++;
    }
    return *text;
}

static bool is_plain_name(Quoting quoting, const char *name) {
    return *name && !isdigit((unsigned char)*name) &&
           strspn(name, "abcdefghijklmnopqrstuvwxyz_0123456789") == strlen(name) &&
           !word_list_contains(RESERVED, name) &&
           (quoting == QUOTING_STANDARD || !word_list_contains(ALSO_RESERVED, name));
}

/* Escapes keep a text with a line break on its line, and a terminal's codes out of the output. */
static const char *escaped(Region *region, const char *prefix, const char *text, char quote,
                           const char *code_format) {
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
    return region_text(region, &sql);
}

const char *sql_identifier(Region *region, Quoting quoting, const char *name) {
    if (is_plain_name(quoting, name)) {
        return region_printf(region, "%s", name);
    }
    if (quoting == QUOTING_BACKQUOTES) {
        Text sql = {0};
        text_add_quoted(&sql, name, '`');
        return region_text(region, &sql);
    }
    return quoting == QUOTING_CLICKHOUSE ? escaped(region, "", name, '`', "\\x%02X")
           : has_control(name)           ? escaped(region, "U&", name, '"', "\\%04X")
                                         : sql_name(region, name);
}

const char *sql_identifiers(Region *region, Quoting quoting, const Strings *names) {
    Text list = {0};
    for (size_t i = 0; i < names->count; i++) {
        text_printf(&list, "%s%s", i ? ", " : "", sql_identifier(region, quoting, names->items[i]));
    }
    return region_text(region, &list);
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

Strings sql_table_parts(Region *region, const char *table) {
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
    region_keep_strings(region, &parts);
    return parts;
}

const char *sql_bare_table(Region *region, Quoting quoting, const char *table, const char *suffix) {
    Strings parts = sql_table_parts(region, table);
    return sql_identifier(region, quoting,
                          region_printf(region, "%s%s", parts.items[parts.count - 1], suffix));
}

const char *sql_table(Region *region, Quoting quoting, const char *table, const char *suffix) {
    Strings parts = sql_table_parts(region, table);
    Text sql = {0};
    for (size_t i = 0; i + 1 < parts.count; i++) {
        text_printf(&sql, "%s.", sql_identifier(region, quoting, parts.items[i]));
    }
    text_printf(&sql, "%s", sql_bare_table(region, quoting, table, suffix));
    return region_text(region, &sql);
}

/* Spark replaces ${name} even within a literal, before it parses the statement. */
static const char *without_variables(Region *region, const char *literal) {
    Text sql = {0};
    for (const char *at = literal; *at; at++) {
        text_add(&sql, at, 1);
        text_add(&sql, "\\", at[0] == '$' && at[1] == '{');
    }
    return region_text(region, &sql);
}

/* An E string means the same whatever standard_conforming_strings is. */
const char *sql_literal(Region *region, Quoting quoting, const char *value) {
    if (quoting == QUOTING_STANDARD) {
        return has_control(value) || strchr(value, '\\')
                   ? escaped(region, "E", value, '\'', "\\x%02X")
                   : sql_string(region, value);
    }
    const char *literal = escaped(region, "", value, '\'', NULL);
    return quoting == QUOTING_BACKQUOTES ? without_variables(region, literal) : literal;
}

const char *sql_do_block(Region *region, const char *body) {
    const char *tag = "$$";
    while (strstr(body, tag)) {
        tag = region_printf(region, "$x%s", tag + 1);
    }
    return region_printf(region, "DO %s%s%s;", tag, body, tag);
}

bool sql_breaks_comment(const char *text) {
    return strstr(text, "*/") || strstr(text, "/*") || has_control(text);
}
