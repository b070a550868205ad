/* Lets SQL call a C function that turns a text, or a blob, into a text. */
#pragma once

#include "datasets/duckdb/column.h"
#include "datasets/duckdb/duck.h"

/* Replaces `*text` by UTF-8, which may lie in `scratch`, or returns false for NULL. It is not
 * called for NULL. Several threads may call it at once. */
typedef bool DuckTextFunction(const void *context, Span *text, Text *scratch);

/* Defines it for all connections to the database, which `context` must outlast. */
Status duck_define_function(Duck *duck, const char *name, DuckType argument,
                            DuckTextFunction *function, const void *context, Error *error);
