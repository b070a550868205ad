/* A key filter and a salt replace a table by a subquery under its old name, so the rest of the
 * statement reads as before. The other rewrites replace the join by a UNION ALL of joins, each of
 * some rows of the two tables. */
#include "harness/advise/rewrite/rewrite.h"

typedef struct {
    const JoinCase *join;
    const JoinText *text;
    const Remedy *remedy;
    Region *region;
    SqlChange *change;
} Rewriter;

/* Some of a table's rows. */
typedef struct {
    Side side;
    const char *condition; /* NULL for all */
} Subset;

bool rewrite_has_own_names(const char *sql) {
    return strcasestr(sql, "row_salt") || strcasestr(sql, "copy_salt") ||
           strcasestr(sql, "partner_");
}

static const InputText *input_of(const Rewriter *writer, Side side) {
    return &writer->text->inputs[side];
}

static KeySql qualified(Region *region, const char *alias, KeySql key) {
    KeySql columns = {0};
    for (size_t part = 0; part < key.count; part++) {
        LIST_ADD_IN(region, &columns, region_printf(region, "%s.%s", alias, key.items[part]));
    }
    return columns;
}

static KeySql qualified_key(Region *region, const InputText *input) {
    return qualified(region, input->table.alias, input->key);
}

static const char *pair_up(Region *region, KeySql first, const char *sign, KeySql second,
                           const char *between) {
    Text text = {0};
    for (size_t part = 0; part < first.count && part < second.count; part++) {
        text_printf(&text, "%s%s %s %s", part ? between : "", first.items[part], sign,
                    second.items[part]);
    }
    return region_text(region, &text);
}

const char *rewrite_keys_are_equal(const JoinCase *join, const JoinText *text) {
    return pair_up(join->region, qualified_key(join->region, &text->inputs[LEFT]), "=",
                   qualified_key(join->region, &text->inputs[RIGHT]), " AND ");
}

/* The hint that broadcasts a table within a rewrite, and a space. Empty if there is none. */
static const char *broadcast_hint(const Rewriter *writer, const char *alias) {
    const JoinTraits *traits = &writer->join->dialect->joins;
    Strings name = sql_table_parts(writer->region, alias);
    const char *hint = traits->broadcast_hint ? traits->broadcast_hint(writer->region, &name) : "";
    return *hint && !sql_breaks_comment(hint) ? region_printf(writer->region, "/*+ %s */ ", hint)
                                              : "";
}

static const char *select_from(const Rewriter *writer, const char *what, Subset rows) {
    return region_printf(
        writer->region, "SELECT %s FROM %s%s%s", what, input_of(writer, rows.side)->table.name,
        rows.condition ? "\n        WHERE " : "", rows.condition ? rows.condition : "");
}

static const char *as_table(const Rewriter *writer, const char *select, const TableText *table) {
    return region_printf(writer->region, "(\n        %s\n    ) AS %s", select, table->alias);
}

static void replace_table(const Rewriter *writer, const TableText *table, const char *select) {
    LIST_ADD_IN(writer->region, &writer->change->edits,
                (TextEdit){table->range, as_table(writer, select, table)});
}

/* The rows of a side whose keys the other has. */
static Subset filtered(const Rewriter *writer, Side side) {
    const InputText *other = input_of(writer, other_side(side));
    const char *keys =
        region_printf(writer->region, "%s%s", broadcast_hint(writer, other->table.name),
                      join_sql_key(writer->join, other->key));
    return (Subset){side,
                    join_sql_is_in(writer->join, input_of(writer, side)->key, "IN",
                                   select_from(writer, keys, (Subset){other_side(side), NULL}))};
}

/* A predicate for the rows that the remedy spreads on this side. */
static const char *is_spread(const Rewriter *writer, Side side, KeySql key, bool with_nulls) {
    const char *is_null = join_sql_is_null(writer->join, key);
    const char *is_hot = join_sql_is_hot(writer->join, writer->remedy, side, key);
    return !remedy_value_count(writer->remedy, side) ? is_null
           : with_nulls ? region_printf(writer->region, "%s OR %s", is_hot, is_null)
                        : is_hot;
}

/* The names of the key in a subquery of partners. */
static KeySql partner_key(const Rewriter *writer) {
    KeySql key = {0};
    for (size_t part = 0; part < writer->join->key_parts; part++) {
        LIST_ADD_IN(writer->region, &key, region_printf(writer->region, "partner_%zu", part + 1));
    }
    return key;
}

/* A subquery of the distinct keys of these rows, and of what `more` adds to the select list. */
static const char *partners(const Rewriter *writer, Subset rows, const char *more) {
    const char *keys =
        pair_up(writer->region, input_of(writer, rows.side)->key, "AS", partner_key(writer), ", ");
    return region_printf(
        writer->region, "(%s) AS partner_keys",
        select_from(writer, region_printf(writer->region, "DISTINCT %s%s", keys, more), rows));
}

static const char *is_partner(const Rewriter *writer, KeySql key) {
    return pair_up(writer->region, partner_key(writer), "=", key, " AND ");
}

/* Spark would run `k IS NULL OR k NOT IN` as a nested loop. ClickHouse has no GLOBAL EXISTS. */
static Subset unmatched(const Rewriter *writer, Side side) {
    const JoinCase *join = writer->join;
    Subset others = filtered(writer, other_side(side));
    KeySql key = input_of(writer, side)->key;
    if (join->dialect->joins.broadcasts_right) {
        const char *keys =
            select_from(writer, join_sql_key(join, input_of(writer, others.side)->key), others);
        return (Subset){side, region_printf(writer->region, "%s OR %s", join_sql_is_null(join, key),
                                            join_sql_is_in(join, key, "NOT IN", keys))};
    }
    return (Subset){side,
                    region_printf(writer->region, "NOT EXISTS (SELECT 1 FROM %s\n        WHERE %s)",
                                  partners(writer, others, ""), is_partner(writer, key))};
}

static const char *aliased(const Rewriter *writer, Subset rows) {
    const TableText *table = &input_of(writer, rows.side)->table;
    return rows.condition ? as_table(writer, select_from(writer, "*", rows), table)
                          : region_printf(writer->region, "%s AS %s", table->name, table->alias);
}

/* If `second` is broadcast, this part does not preserve it. */
static void add_part(const Rewriter *writer, Text *sql, Subset first, Subset second,
                     bool copies_second) {
    const JoinCase *join = writer->join;
    text_printf(sql, "%sSELECT %s%s\nFROM %s\n%s %s\n    ON %s", sql->data ? "\nUNION ALL\n" : "",
                copies_second ? broadcast_hint(writer, input_of(writer, second.side)->table.alias)
                              : "",
                writer->text->outputs, aliased(writer, first),
                join_sql_keywords(join, join_case_preserves(join, first.side),
                                  !copies_second && join_case_preserves(join, second.side)),
                aliased(writer, second), rewrite_keys_are_equal(join, writer->text));
}

/* An outer join with an empty subquery pads rows with NULLs of the right types. */
static const char *union_of_parts(const Rewriter *writer) {
    const JoinCase *join = writer->join;
    const Remedy *remedy = writer->remedy;
    Side side = remedy->side, other = other_side(side);
    Subset all_others = {other, NULL}, no_others = {other, "1 = 0"};
    Text sql = {0};
    if (remedy->kind == REMEDY_SPLIT) {
        KeySql key = input_of(writer, side)->key;
        Subset hot_others = {other,
                             join_sql_is_hot(join, remedy, side, input_of(writer, other)->key)};
        add_part(writer, &sql, (Subset){side, join_sql_is_cold(join, remedy, key)}, all_others,
                 false);
        add_part(writer, &sql,
                 (Subset){side, is_spread(writer, side, key, join_case_preserves(join, side))},
                 remedy_value_count(remedy, side) ? hot_others : no_others, true);
    } else {
        add_part(writer, &sql, all_others,
                 remedy->kind == REMEDY_FILTER ? filtered(writer, side) : (Subset){side, NULL},
                 true);
    }
    if (remedy->kind == REMEDY_UNMATCHED) {
        add_part(writer, &sql, unmatched(writer, side), no_others, true);
    }
    return region_text(writer->region, &sql);
}

static bool replace_join(const Rewriter *writer) {
    const JoinText *text = writer->text;
    if (!text->outputs) {
        return false;
    }
    const char *sql = union_of_parts(writer);
    SqlChange change = {.edits = text->renames};
    LIST_ADD_IN(writer->region, &writer->change->edits,
                (TextEdit){text->whole,
                           text->alias
                               ? region_printf(writer->region, "(\n%s\n) AS %s", sql, text->alias)
                               : sql});
    return change_merge(writer->region, writer->change, &change);
}

/* GLOBAL sends the right side, so a left one that is filtered must change places with it. */
static bool write_filter(const Rewriter *writer) {
    Side side = writer->remedy->side;
    const InputText *input = input_of(writer, side);
    if (writer->join->dialect->joins.broadcasts_right && side == LEFT) {
        return replace_join(writer);
    }
    bool is_found =
        input->table.name && input->is_table && input_of(writer, other_side(side))->table.name;
    if (is_found) {
        replace_table(writer, &input->table, select_from(writer, "*", filtered(writer, side)));
    }
    return is_found;
}

static const char *salt_of_row(const Rewriter *writer, Side side) {
    return writer->join->dialect->joins.salting->of_row(
        writer->region, join_sql_key(writer->join, input_of(writer, side)->salt_columns));
}

/* A preserved row is copied only for the salts that its partners have, since a copy without a
 * partner would come out as unmatched. `more` goes on with the select list. */
static const char *salted_copies(const Rewriter *writer, Side side, const char *more) {
    const JoinCase *join = writer->join;
    Side other = other_side(side);
    const InputText *input = input_of(writer, side);
    if (!join_case_preserves(join, side)) {
        const char *copies = join->dialect->joins.salting->copies(
            writer->region, is_spread(writer, other, input->key, false));
        return region_printf(writer->region, "SELECT *%s, %s AS copy_salt\n        FROM %s", more,
                             copies, input->table.name);
    }
    Subset hot = {other, is_spread(writer, other, input_of(writer, other)->key, false)};
    const char *salt = region_printf(writer->region, ",\n            %s AS partner_salt",
                                     salt_of_row(writer, other));
    return region_printf(writer->region,
                         "SELECT %s%s.*%s, coalesce(partner_salt, 0) AS copy_salt\n        FROM "
                         "%s\n        LEFT JOIN %s\n        ON %s",
                         broadcast_hint(writer, "partner_keys"), input->table.alias, more,
                         aliased(writer, (Subset){side, NULL}), partners(writer, hot, salt),
                         is_partner(writer, input->key));
}

static bool can_salt(const Rewriter *writer, Side side) {
    const InputText *input = input_of(writer, side), *other = input_of(writer, other_side(side));
    bool copies = remedy_value_count(writer->remedy, side) > 0;
    return input->table.name &&
           (!remedy_spreads(writer->remedy, side) || input->salt_columns.count) &&
           (!copies || (other->is_table && (writer->text->whole.end ||
                                            !join_case_preserves(writer->join, other_side(side)))));
}

/* Adds a side's salts to its tables, and returns the one that the join compares. That must not be
 * a constant, which a planner would turn into a filter and not hash. */
static const char *add_salts(const Rewriter *writer, Side side) {
    Region *region = writer->region;
    const InputText *input = input_of(writer, side);
    KeySql key = qualified_key(region, input);
    bool is_salted = remedy_spreads(writer->remedy, side);
    const char *column =
        is_salted ? region_printf(region, ", %s AS row_salt", salt_of_row(writer, side)) : "";
    const char *otherwise = "0";
    if (remedy_value_count(writer->remedy, other_side(side))) {
        replace_table(writer, &input->table, salted_copies(writer, side, column));
        otherwise = region_printf(region, "%s.copy_salt", input->table.alias);
    } else if (is_salted) {
        replace_table(
            writer, &input->salted,
            region_printf(region, "SELECT *%s\n        FROM %s", column, input->salted.name));
    } else {
        otherwise = region_printf(region, "CASE WHEN %s THEN 1 ELSE 0 END",
                                  join_sql_is_null(writer->join, key));
    }
    return is_salted
               ? region_printf(region,
                               "CASE WHEN %s\n        THEN coalesce(%s.row_salt, 0) ELSE %s END",
                               is_spread(writer, side, key, writer->remedy->spreads_nulls[side]),
                               input->salted.alias, otherwise)
               : otherwise;
}

static bool write_salt(const Rewriter *writer) {
    size_t at = writer->text->equality;
    if (!at || !can_salt(writer, LEFT) || !can_salt(writer, RIGHT)) {
        return false;
    }
    const char *left = add_salts(writer, LEFT), *right = add_salts(writer, RIGHT);
    LIST_ADD_IN(
        writer->region, &writer->change->edits,
        (TextEdit){{at, at}, region_printf(writer->region, "%s = %s\n    AND ", left, right)});
    return true;
}

static bool write_hint(const Rewriter *writer, Side side) {
    const Remedy *remedy = writer->remedy;
    const InputText *input = input_of(writer, side);
    bool is_broadcast = remedy->kind == REMEDY_BROADCAST;
    if (is_broadcast ? side != remedy->side : !remedy_spreads(remedy, side)) {
        return true;
    }
    return input->select && (is_broadcast || input->hint_columns.count) &&
           change_add_hint(writer->region, writer->change, input->select,
                           join_sql_hint(writer->join, remedy, side, &input->hint_tables,
                                         &input->hint_columns));
}

bool rewrite_is_hint(const JoinCase *join, const Remedy *remedy) {
    return remedy->kind == REMEDY_SKEW_HINT ||
           (remedy->kind == REMEDY_BROADCAST && join->dialect->joins.broadcast_hint);
}

bool rewrite_join(const JoinCase *join, const JoinText *text, const Remedy *remedy,
                  SqlChange *change) {
    const Rewriter writer = {join, text, remedy, join->region, change};
    return rewrite_is_hint(join, remedy)   ? write_hint(&writer, LEFT) && write_hint(&writer, RIGHT)
           : remedy->kind == REMEDY_FILTER ? write_filter(&writer)
           : remedy->kind == REMEDY_SALT   ? write_salt(&writer)
                                           : replace_join(&writer);
}
