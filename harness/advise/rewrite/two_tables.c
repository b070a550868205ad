/* Synthesises the SELECT that joins two whole tables. Its positions are noted as it is written, so
 * this advice needs no parser. */
#include "harness/advise/rewrite/rewrite.h"

static const char *const ALIASES[SIDES] = {"l", "r"};

static KeySql identifiers(const JoinCase *join, const Strings *names) {
    KeySql columns = {0};
    for (size_t i = 0; i < names->count; i++) {
        LIST_ADD_IN(join->region, &columns,
                    sql_identifier(join->region, join->dialect->quoting, names->items[i]));
    }
    return columns;
}

/* A hint goes into the user's own query, so it names the table and not our alias. */
static InputText input_text(const JoinCase *join, const JoinedTable *table, Side side) {
    Strings parts = sql_table_parts(join->region, table->table);
    return (InputText){
        .table = {.name = sql_table(join->region, join->dialect->quoting, table->table, ""),
                  .alias = ALIASES[side]},
        .key = identifiers(join, table->key),
        .is_table = true,
        .salt_columns = identifiers(join, &table->salt_columns),
        .select = strlen("SELECT"),
        .hint_tables = {&parts.items[parts.count - 1], 1, 1},
        .hint_columns = *table->key};
}

/* A star would show the salts, so a salted table's columns are listed. NULL if they are not known.
 */
static const char *select_list(const JoinCase *join, const JoinedTable tables[SIDES],
                               const Remedy *remedy) {
    enum { LINE = 70 };
    Text list = {0};
    bool is_known = true;
    for (Side side = LEFT; side <= (join->semantics.emits_pairs ? RIGHT : LEFT); side++) {
        KeySql columns = {0};
        if (remedy->kind == REMEDY_SALT &&
            (remedy_spreads(remedy, side) || remedy_value_count(remedy, other_side(side)))) {
            columns = identifiers(join, &tables[side].columns);
            is_known &= columns.count > 0;
        } else {
            LIST_ADD_IN(join->region, &columns, "*");
        }
        for (size_t i = 0; i < columns.count; i++) {
            const char *line = list.data ? strrchr(list.data, '\n') : NULL;
            text_printf(&list, "%s%s.%s",
                        !list.data                               ? ""
                        : strlen(line ? line : list.data) > LINE ? ",\n    "
                                                                 : ", ",
                        ALIASES[side], columns.items[i]);
        }
    }
    const char *outputs = region_text(join->region, &list);
    return is_known ? outputs : NULL;
}

static void add_table(Text *sql, InputText *input) {
    input->table.range.first = sql->length;
    text_printf(sql, "%s AS %s", input->table.name, input->table.alias);
    input->table.range.end = sql->length;
    input->salted = input->table;
}

static void add_equality(Text *sql, const JoinCase *join, JoinText *text, const char *keyword) {
    text_printf(sql, "\n    %s ", keyword);
    text->equality = sql->length;
    text_printf(sql, "%s", rewrite_keys_are_equal(join, text));
}

/* ClickHouse has no GLOBAL EXISTS. */
static void add_global_in(Text *sql, const JoinCase *join, JoinText *text) {
    KeySql key = text->inputs[LEFT].key, right = text->inputs[RIGHT].key;
    bool is_anti = join->type != JOIN_SEMI;
    text_printf(sql, "%s%s(%s) GLOBAL %sIN (SELECT %s FROM ",
                is_anti ? join_sql_is_null(join, key) : "", is_anti ? " OR " : "",
                join_sql_key(join, key), is_anti ? "NOT " : "", join_sql_key(join, right));
    add_table(sql, &text->inputs[RIGHT]);
    text_printf(sql, " WHERE %s)", join_sql_is_keyed(join, right));
}

static const char *synthesise(const JoinCase *join, const char *outputs, JoinText *text) {
    Text sql = {0};
    text_printf(&sql, "SELECT %s\nFROM ", outputs);
    add_table(&sql, &text->inputs[LEFT]);
    if (join->semantics.emits_pairs) {
        text_printf(&sql, "\n%s ",
                    join_sql_keywords(join, join_case_preserves(join, LEFT),
                                      join_case_preserves(join, RIGHT)));
        add_table(&sql, &text->inputs[RIGHT]);
        add_equality(&sql, join, text, "ON");
        text->whole = (TextRange){0, sql.length};
        text->outputs = outputs;
    } else if (join->dialect->joins.broadcasts_right) {
        text_printf(&sql, "\nWHERE ");
        add_global_in(&sql, join, text);
    } else {
        text_printf(&sql, "\nWHERE %sEXISTS (SELECT 1 FROM ",
                    join->type == JOIN_SEMI ? "" : "NOT ");
        add_table(&sql, &text->inputs[RIGHT]);
        add_equality(&sql, join, text, "WHERE");
        text_printf(&sql, ")");
    }
    text_printf(&sql, ";");
    return region_text(join->region, &sql);
}

static const char *hint_comment(Region *region, const TextEdits *hints) {
    Text text = {0};
    for (size_t i = 0; i < hints->count; i++) {
        text_printf(&text, "%s ", hints->items[i].text);
    }
    return region_printf(region, "/*+ %s*/", region_text(region, &text));
}

const char *rewrite_two_tables(const JoinCase *join, const JoinedTable tables[SIDES],
                               const Remedy *remedy) {
    if (remedy->kind == REMEDY_SETTING) {
        return join->dialect->joins.set_split(join->region, remedy->split, remedy->forces_split);
    }
    JoinText text = {
        .inputs = {input_text(join, &tables[LEFT], LEFT), input_text(join, &tables[RIGHT], RIGHT)}};
    const char *outputs = select_list(join, tables, remedy);
    const char *sql = outputs ? synthesise(join, outputs, &text) : NULL;
    SqlChange change = {0};
    if (!sql || !rewrite_join(join, &text, remedy, &change)) {
        return NULL;
    }
    return rewrite_is_hint(join, remedy) ? hint_comment(join->region, &change.hints)
           : rewrite_has_own_names(sql)  ? NULL
                                         : change_apply(join->region, &change, sql);
}
