#include "datasets/read/records.h"

#include "kernels/base/memory.h"

#include <stdlib.h>

static const char TOO_LONG[] = "the row is longer than the limit of 64 MiB; is a quote left open?";

/* Spaces are part of a value. */
static int is_never_space(unsigned char byte) {
    (void)byte;
    return 0;
}

static void peek_for_quote(RecordParser *parser) {
    uint64_t at = parser->next_field - parser->input_offset;
    if (at < parser->input.length) {
        parser->next_is_quoted = parser->has_quotes && parser->input.data[at] == '"';
    }
}

/* A quoted field was longer in the file by its quotes, and may span lines. */
static size_t account_for_quotes(RecordParser *parser, const char *text, size_t length) {
    size_t quotes = 2;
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

static void on_line_end(int ending, void *context) {
    RecordParser *parser = context;
    if (parser->problem || parser->stopped) {
        return;
    }
    bool is_blank = parser->field_count == 0;
    bool finishes_crlf = is_blank && ending == '\n' && parser->after_return;
    parser->after_return = ending == '\r';
    if (is_blank) {
        parser->next_field++;
        parser->next_is_quoted = false;
        peek_for_quote(parser);
    }
    if (!finishes_crlf) {
        Record record = {parser->text.data, parser->fields, parser->field_count,
                         parser->record_line};
        parser->stopped = !parser->handle(parser->context, &record);
        parser->record_line = ++parser->line;
        parser->field_count = parser->text.length = 0;
    }
}

void records_open(RecordParser *parser, char delimiter, bool has_quotes, RecordHandler *handle,
                  void *context) {
    *parser = (RecordParser){.handle = handle,
                             .context = context,
                             .line = 1,
                             .record_line = 1,
                             .has_quotes = has_quotes};
    csv_init(&parser->csv, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    csv_set_delim(&parser->csv, (unsigned char)delimiter);
    csv_set_quote(&parser->csv, has_quotes ? '"' : '\0');
    csv_set_space_func(&parser->csv, is_never_space);
    csv_set_blk_size(&parser->csv, 1 << 20);
}

bool records_feed(RecordParser *parser, Span bytes) {
    parser->input_offset += parser->input.length;
    parser->input = bytes;
    peek_for_quote(parser);
    size_t parsed =
        csv_parse(&parser->csv, bytes.data, bytes.length, on_field, on_line_end, parser);
    if (!parser->problem && !parser->stopped) {
        if (parsed < bytes.length) {
            parser->problem = "a quote is unclosed, or is inside a field and not doubled; if "
                              "quotes are plain characters in this file, add --no-quotes";
        } else if (csv_get_buffer_size(&parser->csv) > MAX_RECORD_BYTES) {
            parser->problem = TOO_LONG;
        }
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
    return !parser->problem && !parser->stopped;
}

void records_close(RecordParser *parser) {
    csv_free(&parser->csv);
    free(parser->text.data);
    free(parser->fields);
}

void words_add(Words *words, Span word) {
    words->items = memory_grow(words->items, &words->capacity, words->count + 1, sizeof(char *));
    words->items[words->count++] = memory_printf("%.*s", (int)word.length, word.data);
}

static bool collect_words(void *context, const Record *record) {
    for (size_t i = 0; i < record->count; i++) {
        words_add(context, record_field(record, i));
    }
    return true;
}

Words words_split(const char *line) {
    Words words = {0};
    for (int has_quotes = 1, whole = 0; has_quotes >= 0 && !whole; has_quotes--) {
        words_free(&words);
        RecordParser parser;
        records_open(&parser, ',', has_quotes, collect_words, &words);
        whole = records_feed(&parser, span_of(line)) && records_finish(&parser);
        records_close(&parser);
    }
    return words;
}

size_t words_add_list(Words *words, const char *line) {
    Words added = words_split(line ? line : "");
    size_t count = added.count;
    for (size_t i = 0; i < count; i++) {
        words_add(words, span_of(added.items[i]));
    }
    words_free(&added);
    return count;
}

void words_free(Words *words) {
    for (size_t i = 0; i < words->count; i++) {
        free(words->items[i]);
    }
    free(words->items);
    *words = (Words){0};
}
