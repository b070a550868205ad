/* A table is replaced by a subquery under its old name, so the rest of the query reads as before.
 */
#include "harness/advise/queries/query_edit.h"

#include "harness/advise/joins/joins.h"

typedef struct {
    const Revision *revision;
    const Script *script;
    Region *region;
    const Operator *op;
    const JoinCase *join;
    const Remedy *remedy;
    QueryEdit *change;
} JoinEditor;

Columns query_edit_key_columns(const Join *join, Side side) {
    Columns columns = {.count = join->key_count};
    for (size_t i = 0; i < join->key_count; i++) {
        columns.items[i] = join->keys[i].columns[side];
    }
    return columns;
}

static bool write_hint(const JoinEditor *editor, Side side) {
    const Remedy *remedy = editor->remedy;
    bool is_broadcast = remedy->kind == REMEDY_BROADCAST;
    if (is_broadcast ? side != remedy->side
                     : !remedy_value_count(remedy, side) && !remedy->spreads_nulls[side]) {
        return true;
    }
    size_t input = editor->op->inputs[side];
    Columns key = query_edit_key_columns(&editor->op->join, side);
    Strings tables = {0}, columns = {0};
    size_t select = revision_find_tables(editor->revision, input, &tables);
    bool is_written =
        select &&
        (is_broadcast || revision_name_columns(editor->revision, input, &key, &columns)) &&
        query_edit_add_hint(editor->region, editor->change, select,
                            join_sql_hint(editor->join, remedy, side, &tables, &columns));
    strings_free(&tables);
    strings_free(&columns);
    return is_written;
}

/* A side's key, if it is made of plain columns of one table. */
typedef struct {
    TablePlace place;
    KeySql bare, qualified;
} TableKey;

static TableKey find_key(const JoinEditor *editor, Side side) {
    const Revision *revision = editor->revision;
    Columns columns = query_edit_key_columns(&editor->op->join, side);
    size_t scan = revision_scan_of(revision, columns.items[0]);
    TableKey key = {.place = revision_find_table(revision, scan)};
    for (size_t i = 0; i < columns.count && key.place.select; i++) {
        if (revision_scan_of(revision, columns.items[i]) != scan) {
            return (TableKey){0};
        }
        const char *name = revision_column_sql(revision, columns.items[i]);
        LIST_ADD_IN(editor->region, &key.bare, name);
        LIST_ADD_IN(editor->region, &key.qualified,
                    region_printf(editor->region, "%s.%s", key.place.alias, name));
    }
    return key;
}

/* Whether the input is a stored table, so that changing its rows affects this join alone. */
static bool is_table(const JoinEditor *editor, Side side) {
    return editor->revision->fragment->query->operators[editor->op->inputs[side]].kind ==
           OPERATOR_SCAN;
}

static void replace_table(const JoinEditor *editor, TablePlace place, const char *select) {
    LIST_ADD_IN(editor->region, &editor->change->edits,
                (TokenEdit){place.range, region_printf(editor->region, "(\n        %s\n    ) AS %s",
                                                       select, place.alias)});
}

static bool write_filter(const JoinEditor *editor) {
    Side side = editor->remedy->side;
    TableKey own = find_key(editor, side), other = find_key(editor, other_side(side));
    if (!own.place.select || !other.place.select || !is_table(editor, side) ||
        editor->op->join.type == JOIN_NOT_IN) {
        return false;
    }
    const char *keys = region_printf(editor->region, "SELECT %s FROM %s",
                                     join_sql_key(editor->join, other.bare), other.place.table);
    replace_table(editor, own.place,
                  region_printf(editor->region, "SELECT * FROM %s\n        WHERE %s",
                                own.place.table,
                                join_sql_is_in(editor->join, own.bare, "IN", keys)));
    return true;
}

/* The token after a mention of a side's first key column that starts here, or NO_TOKEN. */
static size_t after_column(const JoinEditor *editor, size_t at, const TableKey keys[SIDES],
                           Side side) {
    const Script *script = editor->script;
    const char *alias = script_at(script, keys[side].place.range.end - 1)->name;
    size_t name = script_names(script, at, alias) && script_is(script, at + 1, " . ") ? at + 2 : at;
    Column column = editor->op->join.keys[0].columns[side];
    return script_names(script, name, revision_column_name(editor->revision, column)) ? name + 1
                                                                                      : NO_TOKEN;
}

/* The first token of the one equality of the first key columns, or NO_TOKEN. */
static size_t find_equality(const JoinEditor *editor, const TableKey keys[SIDES]) {
    const Script *script = editor->script;
    size_t found = NO_TOKEN, count = 0;
    for (size_t at = 1; at < script->tokens.count; at++) {
        for (Side side = LEFT; side < SIDES; side++) {
            size_t sign = after_column(editor, at, keys, side);
            size_t end = script_is(script, sign, " = ")
                             ? after_column(editor, sign + 1, keys, other_side(side))
                             : NO_TOKEN;
            if (end && script_is(script, at - 1, " on and where ( ") &&
                (script_at(script, end)->kind != TOKEN_SYMBOL || script_is(script, end, " ) , "))) {
                found = at;
                count++;
            }
        }
    }
    bool has_other_keys = script_mentions(script, "using") || script_mentions(script, "natural");
    return count == 1 && !has_other_keys ? found : NO_TOKEN;
}

/* The table to compute a salt from: the input's largest one that no outer join pads with NULLs. */
static size_t driving_scan(const Fragment *fragment, size_t number) {
    size_t drivers[MAX_OPERATORS] = {0};
    for (size_t at = 0; at <= number; at++) {
        const Operator *op = &fragment->query->operators[at];
        size_t left = drivers[op->inputs[LEFT]], right = drivers[op->inputs[RIGHT]];
        bool is_right = op->kind == OPERATOR_JOIN &&
                        (op->join.type == JOIN_RIGHT ||
                         (op->join.type == JOIN_INNER &&
                          fragment->tables[right].total_rows > fragment->tables[left].total_rows));
        drivers[at] = op->kind != OPERATOR_JOIN ? at : is_right ? right : left;
    }
    return drivers[number];
}

/* The copied side, with a row for each salt of a hot key. The salt must not be a constant, which a
 * planner would turn into a filter and not hash. */
static const char *copies_of(const JoinEditor *editor, const TableKey *key,
                             const Salting *salting) {
    const JoinCase *join = editor->join;
    const char *table = key->place.table;
    if (!remedy_value_count(editor->remedy, editor->remedy->side)) {
        return region_printf(
            editor->region,
            "SELECT *, CASE WHEN %s THEN %s ELSE %s END AS copy_salt\n        FROM %s",
            join_sql_is_null(join, key->bare), salting->second, salting->first, table);
    }
    return region_printf(editor->region,
                         "SELECT *, %s AS copy_salt FROM %s WHERE %s\n"
                         "        UNION ALL\n"
                         "        SELECT * FROM (SELECT * FROM %s WHERE %s) AS hot\n"
                         "        CROSS JOIN (%s) AS salts",
                         salting->first, table, join_sql_is_cold(join, editor->remedy, key->bare),
                         table, join_sql_is_hot(join, editor->remedy, SIDES, key->bare),
                         salting->all);
}

static const char *is_salted(const JoinEditor *editor, KeySql key) {
    const Remedy *remedy = editor->remedy;
    const char *is_null = join_sql_is_null(editor->join, key);
    const char *is_hot = join_sql_is_hot(editor->join, remedy, SIDES, key);
    return !remedy_value_count(remedy, remedy->side) ? is_null
           : remedy->spreads_nulls[remedy->side]
               ? region_printf(editor->region, "%s OR %s", is_hot, is_null)
               : is_hot;
}

static bool write_salt(const JoinEditor *editor) {
    const Script *script = editor->script;
    Side side = editor->remedy->side, copied = other_side(side);
    const TableKey keys[SIDES] = {find_key(editor, LEFT), find_key(editor, RIGHT)};
    TablePlace driver = revision_find_table(
        editor->revision, driving_scan(editor->revision->fragment, editor->op->inputs[side]));
    if (!keys[copied].place.select || !is_table(editor, copied) || !driver.select ||
        driver.select != keys[side].place.select || editor->op->join.type == JOIN_NOT_IN) {
        return false;
    }
    size_t equality = find_equality(editor, keys);
    size_t select = script_at(script, equality)->select;
    /* EXISTS has its table in a SELECT of its own, which sees those of the one around it. */
    size_t outer = editor->join->semantics.emits_pairs || !script_is(script, select - 2, " exists ")
                       ? select
                       : script_at(script, select - 1)->select;
    if (select != keys[copied].place.select || outer != driver.select ||
        script_selects_all(script, select) || script_selects_all(script, outer) ||
        script_mentions(script, "row_salt") || script_mentions(script, "copy_salt")) {
        return false;
    }
    const Salting *salting = editor->join->dialect->joins.salting;
    replace_table(editor, driver,
                  region_printf(editor->region,
                                "SELECT *, %s AS row_salt\n        FROM %s AS whole_row",
                                salting->of_row, driver.table));
    replace_table(editor, keys[copied].place, copies_of(editor, &keys[copied], salting));
    LIST_ADD_IN(
        editor->region, &editor->change->edits,
        (TokenEdit){{equality, equality},
                    region_printf(editor->region,
                                  "%s.copy_salt = CASE WHEN %s\n"
                                  "        THEN coalesce(%s.row_salt, %s) ELSE %s END\n    AND ",
                                  keys[copied].place.alias, is_salted(editor, keys[side].qualified),
                                  driver.alias, salting->first, salting->first)});
    return true;
}

bool query_edit_join(const Revision *revision, size_t number, const JoinCase *join,
                     const Remedy *remedy, QueryEdit *change) {
    const JoinEditor editor = {revision,
                               &revision->script,
                               revision->script.region,
                               &revision->fragment->query->operators[number],
                               join,
                               remedy,
                               change};
    /* The rewrites take a NULL key to have no partner. */
    if (join_matches_nulls(&editor.op->join)) {
        return false;
    }
    switch (remedy->kind) {
    case REMEDY_FILTER:
        return write_filter(&editor);
    case REMEDY_SALT:
        return write_salt(&editor);
    default:
        return join->dialect->joins.broadcast_hint && write_hint(&editor, LEFT) &&
               write_hint(&editor, RIGHT);
    }
}
