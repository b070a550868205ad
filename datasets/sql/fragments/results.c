/* A fragment's words go back into DuckDB, where its result becomes a table of values. */
#include "datasets/sql/fragments/fragment.h"

const char *results_table(Region *region, size_t fragment) {
    return region_printf(region, "\"=result=%zu\"", fragment);
}

static const char *word_type(Region *region, ValueSlot *slot) {
    if (slot->type.scale) {
        return region_printf(region, "DECIMAL(38,%d)", slot->type.scale);
    }
    return slot->count ? "DOUBLE" : slot_domain(slot)->is_wide ? "HUGEINT" : "BIGINT";
}

static void create_words(const SqlFragment *fragment) {
    Region *region = fragment->cut->region;
    Text sql = {0};
    text_printf(&sql, "CREATE TABLE \"=words\" (");
    for (size_t i = 0; i < fragment->outputs.count; i++) {
        text_printf(&sql, "w%zu %s, ", i, word_type(region, fragment->outputs.items[i]));
    }
    text_printf(&sql, "node BIGINT)");
    session_run(fragment->cut->session, region_text(region, &sql));
}

/* False if it is NULL. `places` has each column's place in the row. */
static bool read_number(const Word *row, const size_t *places, ValueColumns value, Wide *number) {
    Word low = row[places[value.low]];
    *number = value.high ? wide_of(row[places[value.high]], low) : low;
    return low != NULL_WORD;
}

/* To the last bit as DuckDB does it. */
static double divide(const ValueSlot *average, Wide sum, Wide count) {
    Wide unit = 1;
    for (int digit = 0; digit < average->sum->type.scale; digit++) {
        unit *= 10;
    }
    return average->divides_in_double
               ? (double)sum / ((double)count * (double)unit)
               : (double)((long double)sum / ((long double)count * (double)unit));
}

static void put_row(const ValueSlots *outputs, DuckWriter *writer, const Word *row,
                    const size_t *places) {
    for (size_t i = 0; i < outputs->count; i++) {
        const ValueSlot *slot = outputs->items[i];
        Wide number = 0, count = 0;
        if (!read_number(row, places, (slot->count ? slot->sum : slot)->value, &number)) {
            duck_put_null(writer, i);
        } else if (slot->count) {
            read_number(row, places, slot->count->value, &count);
            duck_put_double(writer, i, divide(slot, number, count));
        } else {
            duck_put_integer(writer, i, number);
        }
    }
}

static void fill_words(const SqlFragment *fragment, const Columns *columns, ResultRows rows) {
    Session *session = fragment->cut->session;
    size_t places[MAX_QUERY_COLUMNS] = {0};
    for (size_t i = 0; i < columns->count; i++) {
        places[columns->items[i]] = i;
    }
    DuckWriter *writer =
        session_failed(session) ? NULL : duck_writer_open(session->duck, "=words", &session->error);
    for (uint64_t row = 0; row < rows.count && !session_failed(session); row++) {
        put_row(&fragment->outputs, writer, rows.words + row * columns->count, places);
        duck_put_integer(writer, fragment->outputs.count, rows.nodes[row]);
        duck_end_row(writer, &session->error);
    }
    duck_writer_close(writer, &session->error);
}

/* The rows came in the order in which threads made them. A later fragment needs one that repeats.
 */
static void decode_words(const SqlFragment *fragment) {
    Region *region = fragment->cut->region;
    Text sql = {0}, lookups = {0}, order = {0};
    text_printf(&sql, "CREATE OR REPLACE TABLE %s AS SELECT ",
                results_table(region, fragment->number));
    for (size_t i = 0; i < fragment->outputs.count; i++) {
        ValueSlot *slot = fragment->outputs.items[i];
        if (slot->type.is_number || slot->count) {
            text_printf(&sql, "CAST(w%zu AS %s) AS %s, ", i, slot->column->type,
                        slot->column->name);
        } else {
            text_printf(&sql, "d%zu.value AS %s, ", i, slot->column->name);
            text_printf(&lookups, " LEFT JOIN %1$s AS d%2$zu ON d%2$zu.code = w%2$zu",
                        encoding_dictionary_table(fragment, slot), i);
        }
        text_printf(&order, ", w%zu", i);
    }
    text_printf(&sql, "node FROM \"=words\"%s", region_text(region, &lookups));
    const char *words = region_text(region, &order);
    if (fragment->number + 1 < fragment->cut->fragments.count) {
        text_printf(&sql, " ORDER BY node, hash(0%s)", words);
    }
    session_run(fragment->cut->session, region_text(region, &sql));
}

void results_store(SqlFragment *fragment, const Query *query, ResultRows rows) {
    Session *session = fragment->cut->session;
    fragment->layout = *rows.layout;
    create_words(fragment);
    fill_words(fragment, &query->outputs, rows);
    decode_words(fragment);
    session_run(session, "DROP TABLE \"=words\"");
    for (size_t i = 0; i < fragment->shared_tables.count; i++) {
        session_run(session, fragment->shared_tables.items[i]);
    }
}
