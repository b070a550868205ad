/* The predicates and hints that rewrites are made of. */
#include "harness/advise/joins/joins.h"

#include "kernels/base/numbers.h"

static const char *sql_of_part(const JoinCase *join, const FrequentValue *value, size_t part) {
    const char *text = value->parts[part];
    return join->is_number[part] && !text[strspn(text, "0123456789+-.eE")]
               ? text
               : sql_literal(join->region, join->dialect->quoting, text);
}

const char *join_sql_value(const JoinCase *join, const FrequentValue *value, const char *between) {
    Text text = {0};
    for (size_t part = 0; part < join->key_parts; part++) {
        text_printf(&text, "%s%s", part ? between : "", sql_of_part(join, value, part));
    }
    const char *parts = region_text(join->region, &text);
    return join->key_parts > 1 ? region_printf(join->region, "(%s)", parts) : parts;
}

static const char *each_column(const JoinCase *join, KeySql key, const char *after,
                               const char *between) {
    Text text = {0};
    for (size_t part = 0; part < key.count; part++) {
        text_printf(&text, "%s%s%s", part ? between : "", key.items[part], after);
    }
    return region_text(join->region, &text);
}

static const char *as_one(const JoinCase *join, KeySql key, const char *sql) {
    return key.count > 1 ? region_printf(join->region, "(%s)", sql) : sql;
}

const char *join_sql_key(const JoinCase *join, KeySql key) {
    return each_column(join, key, "", ", ");
}

const char *join_sql_is_null(const JoinCase *join, KeySql key) {
    return as_one(join, key, each_column(join, key, " IS NULL", " OR "));
}

const char *join_sql_is_keyed(const JoinCase *join, KeySql key) {
    return each_column(join, key, " IS NOT NULL", " AND ");
}

/* Spark compares rows only if their types are the same, so composite keys go part by part. */
static const char *sql_equals(const JoinCase *join, KeySql key, const FrequentValue *value) {
    Text text = {0};
    for (size_t part = 0; part < key.count; part++) {
        text_printf(&text, "%s%s = %s", part ? " AND " : "", key.items[part],
                    sql_of_part(join, value, part));
    }
    return region_text(join->region, &text);
}

/* Lists the hot values in SQL, or returns an empty text. */
static const char *list_values(const JoinCase *join, const Remedy *remedy, Side side, KeySql key) {
    enum { LINE = 60 };
    Text text = {0};
    size_t line_start = 0;
    for (size_t i = 0; i < min_u64(join->values.count, MAX_LISTED_VALUES); i++) {
        const FrequentValue *value = &join->values.items[i];
        if ((side != RIGHT && remedy->spreads[LEFT][i]) ||
            (side != LEFT && remedy->spreads[RIGHT][i])) {
            bool is_full = text.length - line_start > LINE;
            if (text.length) {
                text_printf(&text, "%s%s", key.count > 1 ? " OR" : ",",
                            is_full ? "\n        " : " ");
            }
            line_start = is_full ? text.length : line_start;
            text_printf(&text, "%s",
                        key.count > 1 ? sql_equals(join, key, value) : sql_of_part(join, value, 0));
        }
    }
    return region_text(join->region, &text);
}

const char *join_sql_is_hot(const JoinCase *join, const Remedy *remedy, Side side, KeySql key) {
    const char *values = list_values(join, remedy, side, key);
    return key.count > 1 ? as_one(join, key, values)
                         : region_printf(join->region, "%s IN (%s)", key.items[0], values);
}

const char *join_sql_is_cold(const JoinCase *join, const Remedy *remedy, KeySql key) {
    const char *values = list_values(join, remedy, SIDES, key);
    return !*values        ? join_sql_is_keyed(join, key)
           : key.count > 1 ? region_printf(join->region, "%s AND NOT (%s)",
                                           join_sql_is_keyed(join, key), values)
                           : region_printf(join->region, "%s NOT IN (%s)", key.items[0], values);
}

const char *join_sql_keywords(const JoinCase *join, bool preserves_first, bool preserves_second) {
    static const char *const TYPES[2][2] = {{"", "RIGHT "}, {"LEFT ", "FULL "}};
    return region_printf(join->region, "%s%sJOIN",
                         join->dialect->joins.broadcasts_right ? "GLOBAL " : "",
                         TYPES[preserves_first][preserves_second]);
}

const char *join_sql_is_in(const JoinCase *join, KeySql key, const char *test, const char *select) {
    return region_printf(join->region, "%s %s%s (%s)", as_one(join, key, join_sql_key(join, key)),
                         join->dialect->joins.broadcasts_right ? "GLOBAL " : "", test, select);
}

static const char *hinted_values(const JoinCase *join, const Remedy *remedy, Side side) {
    Text text = {0};
    for (size_t i = 0; i < min_u64(join->values.count, MAX_LISTED_VALUES); i++) {
        if (remedy->spreads[side][i]) {
            text_printf(&text, " %s", join_sql_value(join, &join->values.items[i], " "));
        }
    }
    for (size_t part = 0; part < join->key_parts && remedy->spreads_nulls[side]; part++) {
        bool is_composite = join->key_parts > 1;
        text_printf(&text, " %sNULL%s", is_composite && part == 0 ? "(" : "",
                    is_composite && part + 1 == join->key_parts ? ")" : "");
    }
    return text.data ? region_text(join->region, &text) + 1 : NULL;
}

const char *join_sql_hint(const JoinCase *join, const Remedy *remedy, Side side,
                          const Strings *tables, const Strings *columns) {
    const JoinTraits *traits = &join->dialect->joins;
    if (remedy->kind == REMEDY_BROADCAST) {
        return side == remedy->side ? traits->broadcast_hint(join->region, tables) : NULL;
    }
    const char *values = hinted_values(join, remedy, side);
    return values ? traits->skew_hint(join->region, tables, columns, values) : NULL;
}
