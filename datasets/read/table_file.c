#include "datasets/read/table_file.h"

#include "datasets/keys/decimal.h"
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "mpi/relation/table.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

Status table_file_fail(const TableFile *file, Error *error, const char *format, ...) {
    char problem[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    return error_set(error, STATUS_BAD_INPUT, "%s, line %" PRIu64 ": %s", file->source.name,
                     file->line, problem);
}

Status table_file_open_part(TableFile *file, size_t index, Error *error) {
    source_close(&file->source);
    Status status = source_open(&file->source, file->files.items[index], error);
    if (file->files.count == 1) {
        file->source.name = file->name;
    }
    return status;
}

typedef struct {
    TableFile *file;
    size_t records;
} HeaderSearch;

static bool take_columns(void *context, const Record *record) {
    HeaderSearch *search = context;
    TableFile *file = search->file;
    if (record->count == 0 || search->records++ < file->dialect.title_records) {
        return true;
    }
    for (size_t i = 0; i < record->count; i++) {
        Span name = span_trimmed(record_field(record, i));
        char position[32];
        snprintf(position, sizeof position, "column%zu", i + 1);
        words_add(&file->columns,
                  file->dialect.has_header && name.length ? name : span_of(position));
    }
    file->ends_with_delimiter = record->count > 1 &&
                                record->fields[record->count - 1].length == 0 &&
                                (file->dialect.has_header || file->dialect.delimiter == '|');
    return false;
}

static Status read_columns(TableFile *file, bool is_whole, Error *error) {
    HeaderSearch search = {file, 0};
    RecordParser parser;
    records_open(&parser, file->dialect.delimiter, file->dialect.has_quotes, take_columns, &search);
    if (records_feed(&parser, file->source.block) && is_whole) {
        records_finish(&parser);
    }
    file->line = parser.record_line;
    const char *problem = parser.problem ? parser.problem : file->source.problem;
    records_close(&parser);
    if (file->columns.count) {
        return STATUS_OK;
    }
    if (problem || !is_whole) {
        return table_file_fail(file, error, "%s",
                               problem ? problem
                                       : "the first row is longer than the limit of 1 MiB");
    }
    if (file->dialect.has_header) {
        return error_set(error, STATUS_BAD_INPUT, "%s is empty: it has no header", file->name);
    }
    if (file->source.block.length) {
        words_add(&file->columns,
                  span_of("column1")); /* nothing but blank lines: a column of NULLs */
    }
    return STATUS_OK;
}

/* Exporters leave some parts empty, so the largest says most about the dialect. */
static size_t largest_part(const Words *files) {
    size_t largest = 0;
    off_t most = 0;
    for (size_t i = 0; i < files->count; i++) {
        struct stat status;
        if (stat(files->items[i], &status) == 0 && status.st_size > most) {
            most = status.st_size;
            largest = i;
        }
    }
    return largest;
}

Status table_file_open(TableFile *file, const char *path, const char *name,
                       const FileOptions *options, const Words *wanted, Error *error) {
    *file = (TableFile){.name = name, .side = options->side ? options->side : ""};
    if (source_list(path, &file->files, error) != STATUS_OK) {
        return error->status;
    }
    if (table_file_open_part(file, largest_part(&file->files), error) != STATUS_OK) {
        return error->status;
    }
    bool is_whole = gzeof(file->source.file) && !file->source.problem;
    if (dialect_detect(file->source.name, file->source.block, is_whole, options, wanted,
                       &file->dialect, error) != STATUS_OK) {
        return error->status;
    }
    return read_columns(file, is_whole, error);
}

static Status no_such_column(const TableFile *file, const char *column, Error *error) {
    Text known = {0};
    for (size_t i = 0; i < file->columns.count; i++) {
        text_printf(&known, "%s%s", i ? ", " : "", file->columns.items[i]);
    }
    text_add(&known, "", 0);
    if (file->dialect.has_header && !dialect_position(column)) {
        error_set(error, STATUS_BAD_INPUT,
                  "%s has no column '%s'; its header has: %s. In a file without a header, give "
                  "positions from 1",
                  file->name, column, span_shown((Span){known.data, known.length}, 400).text);
    } else {
        error_set(error, STATUS_BAD_INPUT,
                  "%s has no column '%s': it is read as %zu column(s) split by %s", file->name,
                  column, file->columns.count, dialect_delimiter_name(&file->dialect));
    }
    free(known.data);
    return error->status;
}

Status table_file_find(const TableFile *file, const char *column, size_t *index, Error *error) {
    size_t position = dialect_position(column);
    /* An empty file has whatever columns it is asked for. */
    if (position && (position <= file->columns.count || file->columns.count == 0)) {
        *index = position - 1;
        return STATUS_OK;
    }
    size_t found = 0;
    for (size_t i = 0; i < file->columns.count; i++) {
        if (dialect_names_match(span_of(file->columns.items[i]), span_of(column))) {
            *index = i;
            found++;
        }
    }
    if (found > 1) {
        return error_set(error, STATUS_BAD_INPUT,
                         "%s has %zu columns named '%s'; give its position, with --header",
                         file->name, found, column);
    }
    return found ? STATUS_OK : no_such_column(file, column, error);
}

Status table_file_count(const TableFile *file, Value value, uint64_t *count, Error *error) {
    int64_t number = 0;
    if (value.is_null || !decimal_to_int64(decimal_parse(value.text), &number) || number < 0 ||
        (uint64_t)number > MAX_ROWS) {
        return table_file_fail(file, error, "the count '%s' is not a whole number from 0 to 2^46",
                               span_shown(value.text, 40).text);
    }
    *count = (uint64_t)number;
    return STATUS_OK;
}

Status table_file_node(const TableFile *file, Value value, uint32_t nodes, uint32_t *node,
                       Error *error) {
    int64_t number = 0;
    if (value.is_null || !decimal_to_int64(decimal_parse(value.text), &number) || number < 0 ||
        number >= nodes) {
        return table_file_fail(
            file, error,
            "the node '%s' is not one of the %u nodes, which are numbered from 0 to %u",
            span_shown(value.text, 40).text, nodes, nodes - 1);
    }
    *node = (uint32_t)number;
    return STATUS_OK;
}

static void describe_nulls(const TableFile *file, Text *text) {
    const Dialect *dialect = &file->dialect;
    bool any_seen = file->null_spellings_seen[0] || file->null_spellings_seen[1];
    const char *before = "; NULL is ";
    for (size_t i = 0; i < dialect->null_count; i++) {
        if (!dialect->nulls_are_a_guess || !any_seen || file->null_spellings_seen[i]) {
            text_printf(text, "%s%s", before,
                        dialect->nulls[i][0] ? span_shown(span_of(dialect->nulls[i]), 20).text
                                             : "empty");
            before = " or ";
        }
    }
    text_printf(text, "%s", dialect->null_count ? "" : "; no NULLs");
}

void table_file_describe(const TableFile *file, Text *text) {
    const Dialect *dialect = &file->dialect;
    text_printf(text, "%s: delimiter %s%s%s%s; %s", span_shown(span_of(file->name), 200).text,
                dialect_delimiter_name(dialect),
                dialect->space_follows_delimiter ? " and a space" : "",
                dialect->has_quotes ? "" : ", no quoting",
                dialect->has_escapes ? ", backslash escapes" : "",
                dialect->has_header ? "header" : "no header");
    if (dialect->title_records) {
        text_printf(text, " below %zu title row(s)", dialect->title_records);
    }
    describe_nulls(file, text);
    if (file->skipped_rows) {
        text_printf(text, "; %" PRIu64 " empty row(s) skipped (see --empty-rows)",
                    file->skipped_rows);
    }
}

void table_file_close(TableFile *file) {
    source_close(&file->source);
    words_free(&file->files);
    words_free(&file->columns);
}

char *table_file_table_name(const char *path) {
    static const char *const endings[] = {"/",    ".gz",  ".csv", ".tsv",
                                          ".txt", ".tbl", ".dat", ".psv"};
    size_t end = strlen(path);
    for (size_t i = 0; i < LENGTH(endings); i++) {
        size_t length = strlen(endings[i]);
        end -=
            end > length && strncasecmp(path + end - length, endings[i], length) == 0 ? length : 0;
    }
    const char *slash = memrchr(path, '/', end);
    const char *start = slash ? slash + 1 : path;
    return strcmp(path, "-") == 0 ? memory_printf("stdin")
                                  : memory_printf("%.*s", (int)(path + end - start), start);
}
