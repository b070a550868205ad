/* What the tests of the reader share. */
#pragma once

#include "datasets/read/table_file.h"

/* One column of the table, which is named t, as "[a];NULL;", or the error's message. The caller
 * frees it. */
char *read_column_of(const char *path, const char *column, FileOptions options);

/* Rows must be all that is expected; a message need only hold it. Frees `read`. */
void assert_reads_as(char *read, const char *expected);
