#include "datasets/read/parquet/parquet.h"

#include "datasets/duckdb/duck.h"
#include "datasets/values/vocabulary.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

bool parquet_is_file(const char *path) {
    enum { MAGIC_BYTES = 4 };
    struct stat status;
    if (strcmp(path, "-") == 0 || stat(path, &status) != 0 || !S_ISREG(status.st_mode)) {
        return false;
    }
    /* A header may start with PAR1 too, but goes on as text. */
    char start[MAGIC_BYTES + 1] = "";
    char end[MAGIC_BYTES] = "";
    int descriptor = open(path, O_RDONLY);
    if (descriptor < 0) {
        return false;
    }
    bool has_magic =
        read(descriptor, start, sizeof start) == sizeof start &&
        pread(descriptor, end, sizeof end, status.st_size - MAGIC_BYTES) == sizeof end &&
        (memcmp(start, "PAR1", MAGIC_BYTES) == 0 || memcmp(start, "PARE", MAGIC_BYTES) == 0) &&
        (start[MAGIC_BYTES] == '\x15' || memcmp(start, end, MAGIC_BYTES) == 0);
    close(descriptor);
    return has_magic || span_matches_any(span_of(path), "*.parquet|*.parq");
}

ColumnKind parquet_kind(DuckType type) {
    enum { LIST = 24, STRUCT = 25, MAP = 26, UNION = 28, ARRAY = 33 };
    switch ((int)type) {
    case LIST:
    case STRUCT:
    case MAP:
    case UNION:
    case ARRAY:
        return COLUMN_NESTED;
    case DUCK_TEXT:
    case DUCK_BLOB:
        return COLUMN_TEXT;
    default:
        return COLUMN_SCALAR;
    }
}

const char *parquet_obstacle(const ParquetSchema *schema, size_t column) {
    return parquet_kind(schema->columns[column].type) == COLUMN_NESTED
               ? "is nested"
               : inexact_columns_reason(&schema->inexact, schema->names.items[column]);
}

static bool binary_text(const void *unused, Span *bytes, Text *scratch) {
    (void)unused;
    if (span_is_utf8(*bytes) && !memchr(bytes->data, 0, bytes->length) &&
        !memmem(bytes->data, bytes->length, "\\x", 2)) {
        return true;
    }
    static const char HEX[] = "0123456789ABCDEF";
    scratch->length = 0;
    for (size_t i = 0; i < bytes->length; i++) {
        unsigned char byte = (unsigned char)bytes->data[i];
        if (byte < ' ' || byte > '~' || strchr("\\'\"", byte)) {
            text_add(scratch, (char[]){'\\', 'x', HEX[byte / 16], HEX[byte % 16]}, 4);
        } else {
            text_add(scratch, &byte, 1);
        }
    }
    *bytes = (Span){scratch->data, scratch->length};
    return true;
}

Status parquet_define_binary_text(Duck *duck, Error *error) {
    return duck_define_function(duck, PARQUET_BINARY_TEXT, DUCK_BLOB, binary_text, NULL, error);
}

void parquet_add_source(Text *sql, const char *path) {
    text_printf(sql, " FROM read_parquet(");
    duck_add_path(sql, path);
    text_printf(sql, ", hive_partitioning = false)");
}

Status parquet_blame(const char *name, Error *error) {
    if (error->status != STATUS_OK) {
        Error cause = *error;
        const char *verdict = cause.status == STATUS_NO_MEMORY
                                  ? " cannot be read in the memory that there is"
                              : strstr(cause.message, DUCK_UNSUPPORTED) == cause.message
                                  ? ""
                                  : " is damaged, or is not a Parquet file";
        error->status = STATUS_OK;
        error_set(error, cause.status, "%s%s: %s", name, verdict,
                  span_shown(span_of(cause.message), 400).text);
    }
    return error->status;
}

/* Asking takes a statement more, so it is asked only of types that can have lost digits. */
static bool may_be_inexact(DuckType type) {
    return type == DUCK_DOUBLE || (type != DUCK_DATE && type != DUCK_DECIMAL &&
                                   type > DUCK_DOUBLE && parquet_kind(type) == COLUMN_SCALAR);
}

Status parquet_read_schema(Duck *duck, const char *path, const char *name, ParquetSchema *schema,
                           Error *error) {
    Text sql = {0};
    DuckRows rows;
    text_printf(&sql, "SELECT *");
    parquet_add_source(&sql, path);
    text_printf(&sql, " LIMIT 0");
    duck_query(duck, sql.data, &rows, error);
    *schema = (ParquetSchema){.columns = memory_new(rows.column_count, sizeof(DuckColumn))};
    bool has_doubt = false;
    for (size_t i = 0; i < rows.column_count; i++) {
        has_doubt |= may_be_inexact(rows.columns[i].type);
        strings_add(&schema->names, span_of(rows.columns[i].name));
        schema->columns[i] = rows.columns[i];
        schema->columns[i].name = NULL;
    }
    duck_rows_close(&rows);
    free(sql.data);
    if (has_doubt) {
        inexact_columns_find(&schema->inexact, duck, &(Names){&path, .count = 1}, error);
    }
    return parquet_blame(name, error);
}

void parquet_schema_free(ParquetSchema *schema) {
    strings_free(&schema->names);
    free(schema->columns);
    inexact_columns_free(&schema->inexact);
    *schema = (ParquetSchema){0};
}

Parquet *parquet_open(const char *path, const char *name, uint64_t memory_bytes, Error *error) {
    Parquet *parquet = memory_new(1, sizeof *parquet);
    char *needed_by = memory_printf("the Parquet file %s", name);
    /* Each split is a statement of its own, and would otherwise parse the file's footer again. */
    if (duck_open(&(DuckSettings){needed_by, 1, memory_bytes}, &parquet->duck, error) ==
            STATUS_OK &&
        duck_run(parquet->duck, "SET GLOBAL parquet_metadata_cache = true", error) == STATUS_OK &&
        parquet_define_binary_text(parquet->duck, error) == STATUS_OK) {
        parquet_read_schema(parquet->duck, path, name, &parquet->schema, error);
    }
    free(needed_by);
    return parquet;
}

void parquet_close(Parquet *parquet) {
    if (parquet) {
        parquet_schema_free(&parquet->schema);
        duck_close(parquet->duck);
        free(parquet);
    }
}
