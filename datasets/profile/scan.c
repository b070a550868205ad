/* The threads that read turn each value into its key, and note its text. After each round they
 * count those keys, each thread taking a share of one candidate's values at a time. */
#include "datasets/profile/scan.h"

#include "datasets/keys/key.h"
#include "datasets/profile/key_chunk.h"
#include "kernels/base/heartbeat.h"
#include "kernels/base/numbers.h"

#include <stdlib.h>

static void sample_rows(const Pass *pass, Piece piece) {
    const KeyChunk *chunk = piece.state;
    for (size_t row = 0; row < chunk->rows; row++) {
        uint64_t priority = hash_seeded(piece.place, row);
        uint64_t *kept = row_sample_wants(pass->scan->sample, priority) &&
                                 (!chunk->weights || chunk->weights[row])
                             ? row_sample_place(pass->scan->sample, priority)
                             : NULL;
        for (size_t slot = 0; kept && slot < pass->slot_count; slot++) {
            kept[pass->columns[slot]] = chunk->cells[slot].keys[row];
        }
    }
}

static Status merge_chunk(Pass *pass, const KeyChunk *chunk, Error *error) {
    const ProfileScan *scan = pass->scan;
    for (size_t slot = 0; slot < pass->slot_count; slot++) {
        column_type_merge(&scan->types[pass->columns[slot]], &chunk->cells[slot].type);
    }
    profile_placing_learn_labels(scan->placing, pass->file, &chunk->seen_labels, scan->layout.nodes,
                                 pass->has_placed, error);
    pass->sizes.bytes += chunk->sizes.bytes;
    pass->sizes.squares += chunk->sizes.squares;
    if ((pass->total_rows += chunk->total_rows) > MAX_ROWS) {
        error_set(error, STATUS_BAD_INPUT, "%s passes the limit of 2^46 rows", pass->file->name);
    }
    if (scan->periods && !periods_merge(scan->periods, &chunk->periods)) {
        error_set(error, STATUS_BAD_INPUT, "%s: " TOO_MANY_PERIODS, pass->file->name, MAX_PERIODS);
    }
    return error->status;
}

static void learn_types(const Pass *pass, bool are_in_use) {
    for (size_t slot = 0; slot < pass->slot_count; slot++) {
        size_t column = pass->columns[slot];
        profile_placing_learn_type(pass->scan->placing, pass->file, column,
                                   &pass->scan->types[column], are_in_use);
    }
}

/* One share of one key. */
typedef struct {
    KeyProfile *key;
    size_t share;
} Task;

static int compare_largest_first(const void *a, const void *b) {
    const Task *tasks[] = {a, b};
    size_t first = tasks[0]->key->shares[tasks[0]->share].counts.used;
    size_t second = tasks[1]->key->shares[tasks[1]->share].counts.used;
    return (first < second) - (first > second);
}

static Status keep_chunks(void *context, const Piece *pieces, size_t count, Error *error) {
    Pass *pass = context;
    const ProfileScan *scan = pass->scan;
    for (size_t i = 0; i < count && merge_chunk(pass, pieces[i].state, error) == STATUS_OK; i++) {
    }
    if (error->status != STATUS_OK) {
        return error->status;
    }
    /* Rows that predicates reach are placed as they are read, before their round is merged. */
    learn_types(pass, pass->has_placed || pass->prunes);
    pass->has_placed |= pass->total_rows > 0;
    size_t shares = scan->keys[0].share_count;
    size_t task_count = scan->key_count * shares;
    Task *tasks = memory_new(task_count, sizeof *tasks);
    for (size_t task = 0; task < task_count; task++) {
        tasks[task] = (Task){&scan->keys[task / shares], task % shares};
    }
    qsort(tasks, task_count, sizeof *tasks, compare_largest_first);
#pragma omp parallel for schedule(dynamic)
    for (size_t task = 0; task <= task_count; task++) {
        for (size_t i = 0; i < count; i++) {
            if (task < task_count) {
                key_chunk_count(pass, pieces[i].state, tasks[task].key, tasks[task].share);
            } else if (scan->sample) {
                sample_rows(pass, pieces[i]);
            }
            heartbeat();
        }
    }
    free(tasks);
    return error->status;
}

const Predicate *scan_predicate_on(const ProfileScan *scan, size_t column) {
    for (size_t i = 0; i < scan->predicate_count; i++) {
        if (scan->predicates[i].column == column) {
            return &scan->predicates[i];
        }
    }
    return NULL;
}

bool scan_prunes_partitions(const ProfileScan *scan) {
    bool all_fixed = scan->stored_by != NULL;
    for (size_t part = 0; all_fixed && part < scan->stored_by->column_count; part++) {
        all_fixed = scan_predicate_on(scan, scan->stored_by->columns[part]) != NULL;
    }
    return all_fixed;
}

static uint32_t wanted_partition(const Pass *pass) {
    const ProfileScan *scan = pass->scan;
    const KeyProfile *stored_by = scan->stored_by;
    KeyParts parts = {0};
    Datum values[MAX_KEY_PARTS];
    for (size_t part = 0; part < stored_by->column_count; part++) {
        const Predicate *predicate = scan_predicate_on(scan, stored_by->columns[part]);
        uint64_t key = pass->wanted_keys[predicate - scan->predicates];
        key_parts_add(&parts, key, false);
        values[part] = stored_column_read_text(&scan->placing->columns[predicate->column],
                                               span_of(predicate->value), key);
    }
    return database_places(scan->placing->database)
               ? database_node(scan->placing->database, values, stored_by->column_count,
                               scan->layout.partitions)
               : node_of_key(key_of_parts(parts), scan->layout.partitions);
}

static void read_predicates(Pass *pass) {
    const ProfileScan *scan = pass->scan;
    Text scratch = {0};
    pass->wanted_keys = memory_new(scan->predicate_count, sizeof(uint64_t));
    for (size_t i = 0; i < scan->predicate_count; i++) {
        Predicate predicate = scan->predicates[i];
        Value value = value_of_text(span_of(predicate.value));
        pass->wanted_keys[i] =
            key_of_value(&scan->readings[predicate.column], &value, &scratch, &(Span){0});
        if (predicate.column == scan->period_column) {
            period_parse(value.text, &pass->wanted_period);
        }
    }
    free(scratch.data);
    pass->prunes = scan_prunes_partitions(scan);
    pass->wanted_partition = pass->prunes ? wanted_partition(pass) : 0;
}

static void use_column(Pass *pass, size_t column) {
    if (column != MISSING_COLUMN &&
        (pass->slot_count == 0 || pass->columns[pass->slots[column]] != column)) {
        pass->slots[column] = pass->slot_count;
        pass->columns[pass->slot_count++] = column;
    }
}

static Pass pass_open(const TableFile *file, const ProfileScan *scan) {
    Pass pass = {.scan = scan, .file = file};
    pass.columns = memory_new(file->columns.count, sizeof(size_t));
    pass.slots = memory_new(file->columns.count, sizeof(size_t));
    for (size_t i = 0; i < scan->key_count; i++) {
        for (size_t part = 0; part < scan->keys[i].column_count; part++) {
            use_column(&pass, scan->keys[i].columns[part]);
        }
    }
    for (size_t i = 0; i < scan->predicate_count; i++) {
        use_column(&pass, scan->predicates[i].column);
    }
    use_column(&pass, scan->count_column);
    use_column(&pass, scan->node_column);
    use_column(&pass, scan->period_column);
    read_predicates(&pass);
    return pass;
}

/* A line of text has its size whichever columns are read, but in Parquet those whose sizes vary
 * must be read too. They follow the slots; returns how many. */
static size_t add_weighed_columns(Pass *pass) {
    size_t count = 0;
    for (size_t column = 0; pass->file->parquet && column < pass->file->own_columns; column++) {
        ColumnKind kind = table_file_kind(pass->file, column);
        if ((kind == COLUMN_TEXT || kind == COLUMN_NESTED) &&
            pass->columns[pass->slots[column]] != column) {
            pass->columns[pass->slot_count + count++] = column;
        }
    }
    return count;
}

Status scan_table(TableFile *file, const ProfileScan *scan, Error *error) {
    /* Enough shares to keep many threads busy. They depend on no thread count, so no estimate does.
     */
    enum { TASKS = 4 };
    for (size_t i = 0; i < scan->key_count; i++) {
        key_profile_start(&scan->keys[i], scan->layout, scan->memory / scan->key_count,
                          (size_t)1 << bits_for(divide_up(TASKS, scan->key_count)));
    }
    Pass pass = pass_open(file, scan);
    for (size_t column = 0; column < file->columns.count; column++) {
        scan->types[column].is_text = table_file_kind(file, column) == COLUMN_TEXT ||
                                      scan->placing->declared[column] == TYPE_TEXT;
    }
    scan->placing->is_stale = false;
    Cluster alone = cluster_alone();
    size_t weighed = add_weighed_columns(&pass);
    ScanRequest request = {pass.columns, pass.slot_count + weighed, .opaque_count = weighed};
    scanner_run(&alone, file, &request,
                &(RowSink){&pass, key_chunk_open, key_chunk_close, key_chunk_clear, key_chunk_take,
                           keep_chunks},
                error);
    for (size_t slot = 0; slot < pass.slot_count && error->status == STATUS_OK; slot++) {
        size_t column = pass.columns[slot];
        profile_placing_fix_type(scan->placing, file, column, &scan->types[column], error);
    }
#pragma omp parallel for schedule(dynamic)
    for (size_t i = 0; i < (error->status == STATUS_OK ? scan->key_count : 0); i++) {
        scan->keys[i].row_bytes = pass.sizes.bytes > 0 ? pass.sizes.squares / pass.sizes.bytes : 0;
        key_profile_finish(&scan->keys[i]);
        profile_placing_describe(scan->placing, file, &scan->keys[i]);
    }
    free(pass.columns);
    free(pass.slots);
    free(pass.wanted_keys);
    return error->status;
}
