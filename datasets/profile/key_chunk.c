#include "datasets/profile/key_chunk.h"

#include "datasets/keys/key.h"

#include <stdlib.h>

static bool is_null_at(const Cells *cells, size_t row) {
    return (cells->text_ends[row] & FORM_MASK) == FORM_NULL;
}

void *key_chunk_open(void *context) {
    const Pass *pass = context;
    return memory_new(1, sizeof(KeyChunk) + pass->slot_count * sizeof(Cells));
}

void key_chunk_close(void *context, void *state) {
    const Pass *pass = context;
    KeyChunk *chunk = state;
    for (size_t slot = 0; slot < pass->slot_count; slot++) {
        free(chunk->cells[slot].keys);
        free(chunk->cells[slot].text_ends);
        free(chunk->cells[slot].texts.data);
    }
    periods_free(&chunk->periods);
    free(chunk->weights);
    free(chunk->labels);
    node_labels_free(&chunk->seen_labels);
    free(chunk->bytes);
    free(chunk->scratch.data);
    free(chunk);
}

void key_chunk_clear(void *context, void *state) {
    const Pass *pass = context;
    KeyChunk *chunk = state;
    chunk->rows = chunk->total_rows = 0;
    node_labels_free(&chunk->seen_labels);
    chunk->sizes = (Sizes){0};
    periods_free(&chunk->periods);
    for (Cells *cells = chunk->cells; cells < chunk->cells + pass->slot_count; cells++) {
        cells->type = (ColumnType){0};
        cells->texts.length = cells->nulls = 0;
    }
}

static void make_room(const Pass *pass, KeyChunk *chunk, size_t rows) {
    if (rows <= chunk->capacity) {
        return;
    }
    size_t capacity = chunk->capacity = 2 * rows;
    for (Cells *cells = chunk->cells; cells < chunk->cells + pass->slot_count; cells++) {
        cells->keys = memory_resize(cells->keys, capacity, sizeof(uint64_t));
        cells->text_ends = memory_resize(cells->text_ends, capacity, sizeof(uint32_t));
    }
    if (pass->scan->count_column != MISSING_COLUMN) {
        chunk->weights = memory_resize(chunk->weights, capacity, sizeof(uint64_t));
    } else {
        chunk->bytes = memory_resize(chunk->bytes, capacity, sizeof(uint32_t));
    }
    if (pass->scan->node_column != MISSING_COLUMN) {
        chunk->labels = memory_resize(chunk->labels, capacity, sizeof(uint64_t));
    }
}

/* Adds the integers that the values start with, and returns how many. */
static size_t add_integers(Cells *cells, size_t row, const Value *values, size_t count) {
    size_t integers = column_type_observe_integers(&cells->type, values, count);
    uint32_t text_end = (uint32_t)(cells->texts.length << FORM_BITS | FORM_INTEGER);
    uint64_t *keys = cells->keys + row;
    uint32_t *text_ends = cells->text_ends + row;
    for (size_t i = 0; i < integers; i++) {
        keys[i] = (uint64_t)values[i].integer;
        text_ends[i] = text_end;
    }
    return integers;
}

/* The value of a line that stands for no rows says nothing about its column. */
static void add_cells(KeyChunk *chunk, Cells *cells, const KeyReading *reading, const Value *values,
                      size_t count) {
    static const Value NULL_VALUE = {{"", 0}, .is_null = true};
    static const KeyReading AS_WRITTEN = {.kind = KIND_TEXT};
    const uint64_t *weights = chunk->weights;
    size_t first = weights || !key_takes_integers(reading)
                       ? 0
                       : add_integers(cells, chunk->rows, values, count);
    Cells own = *cells;
    for (size_t i = first, row = chunk->rows + first; i < count; i++, row++) {
        const Value *value = &values[i];
        if (!value->is_integer && reading->bare_nulls &&
            reading_makes_null(reading, value_null_word(value), value->quoted)) {
            value = &NULL_VALUE;
        }
        bool is_counted = !weights || weights[row];
        bool is_shortest = is_counted && !column_type_observe(&own.type, value);
        uint64_t key = own.keys[row] =
            key_of_value(reading->only_plain && is_shortest ? &AS_WRITTEN : reading, value,
                         &chunk->scratch, &(Span){0});
        ValueForm form = value->is_null                                         ? FORM_NULL
                         : value->is_integer && key == (uint64_t)value->integer ? FORM_INTEGER
                                                                                : FORM_TEXT;
        if (form == FORM_TEXT) {
            text_add(&own.texts, value->text.data, value->text.length);
        }
        own.nulls += value->is_null;
        own.text_ends[row] = (uint32_t)(own.texts.length << FORM_BITS | form);
    }
    *cells = own;
}

static uint64_t key_at(const Pass *pass, const KeyChunk *chunk, const KeyProfile *key, size_t row) {
    KeyParts parts = {0};
    for (size_t part = 0; part < key->column_count; part++) {
        const Cells *cells = &chunk->cells[pass->slots[key->columns[part]]];
        key_parts_add(&parts, cells->keys[row], is_null_at(cells, row));
    }
    return key_of_parts(parts);
}

/* `digits` is room for an integer's text. */
static Span text_at(const Cells *cells, size_t row, char digits[INTEGER_BYTES]) {
    size_t start = row ? cells->text_ends[row - 1] >> FORM_BITS : 0;
    size_t end = cells->text_ends[row] >> FORM_BITS;
    return (cells->text_ends[row] & FORM_MASK) == FORM_INTEGER
               ? integer_spell((int64_t)cells->keys[row], digits)
               : (Span){end > start ? cells->texts.data + start : "", end - start};
}

static uint32_t partition_at(const Pass *pass, const KeyChunk *chunk, const KeyProfile *key,
                             size_t row) {
    const ProfilePlacing *placing = pass->scan->placing;
    uint32_t partitions = pass->scan->layout.partitions;
    if (!database_places(placing->database)) {
        return node_of_key(key_at(pass, chunk, key, row), partitions);
    }
    Datum values[MAX_KEY_PARTS];
    char digits[MAX_KEY_PARTS][INTEGER_BYTES];
    for (size_t part = 0; part < key->column_count; part++) {
        const StoredColumn *column = &placing->columns[key->columns[part]];
        const Cells *cells = &chunk->cells[pass->slots[key->columns[part]]];
        ValueForm form = cells->text_ends[row] & FORM_MASK;
        values[part] =
            form == FORM_NULL || (form == FORM_INTEGER && type_is_integer(column->type))
                ? (Datum){column->type, form == FORM_NULL, .number = (int64_t)cells->keys[row]}
                : stored_column_read_text(column, text_at(cells, row, digits[part]),
                                          cells->keys[row]);
    }
    return database_node(placing->database, values, key->column_count, partitions);
}

static bool satisfies(const Pass *pass, const KeyChunk *chunk, size_t row, int64_t period) {
    const ProfileScan *scan = pass->scan;
    bool all = true;
    for (size_t i = 0; all && i < scan->predicate_count; i++) {
        size_t column = scan->predicates[i].column;
        all = column == scan->period_column
                  ? period == pass->wanted_period
                  : chunk->cells[pass->slots[column]].keys[row] == pass->wanted_keys[i];
    }
    return all;
}

static void count_period(const Pass *pass, KeyChunk *chunk, const RowBatch *batch, size_t i,
                         Error *error) {
    const ProfileScan *scan = pass->scan;
    size_t row = chunk->rows + i;
    uint64_t weight = chunk->weights ? chunk->weights[row] : 1;
    int64_t number = NULL_PERIOD;
    const Value *value = scan->period_column == MISSING_COLUMN
                             ? NULL
                             : &row_batch_column(batch, pass->slots[scan->period_column])[i];
    if (weight == 0) {
        return;
    }
    if (value && !value->is_null && value_null_word(value) == NOT_A_NULL_WORD &&
        !period_parse_in_order(value->text, pass->file->options.notation.order, &number)) {
        row_batch_fail(batch, i, error,
                       "'%s' cannot be put in order: --subpartition-by takes whole numbers, or "
                       "dates; if they end with the year, add --date-order",
                       span_shown(value->text, 40).text);
        return;
    }
    Period *period = periods_find(&chunk->periods, number);
    if (!period) {
        row_batch_fail(batch, i, error, TOO_MANY_PERIODS, MAX_PERIODS);
        return;
    }
    bool is_reached =
        !pass->prunes || partition_at(pass, chunk, scan->stored_by, row) == pass->wanted_partition;
    period->rows += weight;
    period->reached += is_reached ? weight : 0;
    period->matching += satisfies(pass, chunk, row, number) ? weight : 0;
}

/* Reads the rows' counts and nodes. Returns how many rows come before the first that is wrong. */
static size_t weigh_rows(const Pass *pass, KeyChunk *chunk, const RowBatch *batch, Error *error) {
    const ProfileScan *scan = pass->scan;
    for (size_t i = 0, row = chunk->rows; (chunk->weights || chunk->labels) && i < batch->rows;
         i++, row++) {
        uint64_t weight = 1;
        if (chunk->weights) {
            row_batch_count(batch, pass->slots[scan->count_column], i, &weight, error);
            chunk->weights[row] = weight;
            if ((chunk->total_rows += weight) > MAX_ROWS) {
                row_batch_fail(batch, i, error, "the table passes the limit of 2^46 rows");
            }
        }
        if (chunk->labels && weight) {
            node_labels_read(&chunk->seen_labels, batch, pass->slots[scan->node_column], i,
                             scan->layout.nodes, scan->placing->numbering, &chunk->labels[row],
                             error);
        }
        if (error->status != STATUS_OK) {
            return i;
        }
    }
    return batch->rows;
}

static void note_sizes(KeyChunk *chunk, const uint32_t *bytes, size_t count) {
    uint64_t sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        sum += chunk->bytes[chunk->rows + i] = bytes[i];
        squares += (uint64_t)bytes[i] * bytes[i];
    }
    chunk->sizes.bytes += (double)sum;
    chunk->sizes.squares += (double)squares;
}

Status key_chunk_take(void *context, void *state, const RowBatch *batch, Error *error) {
    const Pass *pass = context;
    KeyChunk *chunk = state;
    Error later;
    later.status = STATUS_OK;
    make_room(pass, chunk, chunk->rows + batch->rows);
    size_t sound = weigh_rows(pass, chunk, batch, &later);
    for (size_t slot = 0; slot < pass->slot_count; slot++) {
        add_cells(chunk, &chunk->cells[slot], &pass->scan->readings[pass->columns[slot]],
                  row_batch_column(batch, slot), sound);
        if (chunk->cells[slot].texts.length > UINT32_MAX >> FORM_BITS) {
            row_batch_fail(
                batch, 0, error,
                "a column's values are too long to inspect: a few thousand take over 1 GiB");
        }
    }
    for (size_t i = 0; pass->scan->periods && i < sound && error->status == STATUS_OK; i++) {
        count_period(pass, chunk, batch, i, error);
    }
    note_sizes(chunk, batch->bytes, chunk->bytes ? sound : 0);
    chunk->rows += sound;
    return later.status ? error_set(error, later.status, "%s", later.message) : error->status;
}

typedef struct {
    const Pass *pass;
    const KeyChunk *chunk;
} ChunkView;

static void spell(const void *context, const KeyProfile *key, size_t row, Text *text) {
    const ChunkView *view = context;
    for (size_t part = 0; part < key->column_count; part++) {
        const Cells *cells = &view->chunk->cells[view->pass->slots[key->columns[part]]];
        char digits[INTEGER_BYTES];
        Span shown = is_null_at(cells, row) ? span_of("NULL") : text_at(cells, row, digits);
        if (key->column_count > 1 || !is_null_at(cells, row)) {
            text_add(text, ",", part > 0);
            text_add(text, shown.data, shown.length);
        }
    }
}

static uint32_t place(const void *context, const KeyProfile *key, size_t row) {
    const ChunkView *view = context;
    return key->is_placement
               ? node_labels_node(&view->pass->scan->placing->labels, view->chunk->labels[row])
               : partition_at(view->pass, view->chunk, key, row);
}

static uint64_t null_rows(const Pass *pass, const KeyChunk *chunk, const KeyProfile *key) {
    bool has_nulls = false;
    for (size_t part = 0; part < key->column_count; part++) {
        has_nulls |= chunk->cells[pass->slots[key->columns[part]]].nulls > 0;
    }
    uint64_t nulls = 0;
    for (size_t row = 0; has_nulls && row < chunk->rows; row++) {
        bool is_null = false;
        for (size_t part = 0; part < key->column_count; part++) {
            is_null |= is_null_at(&chunk->cells[pass->slots[key->columns[part]]], row);
        }
        nulls += is_null * (chunk->weights ? chunk->weights[row] : 1);
    }
    return nulls;
}

void key_chunk_count(const Pass *pass, const KeyChunk *chunk, KeyProfile *key, size_t share) {
    uint64_t *combined =
        key->column_count > 1 ? memory_resize(NULL, chunk->rows, sizeof *combined) : NULL;
    for (size_t row = 0; combined && row < chunk->rows; row++) {
        combined[row] = key_at(pass, chunk, key, row);
    }
    const uint64_t *keys = combined ? combined : chunk->cells[pass->slots[key->columns[0]]].keys;
    bool is_by_our_hash = !key->is_placement && !database_places(pass->scan->placing->database);
    key_profile_add(key, share,
                    &(KeyRows){chunk->rows, keys, chunk->weights, is_by_our_hash ? NULL : place,
                               spell, &(ChunkView){pass, chunk}, chunk->bytes});
    if (share == 0) {
        key->nulls += null_rows(pass, chunk, key);
    }
    free(combined);
}
