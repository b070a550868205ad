/* Types and constants, as SQL. DuckDB serializes a constant as it stores it. */
#include "datasets/sql/serialized/reader.h"

#include <inttypes.h>

static const char *struct_type(PlanReader *reader, const json_t *details) {
    Text sql = {0};
    for (size_t i = 0; i < syntax_count(details, "child_types"); i++) {
        const json_t *field = syntax_item(details, "child_types", i);
        const char *name = syntax_text(field, "first");
        text_printf(&sql, "%s%s %s", i ? ", " : "",
                    *name ? sql_name(reader->region, name)
                          : region_printf(reader->region, "v%zu", i + 1),
                    read_type(reader, syntax_member(field, "second")));
    }
    return region_printf(reader->region, "STRUCT(%s)", region_text(reader->region, &sql));
}

static const char *enum_type(Region *region, const json_t *details) {
    Text sql = {0};
    for (size_t i = 0; i < syntax_count(details, "values"); i++) {
        text_printf(&sql, "%s%s", i ? ", " : "",
                    sql_string(region, syntax_word(details, "values", i)));
    }
    return region_printf(region, "ENUM(%s)", region_text(region, &sql));
}

static const char *map_type(PlanReader *reader, const json_t *entry) {
    const json_t *fields = syntax_member(syntax_member(entry, "type_info"), "child_types");
    return region_printf(reader->region, "MAP(%s, %s)",
                         read_type(reader, syntax_member(json_array_get(fields, 0), "second")),
                         read_type(reader, syntax_member(json_array_get(fields, 1), "second")));
}

/* A collation is left out, since the plan applies it with a function wherever it matters. */
const char *read_type(PlanReader *reader, const json_t *type) {
    Region *region = reader->region;
    const json_t *details = syntax_member(type, "type_info");
    const json_t *item = syntax_member(details, "child_type");
    const char *id = syntax_text(type, "id");
    if (syntax_is(details, "alias", "JSON")) {
        return "JSON";
    }
    if (strcmp(id, "DECIMAL") == 0) {
        return region_printf(region, "DECIMAL(%d,%d)", (int)syntax_integer(details, "width"),
                             (int)syntax_integer(details, "scale"));
    }
    if (word_list_contains("LIST ARRAY", id)) {
        return region_printf(region, "%s[%.0d]", read_type(reader, item),
                             (int)syntax_integer(details, "size"));
    }
    if (word_list_contains("UNION AGGREGATE_STATE", id)) {
        session_refuse(reader->session, "the type %s", id);
    }
    return strcmp(id, "STRUCT") == 0                 ? struct_type(reader, details)
           : strcmp(id, "ENUM") == 0                 ? enum_type(region, details)
           : strcmp(id, "MAP") == 0                  ? map_type(reader, item)
           : word_list_contains("NULL \"NULL\"", id) ? "INTEGER"
                                                     : region_printf(region, "%s", id);
}

static Wide integer_of(const json_t *value) {
    const json_t *halves = syntax_member(value, "value");
    return json_is_object(halves)
               ? syntax_integer(halves, "upper") * ((Wide)1 << 64) + syntax_integer(halves, "lower")
               : syntax_integer(value, "value");
}

static const char *uuid_text(Region *region, const json_t *halves) {
    /* The top bit is flipped, so that the numbers sort as the texts do. */
    return region_printf(region, "%016" PRIx64 "%016" PRIx64,
                         (uint64_t)syntax_integer(halves, "upper") ^ (uint64_t)1 << 63,
                         (uint64_t)syntax_integer(halves, "lower"));
}

/* A count of days or of fractions of a second since 1970, whose ends stand for the infinities. */
static const char *moment_text(PlanReader *reader, const char *type, int64_t count) {
    bool is_date = strcmp(type, "DATE") == 0;
    int64_t infinity = is_date ? INT32_MAX : INT64_MAX;
    if (count == infinity || count == -infinity) {
        return count < 0 ? "-infinity" : "infinity";
    }
    const char *form = is_date                             ? "DATE '1970-01-01' + (%s)::INTEGER"
                       : strcmp(type, "TIMESTAMP_S") == 0  ? "epoch_ms(1000 * (%s)::BIGINT)"
                       : strcmp(type, "TIMESTAMP_MS") == 0 ? "epoch_ms((%s)::BIGINT)"
                       : strcmp(type, "TIMESTAMP_NS") == 0 ? "make_timestamp_ns((%s)::BIGINT)"
                                                           : "make_timestamp((%s)::BIGINT)";
    Region *region = reader->region;
    return session_text(reader->session,
                        region_printf(region, "SELECT (%s)::VARCHAR",
                                      region_printf(region, form, sql_decimal(region, count, 0))));
}

static const char *time_text(Region *region, int64_t micros) {
    int seconds = (int)(micros / 1000000);
    return region_printf(region, "%02d:%02d:%02d.%06d", seconds / 3600, seconds / 60 % 60,
                         seconds % 60, (int)(micros % 1000000));
}

/* The text that casts to a value of a type that is not nested; or NULL. */
static const char *text_of(PlanReader *reader, const char *type, const json_t *value) {
    Region *region = reader->region;
    const json_t *content = syntax_member(value, "value");
    const json_t *details = syntax_member(syntax_member(value, "type"), "type_info");
    if (json_is_boolean(content)) {
        return json_is_true(content) ? "true" : "false";
    }
    if (sql_type_named(type).is_number) {
        return sql_decimal(region, integer_of(value), sql_type_named(type).scale);
    }
    if (strcmp(type, "DATE") == 0 || strstr(type, "TIMESTAMP") == type) {
        return moment_text(reader, type, (int64_t)integer_of(value));
    }
    if (strcmp(type, "INTERVAL") == 0) {
        return region_printf(region, "%d months %d days %" PRId64 " microseconds",
                             (int)syntax_integer(content, "months"),
                             (int)syntax_integer(content, "days"),
                             (int64_t)syntax_integer(content, "micros"));
    }
    if (sql_type_is_floating(type) && json_is_number(content)) {
        return region_printf(region, "%.17g", json_number_value(content));
    }
    return strcmp(type, "UUID") == 0   ? uuid_text(region, content)
           : strcmp(type, "TIME") == 0 ? time_text(region, (int64_t)integer_of(value))
           : strstr(type, "ENUM(") == type
               ? syntax_word(details, "values", (size_t)integer_of(value))
           : word_list_contains("VARCHAR JSON BLOB DOUBLE FLOAT", type) ? json_string_value(content)
                                                                        : NULL;
}

static Expr read_nested(PlanReader *reader, const json_t *value) {
    const json_t *content = syntax_member(value, "value"), *type = syntax_member(value, "type");
    Exprs items = {0};
    for (size_t i = 0; i < syntax_count(content, "children"); i++) {
        LIST_ADD_IN(reader->region, &items, read_constant(reader, json_child(content, i)));
    }
    return EXPR(reader->region, NULL,
                syntax_is(type, "id", "STRUCT") ? "row(?)"
                : syntax_is(type, "id", "MAP")  ? "map_from_entries([?])"
                                                : "[?]",
                expr_joined(reader->region, items, ", "));
}

Expr read_constant(PlanReader *reader, const json_t *value) {
    Region *region = reader->region;
    const char *type = read_type(reader, syntax_member(value, "type"));
    if (json_is_true(syntax_member(value, "is_null"))) {
        return expr_cast(region, expr_of_text("NULL", NULL), type);
    }
    if (syntax_member(syntax_member(value, "value"), "children")) {
        return expr_cast(region, read_nested(reader, value), type);
    }
    const char *text = text_of(reader, type, value);
    if (!text) {
        session_refuse(reader->session, "a constant of type %s", type);
        text = "";
    }
    Expr constant = expr_cast(region, expr_of_text(sql_string(region, text), NULL), type);
    if (sql_type_named(type).is_number || sql_type_is_floating(type)) {
        constant.label = region_printf(region, "%s", text);
    }
    return constant;
}
