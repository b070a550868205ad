/* For the tests that need DuckDB. */
#pragma once

#include "datasets/duckdb/duck.h"

/* Skips the test in a build without the library, unless EXPECT_DUCKDB is set. */
Duck *support_open_duck(int threads, uint64_t memory_bytes);

/* Runs a statement that must succeed. */
void support_run_sql(Duck *duck, const char *format, ...) __attribute__((format(printf, 2, 3)));
