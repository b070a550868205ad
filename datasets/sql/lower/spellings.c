#include "datasets/sql/lower/spellings.h"

#include "datasets/duckdb/writer.h"
#include "datasets/sql/lower/encoding.h"

#include <stdlib.h>

/* False unless the slot is a column of text from a text file. */
static bool describe_side(const Tree *tree, const Slot *slot, ColumnPair *pair, Side side) {
    const Expr *column = slot->expr ? expr_core(slot->expr) : NULL;
    if (!column || column->kind != EXPR_COLUMN || strcmp(slot->type.name, "VARCHAR") != 0) {
        return false;
    }
    const SqlTable *table = tree->nodes[column->node].table;
    pair->types[side] = table->typings ? &table->typings[column->table_place].seen : NULL;
    pair->said[side] = table->request->options.notation;
    return pair->types[side] != NULL;
}

static void add_spellings(Tree *tree, const Slot *slot, Side side, const KeyReading *reading) {
    Session *session = tree->session;
    Duck *other = duck_connect(session->duck); /* the session's is busy reading */
    DuckWriter *writer = duck_writer_open(other, "=spellings", &session->error);
    DuckRows rows = session_query(
        session,
        region_printf(tree->region, "SELECT DISTINCT s%zu FROM %s WHERE s%zu IS NOT NULL",
                      slot->number, staged_table(tree->region, expr_core(slot->expr)->node),
                      slot->number));
    Text scratch = {0};
    while (session_next(session, &rows)) {
        for (size_t row = 0; row < rows.count; row++) {
            duck_put_integer(writer, 0, side);
            duck_put_text(writer, 1, duck_text(rows.columns, row));
            duck_put_text(writer, 2,
                          reading_spell(reading, duck_text(rows.columns, row), &scratch));
            duck_end_row(writer, &session->error);
        }
    }
    free(scratch.data);
    duck_rows_close(&rows);
    duck_writer_close(writer, &session->error);
    duck_close(other);
}

/* With `needs_loss`, only a value counts of which no spelling has a partner as it is. */
static void check_readings(Tree *tree, const TreeKey *key, const KeyReading readings[SIDES],
                           bool needs_loss) {
    Session *session = tree->session;
    session_run(session,
                "CREATE TABLE \"=spellings\" (side INTEGER, written VARCHAR, meant VARCHAR)");
    for (Side side = LEFT; side < SIDES && !session_failed(session); side++) {
        add_spellings(tree, key->sides[side], side, &readings[side]);
    }
    const char *example = session_text(
        session,
        region_printf(
            tree->region,
            "SELECT format('''{}'' and ''{}''', min(written), max(written)) FROM \"=spellings\" "
            "GROUP BY meant HAVING min(side) < max(side) AND count(DISTINCT written) > 1 AND "
            "(%s OR count(DISTINCT written) = count(*)) ORDER BY meant LIMIT 1",
            needs_loss ? "false" : "true"));
    session_run(session, "DROP TABLE \"=spellings\"");
    if (example) {
        session_fail(
            session,
            "%s, in %s and %s, may be one value, spelled in two ways; add --key-type loose "
            "to match such keys, or --key-type strict to keep them apart",
            span_shown(span_of(example), 120).text, key->sides[LEFT]->label,
            key->sides[RIGHT]->label);
    }
}

static void check_key(Tree *tree, const TreeKey *key) {
    ColumnPair pair = {0};
    if (!describe_side(tree, key->sides[LEFT], &pair, LEFT) ||
        !describe_side(tree, key->sides[RIGHT], &pair, RIGHT)) {
        return;
    }
    KeyReading readings[SIDES];
    readings_strict(&pair, readings);
    if (readings_certain(&pair, readings)) {
        check_readings(tree, key, readings, false);
    }
    if (readings_doubtful(&pair, 0, readings)) {
        check_readings(tree, key, readings, readings_share_doubt(&pair));
    }
}

void spellings_check(Tree *tree) {
    for (size_t number = 0; number < tree->node_count; number++) {
        const Node *node = &tree->nodes[number];
        for (size_t i = 0; i < node->keys.count; i++) {
            check_key(tree, &node->keys.items[i]);
        }
    }
}
