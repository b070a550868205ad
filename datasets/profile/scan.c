/* The reader's thread only copies values into a batch. While it fills the next, the other threads
 * hash this one a column at a time, and then count it a key at a time. */
#include "datasets/profile/scan.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

#include <inttypes.h>
#include <stdlib.h>

enum { BATCH_VALUES = 1 << 15, BATCH_TEXT_BYTES = 16 << 20 };

typedef struct {
    size_t start, length;
    bool is_null, quoted, may_be_null, is_ascii;
} Cell;

/* A "slot" is a column's place among those that are read. */
typedef struct ValueBatch {
    struct ValueBatch *twin;
    const Scan *scan;
    TableFile *file;
    size_t *columns, *slots; /* by slot, and by column */
    size_t slot_count;
    size_t rows, capacity;
    Cell *cells;      /* by slot, then row */
    uint64_t *hashes; /* likewise */
    Text text;
    uint64_t *weights;
    uint32_t *nodes;
    uint64_t total_rows;
    bool prunes;
    uint32_t wanted_partition;
} ValueBatch;

static Value cell_value(const ValueBatch *batch, size_t slot, size_t row) {
    Cell cell = batch->cells[slot * batch->capacity + row];
    return (Value){{batch->text.data + cell.start, cell.length},
                   cell.is_null,
                   cell.quoted,
                   .may_be_null = cell.may_be_null,
                   .is_ascii = cell.is_ascii};
}

static uint64_t hash_in_column(const Scan *scan, size_t column, Value value) {
    return reading_hash(&scan->readings[column], value, decimal_parse(value.text));
}

/* The value, or NULL if it is a word that means so in its column. */
static Value resolved(const Scan *scan, size_t column, Value value) {
    const KeyReading *reading = &scan->readings[column];
    return reading->bare_nulls && reading_makes_null(reading, value_null_word(value), value.quoted)
               ? (Value){{value.text.data, 0}, .is_null = true}
               : value;
}

static void hash_slot(const ValueBatch *batch, size_t slot) {
    size_t column = batch->columns[slot];
    ColumnType type = batch->scan->types[column];
    for (size_t row = 0; row < batch->rows; row++) {
        Value value = cell_value(batch, slot, row);
        Decimal decimal = column_type_observe(&type, value);
        batch->hashes[slot * batch->capacity + row] =
            reading_hash(&batch->scan->readings[column], value, decimal);
    }
    batch->scan->types[column] = type;
}

static void spell(const void *context, const KeyProfile *key, size_t row, Text *text) {
    const ValueBatch *batch = context;
    for (size_t part = 0; part < key->column_count; part++) {
        Value value = cell_value(batch, batch->slots[key->columns[part]], row);
        Span shown = value.is_null ? span_of("NULL") : value.text;
        if (key->column_count > 1 || !value.is_null) {
            text_add(text, ",", part > 0);
            text_add(text, shown.data, shown.length);
        }
    }
}

static void count_key(const ValueBatch *batch, KeyProfile *key) {
    uint64_t *hashes = memory_new(batch->rows, sizeof *hashes);
    bool *nulls = memory_new(batch->rows, sizeof *nulls);
    for (size_t part = 0; part < key->column_count; part++) {
        size_t first = batch->slots[key->columns[part]] * batch->capacity;
        for (size_t row = 0; row < batch->rows; row++) {
            hashes[row] = value_hash_combine(hashes[row], batch->hashes[first + row]);
            nulls[row] |= batch->cells[first + row].is_null;
        }
    }
    key_profile_add(
        key, &(KeyRows){batch->rows, hashes, batch->weights, nulls, batch->nodes, spell, batch});
    free(hashes);
    free(nulls);
}

static void count_batch(const ValueBatch *batch) {
    const Scan *scan = batch->scan;
    for (size_t slot = 0; slot < batch->slot_count; slot++) {
#pragma omp task
        hash_slot(batch, slot);
    }
#pragma omp taskwait
    for (size_t i = 0; i < scan->key_count; i++) {
#pragma omp task
        count_key(batch, &scan->keys[i]);
    }
    for (size_t row = 0; scan->sample && row < batch->rows; row++) {
        uint64_t *kept = row_sample_place(scan->sample);
        for (size_t slot = 0; kept && slot < batch->slot_count; slot++) {
            kept[batch->columns[slot]] = batch->hashes[slot * batch->capacity + row];
        }
    }
#pragma omp taskwait
}

/* Hands the batch over to be counted, and takes its twin's buffers in return. */
static void flush(ValueBatch *batch) {
#pragma omp taskwait
    ValueBatch *counted = batch->twin;
    ValueBatch emptied = *counted;
    *counted = *batch;
    *batch = emptied;
    batch->twin = counted;
    batch->total_rows = counted->total_rows;
    batch->rows = batch->text.length = 0;
#pragma omp task
    count_batch(counted);
    batch->scan->progress("reading %s: line %" PRIu64, batch->file->source.name, batch->file->line);
}

const Predicate *scan_predicate_on(const Scan *scan, size_t column) {
    for (size_t i = 0; i < scan->predicate_count; i++) {
        if (scan->predicates[i].column == column) {
            return &scan->predicates[i];
        }
    }
    return NULL;
}

bool scan_prunes_partitions(const Scan *scan) {
    bool all_fixed = scan->stored_by != NULL;
    for (size_t part = 0; all_fixed && part < scan->stored_by->column_count; part++) {
        all_fixed = scan_predicate_on(scan, scan->stored_by->columns[part]) != NULL;
    }
    return all_fixed;
}

/* The partition of a row's values or, without them, of the predicates'. */
static uint32_t partition_for(const ValueBatch *batch, const Value *values) {
    const Scan *scan = batch->scan;
    uint64_t hash = 0;
    for (size_t part = 0; part < scan->stored_by->column_count; part++) {
        size_t column = scan->stored_by->columns[part];
        Value value = values ? resolved(scan, column, values[batch->slots[column]])
                             : (Value){.text = span_of(scan_predicate_on(scan, column)->value)};
        hash = value_hash_combine(hash, hash_in_column(scan, column, value));
    }
    return hash_pick(hash, scan->layout.partitions);
}

static bool satisfies(const ValueBatch *batch, const Value *values, int64_t period) {
    const Scan *scan = batch->scan;
    bool all = true;
    for (size_t i = 0; all && i < scan->predicate_count; i++) {
        size_t column = scan->predicates[i].column;
        Value wanted = {.text = span_of(scan->predicates[i].value)};
        int64_t wanted_period = 0;
        all = column == scan->period_column
                  ? period_parse(wanted.text, &wanted_period) && wanted_period == period
                  : hash_in_column(scan, column, wanted) ==
                        hash_in_column(scan, column, values[batch->slots[column]]);
    }
    return all;
}

static void count_period(ValueBatch *batch, const Value *values, uint64_t weight, Error *error) {
    const Scan *scan = batch->scan;
    int64_t number = NULL_PERIOD;
    const Value *value =
        scan->period_column == NO_COLUMN ? NULL : &values[batch->slots[scan->period_column]];
    if (value && !value->is_null && value_null_word(*value) == NOT_A_NULL_WORD &&
        !period_parse_in_order(value->text, batch->file->options.notation.order, &number)) {
        table_file_fail(batch->file, error,
                        "'%s' cannot be put in order: --subpartition-by takes whole numbers, or "
                        "dates; if they end with the year, add --date-order",
                        span_shown(value->text, 40).text);
        return;
    }
    Period *period = periods_find(scan->periods, number);
    if (!period) {
        table_file_fail(batch->file, error,
                        "--subpartition-by has passed the limit of %d distinct values",
                        MAX_PERIODS);
        return;
    }
    period->rows += weight;
    period->reached +=
        !batch->prunes || partition_for(batch, values) == batch->wanted_partition ? weight : 0;
    period->matching += satisfies(batch, values, number) ? weight : 0;
}

static Status take_row(void *context, const Value *values, Error *error) {
    ValueBatch *batch = context;
    const Scan *scan = batch->scan;
    uint64_t weight = 1;
    if (scan->count_column != NO_COLUMN &&
        (table_file_count(batch->file, values[batch->slots[scan->count_column]], &weight, error) ||
         weight == 0)) {
        return error->status;
    }
    if ((batch->total_rows += weight) > MAX_ROWS) {
        return table_file_fail(batch->file, error, "the table passes the limit of 2^46 rows");
    }
    if (scan->node_column != NO_COLUMN) {
        table_file_node(batch->file, values[batch->slots[scan->node_column]], scan->layout.nodes,
                        &batch->nodes[batch->rows], error);
    }
    if (scan->periods) {
        count_period(batch, values, weight, error);
    }
    for (size_t slot = 0; slot < batch->slot_count; slot++) {
        Value value = resolved(scan, batch->columns[slot], values[slot]);
        batch->cells[slot * batch->capacity + batch->rows] =
            (Cell){batch->text.length, value.text.length, value.is_null,
                   value.quoted,       value.may_be_null, value.is_ascii};
        text_add(&batch->text, value.text.data, value.text.length);
    }
    batch->weights[batch->rows++] = weight;
    if (error->status == STATUS_OK &&
        (batch->rows == batch->capacity || batch->text.length > BATCH_TEXT_BYTES)) {
        flush(batch);
    }
    return error->status;
}

static void use_column(ValueBatch *batch, size_t column) {
    if (column != NO_COLUMN &&
        (batch->slot_count == 0 || batch->columns[batch->slots[column]] != column)) {
        batch->slots[column] = batch->slot_count;
        batch->columns[batch->slot_count++] = column;
    }
}

static ValueBatch batch_open(TableFile *file, const Scan *scan) {
    ValueBatch batch = {.scan = scan, .file = file};
    batch.columns = memory_new(file->columns.count, sizeof(size_t));
    batch.slots = memory_new(file->columns.count, sizeof(size_t));
    for (size_t i = 0; i < scan->key_count; i++) {
        for (size_t part = 0; part < scan->keys[i].column_count; part++) {
            use_column(&batch, scan->keys[i].columns[part]);
        }
    }
    for (size_t i = 0; i < scan->predicate_count; i++) {
        use_column(&batch, scan->predicates[i].column);
    }
    use_column(&batch, scan->count_column);
    use_column(&batch, scan->node_column);
    use_column(&batch, scan->period_column);
    batch.capacity = BATCH_VALUES / max_u64(batch.slot_count, 1) + 16;
    batch.cells = memory_new(batch.capacity * batch.slot_count, sizeof(Cell));
    batch.hashes = memory_new(batch.capacity * batch.slot_count, sizeof(uint64_t));
    batch.weights = memory_new(batch.capacity, sizeof(uint64_t));
    batch.nodes = memory_new(batch.capacity, sizeof(uint32_t));
    batch.prunes = scan_prunes_partitions(scan);
    batch.wanted_partition = batch.prunes ? partition_for(&batch, NULL) : 0;
    return batch;
}

static void batch_close(ValueBatch *batch) {
    free(batch->columns);
    free(batch->slots);
    free(batch->cells);
    free(batch->hashes);
    free(batch->text.data);
    free(batch->weights);
    free(batch->nodes);
}

Status scan_table(TableFile *file, const Scan *scan, Error *error) {
    for (size_t i = 0; i < scan->key_count; i++) {
        key_profile_start(&scan->keys[i], scan->layout, scan->memory / scan->key_count);
    }
    ValueBatch batches[] = {batch_open(file, scan), batch_open(file, scan)};
    batches[0].twin = &batches[1];
#pragma omp parallel
#pragma omp master
    if (table_file_read(file, batches[0].columns, batches[0].slot_count, take_row, batches,
                        error) == STATUS_OK) {
        flush(batches);
    }
    for (size_t i = 0; i < scan->key_count && error->status == STATUS_OK; i++) {
        key_profile_finish(&scan->keys[i]);
    }
    batch_close(&batches[0]);
    batch_close(&batches[1]);
    return error->status;
}
