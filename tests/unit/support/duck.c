#include "tests/unit/support/duck.h"

#include "tests/unit/support/support.h"

#include <stdio.h>
#include <stdlib.h>

Duck *support_open_duck(int threads, uint64_t memory_bytes) {
    Duck *duck = NULL;
    Error error = {0};
    duck_open(&(DuckSettings){"this test", threads, memory_bytes}, &duck, &error);
    if (strstr(error.message, "which this build lacks") && !getenv("EXPECT_DUCKDB")) {
        skip();
    }
    assert_string_equal(error.message, "");
    return duck;
}

void support_run_sql(Duck *duck, const char *format, ...) {
    char *sql = NULL;
    va_list arguments;
    va_start(arguments, format);
    memory_vprintf(&sql, format, arguments);
    va_end(arguments);
    Error error = {0};
    duck_run(duck, sql, &error);
    free(sql);
    assert_string_equal(error.message, "");
}
