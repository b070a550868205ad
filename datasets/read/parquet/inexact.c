/* The columns of Parquet files that DuckDB cannot read exactly. */
#include "datasets/read/parquet/parquet.h"

#include "datasets/duckdb/duck.h"

#include <stdlib.h>
#include <strings.h>

/* parquet_schema lists a file's fields depth first. `open` counts the children that are still to
 * come before a row, so it reaches a new low exactly at each top-level column. Spark has no finer
 * unit than the microsecond, so its INT96 values are exact. */
static const char FIND[] =
    "WITH fields AS (SELECT *, row_number() OVER () AS place FROM parquet_schema(%1$s)), "
    "counted AS (SELECT *, sum(coalesce(num_children, 0) - 1) OVER (PARTITION BY file_name ORDER "
    "BY place "
    "ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS open FROM fields), "
    "grouped AS (SELECT *, min(open) OVER (PARTITION BY file_name ORDER BY place) AS top FROM "
    "counted), "
    "named AS (SELECT *, first(name) OVER (PARTITION BY file_name, top ORDER BY place) AS top_name "
    "FROM grouped) "
    "SELECT top_name, min(CASE "
    "WHEN type = 'INT96' AND file_name NOT IN (SELECT file_name FROM parquet_kv_metadata(%1$s) "
    "WHERE starts_with(key::VARCHAR, 'org.apache.spark.')) THEN 'has INT96 timestamps, whose "
    "nanoseconds cannot be read' "
    "WHEN contains(logical_type, 'NANOS=Nano') AND NOT ends_with(duckdb_type, '_NS') THEN 'has "
    "times whose nanoseconds cannot be read' "
    "WHEN precision > 38 AND duckdb_type = 'DOUBLE' THEN 'has decimals of over 38 digits, which "
    "cannot be read' END) AS loss "
    "FROM named GROUP BY top_name HAVING loss IS NOT NULL";

Status inexact_columns_find(InexactColumns *inexact, Duck *duck, const Names *paths, Error *error) {
    Text files = {0};
    duck_add_paths(&files, paths);
    char *sql = memory_printf(FIND, files.data);
    DuckRows rows;
    duck_query(duck, sql, &rows, error);
    while (duck_rows_next(&rows, error)) {
        for (size_t row = 0; row < rows.count; row++) {
            strings_add(&inexact->columns, duck_text(&rows.columns[0], row));
            strings_add(&inexact->reasons, duck_text(&rows.columns[1], row));
        }
    }
    duck_rows_close(&rows);
    free(sql);
    free(files.data);
    return error->status;
}

const char *inexact_columns_reason(const InexactColumns *inexact, const char *column) {
    for (size_t i = 0; i < inexact->columns.count; i++) {
        if (strcasecmp(inexact->columns.items[i], column) == 0) {
            return inexact->reasons.items[i];
        }
    }
    return NULL;
}

void inexact_columns_free(InexactColumns *inexact) {
    strings_free(&inexact->columns);
    strings_free(&inexact->reasons);
}
