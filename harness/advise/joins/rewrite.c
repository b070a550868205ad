/* A rewrite is a UNION ALL of parts, each a join of some rows of the two tables. Equal keys always
 * fall into the same part, so the rows are right for any data, and not only for those that we saw.
 * Only standard SQL is used, and nothing random. */
#include "harness/advise/joins/rewrite.h"

#include "harness/advise/joins/joins.h"

static const char *const ALIASES[SIDES] = {"l", "r"};

typedef struct {
    const JoinCase *join;
    const Remedy *remedy;
    Region *region;
    const char *tables[SIDES];
    KeySql keys[SIDES];
    Text sql;
} JoinRewriter;

/* Some of a table's rows. */
typedef struct {
    Side side;
    const char *condition; /* NULL for all */
} Subset;

static const char *both(const JoinRewriter *writer, const char *first, const char *second) {
    return first && second ? region_printf(writer->region, "%s\n    AND %s", first, second)
           : first         ? first
                           : second;
}

static const char *select_from(const JoinRewriter *writer, const char *what, Subset rows) {
    return region_printf(writer->region, "SELECT %s FROM %s%s%s", what, writer->tables[rows.side],
                         rows.condition ? " WHERE " : "", rows.condition ? rows.condition : "");
}

static const char *select_keys(const JoinRewriter *writer, Subset rows) {
    const char *key = join_sql_key(writer->join, writer->keys[rows.side]);
    return select_from(writer, region_printf(writer->region, "DISTINCT %s", key), rows);
}

static const char *aliased(const JoinRewriter *writer, Subset rows) {
    return region_printf(writer->region, rows.condition ? "(%s) AS %s" : "%s AS %s",
                         rows.condition ? select_from(writer, "*", rows)
                                        : writer->tables[rows.side],
                         ALIASES[rows.side]);
}

static const char *keys_are_equal(const JoinRewriter *writer) {
    Text text = {0};
    for (size_t part = 0; part < writer->keys[LEFT].count; part++) {
        text_printf(&text, "%sl.%s = r.%s", part ? " AND " : "", writer->keys[LEFT].items[part],
                    writer->keys[RIGHT].items[part]);
    }
    return region_text(writer->region, &text);
}

/* Whether a row of the other side has a partner among `rows`, which have no NULL key. */
static const char *has_partner(const JoinRewriter *writer, Subset rows) {
    return join_sql_is_in(writer->join, writer->keys[other_side(rows.side)], "IN",
                          select_keys(writer, rows));
}

static const char *lacks_partner(const JoinRewriter *writer, Subset rows) {
    KeySql key = writer->keys[other_side(rows.side)];
    return region_printf(writer->region, "(%s OR %s)", join_sql_is_null(writer->join, key),
                         join_sql_is_in(writer->join, key, "NOT IN", select_keys(writer, rows)));
}

/* The rows of a side whose keys the other has. */
static Subset filtered(const JoinRewriter *writer, Side side) {
    return (Subset){side, has_partner(writer, (Subset){other_side(side), NULL})};
}

static void start_part(JoinRewriter *writer) {
    text_printf(&writer->sql, "%sSELECT ", writer->sql.data ? "\nUNION ALL\n" : "");
}

/* The hint that broadcasts a side, followed by a space. Empty if the database has none. */
static const char *broadcast_hint(const JoinRewriter *writer, Side side) {
    const JoinTraits *traits = &writer->join->dialect->joins;
    char *alias = (char *)ALIASES[side];
    return traits->hints_subqueries
               ? region_printf(writer->region, "/*+ %s */ ",
                               traits->broadcast_hint(writer->region, &(Strings){&alias, 1, 1}))
               : "";
}

/* If `second` is to be broadcast, the join must not preserve it. */
static void add_join(JoinRewriter *writer, Subset first, Subset second, bool copies_second) {
    static const char *const TYPES[2][2] = {{"", "RIGHT "}, {"LEFT ", "FULL "}};
    const JoinCase *join = writer->join;
    start_part(writer);
    text_printf(&writer->sql, "%sl.*, r.*\nFROM %s\n%s%sJOIN %s\n    ON %s",
                copies_second ? broadcast_hint(writer, second.side) : "", aliased(writer, first),
                join->dialect->joins.broadcasts_right ? "GLOBAL " : "",
                TYPES[join_case_preserves(join, first.side)]
                     [!copies_second && join_case_preserves(join, second.side)],
                aliased(writer, second), keys_are_equal(writer));
}

/* An outer join with an empty subquery pads the unmatched rows with NULLs of the right types. */
static void add_unmatched_rows(JoinRewriter *writer, Subset rows) {
    if (join_case_preserves(writer->join, rows.side)) {
        add_join(writer, rows, (Subset){other_side(rows.side), "1 = 0"}, true);
    }
}

static Subset hot_rows(const JoinRewriter *writer, Side spread, Side side) {
    return (Subset){side,
                    join_sql_is_hot(writer->join, writer->remedy, spread, writer->keys[side])};
}

static Subset cold_rows(const JoinRewriter *writer, Side side) {
    return (Subset){side, join_sql_is_cold(writer->join, writer->remedy, writer->keys[side])};
}

static void split_pairs(JoinRewriter *writer) {
    add_join(writer, cold_rows(writer, LEFT), cold_rows(writer, RIGHT), false);
    for (Side side = LEFT; side < SIDES; side++) {
        if (remedy_value_count(writer->remedy, side)) {
            Subset spread = hot_rows(writer, side, side);
            Subset copied = hot_rows(writer, side, other_side(side));
            add_join(writer, spread, copied, true);
            copied.condition = both(writer, copied.condition, lacks_partner(writer, spread));
            add_unmatched_rows(writer, copied);
        }
        add_unmatched_rows(writer,
                           (Subset){side, join_sql_is_null(writer->join, writer->keys[side])});
    }
}

static void rewrite_pairs(JoinRewriter *writer) {
    Side side = writer->remedy->side, other = other_side(side);
    Subset all_others = {other, NULL};
    if (writer->remedy->kind == REMEDY_SPLIT) {
        split_pairs(writer);
    } else if (writer->remedy->kind == REMEDY_FILTER) {
        add_join(writer, all_others, filtered(writer, side), false);
    } else {
        add_join(writer, all_others, (Subset){side, NULL}, true);
        add_unmatched_rows(writer, (Subset){side, lacks_partner(writer, filtered(writer, other))});
    }
}

/* NOT IN is false of every row if the right table has a NULL key, and true of a NULL only if that
 * table is empty. `rows` are those that must not exist. */
static const char *not_in_guard(const JoinRewriter *writer, const char *rows) {
    return writer->join->type == JOIN_NOT_IN
               ? region_printf(writer->region, "(%s) = 0",
                               select_from(writer, "count(*)", (Subset){RIGHT, rows}))
               : NULL;
}

static void add_left_rows(JoinRewriter *writer, const char *condition, const char *guard) {
    start_part(writer);
    text_printf(&writer->sql, "l.*\nFROM %s AS l\nWHERE %s", writer->tables[LEFT],
                both(writer, condition, guard));
}

/* Adds the part of a semi or anti join for some right rows. NOT IN makes planners broadcast them,
 * so it is used only if they are few. */
static void add_semi_join(JoinRewriter *writer, const char *left, Subset right, bool are_few) {
    const JoinCase *join = writer->join;
    const char *test = has_partner(writer, right);
    if (join->type != JOIN_SEMI) {
        test = are_few
                   ? join_sql_is_in(join, writer->keys[LEFT], "NOT IN", select_keys(writer, right))
                   : region_printf(writer->region, "NOT EXISTS (SELECT 1 FROM %s WHERE %s)",
                                   aliased(writer, right), keys_are_equal(writer));
    }
    add_left_rows(writer, both(writer, left, test),
                  not_in_guard(writer, join_sql_is_null(join, writer->keys[RIGHT])));
}

static void rewrite_semi_join(JoinRewriter *writer) {
    const JoinCase *join = writer->join;
    if (writer->remedy->kind == REMEDY_FILTER) {
        add_semi_join(writer, join_sql_is_keyed(join, writer->keys[LEFT]), filtered(writer, RIGHT),
                      true);
    } else {
        add_semi_join(writer, cold_rows(writer, LEFT).condition, cold_rows(writer, RIGHT), false);
    }
    if (remedy_value_count(writer->remedy, LEFT)) {
        add_semi_join(writer, hot_rows(writer, LEFT, LEFT).condition, hot_rows(writer, LEFT, RIGHT),
                      true);
    }
    if (join->type != JOIN_SEMI) {
        add_left_rows(writer, join_sql_is_null(join, writer->keys[LEFT]),
                      not_in_guard(writer, NULL));
    }
}

static const char *write_hint(const JoinCase *join, const JoinedTable tables[SIDES],
                              const Remedy *remedy) {
    Text text = {0};
    for (Side side = LEFT; side < SIDES; side++) {
        Strings parts = sql_table_parts(join->region, tables[side].table);
        const char *hint = join_sql_hint(
            join, remedy, side, &(Strings){&parts.items[parts.count - 1], 1, 1}, tables[side].key);
        if (hint) {
            text_printf(&text, "%s ", hint);
        }
    }
    const char *hints = region_text(join->region, &text);
    return sql_breaks_comment(hints) ? NULL : region_printf(join->region, "/*+ %s*/", hints);
}

bool rewrite_is_hint(const JoinCase *join, const Remedy *remedy) {
    return remedy->kind == REMEDY_SKEW_HINT ||
           (remedy->kind == REMEDY_BROADCAST && join->dialect->joins.broadcast_hint);
}

const char *rewrite_join(const JoinCase *join, const JoinedTable tables[SIDES],
                         const Remedy *remedy) {
    if (rewrite_is_hint(join, remedy)) {
        return write_hint(join, tables, remedy);
    }
    Region *region = join->region;
    Quoting quoting = join->dialect->quoting;
    JoinRewriter writer = {join, remedy, .region = region};
    for (Side side = LEFT; side < SIDES; side++) {
        writer.tables[side] = sql_table(region, quoting, tables[side].table, "");
        for (size_t part = 0; part < join->key_parts; part++) {
            LIST_ADD_IN(region, &writer.keys[side],
                        sql_identifier(region, quoting, tables[side].key->items[part]));
        }
    }
    (join->semantics.emits_pairs ? rewrite_pairs : rewrite_semi_join)(&writer);
    text_add(&writer.sql, ";", 1);
    return region_text(region, &writer.sql);
}
