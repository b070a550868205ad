/* Makes a batch of rows, reads its values, and names the row that is at fault. */
#include "datasets/read/split.h"

#include "datasets/values/number.h"
#include "kernels/base/numbers.h"
#include "mpi/relation/table.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

RowBatch row_batch_open(size_t columns, const ColumnPlaces *places, const char *file_name,
                        const char *line_word) {
    enum { BATCH_VALUES = 1000 };
    size_t stride = BATCH_VALUES / max_u64(columns, 1) + 17;
    RowBatch batch = {.values = memory_resize(NULL, stride * columns, sizeof(Value)),
                      .stride = stride,
                      .lines = memory_resize(NULL, stride, sizeof(uint64_t)),
                      .file_name = file_name,
                      .line_word = line_word,
                      .bytes = memory_resize(NULL, stride, sizeof(uint32_t))};
    for (size_t choice = 0; places->fields && choice < columns; choice++) {
        for (size_t row = 0; places->fields[choice] == IN_FOLDER_NAME && row < stride; row++) {
            batch.values[choice * stride + row] = places->constants[choice];
        }
    }
    return batch;
}

void row_batch_close(RowBatch *batch) {
    free(batch->values);
    free(batch->lines);
    free(batch->bytes);
}

Status row_batch_fail(const RowBatch *batch, size_t row, Error *error, const char *format, ...) {
    char problem[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    return error_set(error, STATUS_BAD_INPUT, "%s, %s %" PRIu64 ": %s", batch->file_name,
                     batch->line_word, batch->lines[row], problem);
}

Status row_batch_count(const RowBatch *batch, size_t choice, size_t row, uint64_t *count,
                       Error *error) {
    Value value = row_batch_column(batch, choice)[row];
    int64_t number = 0;
    if (!value_whole(&value, &number) || number < 0 || (uint64_t)number > MAX_ROWS) {
        return row_batch_fail(batch, row, error,
                              "the count '%s' is not a whole number from 0 to 2^46",
                              span_shown(value.text, 40).text);
    }
    *count = (uint64_t)number;
    return STATUS_OK;
}
