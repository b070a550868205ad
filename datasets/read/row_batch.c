/* The part of scanner.h that reads a batch's values, and names the row that is at fault. */
#include "datasets/read/scanner.h"

#include "datasets/keys/decimal.h"
#include "datasets/keys/number.h"
#include "mpi/relation/table.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

Status row_batch_fail(const RowBatch *batch, size_t row, Error *error, const char *format, ...) {
    char problem[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    return error_set(error, STATUS_BAD_INPUT, "%s, %s %" PRIu64 ": %s", batch->file_name,
                     batch->line_word, batch->lines[row], problem);
}

/* R writes 1e+05, and a spreadsheet 100,000. */
static bool whole_number(Value value, int64_t *whole) {
    Number number;
    *whole = value.integer;
    if (value.is_integer || value.is_null || decimal_to_int64(decimal_parse(value.text), whole)) {
        return !value.is_null;
    }
    Text plain = {0};
    if (number_parse(value.text, MARK_POINT, &number) && !(number.quirks & QUIRK_AFFIX)) {
        number_spell(&number, false, &plain);
    }
    bool fits = plain.data && decimal_to_int64(decimal_parse(span_of(plain.data)), whole);
    free(plain.data);
    return fits;
}

Status row_batch_count(const RowBatch *batch, size_t choice, size_t row, uint64_t *count,
                       Error *error) {
    Value value = row_batch_column(batch, choice)[row];
    int64_t number = 0;
    if (!whole_number(value, &number) || number < 0 || (uint64_t)number > MAX_ROWS) {
        return row_batch_fail(batch, row, error,
                              "the count '%s' is not a whole number from 0 to 2^46",
                              span_shown(value.text, 40).text);
    }
    *count = (uint64_t)number;
    return STATUS_OK;
}

Status row_batch_node(const RowBatch *batch, size_t choice, size_t row, uint32_t nodes,
                      uint32_t *node, Error *error) {
    Value value = row_batch_column(batch, choice)[row];
    int64_t number = 0;
    if (!whole_number(value, &number) || number < 0 || number >= nodes) {
        return row_batch_fail(
            batch, row, error,
            "the node '%s' is not one of the %u nodes, which are numbered from 0 to %u",
            span_shown(value.text, 40).text, nodes, nodes - 1);
    }
    *node = (uint32_t)number;
    return STATUS_OK;
}
