/* The part of dialect.h that takes a file's first records, and finds names in them. */
#include "datasets/read/text/dialect.h"

#include "datasets/values/vocabulary.h"
#include "kernels/base/memory.h"

#include <stdlib.h>
#include <utf8proc.h>

enum { SAMPLE_RECORDS = 1000 };

size_t dialect_position(const char *column) {
    Span digits = span_trimmed(span_of(column));
    bool is_number = digits.length > 0 && strspn(digits.data, "0123456789") == digits.length;
    return is_number ? strtoull(digits.data, NULL, 10) : 0;
}

size_t dialect_count_names(const Strings *columns) {
    size_t names = 0;
    for (size_t i = 0; i < columns->count; i++) {
        names += dialect_position(columns->items[i]) == 0;
    }
    return names;
}

/* Takes the next character that is not to be ignored off `text`, in lower case; 0 at the end. */
static int32_t next_lower(Span *text, const char *ignored) {
    while (text->length && strchr(ignored, text->data[0])) {
        *text = (Span){text->data + 1, text->length - 1};
    }
    if (text->length == 0) {
        return 0;
    }
    utf8proc_int32_t character = 0;
    utf8proc_ssize_t length = utf8proc_iterate((const utf8proc_uint8_t *)text->data,
                                               (utf8proc_ssize_t)text->length, &character);
    if (length < 1) {
        character = (unsigned char)text->data[0];
        length = 1;
    }
    *text = (Span){text->data + length, text->length - (size_t)length};
    return utf8proc_tolower(character);
}

static bool names_agree(Span a, Span b, const char *ignored) {
    for (int32_t character = 1; character;) {
        if ((character = next_lower(&a, ignored)) != next_lower(&b, ignored)) {
            return false;
        }
    }
    return true;
}

bool dialect_names_match(Span a, Span b) {
    return names_agree(span_trimmed(a), span_trimmed(b), "");
}

size_t dialect_find_name(const Strings *names, const char *name) {
    size_t at = 0;
    while (at < names->count && !dialect_names_match(span_of(names->items[at]), span_of(name))) {
        at++;
    }
    return at;
}

/* Hive writes table.column, and some tools start the header with #. */
bool dialect_names_resemble(Span a, Span b) {
    static const char IGNORED[] = " _-.#\r\n";
    const char *point = a.length ? memrchr(a.data, '.', a.length) : NULL;
    return names_agree(a, b, IGNORED) ||
           (point && names_agree((Span){point, a.length - (size_t)(point - a.data)}, b, IGNORED));
}

typedef struct {
    RecordList *sample;
    size_t most;
} Sampling;

static bool keep_record(void *context, const Record *record) {
    Sampling *sampling = context;
    if (record->count) {
        record_list_add(sampling->sample, record);
    }
    return sampling->sample->count < sampling->most;
}

/* Escapes can be rare, so a head in which a backslash may protect something is taken whole. */
static bool may_have_escapes(Span head, char delimiter) {
    const char *end = head.data + head.length;
    for (const char *at = head.data; (at = memchr(at, '\\', (size_t)(end - at))) && ++at < end;) {
        if (*at == delimiter || strchr("\"\r\n", *at)) {
            return true;
        }
    }
    return false;
}

const char *dialect_sample(const FileHead *file_head, const Syntax *syntax, RecordList *sample) {
    Sampling sampling = {
        sample, may_have_escapes(file_head->head, syntax->delimiter) ? SIZE_MAX : SAMPLE_RECORDS};
    RecordParser parser;
    records_open(&parser, syntax, keep_record, &sampling);
    if (records_feed(&parser, file_head->head) && file_head->is_whole) {
        records_finish(&parser);
    }
    records_close(&parser);
    return parser.problem;
}

size_t sample_width(const RecordList *sample) {
    uint32_t *counts = memory_new(MAX_COLUMNS + 1, sizeof *counts);
    size_t width = 0;
    for (size_t i = 0; i < sample->count; i++) {
        const Record *record = &sample->items[i];
        Span first = record_field(record, 0);
        counts[record->count] +=
            record->count > 1 || !(vocabulary_is_footer(first) || vocabulary_is_rule(first));
        /* Titles are narrower than their tables, so the wider wins a tie. */
        if (counts[record->count] + (record->count > width) > counts[width]) {
            width = record->count;
        }
    }
    free(counts);
    return width;
}

static bool has_name(const Record *record, const char *name) {
    bool found = dialect_position(name) > 0;
    for (size_t i = 0; i < record->count && !found; i++) {
        found = dialect_names_resemble(record_field(record, i), span_of(name));
    }
    return found;
}

size_t sample_find_names(const RecordList *sample, const Strings *wanted) {
    for (size_t i = 0; i < sample->count && i < MOST_TITLE_RECORDS; i++) {
        const Record *record = &sample->items[i];
        /* A title may be the very word that names the key. */
        bool found = record->count == 1 || record_filled_fields(record) > 1 ||
                     record->fields[0].length == 0 ||
                     (i + 1 < sample->count && record_filled_fields(record + 1) == 1);
        for (size_t name = 0; found && name < wanted->count; name++) {
            found = has_name(record, wanted->items[name]);
        }
        if (found) {
            return i;
        }
    }
    return sample->count;
}
