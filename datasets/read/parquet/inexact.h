/* The columns of Parquet files that DuckDB cannot read exactly. It cuts nanoseconds from all times
 * but INT64 timestamps without a zone, and reads decimals of over 38 digits as doubles. Different
 * values would then become one key, so such a column is refused wherever its values count. */
#pragma once

#include "datasets/duckdb/duck.h"

/* Starts zeroed. */
typedef struct {
    Strings columns;
    Strings reasons; /* for each, as in "has decimals of over 38 digits" */
} InexactColumns;

#define INEXACT_REMEDY "export it with fewer digits, or as text"

/* Adds those of any of the files. */
Status inexact_columns_find(InexactColumns *inexact, Duck *duck, const Names *paths, Error *error);

/* NULL if the column is read exactly. */
const char *inexact_columns_reason(const InexactColumns *inexact, const char *column);

void inexact_columns_free(InexactColumns *inexact);
