#include "datasets/read/text/records.h"

#include "kernels/base/memory.h"

#include <stdlib.h>

enum { FEED_BYTES = 512 };

static const char TOO_LONG[] = "the row is longer than the limit of 64 MiB; is a quote left open?";

static int is_never(unsigned char byte) {
    (void)byte;
    return 0;
}

static int is_line_feed(unsigned char byte) {
    return byte == '\n';
}

static void peek_for_quote(RecordParser *parser) {
    uint64_t at = parser->next_field - parser->input_offset;
    if (at < parser->input.length) {
        parser->next_is_quoted = parser->syntax.has_quotes && parser->input.data[at] == '"';
    }
}

/* A quoted field was longer in the file by its quotes, and may span lines. */
static size_t account_for_quotes(RecordParser *parser, const char *text, size_t length) {
    size_t quotes = 2 - parser->escaped_quotes;
    parser->escaped_quotes = 0;
    for (size_t i = 0; i < length; i++) {
        quotes += text[i] == '"';
        parser->line += text[i] == '\r' || (text[i] == '\n' && (i == 0 || text[i - 1] != '\r'));
    }
    return quotes;
}

static void on_field(void *text, size_t length, void *context) {
    RecordParser *parser = context;
    if (parser->field_count == MAX_COLUMNS || parser->text.length + length > MAX_RECORD_BYTES) {
        parser->problem = parser->field_count == MAX_COLUMNS
                              ? "the row has more than the limit of 16,384 columns"
                              : TOO_LONG;
    }
    if (parser->problem || parser->stopped) {
        return;
    }
    if (parser->field_count == parser->field_capacity) {
        parser->fields = memory_grow(parser->fields, &parser->field_capacity,
                                     parser->field_count + 1, sizeof(Field));
    }
    bool quoted = parser->next_is_quoted;
    parser->fields[parser->field_count++] = (Field){parser->text.length, length, quoted};
    text_add(&parser->text, text, length);
    parser->next_field += length + 1 + (quoted ? account_for_quotes(parser, text, length) : 0);
    parser->next_is_quoted = false;
    peek_for_quote(parser);
}

static void cut_by_ruler(RecordParser *parser) {
    Span cells[MAX_RULER_COLUMNS];
    Span line = {parser->text.data, parser->text.length};
    if (parser->syntax.ruler.is_boxed) {
        line.length = box_redraw(parser->text.data, line.length);
    }
    size_t count = ruler_cut(&parser->syntax.ruler, line, cells);
    if (ruler_line_continues(&parser->syntax.ruler, line)) {
        parser->problem = "a value runs over several lines of this aligned table; export it as "
                          "CSV, as with psql --csv";
    }
    parser->fields = memory_grow(parser->fields, &parser->field_capacity, count, sizeof(Field));
    parser->field_count = count;
    for (size_t i = 0; i < count; i++) {
        parser->fields[i] = (Field){(size_t)(cells[i].data - line.data), cells[i].length, false};
    }
}

static void hand_over(RecordParser *parser, size_t field_count) {
    Record record = {parser->text.data, parser->fields, field_count, parser->record_line};
    if (!parser->problem && !parser->stopped) {
        parser->stopped = !parser->handle(parser->context, &record);
        parser->record_line = ++parser->line;
    }
}

static void hand_over_extra_returns(RecordParser *parser) {
    for (; parser->extra_returns; parser->extra_returns--) {
        hand_over(parser, 0);
    }
}

/* A line feed ends one line however many carriage returns precede it: on Windows, a writer that
 * puts CRLF into a file in text mode makes CR CR LF. */
static void on_line_end(int ending, void *context) {
    RecordParser *parser = context;
    if (parser->problem || parser->stopped) {
        return;
    }
    bool is_blank = parser->field_count == 0;
    bool follows_return = is_blank && parser->after_return;
    parser->after_return = ending == '\r';
    if (is_blank) {
        parser->next_field++;
        parser->next_is_quoted = false;
        peek_for_quote(parser);
    }
    if (follows_return) {
        parser->extra_returns = ending == '\r' ? parser->extra_returns + 1 : 0;
        return;
    }
    hand_over_extra_returns(parser);
    if (parser->syntax.ruler.columns && !is_blank) {
        cut_by_ruler(parser);
    }
    hand_over(parser, parser->field_count);
    parser->field_count = parser->text.length = 0;
}

static void set_special_characters(RecordParser *parser, bool are_on) {
    const Syntax *syntax = &parser->syntax;
    csv_set_delim(&parser->csv, are_on ? (unsigned char)syntax->delimiter : '\0');
    csv_set_quote(&parser->csv, are_on && syntax->has_quotes ? '"' : '\0');
    csv_set_term_func(&parser->csv, !are_on                  ? is_never
                                    : syntax->return_is_text ? is_line_feed
                                                             : NULL);
}

void records_open(RecordParser *parser, const Syntax *syntax, RecordHandler *handle,
                  void *context) {
    *parser = (RecordParser){.syntax = *syntax,
                             .handle = handle,
                             .context = context,
                             .line = 1,
                             .record_line = 1,
                             .last_byte = '\n'};
    csv_init(&parser->csv, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    set_special_characters(parser, true);
    csv_set_space_func(&parser->csv, is_never); /* spaces are part of a value */
    csv_set_blk_size(&parser->csv, 1 << 15);
}

static void feed_literally(RecordParser *parser, const char *byte) {
    set_special_characters(parser, false);
    csv_parse(&parser->csv, byte, 1, on_field, on_line_end, parser);
    set_special_characters(parser, true);
    parser->escaped_quotes += parser->next_is_quoted && *byte == '"';
    parser->line += !parser->next_is_quoted && *byte == '\n';
}

static uint64_t offset_in_field(const RecordParser *parser, const char *at) {
    return parser->input_offset + (uint64_t)(at - parser->input.data) - parser->next_field;
}

static void feed_plainly(RecordParser *parser, const char *at, const char *end) {
    while (at < end && !parser->problem && !parser->stopped) {
        /* libcsv cannot be stopped, so it gets a little at a time. */
        const char *pause = end - at > FEED_BYTES ? at + FEED_BYTES : end;
        at += csv_parse(&parser->csv, at, (size_t)(pause - at), on_field, on_line_end, parser);
        if (at == pause || parser->problem || parser->stopped) {
            continue;
        }
        /* A quote within an unquoted field is an inch mark. After one space it may open a field. */
        bool follows_space = offset_in_field(parser, at) == 1 &&
                             (at > parser->input.data ? at[-1] : parser->last_byte) == ' ';
        if (parser->next_is_quoted || *at != '"' || follows_space) {
            parser->problem = "a quote is unclosed, or is inside a quoted field and not doubled. "
                              "If it is written \\\", add --escapes quoted; if quotes are plain "
                              "characters in this file, add --no-quotes";
        } else {
            feed_literally(parser, at++);
        }
    }
}

/* The next byte that libcsv cannot be left to read by itself. */
static const char *find_exception(const Syntax *syntax, const char *at, const char *end) {
    bool has_escapes = syntax->escapes >= ESCAPES_QUOTED;
    if (!syntax->space_follows_delimiter) {
        const char *backslash = has_escapes ? memchr(at, '\\', (size_t)(end - at)) : NULL;
        return backslash ? backslash : end;
    }
    while (at < end && *at != ' ' && !(has_escapes && *at == '\\')) {
        at++;
    }
    return at;
}

static void feed_exception(RecordParser *parser, const char *at) {
    if (*at == ' ' && parser->field_count > 0 && offset_in_field(parser, at) == 0) {
        parser->next_field++;
        peek_for_quote(parser);
        return;
    }
    feed_plainly(parser, at, at + 1);
    parser->after_backslash =
        *at == '\\' && (parser->syntax.escapes == ESCAPES_ALL || parser->next_is_quoted);
}

bool records_feed(RecordParser *parser, Span bytes) {
    parser->input_offset += parser->input.length;
    parser->input = bytes;
    peek_for_quote(parser);
    const char *end = bytes.data + bytes.length;
    for (const char *at = bytes.data; at < end && !parser->problem && !parser->stopped;) {
        if (parser->after_backslash) {
            parser->after_backslash = false;
            feed_literally(parser, at++);
            continue;
        }
        const char *exception = find_exception(&parser->syntax, at, end);
        feed_plainly(parser, at, exception);
        if (exception < end) {
            feed_exception(parser, exception++);
        }
        at = exception;
    }
    parser->last_byte = (char)(bytes.length ? end[-1] : parser->last_byte);
    if (!parser->problem && !parser->stopped &&
        csv_get_buffer_size(&parser->csv) > MAX_RECORD_BYTES) {
        parser->problem = TOO_LONG;
    }
    return !parser->problem && !parser->stopped;
}

bool records_finish(RecordParser *parser) {
    parser->input_offset += parser->input.length;
    parser->input = (Span){0};
    if (csv_fini(&parser->csv, on_field, on_line_end, parser) != 0 && !parser->problem &&
        !parser->stopped) {
        parser->problem = "a quote is opened and never closed";
    }
    hand_over_extra_returns(parser);
    return !parser->problem && !parser->stopped;
}

void records_close(RecordParser *parser) {
    csv_free(&parser->csv);
    free(parser->text.data);
    free(parser->fields);
}

size_t record_filled_fields(const Record *record) {
    size_t filled = 0;
    for (size_t i = 0; i < record->count; i++) {
        filled += span_trimmed(record_field(record, i)).length > 0;
    }
    return filled;
}

size_t record_first_filled(const Record *record) {
    size_t column = 0;
    while (column + 1 < record->count && span_trimmed(record_field(record, column)).length == 0) {
        column++;
    }
    return column;
}

bool record_hides_rows(const Record *record, char delimiter) {
    size_t lines = 1;
    size_t cells = 0; /* of the line so far */
    for (size_t i = 0; i < record->count; i++) {
        Span text = record_field(record, i);
        bool has_lines =
            record->fields[i].quoted && text.length && memchr(text.data, '\n', text.length);
        cells++;
        for (size_t at = 0; has_lines && at < text.length; at++) {
            cells += text.data[at] == delimiter;
            if (text.data[at] == '\n') {
                if (cells != record->count) {
                    return false;
                }
                cells = 1;
                lines++;
            }
        }
    }
    return lines > 1 && cells == record->count && cells > 1;
}

/* A copy is one block: its fields, then its text. */
void record_list_add(RecordList *list, const Record *record) {
    Field last = record->count ? record->fields[record->count - 1] : (Field){0};
    size_t length = last.start + last.length;
    Field *fields = memory_resize(NULL, record->count * sizeof(Field) + length + 1, 1);
    char *text = (char *)(fields + record->count);
    if (record->count) {
        memcpy(fields, record->fields, record->count * sizeof(Field));
        memcpy(text, record->text, length);
    }
    LIST_ADD(list, (Record){text, fields, record->count, record->line});
}

void record_list_free(RecordList *list) {
    for (size_t i = 0; i < list->count; i++) {
        free((void *)list->items[i].fields);
    }
    free(list->items);
    *list = (RecordList){0};
}

static bool collect_words(void *context, const Record *record) {
    for (size_t i = 0; i < record->count; i++) {
        strings_add(context, record_field(record, i));
    }
    return true;
}

Strings csv_split(const char *line) {
    Strings words = {0};
    for (int has_quotes = 1, whole = 0; has_quotes >= 0 && !whole; has_quotes--) {
        strings_free(&words);
        RecordParser parser;
        records_open(&parser, &(Syntax){',', .has_quotes = has_quotes}, collect_words, &words);
        whole = records_feed(&parser, span_of(line)) && records_finish(&parser);
        records_close(&parser);
    }
    return words;
}

size_t csv_add_fields(Strings *fields, const char *line) {
    Strings added = csv_split(line ? line : "");
    size_t count = added.count;
    strings_add_all(fields, &added);
    strings_free(&added);
    return count;
}
