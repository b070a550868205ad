/* Turns the records of a split of text into rows of values, and leaves out those that are none. */
#include "datasets/read/text/text_reading.h"

#include "datasets/read/text/outline.h"
#include "datasets/values/vocabulary.h"
#include "kernels/base/numbers.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { HELD_BYTES = 64 << 10 };

void text_rows_fail(const TextRows *reading, const char *format, ...) {
    char problem[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    RowBatch place = reading->batch;
    place.lines = &(uint64_t){reading->line};
    row_batch_fail(&place, 0, &reading->job->error, "%s", problem);
}

static bool has_failed(const TextRows *reading) {
    return reading->job->error.status != STATUS_OK;
}

void text_rows_flush(TextRows *reading) {
    SplitJob *job = reading->job;
    Error error;
    error.status = STATUS_OK;
    if (reading->batch.rows &&
        job->sink->take(job->sink->context, job->piece, &reading->batch, &error) != STATUS_OK) {
        job->error = error;
    }
    job->tally->rows += reading->batch.rows;
    reading->batch.rows = reading->held.length = 0;
}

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

static const char *column_name(const TextRows *reading, size_t choice) {
    return reading->part->file.columns.items[reading->request->columns[choice]];
}

static void note_guessed_null(TextRows *reading, size_t choice, size_t spelling) {
    const TableFile *file = &reading->part->file;
    uint64_t *lines = reading->job->tally->null_lines[choice];
    lines[spelling] = lines[spelling] ? lines[spelling] : reading->line;
    if (lines[0] && lines[1]) {
        text_rows_fail(reading,
                       "column %s holds both an empty field (line %" PRIu64
                       ") and \\N (line %" PRIu64
                       "), and either could be NULL; say which with --%snull '' or --%snull '\\N'",
                       column_name(reading, choice), lines[0], lines[1], file->side, file->side);
    }
}

static void check_text(TextRows *reading, const Value *value, size_t written_length,
                       size_t choice) {
    const TableFile *file = &reading->part->file;
    if (file->dialect.escapes_are_a_guess && value->text.length != written_length) {
        text_rows_fail(reading,
                       "a backslash in column %s may or may not be an escape; add --%sescapes all "
                       "if it is, or --%sescapes none",
                       column_name(reading, choice), file->side, file->side);
    } else if (file->dialect.quoting_is_a_guess && is_in_quotes(value->text)) {
        text_rows_fail(reading,
                       "the quotes in %s may or may not be part of the value; add --no-quotes if "
                       "they are, or --format spreadsheet",
                       span_shown(value->text, 40).text);
    } else if (!value->is_ascii && !span_is_utf8(value->text)) {
        text_rows_fail(reading,
                       "'%s' in column %s is not UTF-8; convert the file, as with: iconv -f "
                       "WINDOWS-1252 -t UTF-8",
                       span_shown(value->text, 40).text, column_name(reading, choice));
    }
}

static bool is_opaque(const TextRows *reading, size_t choice) {
    return choice + reading->request->opaque_count >= reading->request->count;
}

/* The value is filled in place: copying it whole just after its flags were set stalls the core. */
static inline void set_value(Value *value, Span text, bool quoted, const Dialect *dialect,
                             bool is_ascii) {
    *value = (Value){text, .quoted = quoted, .may_be_null = dialect->nulls_are_a_guess,
                     .is_always_quoted = dialect->quotes_every_field, .is_ascii = is_ascii};
    value->is_integer = integer_parse(text, &value->integer);
}

static void read_value(TextRows *reading, char *record_text, Field field, size_t choice,
                       Value *value) {
    const Dialect *dialect = &reading->part->file.dialect;
    Span text = {record_text + field.start, field.length};
    text = reading->part->file.outline.is_padded && !field.quoted ? span_trimmed(text) : text;
    for (size_t i = 0; i < dialect->null_count; i++) {
        if (spells(text, field.quoted, dialect->nulls[i])) {
            if (dialect->nulls_are_a_guess && !is_opaque(reading, choice)) {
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
        text.length = unescape(record_text + (text.data - record_text), text.length,
                               dialect->syntax.delimiter, has_letters);
    }
    set_value(value, text, field.quoted, dialect, span_is_ascii(text));
    if ((!value->is_ascii || text.length != written_length || dialect->quoting_is_a_guess) &&
        !is_opaque(reading, choice)) {
        check_text(reading, value, written_length, choice);
    }
}

static void end_row(TextRows *reading, size_t bytes) {
    if (!has_failed(reading)) {
        reading->batch.bytes[reading->batch.rows] = (uint32_t)bytes;
        reading->batch.lines[reading->batch.rows++] = reading->line;
    }
    if (reading->batch.rows == reading->batch.stride) {
        text_rows_flush(reading);
    }
}

/* As it was written, but for escapes. */
static size_t record_bytes(const Record *record) {
    size_t bytes = record->count;
    for (size_t i = 0; i < record->count; i++) {
        bytes += record->fields[i].length + 2 * (size_t)record->fields[i].quoted;
    }
    return bytes;
}

/* The parser's record does not last, so the values are made from a copy. */
static void deliver(TextRows *reading, const Record *record) {
    Text *held = &reading->held;
    size_t stride = reading->batch.stride;
    Field last = record->fields[record->count - 1];
    size_t start = record->fields[0].start;
    size_t length = last.start + last.length - start;
    if (held->length + length >= held->capacity) {
        text_rows_flush(reading);
        held->data = memory_grow(held->data, &held->capacity, max_u64(length + 1, HELD_BYTES), 1);
    }
    char *text = held->data + held->length;
    text_add(held, record->text + start, length);
    Value *values = reading->batch.values + reading->batch.rows;
    for (size_t choice = 0; choice < reading->request->count; choice++) {
        size_t place = reading->part->places.fields[choice];
        if (reading->first_use[choice] < choice) {
            values[choice * stride] = values[reading->first_use[choice] * stride];
        } else if (place != IN_FOLDER_NAME) {
            Field field = record->fields[place];
            field.start -= start;
            read_value(reading, text, field, choice, &values[choice * stride]);
        }
    }
    end_row(reading, record_bytes(record));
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
static bool skips(TextRows *reading, const Record *record, NonRow non_row) {
    const TableFile *file = &reading->part->file;
    RowChoice choice = file->options.odd_rows;
    if (!non_row.what || (choice == ROWS_KEEP && record->count == reading->part->width)) {
        return false;
    }
    if (!non_row.is_certain && choice != ROWS_SKIP) {
        reading->line = record->line;
        text_rows_fail(reading,
                       "the row with '%s' may be %s; add --%sodd-rows skip to leave it out, or "
                       "--%sodd-rows keep",
                       span_shown(record_field(record, record_first_filled(record)), 40).text,
                       non_row.what, file->side, file->side);
    }
    reading->job->tally->skipped_non_rows++;
    return true;
}

static void fail_as_ragged(TextRows *reading, const Record *record) {
    const TableFile *file = &reading->part->file;
    Field last = record->fields[record->count - 1];
    bool may_escape = file->dialect.syntax.escapes == ESCAPES_DETECT &&
                      memchr(record->text, '\\', last.start + last.length);
    text_rows_fail(reading, "the row has %zu field(s), but the %s has %zu (delimiter: %s)%s",
                   record->count, file->has_header ? "header" : "first row", reading->part->width,
                   dialect_delimiter_name(&file->dialect),
                   may_escape ? "; if a backslash protects the next character, add --escapes all"
                              : "");
}

static void take_row(TextRows *reading, const Record *record) {
    static const Field EMPTY_FIELD;
    static char no_text[1];
    const TableFile *file = &reading->part->file;
    const Outline *outline = &file->outline;
    reading->line = record->line;
    /* In a file of one column, a blank line is a row with an empty field. */
    Record blank = {no_text, &EMPTY_FIELD, 1, record->line};
    record =
        reading->part->width == 1 && record->count == 0 && !outline->is_padded ? &blank : record;
    if (is_empty_row(record)) {
        if (record->count && record->count == reading->part->width && file->keeps_empty_rows) {
            deliver(reading, record);
        } else {
            reading->job->tally->skipped_rows++;
        }
    } else if (outline->width &&
               (record->count != outline->width ||
                non_row_is_possible(outline, record_field(record, 0))) &&
               skips(reading, record, non_row_in_body(outline, record))) {
        return;
    } else if (record->count != reading->part->width) {
        fail_as_ragged(reading, record);
    } else if (file->dialect.quotes_may_be_stray &&
               record_hides_rows(record, file->dialect.syntax.delimiter)) {
        text_rows_fail(reading,
                       "quotes join several lines here, each of which could be a row; add "
                       "--no-quotes if they are plain characters, or --format spreadsheet");
    } else {
        deliver(reading, record);
    }
}

bool text_rows_take_record(void *context, const Record *record) {
    TextRows *reading = context;
    if (reading->headings_to_skip) {
        reading->headings_to_skip -= record->count > 0;
    } else if (reading->is_in_tail) {
        record_list_add(&reading->tail, record);
    } else {
        take_row(reading, record);
    }
    return !has_failed(reading);
}

/* How many records of the tail come before the footer. */
static size_t find_footer(TextRows *reading) {
    const TableFile *file = &reading->part->file;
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
        NonRow non_row = ends_copy ? (NonRow){"COPY's mark for the end", true}
                                   : non_row_at_end(&file->outline, record, follows_blank_line);
        if (!skips(reading, record, non_row)) {
            break;
        }
        /* A blank line above psql's footer is a NULL; other clients leave one for the eye. */
        end = i - (follows_blank_line && span_matches_any(first, "*affected)|*selected."));
    }
    return end;
}

void text_rows_take_tail(TextRows *reading, bool is_whole) {
    size_t end = is_whole ? find_footer(reading) : reading->tail.count;
    for (size_t i = 0; i < end && !has_failed(reading); i++) {
        take_row(reading, &reading->tail.items[i]);
    }
}

/* Most rows are cleared by their first field, and most values are their fields as they stand. */
static inline bool take_ordinary_row(TextRows *reading, const PlainLines *lines, size_t line) {
    const TextPart *part = reading->part;
    Field first = plain_lines_field(lines, line, 0);
    if (first.length == 0 || lines->text[first.start] == ' ' ||
        non_row_is_possible(&part->file.outline, (Span){lines->text + first.start, first.length})) {
        return false;
    }
    size_t stride = reading->batch.stride;
    Value *values = reading->batch.values + reading->batch.rows;
    for (size_t choice = 0, count = reading->request->count; choice < count; choice++) {
        size_t place = part->places.fields[choice];
        if (reading->first_use[choice] < choice) {
            values[choice * stride] = values[reading->first_use[choice] * stride];
        } else if (place != IN_FOLDER_NAME) {
            Field field = plain_lines_field(lines, line, place);
            Span text = {lines->text + field.start, field.length};
            if (reading->is_suspect[(unsigned char)(text.length ? text.data[0] : 0)] ||
                (!lines->is_ascii && !span_is_ascii(text)) ||
                (lines->has_backslashes && memchr(text.data, '\\', text.length))) {
                read_value(reading, lines->text, field, choice, &values[choice * stride]);
            } else {
                set_value(&values[choice * stride], text, field.quoted, &part->file.dialect, true);
            }
        }
    }
    end_row(reading, lines->ends[(line + 1) * lines->width] - lines->ends[line * lines->width]);
    return true;
}

void text_rows_take_plain(TextRows *reading, const PlainLines *lines, uint64_t first_line) {
    PlainLines own = *lines;
    for (size_t line = 0; line < own.count && !has_failed(reading); line++) {
        reading->line = first_line + line;
        if (own.has_doubled_quotes || !take_ordinary_row(reading, &own, line)) {
            Record record = plain_lines_record(lines, line, reading->fields);
            record.line = reading->line;
            take_row(reading, &record);
        }
    }
}

void text_rows_open(TextRows *reading) {
    const TextPart *part = reading->part;
    const Dialect *dialect = &part->file.dialect;
    const ScanRequest *request = reading->request;
    reading->batch = row_batch_open(request->count, &part->places, part->file.source.name, "line");
    reading->fields = memory_resize(NULL, part->width, sizeof(Field));
    reading->first_use = memory_new(request->count, sizeof(size_t));
    for (size_t choice = 0; choice < request->count && part->width; choice++) {
        while (request->columns[reading->first_use[choice]] != request->columns[choice]) {
            reading->first_use[choice]++;
        }
    }
    reading->is_suspect[0] = true;
    reading->is_suspect['"'] = dialect->quoting_is_a_guess;
    for (size_t i = 0; i < dialect->null_count; i++) {
        const char *spelling = dialect->nulls[i];
        reading->is_suspect[(unsigned char)spelling[0]] = true;
        reading->is_suspect[(unsigned char)spelling[spelling[0] == '"']] = true;
    }
}

void text_rows_close(TextRows *reading) {
    record_list_free(&reading->tail);
    row_batch_close(&reading->batch);
    free(reading->fields);
    free(reading->first_use);
    free(reading->held.data);
}
