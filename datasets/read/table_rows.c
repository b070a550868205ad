/* The part of table_file.h that turns records into rows of values. */
#include "datasets/read/table_file.h"

#include "datasets/keys/vocabulary.h"
#include "datasets/read/asides.h"
#include "kernels/base/heartbeat.h"
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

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

    /* Of the part that is open. */
    size_t *fields; /* per chosen column, its field, or IN_FOLDER_NAME */
    Words folder_names, folder_values;
    size_t width, headings_to_skip;
    bool is_in_tail;
    RecordList tail; /* waits for the end of the file, which shows what is a footer */
} Reading;

static const size_t IN_FOLDER_NAME = SIZE_MAX;

/* Undoes the escapes of PostgreSQL, MySQL and ClickHouse or, without `has_letters`, of Spark.
 * Returns the new length. */
static size_t unescape(char *text, size_t length, char delimiter, bool has_letters) {
    static const char LETTERS[] = "\\\"btnvfr'\t\n\r";
    static const char MEANINGS[] = "\\\"\b\t\n\v\f\r'\t\n\r";
    size_t kept = 0;
    for (size_t i = 0; i < length; i++) {
        char next = (char)(text[i] == '\\' && i + 1 < length ? text[i + 1] : '\0');
        bool is_known = next && (has_letters || next == '\\' || next == '"');
        const char *letter = is_known ? strchr(LETTERS, next) : NULL;
        bool is_escape = letter || (next && next == delimiter && has_letters);
        text[kept++] = (char)(letter ? MEANINGS[letter - LETTERS] : is_escape ? next : text[i]);
        i += is_escape;
    }
    return kept;
}

static bool is_in_quotes(Span text) {
    return text.length >= 2 && text.data[0] == '"' && text.data[text.length - 1] == '"';
}

static bool spells(Span text, bool quoted, const char *spelling) {
    if (!quoted) {
        return (text.length ? text.data[0] : '\0') == spelling[0] && span_equals(text, spelling);
    }
    Span whole = span_of(spelling);
    return is_in_quotes(whole) && whole.length == text.length + 2 &&
           memcmp(spelling + 1, text.data, text.length) == 0;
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

static void check_text(Reading *reading, const Value *value, size_t written_length, size_t choice) {
    const TableFile *file = reading->file;
    if (file->dialect.escapes_are_a_guess && value->text.length != written_length) {
        table_file_fail(file, reading->error,
                        "a backslash in column %s may or may not be an escape; add --%sescapes all "
                        "if it is, or --%sescapes none",
                        column_name(reading, choice), file->side, file->side);
    } else if (file->dialect.quoting_is_a_guess && is_in_quotes(value->text)) {
        table_file_fail(file, reading->error,
                        "the quotes in %s may or may not be part of the value; add --no-quotes if "
                        "they are, or --format spreadsheet",
                        span_shown(value->text, 40).text);
    } else if (!value->is_ascii && !span_is_utf8(value->text)) {
        table_file_fail(file, reading->error,
                        "'%s' in column %s is not UTF-8; convert the file, as with: iconv -f "
                        "WINDOWS-1252 -t UTF-8",
                        span_shown(value->text, 40).text, column_name(reading, choice));
    }
}

/* The value is filled in place: copying it whole just after its flags were set stalls the core. */
static void read_value(Reading *reading, const Record *record, size_t choice) {
    const Dialect *dialect = &reading->file->dialect;
    Field field = record->fields[reading->fields[choice]];
    Span text = {record->text + field.start, field.length};
    text = reading->file->outline.is_padded && !field.quoted ? span_trimmed(text) : text;
    Value *value = &reading->values[choice];
    for (size_t i = 0; i < dialect->null_count; i++) {
        if (spells(text, field.quoted, dialect->nulls[i])) {
            if (dialect->nulls_are_a_guess) {
                note_guessed_null(reading, choice, i);
            }
            *value = (Value){.text = {text.data, 0},
                             .is_null = true,
                             .may_be_text = dialect->empty_may_be_text && text.length == 0};
            return;
        }
    }
    size_t written_length = text.length;
    bool has_letters = dialect->undoes_escapes || dialect->syntax.escapes == ESCAPES_ALL;
    if (has_letters || (field.quoted && dialect->syntax.escapes == ESCAPES_QUOTED)) {
        text.length = unescape(record->text + (text.data - record->text), text.length,
                               dialect->syntax.delimiter, has_letters);
    }
    *value = (Value){text, .quoted = field.quoted, .may_be_null = dialect->nulls_are_a_guess,
                     .is_ascii = span_is_ascii(text)};
    if (!value->is_ascii || text.length != written_length || dialect->quoting_is_a_guess) {
        check_text(reading, value, written_length, choice);
    }
}

static void deliver(Reading *reading, const Record *record) {
    for (size_t choice = 0; choice < reading->count; choice++) {
        size_t first = reading->first_use[choice];
        if (first < choice) {
            reading->values[choice] = reading->values[first];
        } else if (reading->fields[choice] != IN_FOLDER_NAME) {
            read_value(reading, record, choice);
        }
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

/* Whether to leave the record out. Where that is the user's to say, it fails. */
static bool skips(Reading *reading, const Record *record, Aside aside) {
    TableFile *file = reading->file;
    RowChoice choice = file->options.odd_rows;
    if (!aside.what || (choice == ROWS_KEEP && record->count == reading->width)) {
        return false;
    }
    if (!aside.is_certain && choice != ROWS_SKIP) {
        file->line = record->line;
        table_file_fail(file, reading->error,
                        "the row with '%s' may be %s; add --%sodd-rows skip to leave it out, or "
                        "--%sodd-rows keep",
                        span_shown(record_field(record, record_first_filled(record)), 40).text,
                        aside.what, file->side, file->side);
    }
    file->skipped_asides++;
    return true;
}

static void fail_as_ragged(Reading *reading, const Record *record) {
    const TableFile *file = reading->file;
    Field last = record->fields[record->count - 1];
    bool may_escape = file->dialect.syntax.escapes == ESCAPES_DETECT &&
                      memchr(record->text, '\\', last.start + last.length);
    table_file_fail(
        file, reading->error, "the row has %zu field(s), but the %s has %zu (delimiter: %s)%s",
        record->count, file->has_header ? "header" : "first row", reading->width,
        dialect_delimiter_name(&file->dialect),
        may_escape ? "; if a backslash protects the next character, add --escapes all" : "");
}

static void take_row(Reading *reading, const Record *record) {
    static const Field EMPTY_FIELD;
    static char no_text[1];
    TableFile *file = reading->file;
    const Outline *outline = &file->outline;
    file->line = record->line;
    /* In a file of one column, a blank line is a row with an empty field. */
    Record blank = {no_text, &EMPTY_FIELD, 1, record->line};
    record = reading->width == 1 && record->count == 0 && !outline->is_padded ? &blank : record;
    if (is_empty_row(record)) {
        if (record->count && record->count == reading->width && file->keeps_empty_rows) {
            deliver(reading, record);
        } else {
            file->skipped_rows++;
        }
    } else if (outline->width && aside_is_possible(outline, record) &&
               skips(reading, record, aside_in_body(outline, record))) {
        return;
    } else if (record->count != reading->width) {
        fail_as_ragged(reading, record);
    } else {
        deliver(reading, record);
    }
}

static bool on_record(void *context, const Record *record) {
    Reading *reading = context;
    if (reading->headings_to_skip) {
        reading->headings_to_skip -= record->count > 0;
    } else if (reading->is_in_tail) {
        record_list_add(&reading->tail, record);
    } else {
        take_row(reading, record);
    }
    return reading->error->status == STATUS_OK;
}

/* How many records of the tail come before the footer. */
static size_t find_footer(Reading *reading) {
    const TableFile *file = reading->file;
    size_t end = reading->tail.count;
    for (size_t i = end; i-- > 0 && file->outline.width;) {
        const Record *record = &reading->tail.items[i];
        if (is_empty_row(record)) {
            continue;
        }
        Span first = record_field(record, 0);
        bool follows_blank_line = i > 0 && record[-1].count == 0;
        bool ends_copy =
            record->count == 1 && !record->fields[0].quoted && span_equals(first, "\\.");
        Aside aside = ends_copy ? (Aside){"COPY's mark for the end", true}
                                : aside_at_end(&file->outline, record, follows_blank_line);
        if (!skips(reading, record, aside)) {
            break;
        }
        /* A blank line above psql's footer is a NULL; other clients leave one for the eye. */
        end = i - (follows_blank_line && span_matches_any(first, "*affected)|*selected."));
    }
    return end;
}

static void read_part(Reading *reading) {
    TableFile *file = reading->file;
    Source *source = &file->source;
    RecordParser parser;
    records_open(&parser, &file->dialect.syntax, on_record, reading);
    reading->headings_to_skip = file->outline.headings.count;
    reading->is_in_tail = false;
    while (!source->is_last && source->block.length && records_feed(&parser, source->block)) {
        source_next(source);
        heartbeat();
    }
    size_t body = source->block.length - min_u64(source->block.length, SOURCE_TAIL_BYTES);
    if (source->is_last && records_feed(&parser, (Span){source->block.data, body})) {
        reading->is_in_tail = true;
        if (records_feed(&parser, (Span){source->block.data + body, source->block.length - body})) {
            records_finish(&parser);
        }
    }
    const char *problem = parser.problem ? parser.problem : source->problem;
    Error *error = reading->error;
    size_t end = problem ? reading->tail.count : find_footer(reading);
    for (size_t i = 0; i < end && error->status == STATUS_OK; i++) {
        take_row(reading, &reading->tail.items[i]);
    }
    if (problem) {
        file->line = parser.record_line;
        table_file_fail(file, error, "%s", problem);
    }
    record_list_free(&reading->tail);
    records_close(&parser);
}

/* The index of the name, which is `likely` unless the columns are in another order. */
static size_t find_name(const Words *names, const char *name, size_t likely) {
    for (size_t i = 0; i <= names->count; i++) {
        size_t index = i ? i - 1 : likely;
        if (index < names->count &&
            dialect_names_match(span_of(names->items[index]), span_of(name))) {
            return index;
        }
    }
    return names->count;
}

/* Finds each chosen column in the open part: by name if it has a header, or in its path. */
static Status locate_columns(Reading *reading, size_t part) {
    TableFile *file = reading->file;
    const Words *names = &file->outline.names;
    words_free(&reading->folder_names);
    words_free(&reading->folder_values);
    parts_folder_columns(&file->parts, part, &reading->folder_names, &reading->folder_values);
    reading->width = file->has_header ? file->outline.width : file->own_columns;
    for (size_t choice = 0; choice < reading->count && reading->width; choice++) {
        size_t column = reading->columns[choice];
        const char *name = column_name(reading, choice);
        reading->fields[choice] = file->has_header ? find_name(names, name, column) : column;
        if (reading->fields[choice] < reading->width) {
            continue;
        }
        size_t folder = find_name(&reading->folder_names, name, 0);
        if (folder == reading->folder_names.count) {
            return error_set(reading->error, STATUS_BAD_INPUT,
                             "%s has no column '%s': its header or path differs from that of the "
                             "folder's other files",
                             file->source.name, name);
        }
        Span text = span_of(reading->folder_values.items[folder]);
        reading->fields[choice] = IN_FOLDER_NAME;
        reading->values[choice] = (Value){text, .is_null = text.length == 0};
        for (size_t i = 0; i < file->options.null_count; i++) {
            reading->values[choice].is_null |= span_equals(text, file->options.nulls[i]);
        }
        reading->values[choice].text.length *= !reading->values[choice].is_null;
        check_text(reading, &reading->values[choice], reading->values[choice].text.length, choice);
    }
    return reading->error->status;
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
    reading.fields = memory_new(count, sizeof(size_t));
    reading.first_use = memory_new(count, sizeof(size_t));
    for (size_t choice = 0; choice < count; choice++) {
        while (columns[reading.first_use[choice]] != columns[choice]) {
            reading.first_use[choice]++;
        }
    }
    /* A single file is open already, and may be a pipe. */
    size_t parts = file->parts.paths.count;
    for (size_t part = 0; part < parts && error->status == STATUS_OK; part++) {
        if ((parts == 1 || table_file_open_part(file, part, error) == STATUS_OK) &&
            locate_columns(&reading, part) == STATUS_OK) {
            file->skipped_asides += file->outline.headings.count - file->outline.title_records -
                                    (file->outline.headings.count > 0);
            read_part(&reading);
        }
    }
    words_free(&reading.folder_names);
    words_free(&reading.folder_values);
    free(reading.fields);
    free(reading.values);
    free(reading.null_lines);
    free(reading.first_use);
    return error->status;
}
