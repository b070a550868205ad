/* Lets SQL call a C function that turns a text, or a blob, into a text. */
#include "datasets/duckdb/duck.h"

#include "datasets/duckdb/library.h"

#include <stdlib.h>

typedef struct {
    DuckTextFunction *function;
    const void *context;
} Closure;

static void call_on_batch(DuckApiCall *call, DuckApiChunk *arguments, DuckApiVector *result) {
    const Closure *closure = duck_api.scalar_function_get_extra_info(call);
    DuckApiVector *input = duck_api.data_chunk_get_vector(arguments, 0);
    DuckColumn column = {.values = duck_api.vector_get_data(input),
                         .present = duck_api.vector_get_validity(input)};
    duck_api.vector_ensure_validity_writable(result);
    uint64_t *present = duck_api.vector_get_validity(result);
    Text scratch = {0};
    for (size_t row = 0, rows = duck_api.data_chunk_get_size(arguments); row < rows; row++) {
        Span text = duck_is_null(&column, row) ? (Span){0} : duck_text(&column, row);
        if (text.data && closure->function(closure->context, &text, &scratch)) {
            duck_api.vector_assign_string_element_len(result, row, text.length ? text.data : "",
                                                      text.length);
        } else {
            present[row / 64] &= ~(UINT64_C(1) << row % 64);
        }
    }
    free(scratch.data);
}

Status duck_define_function(Duck *duck, const char *name, DuckType argument,
                            DuckTextFunction *function, const void *context, Error *error) {
    Closure *closure = memory_new(1, sizeof *closure);
    *closure = (Closure){function, context};
    DuckApiType *from = duck_api.create_logical_type((int)argument);
    DuckApiType *to = duck_api.create_logical_type(DUCK_TEXT);
    DuckApiFunction *defined = duck_api.create_scalar_function();
    duck_api.scalar_function_set_name(defined, name);
    duck_api.scalar_function_add_parameter(defined, from);
    duck_api.scalar_function_set_return_type(defined, to);
    duck_api.scalar_function_set_special_handling(defined); /* it may return NULL for a value */
    duck_api.scalar_function_set_extra_info(defined, closure, free);
    duck_api.scalar_function_set_function(defined, call_on_batch);
    /* A connection whose last result was not read to its end would roll the definition back. */
    Duck *fresh = duck_connect(duck);
    if (duck_api.register_scalar_function(fresh->connection, defined)) {
        error_set(error, STATUS_BAD_INPUT, "DuckDB refuses to define the function %s", name);
    }
    duck_close(fresh);
    duck_api.destroy_scalar_function(&defined);
    duck_api.destroy_logical_type(&from);
    duck_api.destroy_logical_type(&to);
    return error->status;
}
