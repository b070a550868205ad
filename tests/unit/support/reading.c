#include "tests/unit/support/reading.h"

#include "datasets/read/scanner.h"
#include "tests/unit/support/support.h"

#include <stdlib.h>

static Status append_row(void *context, const RowBatch *batch, size_t row, Error *error) {
    (void)error;
    const Value *value = &row_batch_column(batch, 0)[row];
    text_printf(context, value->is_null ? "NULL;" : "[%.*s];", (int)value->text.length,
                value->text.data);
    return STATUS_OK;
}

char *read_column_of(const char *path, const char *column, FileOptions options) {
    Strings wanted = csv_split(column);
    TableFile file;
    Error error = {0};
    Text read = {0};
    size_t index = 0;
    text_add(&read, "", 0);
    if (table_file_open(&file, path, "t", &options, &wanted, &error) == STATUS_OK &&
        table_file_find(&file, column, &index, &error) == STATUS_OK) {
        scanner_run_serially(&file, &index, 1, append_row, &read, &error);
    }
    if (error.status != STATUS_OK) {
        read.length = 0;
        text_printf(&read, "%s", error.message);
    }
    table_file_close(&file);
    strings_free(&wanted);
    return read.data;
}

void assert_reads_as(char *read, const char *expected) {
    bool is_message = *expected && expected[strlen(expected) - 1] != ';';
    if (!is_message || !strstr(read, expected)) {
        assert_string_equal(read, expected);
    }
    free(read);
}
