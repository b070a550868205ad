/* The part of table_file.h that delivers rows one by one. */
#include "datasets/read/scanner.h"

#include <stdlib.h>

typedef struct {
    TableFile *file;
    size_t count;
    RowHandler *handle;
    void *context;
} Delivery;

static void *open_row(void *context) {
    const Delivery *delivery = context;
    return memory_new(delivery->count, sizeof(Value));
}

static void close_row(void *context, void *row) {
    (void)context;
    free(row);
}

static Status deliver(void *context, void *state, const RowBatch *batch, Error *error) {
    const Delivery *delivery = context;
    Value *values = state;
    delivery->file->source.name = batch->file_name;
    for (size_t row = 0; row < batch->rows && error->status == STATUS_OK; row++) {
        for (size_t choice = 0; choice < delivery->count; choice++) {
            values[choice] = row_batch_column(batch, choice)[row];
        }
        delivery->file->line = batch->lines[row];
        delivery->handle(delivery->context, values, error);
    }
    return error->status;
}

Status table_file_read(TableFile *file, const size_t *columns, size_t count, RowHandler *handle,
                       void *context, Error *error) {
    Cluster alone = cluster_alone();
    Delivery delivery = {file, count, handle, context};
    return scanner_run(&alone, file, &(ScanRequest){columns, count, .is_serial = true},
                       &(RowSink){&delivery, open_row, close_row, .take = deliver}, error);
}
