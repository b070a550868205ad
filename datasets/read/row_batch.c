/* The part of scanner.h that reads a batch's values, and names the row that is at fault. */
#include "datasets/read/scanner.h"

#include "datasets/values/number.h"
#include "mpi/relation/table.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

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
