/* The part of table_file.h that turns records into rows of values. */
#include "datasets/read/table_file.h"

#include "kernels/base/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Where a column first held each of the two usual spellings of NULL. */
typedef struct {
    uint64_t lines[2];
} NullLines;

typedef struct {
    TableFile *file;
    const size_t *columns;
    size_t count;
    RowHandler *handle;
    void *context;
    Error *error;
    Value *values;
    NullLines *null_lines;
    size_t *first_use; /* per chosen column, the first choice of the same column */
    size_t records;    /* of this file, blank lines aside, until the header is past */
} Reading;

/* Undoes the escapes of PostgreSQL's COPY and ClickHouse's TSV, and returns the new length. */
static size_t unescape(char *text, size_t length) {
    static const char LETTERS[] = "btnvfr\\'";
    static const char MEANINGS[] = "\b\t\n\v\f\r\\'";
    size_t kept = 0;
    for (size_t i = 0; i < length; i++) {
        const char *letter =
            text[i] == '\\' && i + 1 < length ? strchr(LETTERS, text[i + 1]) : NULL;
        text[kept++] = (char)(letter ? MEANINGS[letter - LETTERS] : text[i]);
        i += letter != NULL;
    }
    return kept;
}

static bool is_in_quotes(Span text) {
    return text.length >= 2 && text.data[0] == '"' && text.data[text.length - 1] == '"';
}

static bool spells(Value value, const char *spelling) {
    if (!value.quoted) {
        return (value.text.length ? value.text.data[0] : '\0') == spelling[0] &&
               span_equals(value.text, spelling);
    }
    Span whole = span_of(spelling);
    return is_in_quotes(whole) && whole.length == value.text.length + 2 &&
           memcmp(spelling + 1, value.text.data, value.text.length) == 0;
}

static const char *column_name(const Reading *reading, size_t choice) {
    return reading->file->columns.items[reading->columns[choice]];
}

static void note_guessed_null(Reading *reading, size_t choice, size_t spelling) {
    TableFile *file = reading->file;
    uint64_t *lines = reading->null_lines[choice].lines;
    file->null_spellings_seen[spelling] = true;
    lines[spelling] = lines[spelling] ? lines[spelling] : file->line;
    if (lines[0] && lines[1]) {
        table_file_fail(file, reading->error,
                        "column %s holds both an empty field (line %" PRIu64
                        ") and \\N (line %" PRIu64
                        "), and either could be NULL; say which with --%snull '' or --%snull '\\N'",
                        column_name(reading, choice), lines[0], lines[1], file->side, file->side);
    }
}

static Value read_value(Reading *reading, const Record *record, size_t choice) {
    const TableFile *file = reading->file;
    const Dialect *dialect = &file->dialect;
    Field field = record->fields[reading->columns[choice]];
    if (dialect->space_follows_delimiter && reading->columns[choice] > 0 && !field.quoted &&
        field.length && record->text[field.start] == ' ') {
        field = (Field){field.start + 1, field.length - 1, false};
    }
    Value value = {{record->text + field.start, field.length}, false, field.quoted};
    for (size_t i = 0; i < dialect->null_count; i++) {
        if (spells(value, dialect->nulls[i])) {
            if (dialect->nulls_are_a_guess) {
                note_guessed_null(reading, choice, i);
            }
            return (Value){.text = {value.text.data, 0}, .is_null = true};
        }
    }
    if (dialect->has_escapes) {
        value.text.length = unescape(record->text + field.start, field.length);
    }
    if (dialect->escapes_are_a_guess && value.text.length != field.length) {
        table_file_fail(file, reading->error,
                        "a backslash in column %s may or may not be an escape; add --format "
                        "postgres-text if it is, or --format spreadsheet",
                        column_name(reading, choice));
    } else if (dialect->quoting_is_a_guess && is_in_quotes(value.text)) {
        table_file_fail(file, reading->error,
                        "the quotes in %s may or may not be part of the value; add --no-quotes if "
                        "they are, or --format spreadsheet",
                        span_shown(value.text, 40).text);
    } else if (!span_is_utf8(value.text)) {
        table_file_fail(file, reading->error,
                        "'%s' in column %s is not UTF-8; convert the file, as with: iconv -f "
                        "WINDOWS-1252 -t UTF-8",
                        span_shown(value.text, 40).text, column_name(reading, choice));
    }
    return value;
}

static void deliver(Reading *reading, const Record *record) {
    for (size_t choice = 0; choice < reading->count; choice++) {
        size_t first = reading->first_use[choice];
        reading->values[choice] =
            first < choice ? reading->values[first] : read_value(reading, record, choice);
    }
    if (reading->error->status == STATUS_OK) {
        reading->file->rows++;
        reading->handle(reading->context, reading->values, reading->error);
    }
}

static bool is_empty_row(const Record *record) {
    for (size_t i = 0; i < record->count; i++) {
        if (record->fields[i].quoted || span_trimmed(record_field(record, i)).length) {
            return false;
        }
    }
    return true;
}

/* Every file of a folder repeats the header. */
static void check_header(Reading *reading, const Record *record) {
    const Words *columns = &reading->file->columns;
    bool same = record->count == columns->count;
    for (size_t i = 0; same && i < record->count; i++) {
        Span name = span_trimmed(record_field(record, i));
        same = name.length == 0 || dialect_names_match(name, span_of(columns->items[i]));
    }
    if (!same) {
        table_file_fail(reading->file, reading->error,
                        "the header differs from that of the folder's other files");
    }
}

static void take_row(Reading *reading, const Record *record) {
    static const Field EMPTY_FIELD;
    static char no_text[1];
    TableFile *file = reading->file;
    size_t width = file->columns.count;
    if (file->dialect.has_escapes && record->count == 1 &&
        span_equals(record_field(record, 0), "\\.")) {
        return; /* COPY's mark for the end of the data */
    }
    /* In a file of one column, a blank line is a row with an empty field. */
    Record blank = {no_text, &EMPTY_FIELD, 1, record->line};
    record = width == 1 && record->count == 0 ? &blank : record;
    if (is_empty_row(record) && (record->count != width || !file->dialect.keeps_empty_rows)) {
        file->skipped_rows++;
    } else if (record->count != width) {
        table_file_fail(file, reading->error,
                        "the row has %zu field(s), but the %s has %zu (delimiter: %s)",
                        record->count, file->dialect.has_header ? "header" : "first row", width,
                        dialect_delimiter_name(&file->dialect));
    } else {
        deliver(reading, record);
    }
}

static bool on_record(void *context, const Record *record) {
    Reading *reading = context;
    const Dialect *dialect = &reading->file->dialect;
    reading->file->line = record->line;
    if (!dialect->has_header || reading->records > dialect->title_records) {
        take_row(reading, record);
    } else if (record->count > 0 && reading->records++ == dialect->title_records) {
        check_header(reading, record);
    }
    return reading->error->status == STATUS_OK;
}

static void read_source(Reading *reading) {
    TableFile *file = reading->file;
    RecordParser parser;
    records_open(&parser, file->dialect.delimiter, file->dialect.has_quotes, on_record, reading);
    reading->records = 0;
    while (file->source.block.length && records_feed(&parser, file->source.block)) {
        source_next(&file->source);
    }
    if (!file->source.problem && !parser.problem) {
        records_finish(&parser);
    }
    const char *problem = parser.problem ? parser.problem : file->source.problem;
    if (problem) {
        file->line = parser.record_line;
        table_file_fail(file, reading->error, "%s", problem);
    }
    records_close(&parser);
}

Status table_file_read(TableFile *file, const size_t *columns, size_t count, RowHandler *handle,
                       void *context, Error *error) {
    Reading reading = {.file = file,
                       .columns = columns,
                       .count = count,
                       .handle = handle,
                       .context = context,
                       .error = error};
    reading.values = memory_new(count, sizeof(Value));
    reading.null_lines = memory_new(count, sizeof(NullLines));
    reading.first_use = memory_new(count, sizeof(size_t));
    for (size_t choice = 0; choice < count; choice++) {
        while (columns[reading.first_use[choice]] != columns[choice]) {
            reading.first_use[choice]++;
        }
    }
    /* A single file is open already, and may be a pipe. */
    for (size_t part = 0; part < file->files.count && error->status == STATUS_OK; part++) {
        if (file->files.count == 1 || table_file_open_part(file, part, error) == STATUS_OK) {
            read_source(&reading);
        }
    }
    free(reading.values);
    free(reading.null_lines);
    free(reading.first_use);
    return error->status;
}
