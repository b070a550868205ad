#include "harness/advise/joins/exported.h"

#include "datasets/read/scanner.h"
#include "harness/host/whole_file.h"
#include "kernels/base/numbers.h"

#include <stdlib.h>
#include <sys/stat.h>

/* Close the file even if this fails. */
static bool reopen(TableFile *file, const ExportedTable *table) {
    Strings wanted = {0};
    FileOptions options = table->options;
    options.key_columns = csv_add_fields(&wanted, table->key);
    options.side = options.side ? options.side : "";
    bool is_open = !whole_file_is_stream(table->path) &&
                   table_file_open(file, table->path, table->path, &options, &wanted,
                                   &(Error){0}) == STATUS_OK;
    strings_free(&wanted);
    return is_open;
}

ExportedShape exported_shape(Region *region, const ExportedTable *table) {
    TableFile file = {0};
    ExportedShape shape = {0};
    if (reopen(&file, table)) {
        for (size_t i = 0; i < file.parts.paths.count; i++) {
            struct stat facts;
            shape.bytes += stat(file.parts.paths.items[i], &facts) == 0 ? (double)facts.st_size : 0;
        }
        strings_add_all(&shape.columns, &file.columns);
        shape.has_names = file.has_header || file.parquet;
    }
    table_file_close(&file);
    region_keep_strings(region, &shape.columns);
    return shape;
}

void exported_widen(JoinInput *input, const ExportedShape *shape, size_t columns) {
    if (shape->columns.count) {
        input->file_bytes = shape->bytes * fmin((double)columns / (double)shape->columns.count, 1);
        double stored = input->file_bytes / fmax(input->size.rows, 1);
        input->size.row_bytes =
            fmax(input->size.row_bytes, fmax(stored, (double)(columns * sizeof(uint64_t))));
    }
}

static Status sample_row(void *context, const RowBatch *batch, size_t row, Error *error) {
    SaltSample *sample = context;
    for (size_t i = 0; i < sample->column_count; i++) {
        const Value *value = &row_batch_column(batch, i)[row];
        LIST_ADD(&sample->hashes, value->is_null ? 0 : span_hash(value->text));
    }
    return sample->hashes.count < SAMPLED_ROWS * sample->column_count
               ? STATUS_OK
               : error_set(error, STATUS_BAD_INPUT, "only an error ends the reading");
}

static bool is_in_key(const TableFile *file, const char *key, size_t column) {
    Strings parts = csv_split(key);
    bool is_in = false;
    for (size_t i = 0, index = 0; i < parts.count; i++) {
        is_in |= table_file_find(file, parts.items[i], &index, &(Error){0}) == STATUS_OK &&
                 index == column;
    }
    strings_free(&parts);
    return is_in;
}

SaltSample exported_sample(Region *region, const ExportedTable *table) {
    TableFile file = {0};
    SaltSample sample = {0};
    size_t columns[SAMPLED_COLUMNS];
    bool is_open = reopen(&file, table);
    for (size_t i = 0; is_open && i < file.columns.count && sample.column_count < SAMPLED_COLUMNS;
         i++) {
        if (!table_file_obstacle(&file, i) && !is_in_key(&file, table->key, i)) {
            columns[sample.column_count] = i;
            sample.names[sample.column_count++] =
                region_printf(region, "%s", file.columns.items[i]);
        }
    }
    if (sample.column_count) {
        scanner_run_serially(&file, columns, sample.column_count, sample_row, &sample, &(Error){0});
    }
    table_file_close(&file);
    return sample;
}

static int compare_hashes(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* Whether rows that are equal in the columns from `first` to before `end` are a small part of a
 * node's share. */
static bool rows_vary(const SaltSample *sample, size_t first, size_t end, uint32_t nodes) {
    enum { PARTS_OF_A_SHARE = 8 };
    size_t rows = sample->hashes.count / max_u64(sample->column_count, 1);
    uint64_t *hashes = memory_new(rows + 1, sizeof *hashes);
    for (size_t row = 0; row < rows; row++) {
        for (size_t column = first; column < end; column++) {
            hashes[row] =
                hash_seeded(hashes[row], sample->hashes.items[row * sample->column_count + column]);
        }
    }
    qsort(hashes, rows, sizeof *hashes, compare_hashes);
    size_t most = max_u64(rows / min_u64(nodes, SALTS) / PARTS_OF_A_SHARE, 1);
    bool vary = true;
    for (size_t row = most; row < rows; row++) {
        vary &= hashes[row] != hashes[row - most];
    }
    free(hashes);
    return vary;
}

Strings sample_salt_columns(Region *region, SaltSample *sample, uint32_t nodes) {
    size_t count = sample->column_count, first = 0;
    while (first < count && !rows_vary(sample, first, first + 1, nodes)) {
        first++;
    }
    Strings names = {0};
    bool takes_all =
        !sample->hashes.count || (first == count && rows_vary(sample, 0, count, nodes));
    for (size_t column = 0; column < count; column++) {
        if (takes_all || column == first) {
            strings_add(&names, span_of(sample->names[column]));
        }
    }
    free(sample->hashes.items);
    region_keep_strings(region, &names);
    return names;
}
