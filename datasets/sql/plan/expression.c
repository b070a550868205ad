#include "datasets/sql/plan/logical_plan.h"

#include <math.h>
#include <stdlib.h>

SqlType sql_type_named(const char *name) {
    static const char integers[] =
        "BOOLEAN TINYINT SMALLINT INTEGER BIGINT HUGEINT UTINYINT USMALLINT UINTEGER UBIGINT";
    bool is_decimal = strstr(name, "DECIMAL(") == name && name[strlen(name) - 1] == ')';
    return (SqlType){is_decimal || word_list_contains(integers, name),
                     is_decimal ? (int)strtol(strchr(name, ',') + 1, NULL, 10) : 0};
}

const char *sql_decimal(Region *region, Wide number, int scale) {
    char text[64] = "";
    char *start = text + sizeof text - 1;
    unsigned __int128 rest = number < 0 ? -(unsigned __int128)number : (unsigned __int128)number;
    for (int place = 0; rest || place <= scale; rest /= 10) {
        *--start = (char)('0' + (int)(rest % 10));
        if (++place == scale) {
            *--start = '.';
        }
    }
    return region_printf(region, "%s%s", number < 0 ? "-" : "", start);
}

bool logical_columns_have(const LogicalColumns *columns, const LogicalColumn *column) {
    for (size_t i = 0; i < columns->count; i++) {
        if (columns->items[i] == column) {
            return true;
        }
    }
    return false;
}

void logical_columns_add(Region *region, LogicalColumns *columns, const LogicalColumn *column) {
    if (!logical_columns_have(columns, column)) {
        LIST_ADD_IN(region, columns, column);
    }
}

Expr expr_of_column(Region *region, const LogicalColumn *column) {
    Expr expr = {column->name, column->label, column->type, .column = column,
                 .accuracy = column->accuracy};
    LIST_ADD_IN(region, &expr.values, column);
    return expr;
}

static void add_argument(Region *region, Expr *call, const Expr *argument) {
    for (size_t i = 0; i < argument->values.count; i++) {
        logical_columns_add(region, &call->values, argument->values.items[i]);
    }
    for (size_t i = 0; i < argument->keys.count; i++) {
        logical_columns_add(region, &call->keys, argument->keys.items[i]);
    }
    call->is_volatile |= argument->is_volatile;
    call->accuracy.is_inexact |= argument->accuracy.is_inexact;
}

Expr expr_call(Region *region, const char *type, const char *form, const Expr *arguments) {
    enum { LABEL_BYTES = 200 }; /* more than is ever shown */
    Expr call = {.type = type};
    Text sql = {0}, label = {0};
    for (; *form; form++) {
        Span own = *form == '?' ? span_of(arguments->sql) : (Span){form, 1};
        Span shown = *form == '?' ? span_of(arguments->label) : own;
        text_add(&sql, own.data, own.length);
        text_add(&label, shown.data, label.length < LABEL_BYTES ? shown.length : 0);
        if (*form == '?') {
            add_argument(region, &call, arguments++);
        }
    }
    call.sql = region_text(region, &sql);
    call.label = region_text(region, &label);
    return call;
}

Expr expr_joined(Region *region, Exprs parts, const char *between) {
    Text form = {0};
    for (size_t i = 0; i < parts.count; i++) {
        text_printf(&form, "%s?", i ? between : "");
    }
    return expr_call(region, NULL, region_text(region, &form), parts.items);
}

Expr expr_of_order(Region *region, SortKeys keys) {
    Exprs parts = {0};
    for (const SortKey *key = keys.items; key < keys.items + keys.count; key++) {
        LIST_ADD_IN(region, &parts,
                    EXPR(region, NULL, "? ?", key->expr, expr_of_text(key->direction, NULL)));
    }
    return parts.count ? EXPR(region, NULL, " ORDER BY ?", expr_joined(region, parts, ", "))
                       : expr_of_text("", NULL);
}

Expr relation_total_order(Region *region, const Relation *relation) {
    SortKeys keys = {0};
    for (size_t i = 0; i < relation->order.count; i++) {
        LIST_ADD_IN(region, &keys, relation->order.items[i]);
    }
    for (size_t i = 0; i < relation->outputs.count; i++) {
        Expr output = relation->outputs.items[i];
        /* DuckDB puts out a sort key as it has normalised it, with 0.0 for -0.0. */
        bool may_change = strstr(output.type, "DOUBLE") || strstr(output.type, "FLOAT") ||
                          strstr(output.type, "INTERVAL");
        if (output.values.count || output.keys.count) {
            LIST_ADD_IN(region, &keys,
                        {may_change ? EXPR(region, NULL, "[?]", output) : output, "ASC"});
        }
    }
    return expr_of_order(region, keys);
}

Exprs exprs_concatenated(Region *region, Exprs first, Exprs second) {
    Exprs all = {0};
    for (size_t i = 0; i < first.count + second.count; i++) {
        LIST_ADD_IN(region, &all, i < first.count ? first.items[i] : second.items[i - first.count]);
    }
    return all;
}

Expr expr_rounded(Expr expr, int decimals) {
    expr.accuracy.last_place = expr.accuracy.is_inexact ? pow(10, -decimals) : 0;
    return expr;
}

Expr expr_cast(Region *region, Expr expr, const char *type) {
    Expr cast = EXPR(region, type, "CAST(? AS ?)", expr, expr_of_text(type, NULL));
    cast.label = expr.label;
    return cast;
}
