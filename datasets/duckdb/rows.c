/* A statement's result, which arrives in batches as it is computed. */
#include "datasets/duckdb/duck.h"

#include "datasets/duckdb/library.h"
#include "kernels/base/heartbeat.h"

#include <stdlib.h>

typedef struct DuckCursor {
    DuckApiStatement *statement;
    DuckApiResult result;
    DuckApiChunk *chunk;
} DuckCursor;

typedef struct {
    const Duck *duck;
    const char *sql;
    DuckCursor *cursor;
    Error *error;
} DuckCall;

/* Parses and plans the statement, and runs it up to its first batch. */
static void *start_statement(void *argument) {
    const DuckCall *call = argument;
    DuckCursor *cursor = call->cursor;
    DuckApiPending *pending = NULL;
    if (duck_api.prepare(call->duck->connection, call->sql, &cursor->statement)) {
        duck_api_failure(duck_api.prepare_error(cursor->statement), call->error);
    } else if (duck_api.pending_prepared_streaming(cursor->statement, &pending)) {
        duck_api_failure(duck_api.pending_error(pending), call->error);
    } else if (duck_api.execute_pending(pending, &cursor->result)) {
        duck_api_failure(duck_api.result_error(&cursor->result), call->error);
    }
    duck_api.destroy_pending(&pending);
    return NULL;
}

Status duck_query(Duck *duck, const char *sql, DuckRows *rows, Error *error) {
    DuckCursor *cursor = memory_new(1, sizeof *cursor);
    *rows = (DuckRows){.cursor = cursor};
    heartbeat_during(start_statement, &(DuckCall){duck, sql, cursor, error});
    if (error->status != STATUS_OK) {
        return error->status;
    }
    rows->column_count = duck_api.column_count(&cursor->result);
    rows->columns = memory_new(rows->column_count, sizeof *rows->columns);
    for (size_t c = 0; c < rows->column_count; c++) {
        DuckApiType *type = duck_api.column_logical_type(&cursor->result, c);
        rows->columns[c] = duck_column_of(type);
        rows->columns[c].name = duck_api.column_name(&cursor->result, c);
        duck_api.destroy_logical_type(&type);
    }
    return STATUS_OK;
}

bool duck_rows_next(DuckRows *rows, Error *error) {
    DuckCursor *cursor = rows->cursor;
    rows->count = 0;
    if (error->status != STATUS_OK) {
        return false;
    }
    heartbeat();
    duck_api.destroy_data_chunk(&cursor->chunk);
    cursor->chunk = duck_api.fetch_chunk(cursor->result);
    if (!cursor->chunk) {
        const char *message = duck_api.result_error(&cursor->result);
        if (message) {
            duck_api_failure(message, error);
        }
        return false;
    }
    rows->count = duck_api.data_chunk_get_size(cursor->chunk);
    for (size_t c = 0; c < rows->column_count; c++) {
        DuckApiVector *vector = duck_api.data_chunk_get_vector(cursor->chunk, c);
        rows->columns[c].values = duck_api.vector_get_data(vector);
        rows->columns[c].present = duck_api.vector_get_validity(vector);
    }
    return true;
}

void duck_rows_close(DuckRows *rows) {
    if (rows->cursor) {
        duck_api.destroy_data_chunk(&rows->cursor->chunk);
        duck_api.destroy_result(&rows->cursor->result);
        duck_api.destroy_prepare(&rows->cursor->statement);
    }
    free(rows->cursor);
    free(rows->columns);
    *rows = (DuckRows){0};
}
