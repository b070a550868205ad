/* Table formats, such as Delta and Iceberg, keep deleted, replaced and uncommitted rows in their
 * folders, and a log that says which files count. */
#include "datasets/read/source.h"

#include "datasets/values/vocabulary.h"
#include "kernels/base/numbers.h"

#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    const char *name;
    const char *entries; /* any of these in a folder shows the format, as for span_matches_any */
    const char *inner;   /* optional: but only if that is a folder with one of these */
    const char *export;  /* a call that writes out the table's present rows */
    bool marks_root;     /* the entry is one name at the top of the table, not in each folder */
} TableFormat;

static const TableFormat FORMATS[] = {
    {"a Delta table", "_delta_log", NULL, "spark.read.format('delta').load(PATH).write.parquet",
     true},
    {"a Hudi table", ".hoodie", NULL, "spark.read.format('hudi').load(PATH).write.parquet", true},
    {"a Hudi table", ".hoodie_partition_metadata*", NULL,
     "spark.read.format('hudi').load(PATH).write.parquet", false},
    {"an Iceberg table", "metadata",
     "*.metadata.json|*.metadata.json.gz|version-hint.text|snap-#-*",
     "spark.table(NAME).write.parquet", true},
    {"a Paimon table", "snapshot", "snapshot-#",
     "spark.read.format('paimon').load(PATH).write.parquet", true},
    {"a streaming job's output with a commit log", "_spark_metadata", NULL,
     "spark.read.load(PATH).write.parquet", true},
    {"a table with commit markers", "_committed_*|_started_*", NULL,
     "spark.read.load(PATH).write.parquet", false},
    {"a Hive ACID table",
     "base_00#|base_00#_v#|delta_#_#|delta_#_#_*|delete_delta_#_*|_orc_acid_version", NULL,
     "spark.table(NAME).write.parquet", false},
    {"a DuckLake table", "ducklake-01*", NULL, "duckdb.table(NAME).write_parquet", false},
};

static bool folder_has(const char *folder, const char *patterns) {
    bool found = false;
    DIR *listing = opendir(folder);
    for (const struct dirent *entry = NULL; listing && !found && (entry = readdir(listing));) {
        found = span_matches_any(span_of(entry->d_name), patterns);
    }
    if (listing) {
        closedir(listing);
    }
    return found;
}

static void check(const char *table, const TableFormat *format, const char *folder,
                  const char *name, Error *error) {
    char *path = memory_printf("%s/%s", folder, name);
    if (format->inner ? folder_has(path, format->inner) : access(path, F_OK) == 0) {
        error_set(
            error, STATUS_BAD_INPUT,
            "%s belongs to %s (it has %s), so its files may hold deleted or uncommitted rows. "
            "Export the table with the engine that wrote it, as in %s(NEW_PATH), and give the "
            "exported data files",
            table, format->name, path, format->export);
    }
    free(path);
}

static void check_name(const char *table, const char *folder, const char *name, Error *error) {
    for (const TableFormat *format = FORMATS; format < FORMATS + LENGTH(FORMATS); format++) {
        if (span_matches_any(span_of(name), format->entries)) {
            check(table, format, folder, name, error);
        }
    }
}

void table_format_check_parents(const char *table, const char *path, Error *error) {
    char *folder = realpath(path, NULL);
    for (char *slash = NULL; folder && (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        check_name(table, folder, slash + 1, error);
        for (const TableFormat *format = FORMATS; format < FORMATS + LENGTH(FORMATS); format++) {
            if (format->marks_root) {
                check(table, format, folder, format->entries, error);
            }
        }
    }
    free(folder);
}

Status table_format_check_entry(const char *table, const char *folder, const char *name,
                                Error *error) {
    check_name(table, folder, name, error);
    char *path = memory_printf("%s/%s", folder, name);
    if (readlink(path, &(char){0}, 1) > 0 && folder_has(path, "*")) {
        table_format_check_parents(table, path, error);
    }
    free(path);
    return error->status;
}
