/* The files that make up a table, and the columns that their folders' names give them, as in
 * sales/year=2024/region=EU/part-0.csv. */
#include "datasets/read/source.h"

#include "datasets/values/vocabulary.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/stat.h>

/* A table may be called a manifest too, so one is known by its contents: JSON, or addresses. */
static bool is_manifest(const char *path) {
    Source source;
    bool is_list = source_open(&source, path, &(Error){0}) == STATUS_OK &&
                   span_matches_any(source.block, "{*|s3://*|s3a://*|gs://*|hdfs://*|file:/*");
    source_close(&source);
    return is_list;
}

static bool is_companion(const char *path) {
    const char *name = strrchr(path, '/') + 1;
    return span_matches_any(span_of(name), "*.crc|*.md5|*.sha1|*.sha256|md5sums|sha256sums|"
                                           "*.metadata|*$folder$|readme|readme.*|thumbs.db|"
                                           "desktop.ini|~$*|schema.ini|*.sql") ||
           ((strcasestr(name, "manifest") || span_matches_any(span_of(name), "*.json")) &&
            is_manifest(path));
}

/* Such a file has only part of its rows, or another file's rows again. */
static bool is_temporary(const char *path) {
    return span_matches_any(
        span_of(path),
        "*._copying_|*.partial|*.tmp|*.inprogress|*.in-progress|*.pending|"
        "*.inprogress.*|*.crdownload|*.download|*.filepart|*.csv.part|*.tsv.part|*.gz.part|"
        "*.parquet.part|*.bak|*.old|*.orig|*~");
}

Status parts_list(const char *path, Parts *parts, Error *error) {
    Strings all = {0};
    *parts = (Parts){.root_length = strlen(path)};
    source_list(path, table_format_check_entry, &all, error);
    bool is_folder = all.count && strcmp(all.items[0], path) != 0;
    if (is_folder) {
        table_format_check_parents(path, path, error);
    }
    for (size_t i = 0; i < all.count && error->status == STATUS_OK; i++) {
        if (is_folder && is_companion(all.items[i])) {
            parts->skipped++;
        } else if (is_folder && is_temporary(all.items[i])) {
            error_set(
                error, STATUS_BAD_INPUT,
                "%s is named like an unfinished file or a backup, so the table's rows are in "
                "doubt. "
                "Wait for the program that writes it, move it out of the folder, or rename it",
                all.items[i]);
        } else {
            strings_add(&parts->paths, span_of(all.items[i]));
        }
    }
    strings_free(&all);
    if (parts->paths.count == 0) {
        error_set(error, STATUS_BAD_INPUT, "%s: the folder holds no data files", path);
    }
    return error->status;
}

size_t parts_largest(const Parts *parts, size_t other_than) {
    size_t largest = 0;
    off_t most = 0;
    for (size_t i = 0; i < parts->paths.count; i++) {
        struct stat status;
        if (i != other_than && stat(parts->paths.items[i], &status) == 0 && status.st_size > most) {
            most = status.st_size;
            largest = i;
        }
    }
    return largest;
}

static void add_unescaped(Strings *words, const char *at, const char *end) {
    Text text = {0};
    for (text_add(&text, "", 0); at < end; at++) {
        char byte = *at;
        if (byte == '%' && end - at > 2 && isxdigit((unsigned char)at[1]) &&
            isxdigit((unsigned char)at[2]) && strncmp(at, "%00", 3) != 0) {
            byte = (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16);
            at += 2;
        }
        text_add(&text, &byte, 1);
    }
    strings_add(words, span_of(strcmp(text.data, "__HIVE_DEFAULT_PARTITION__") ? text.data : ""));
    free(text.data);
}

void parts_folder_columns(const Parts *parts, size_t index, Strings *names, Strings *values) {
    const char *at = parts->paths.items[index] + parts->root_length;
    for (const char *slash = NULL; (slash = strchr(at, '/')); at = slash + 1) {
        const char *equals = memchr(at, '=', (size_t)(slash - at));
        if (equals && equals > at) {
            add_unescaped(names, at, equals);
            add_unescaped(values, equals + 1, slash);
        }
    }
}
