/* Splits of Parquet: whole row groups, each read by a statement of its own on the calling thread.
 * Integers come as they are, and other values as the text that a CSV export would hold, so that one
 * value has one key in either format. */
#include "datasets/read/split.h"

#include "datasets/read/parquet/parquet.h"
#include "datasets/read/table_file.h"
#include "datasets/values/vocabulary.h"
#include "kernels/base/numbers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { BYTES_PER_ROW = 16, PIECE_BYTES = 16 * SPLIT_BYTES };

typedef struct {
    const TableFile *file;
    const ScanRequest *request;
} ParquetTable;

typedef struct {
    Duck *duck;
    ParquetSchema schema;
    ColumnPlaces places;
    DuckRows rows;
    RowBatch batch;
    char (*texts)[PARQUET_TEXT_BYTES];
    uint64_t rows_before;
    DayTexts days;
} ParquetReader;

static const char *part_name(const TableFile *file, size_t part) {
    return file->parts.paths.count == 1 ? file->name : file->parts.paths.items[part];
}

/* A part that cannot be cut is left whole, to fail when its turn comes. */
static void cut_part(const ParquetTable *table, size_t part, Splits *splits) {
    const char *path = table->file->parts.paths.items[part];
    uint64_t split_bytes = table->request->split_bytes ? table->request->split_bytes : SPLIT_BYTES;
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && status.st_size == 0 && !parquet_is_file(path)) {
        return; /* Hive leaves one for an empty bucket */
    }
    uint64_t begin = 0;
    if (exists && (uint64_t)status.st_size > split_bytes && !table->request->is_serial) {
        Duck *duck = duck_connect(table->file->parquet->duck);
        Text sql = {0};
        text_printf(&sql, "SELECT any_value(row_group_num_rows) FROM parquet_metadata(");
        duck_add_path(&sql, path);
        text_printf(&sql, ") GROUP BY row_group_id HAVING NOT bool_or(lower(path_in_schema) = "
                          "'file_row_number') ORDER BY row_group_id");
        Error error = {0};
        DuckRows groups;
        duck_query(duck, sql.data, &groups, &error);
        for (uint64_t end = 0; duck_rows_next(&groups, &error);) {
            for (size_t group = 0; group < groups.count; group++) {
                if (end - begin > split_bytes / BYTES_PER_ROW) {
                    LIST_ADD(splits, (Split){part, begin, end});
                    begin = end;
                }
                end += (uint64_t)duck_integer(groups.columns, group);
            }
        }
        duck_rows_close(&groups);
        duck_close(duck);
        free(sql.data);
    }
    LIST_ADD(splits, (Split){part, begin, END_OF_PART});
}

static int compare_splits(const void *a, const void *b) {
    const Split *first = a;
    const Split *second = b;
    return first->part != second->part
               ? (first->part > second->part) - (first->part < second->part)
               : (first->begin > second->begin) - (first->begin < second->begin);
}

static void *table_open(const Cluster *readers, TableFile *file, const ScanRequest *request,
                        Splits *splits) {
    ParquetTable *table = memory_new(1, sizeof *table);
    *table = (ParquetTable){file, request};
    Text own = {0};
#pragma omp parallel for schedule(dynamic)
    for (size_t part = (size_t)readers->rank; part < file->parts.paths.count;
         part += (size_t)readers->size) {
        Splits found = {0};
        cut_part(table, part, &found);
#pragma omp critical
        text_add(&own, found.items, found.count * sizeof(Split));
        free(found.items);
    }
    Bytes all = cluster_gather_all(readers, own.data, own.length);
    *splits = (Splits){all.data, all.size / sizeof(Split), all.size / sizeof(Split)};
    qsort(splits->items, splits->count, sizeof(Split), compare_splits);
    free(own.data);
    return table;
}

static bool is_integer(DuckType type) {
    return type >= DUCK_INT8 && type <= DUCK_UINT32;
}

static void add_column(Text *sql, size_t position, const DuckColumn *column, bool is_opaque) {
    DuckType type = column->type;
    if (is_integer(type) || parquet_text_suits(column) || type == DUCK_TEXT ||
        (type == DUCK_BLOB && is_opaque)) {
        text_printf(sql, "#%zu", position);
    } else if (type == DUCK_BLOB) {
        text_printf(sql, PARQUET_BINARY_TEXT "(#%zu)", position);
    } else {
        text_printf(sql, "#%zu::VARCHAR", position);
    }
}

/* Its result has a column for each choice that is not in a folder's name, or a stand-in. */
static char *statement_for(const ParquetTable *table, const ParquetReader *reader, SplitJob *job) {
    const ScanRequest *request = table->request;
    Text sql = {0};
    for (size_t choice = 0; choice < request->count; choice++) {
        size_t field = reader->places.fields[choice];
        bool is_opaque = choice + request->opaque_count >= request->count;
        if (field == IN_FOLDER_NAME) {
            continue;
        }
        const char *obstacle = is_opaque ? NULL : parquet_obstacle(&reader->schema, field);
        if (obstacle) {
            bool is_nested = parquet_kind(reader->schema.columns[field].type) == COLUMN_NESTED;
            error_set(&job->error, STATUS_BAD_INPUT, "%s: column %s %s, so it cannot be a key; %s",
                      reader->batch.file_name,
                      span_shown(span_of(reader->schema.names.items[field]), 60).text, obstacle,
                      is_nested ? "export the field that is wanted as a column of its own"
                                : INEXACT_REMEDY);
        }
        text_printf(&sql, sql.data ? ", " : "SELECT ");
        add_column(&sql, field + 1, &reader->schema.columns[field], is_opaque);
    }
    text_printf(&sql, "%s", sql.data ? "" : "SELECT true");
    parquet_add_source(&sql, table->file->parts.paths.items[job->split.part]);
    if (job->split.begin || job->split.end != END_OF_PART) {
        text_printf(&sql, " WHERE file_row_number BETWEEN %" PRIu64 " AND %" PRIu64,
                    job->split.begin, min_u64(job->split.end, INT64_MAX) - 1);
    }
    return sql.data;
}

static ParquetReader *reader_open(const ParquetTable *table, SplitJob *job) {
    const TableFile *file = table->file;
    size_t count = table->request->count;
    const char *name = part_name(file, job->split.part);
    ParquetReader *reader = memory_new(1, sizeof *reader);
    reader->duck = duck_connect(file->parquet->duck);
    reader->rows_before = job->split.begin;
    if (parquet_read_schema(reader->duck, file->parts.paths.items[job->split.part], name,
                            &reader->schema, &job->error) == STATUS_OK) {
        column_places_find(&reader->places, file, job->split.part, &reader->schema.names,
                           table->request->columns, count, &job->error);
    }
    reader->batch = row_batch_open(count, &reader->places, name, "row");
    reader->texts = memory_resize(NULL, reader->batch.stride * count, PARQUET_TEXT_BYTES);
    if (job->error.status == STATUS_OK) {
        char *sql = statement_for(table, reader, job);
        if (job->error.status == STATUS_OK) {
            duck_query(reader->duck, sql, &reader->rows, &job->error);
            parquet_blame(name, &job->error);
        }
        free(sql);
    }
    return reader;
}

static void finish(void *table, SplitJob *job, size_t first_part) {
    (void)table, (void)first_part;
    ParquetReader *reader = job->reader;
    if (reader) {
        duck_rows_close(&reader->rows);
        duck_close(reader->duck);
        column_places_free(&reader->places);
        parquet_schema_free(&reader->schema);
        row_batch_close(&reader->batch);
        free(reader->texts);
        free(reader);
    }
    job->reader = NULL;
}

/* Returns the bytes of their texts. NaN may be NULL, as it may in a CSV file. */
static size_t fill_column(ParquetReader *reader, size_t choice, DuckColumn column, size_t first) {
    Value *values = reader->batch.values + choice * reader->batch.stride;
    char(*texts)[PARQUET_TEXT_BYTES] = reader->texts + choice * reader->batch.stride;
    DuckType declared = reader->schema.columns[reader->places.fields[choice]].type;
    bool may_be_null = declared == DUCK_FLOAT || declared == DUCK_DOUBLE;
    bool may_be_integer =
        column.type == DUCK_DECIMAL ? column.scale == 0 : !parquet_text_suits(&column);
    bool is_spelled = parquet_text_suits(&column);
    size_t bytes = 0;
    for (size_t row = 0, count = reader->batch.rows; row < count; row++) {
        Value *value = &values[row];
        if (duck_is_null(&column, first + row)) {
            *value = (Value){{"", 0}, .is_null = true};
        } else if (is_integer(column.type)) {
            int64_t integer = (int64_t)duck_integer(&column, first + row);
            *value = (Value){integer_spell(integer, texts[row]), integer, .is_integer = true,
                             .is_ascii = true};
        } else {
            Span text = is_spelled ? parquet_text(&column, first + row, &reader->days, texts[row])
                                   : duck_text(&column, first + row);
            *value = (Value){text, .may_be_null = may_be_null,
                             .is_ascii = is_spelled || span_is_ascii(text)};
            value->is_integer = may_be_integer && integer_parse(text, &value->integer);
        }
        bytes += value->text.length;
        reader->batch.bytes[row] += (uint32_t)value->text.length + 1;
    }
    return bytes;
}

/* Hands over the rows that DuckDB has just given, and returns about how many bytes they have. */
static size_t deliver(const ParquetTable *table, ParquetReader *reader, SplitJob *job) {
    RowBatch *batch = &reader->batch;
    size_t bytes = 0;
    for (size_t first = 0; first < reader->rows.count && !job->error.status; first += batch->rows) {
        batch->rows = min_u64(reader->rows.count - first, batch->stride);
        const DuckColumn *column = reader->rows.columns;
        memset(batch->bytes, 0, batch->rows * sizeof(uint32_t));
        for (size_t choice = 0; choice < table->request->count; choice++) {
            bool is_constant = reader->places.fields[choice] == IN_FOLDER_NAME;
            bytes += batch->rows * sizeof(uint64_t) +
                     (is_constant ? 0 : fill_column(reader, choice, *column++, first));
        }
        for (size_t row = 0; row < batch->rows; row++) {
            batch->lines[row] = ++reader->rows_before;
        }
        job->sink->take(job->sink->context, job->piece, batch, &job->error);
        job->tally->rows += batch->rows;
    }
    return bytes;
}

static void read_split(void *context, SplitJob *job) {
    const ParquetTable *table = context;
    ParquetReader *reader = job->reader = job->reader ? job->reader : reader_open(table, job);
    for (size_t bytes = 0; bytes < PIECE_BYTES && job->error.status == STATUS_OK;) {
        if (!duck_rows_next(&reader->rows, &job->error)) {
            job->tally->is_done = true;
            parquet_blame(reader->batch.file_name, &job->error);
            finish(context, job, 0);
            return;
        }
        bytes += deliver(table, reader, job);
    }
}

const SplitFormat parquet_format = {
    .splits_per_thread = 2, .guesses_starts = false, table_open, free, read_split, finish};
