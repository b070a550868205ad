/* The text of Parquet's commonest typed values, as DuckDB's cast to VARCHAR gives it. That cast
 * and its copies cost more than decoding the values does. */
#pragma once

#include "datasets/duckdb/duck.h"

enum { PARQUET_TEXT_BYTES = 48 };

/* The texts of the days that came last, as a table has few. Starts zeroed. */
typedef struct {
    struct {
        int32_t day;
        char text[12]; /* empty if there is none */
    } days[4096];
} DayTexts;

/* Whether parquet_text takes columns of this type. */
bool parquet_text_suits(const DuckColumn *column);

/* Of a row that is not NULL. A time with a zone is in UTC. */
Span parquet_text(const DuckColumn *column, size_t row, DayTexts *known,
                  char room[PARQUET_TEXT_BYTES]);
