/* Adds rows to a table. */
#include "datasets/duckdb/duck.h"

#include "datasets/duckdb/library.h"
#include "kernels/base/heartbeat.h"

#include <stdlib.h>

struct DuckWriter {
    DuckApiAppender *appender;
    DuckApiChunk *chunk;
    DuckColumn *columns;
    DuckApiVector **vectors;
    size_t column_count, row, capacity;
};

static void start_batch(DuckWriter *writer) {
    duck_api.data_chunk_reset(writer->chunk);
    writer->row = 0;
    for (size_t c = 0; c < writer->column_count; c++) {
        DuckApiVector *vector = duck_api.data_chunk_get_vector(writer->chunk, c);
        duck_api.vector_ensure_validity_writable(vector);
        writer->vectors[c] = vector;
        writer->columns[c].values = duck_api.vector_get_data(vector);
        writer->columns[c].present = duck_api.vector_get_validity(vector);
    }
}

DuckWriter *duck_writer_open(Duck *duck, const char *table, Error *error) {
    DuckApiAppender *appender = NULL;
    if (duck_api.appender_create(duck->connection, NULL, table, &appender)) {
        duck_api_failure(duck_api.appender_error(appender), error);
        duck_api.appender_destroy(&appender);
        return NULL;
    }
    size_t count = duck_api.appender_column_count(appender);
    DuckWriter *writer = memory_new(1, sizeof *writer);
    *writer = (DuckWriter){.appender = appender,
                           .columns = memory_new(count, sizeof(DuckColumn)),
                           .vectors = memory_new(count, sizeof(DuckApiVector *)),
                           .column_count = count,
                           .capacity = duck_api.vector_size()};
    DuckApiType **types = memory_new(count, sizeof(DuckApiType *));
    for (size_t c = 0; c < count; c++) {
        types[c] = duck_api.appender_column_type(appender, c);
        writer->columns[c] = duck_column_of(types[c]);
    }
    writer->chunk = duck_api.create_data_chunk(types, count);
    for (size_t c = 0; c < count; c++) {
        duck_api.destroy_logical_type(&types[c]);
    }
    free(types);
    start_batch(writer);
    return writer;
}

void duck_put_null(DuckWriter *writer, size_t column) {
    writer->columns[column].present[writer->row / 64] &= ~(UINT64_C(1) << writer->row % 64);
}

void duck_put_integer(DuckWriter *writer, size_t column, DuckInteger value) {
    void *values = writer->columns[column].values;
    switch (writer->columns[column].stored) {
    case DUCK_INT16:
        ((int16_t *)values)[writer->row] = (int16_t)value;
        break;
    case DUCK_INT32:
        ((int32_t *)values)[writer->row] = (int32_t)value;
        break;
    case DUCK_INT64:
        ((int64_t *)values)[writer->row] = (int64_t)value;
        break;
    case DUCK_INT128:
        memcpy((char *)values + writer->row * sizeof value, &value, sizeof value);
        break;
    default:
        ((int8_t *)values)[writer->row] = (int8_t)value;
    }
}

void duck_put_double(DuckWriter *writer, size_t column, double value) {
    ((double *)writer->columns[column].values)[writer->row] = value;
}

void duck_put_text(DuckWriter *writer, size_t column, Span value) {
    duck_api.vector_assign_string_element_len(writer->vectors[column], writer->row,
                                              value.length ? value.data : "", value.length);
}

static Status send_batch(DuckWriter *writer, Error *error) {
    heartbeat();
    duck_api.data_chunk_set_size(writer->chunk, writer->row);
    if (duck_api.append_data_chunk(writer->appender, writer->chunk)) {
        duck_api_failure(duck_api.appender_error(writer->appender), error);
    }
    start_batch(writer);
    return error->status;
}

Status duck_end_row(DuckWriter *writer, Error *error) {
    return ++writer->row == writer->capacity ? send_batch(writer, error) : STATUS_OK;
}

Status duck_writer_close(DuckWriter *writer, Error *error) {
    if (!writer) {
        return error->status;
    }
    if (send_batch(writer, error) == STATUS_OK && duck_api.appender_close(writer->appender)) {
        duck_api_failure(duck_api.appender_error(writer->appender), error);
    }
    duck_api.appender_destroy(&writer->appender);
    duck_api.destroy_data_chunk(&writer->chunk);
    free(writer->columns);
    free(writer->vectors);
    free(writer);
    return error->status;
}
