/* Compares columns' names as users and exporters write them. */
#include "datasets/read/text/dialect.h"

#include "datasets/values/vocabulary.h"

#include <stdlib.h>
#include <utf8proc.h>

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

bool records_are_alike(const Record *a, const Record *b) {
    bool same = a->count == b->count;
    for (size_t i = 0; same && i < a->count; i++) {
        Span first = span_without_mark(record_field(a, i));
        /* After a byte-order mark, as in files joined by cat, a quote opens no field. */
        if (first.length < a->fields[i].length && first.length > 1 && first.data[0] == '"') {
            first = (Span){first.data + 1, first.length - 2};
        }
        same = dialect_names_match(first, record_field(b, i));
    }
    return same;
}

bool record_shuffles(const Record *record, const Record *header) {
    bool all = record->count == header->count;
    for (size_t i = 0; all && i < record->count; i++) {
        all = false;
        for (size_t name = 0; !all && name < header->count; name++) {
            all = dialect_names_match(record_field(record, i), record_field(header, name));
        }
    }
    return all;
}
