/* Writes a query's result as CSV or as Parquet. */
#include "datasets/queries/loaded_query.h"

#include "datasets/duckdb/duck.h"
#include "datasets/values/decimal.h"
#include "datasets/values/vocabulary.h"

#include <csv.h>
#include <stdlib.h>

void result_writer_add_column(ResultWriter *writer, const char *name, const char *type) {
    strings_add(&writer->names, span_of(name));
    strings_add(&writer->types, span_of(type));
}

/* An empty text is quoted, which tells it from NULL. */
static void write_field(FILE *csv, Span text) {
    bool needs_quotes = !text.length || span_equals(text, "\\N");
    for (size_t i = 0; i < text.length && !needs_quotes; i++) {
        needs_quotes = strchr(",\"\r\n", text.data[i]) != NULL;
    }
    if (needs_quotes) {
        csv_fwrite(csv, text.data, text.length);
    } else {
        fwrite(text.data, 1, text.length, csv);
    }
}

/* A negative number is no formula, and neither is a value of another type than text. */
static void put_csv(ResultWriter *writer, Span text, bool is_text) {
    if (is_text && !writer->keeps_formulas && span_is_formula(text) &&
        decimal_parse(text).kind != DECIMAL_PLAIN) {
        Text guarded = {0};
        text_add(&guarded, "'", 1);
        text_add(&guarded, text.data, text.length);
        write_field(writer->csv, (Span){guarded.data, guarded.length});
        free(guarded.data);
        writer->guarded++;
    } else if (text.data) {
        write_field(writer->csv, text);
    }
    fputc(writer->column + 1 < writer->names.count ? ',' : '\n', writer->csv);
}

/* The texts wait in a database of their own, because the query's is shut off from all other files.
 */
static void start_parquet(ResultWriter *writer) {
    Text sql = {0};
    for (size_t i = 0; i < writer->names.count; i++) {
        text_printf(&sql, "%sc%zu VARCHAR", i ? ", " : "CREATE TABLE result (", i);
    }
    text_printf(&sql, ")");
    if (duck_open(&(DuckSettings){"Parquet output", .threads = 1}, &writer->duck, writer->error) ==
        STATUS_OK) {
        duck_run(writer->duck, "SET GLOBAL TimeZone = 'UTC'", &(Error){0});
        duck_run(writer->duck, sql.data, writer->error);
        writer->rows = duck_writer_open(writer->duck, "result", writer->error);
    }
    free(sql.data);
}

static void start(ResultWriter *writer) {
    writer->has_started = true;
    if (!writer->csv) {
        start_parquet(writer);
        return;
    }
    for (; writer->column < writer->names.count; writer->column++) {
        put_csv(writer, span_of(writer->names.items[writer->column]), true);
    }
    writer->column = 0;
}

void result_writer_put(ResultWriter *writer, Span text) {
    if (!writer->has_started) {
        start(writer);
    }
    size_t column = writer->column;
    if (writer->csv) {
        put_csv(writer, text,
                span_is_formula(text) && span_matches_any(span_of(writer->types.items[column]),
                                                          "varchar|blob|json|enum*|union*"));
    } else if (writer->rows && text.data) {
        duck_put_text(writer->rows, column, text);
    } else if (writer->rows) {
        duck_put_null(writer->rows, column);
    }
    writer->column = column + 1 < writer->names.count ? column + 1 : 0;
    if (writer->rows && writer->column == 0) {
        duck_end_row(writer->rows, writer->error);
    }
}

/* Parquet has no integer of 128 bits, and DuckDB would write a double in its place. */
static const char *parquet_type(const char *type) {
    return span_matches_any(span_of(type), "hugeint|uhugeint") ? "DECIMAL(38,0)"
           : strcmp(type, "\"NULL\"") == 0                     ? "INTEGER"
                                                               : type;
}

/* Parquet cannot hold every value of every type: its intervals have no microseconds, for one. */
static void check_parquet(ResultWriter *writer, size_t column) {
    Text sql = {0};
    text_printf(&sql,
                "SELECT c%1$zu FROM result POSITIONAL JOIN (SELECT #%2$zu::VARCHAR AS kept FROM "
                "read_parquet(",
                column, column + 1);
    duck_add_path(&sql, writer->parquet_path);
    text_printf(&sql,
                ", hive_partitioning = false)) WHERE kept IS DISTINCT FROM CAST(c%zu AS "
                "%s)::VARCHAR LIMIT 1",
                column, parquet_type(writer->types.items[column]));
    DuckRows changed;
    duck_query(writer->duck, sql.data, &changed, writer->error);
    if (duck_rows_next(&changed, writer->error)) {
        error_set(writer->error, STATUS_BAD_INPUT,
                  "Parquet cannot hold the value %s of %s exactly; CAST it to VARCHAR",
                  span_shown(duck_text(changed.columns, 0), 60).text,
                  span_shown(span_of(writer->names.items[column]), 60).text);
    }
    duck_rows_close(&changed);
    free(sql.data);
}

static void write_parquet(ResultWriter *writer) {
    Text sql = {0};
    for (size_t i = 0; i < writer->names.count; i++) {
        text_printf(&sql, "%sCAST(c%zu AS %s) AS ", i ? ", " : "COPY (SELECT ", i,
                    parquet_type(writer->types.items[i]));
        text_add_quoted(&sql, writer->names.items[i], '"');
    }
    /* A relative path such as ~a or s3://b would mean something else to DuckDB. */
    char *path =
        memory_printf("%s%s", writer->parquet_path[0] == '/' ? "" : "./", writer->parquet_path);
    text_printf(&sql, " FROM result) TO ");
    text_add_quoted(&sql, path, '\'');
    text_printf(&sql, " (FORMAT parquet, USE_TMP_FILE false)");
    duck_run(writer->duck, sql.data, writer->error);
    for (size_t i = 0; i < writer->names.count && writer->error->status == STATUS_OK; i++) {
        check_parquet(writer, i);
    }
    free(path);
    free(sql.data);
}

Status result_writer_close(ResultWriter *writer) {
    if (!writer->has_started && writer->error->status == STATUS_OK) {
        start(writer);
    }
    if (duck_writer_close(writer->rows, writer->error) == STATUS_OK && writer->rows) {
        write_parquet(writer);
    }
    duck_close(writer->duck);
    strings_free(&writer->names);
    strings_free(&writer->types);
    return writer->error->status;
}
