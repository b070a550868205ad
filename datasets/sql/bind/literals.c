#include "datasets/sql/bind/literals.h"

#include <stdlib.h>

static int type_figure(const json_t *type, const char *name) {
    return (int)json_integer_value(syntax_member(syntax_member(type, "type_info"), name));
}

const char *literal_type(Session *session, const json_t *type) {
    static const char plain[] =
        "BOOLEAN TINYINT SMALLINT INTEGER BIGINT HUGEINT UTINYINT USMALLINT UINTEGER UBIGINT FLOAT "
        "DOUBLE VARCHAR BLOB UUID DATE TIME TIMESTAMP TIMESTAMP_S TIMESTAMP_MS TIMESTAMP_NS "
        "INTERVAL";
    const char *id = syntax_text(type, "id");
    const json_t *details = syntax_member(type, "type_info");
    if (strcmp(id, "DECIMAL") == 0 && details) {
        return region_printf(&session->region, "DECIMAL(%d,%d)", type_figure(type, "width"),
                             type_figure(type, "scale"));
    }
    if (!word_list_contains(plain, id) && strcmp(id, "TIMESTAMP WITH TIME ZONE") != 0) {
        const char *written = syntax_text(details, "user_type_name");
        session_refuse(session, "the type %s",
                       span_shown(span_of(*written ? written : id), 40).text);
    } else if (*syntax_text(details, "collation")) {
        session_refuse(session, "COLLATE");
    }
    return id;
}

const char *literal_decimal(Region *region, Wide number, int scale, int digits) {
    char text[64] = "";
    char *start = text + sizeof text - 1;
    unsigned __int128 rest = number < 0 ? -(unsigned __int128)number : (unsigned __int128)number;
    for (int place = 0; rest || place < digits; rest /= 10) {
        *--start = (char)('0' + (int)(rest % 10));
        if (++place == scale) {
            *--start = '.';
        }
    }
    return region_printf(region, "%s%s", number < 0 ? "-" : "", start);
}

static Wide integer_of(const json_t *number) {
    if (!json_is_object(number)) {
        return json_integer_value(number);
    }
    return (Wide)strtoll(syntax_text(number, "upper"), NULL, 10) * ((Wide)1 << 64) +
           strtoull(syntax_text(number, "lower"), NULL, 10);
}

const Expr *literal_bind(Session *session, const json_t *value) {
    Region *region = &session->region;
    if (json_is_true(json_object_get(value, "is_null"))) {
        return expr_literal(region, "NULL", NULL);
    }
    const json_t *details = syntax_member(value, "type");
    const json_t *content = syntax_member(value, "value");
    const char *type = literal_type(session, details);
    const char *sql = "NULL";
    if (strcmp(type, "VARCHAR") == 0) {
        sql = sql_string(region, syntax_text(value, "value"));
    } else if (strcmp(type, "BOOLEAN") == 0) {
        sql = json_is_true(content) ? "true" : "false";
    } else if (strcmp(type, "DOUBLE") == 0) {
        sql = region_printf(region, "%.17e", json_number_value(content));
    } else if (word_list_contains("INTEGER BIGINT HUGEINT", type)) {
        sql = literal_decimal(region, integer_of(content), 0, 1);
    } else if (syntax_is(details, "id", "DECIMAL")) { /* its digits give it its type */
        int scale = type_figure(details, "scale");
        sql = literal_decimal(region, integer_of(content), scale, type_figure(details, "width"));
        sql = scale ? sql : region_printf(region, "%s.", sql);
    } else {
        session_refuse(session, "a literal of type %s", type);
    }
    return expr_literal(region, sql[0] == '-' ? region_printf(region, "(%s)", sql) : sql, type);
}
