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

static bool has_control(const char *text) {
    for (; *text; text++) {
        if ((unsigned char)*text < ' ' || *text == 0x7f) {
            return true;
        }
    }
    return false;
}

static bool is_plain_name(const char *name) {
    char *word = memory_printf(" %s ", name);
    bool is_reserved = strstr(RESERVED, word) != NULL;
    free(word);
    return *name && !is_reserved && !strchr("0123456789", *name) &&
           strspn(name, "abcdefghijklmnopqrstuvwxyz_0123456789") == strlen(name);
}

/* Unicode escapes keep a name with a line break on its line. */
static void add_escaped_name(Text *sql, const char *name) {
    text_printf(sql, "U&\"");
    for (; *name; name++) {
        char one[] = {*name, '\0'};
        text_printf(sql, has_control(one) || *name == '"' || *name == '\\' ? "\\%04X" : "%c",
                    (unsigned char)*name);
    }
    text_printf(sql, "\"");
}

void sql_add_name(Text *sql, const char *name) {
    if (is_plain_name(name)) {
        text_printf(sql, "%s", name);
    } else if (has_control(name)) {
        add_escaped_name(sql, name);
    } else {
        text_add_quoted(sql, name, '"');
    }
}

void sql_add_table(Text *sql, const char *name, bool with_schema) {
    const char *dot = strchr(name, '.');
    char *schema = memory_printf("%.*s", dot ? (int)(dot - name) : 0, name);
    bool has_schema =
        dot && is_plain_name(schema) && isalpha((unsigned char)dot[1]) && !strchr(dot + 1, '.');
    if (has_schema && with_schema) {
        text_printf(sql, "%s.", schema);
    }
    sql_add_name(sql, has_schema ? dot + 1 : name);
    free(schema);
}

void sql_add_value(Text *sql, const char *value, bool is_number) {
    if (is_number) {
        text_printf(sql, "%s", value);
    } else {
        text_add_quoted(sql, value, '\'');
    }
}

bool sql_breaks_comment(const char *text) {
    return strstr(text, "*/") || strstr(text, "/*") || has_control(text);
}
