/* Text that grows, and the quoting that keeps a user's text from being taken for anything else. */
#pragma once

#include "kernels/base/hash.h"
#include "kernels/base/list.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Someone else's bytes, not terminated. */
typedef struct {
    const char *data;
    size_t length;
} Span;

/* Starts zeroed; `data` is terminated once anything has been added. Free `data`. */
typedef struct {
    char *data;
    size_t length, capacity;
} Text;

/* memcpy, but without a call for the few bytes that most values have. Returns the end of the copy.
 */
static inline char *bytes_copy(char *to, const char *from, size_t length) {
    if (length > 32) {
        memcpy(to, from, length);
    } else if (length >= 16) {
        memcpy(to, from, 16);
        memcpy(to + length - 16, from + length - 16, 16);
    } else if (length >= 8) {
        memcpy(to, from, 8);
        memcpy(to + length - 8, from + length - 8, 8);
    } else if (length >= 4) {
        memcpy(to, from, 4);
        memcpy(to + length - 4, from + length - 4, 4);
    } else if (length) {
        to[0] = from[0];
        to[length / 2] = from[length / 2];
        to[length - 1] = from[length - 1];
    }
    return to + length;
}

/* Inline, because the readers call it for every field, often with a constant length. */
static inline void text_add(Text *text, const void *bytes, size_t length) {
    if (!text->data || text->length + length >= text->capacity) {
        text->data = memory_grow(text->data, &text->capacity, text->length + length + 1, 1);
    }
    *bytes_copy(text->data + text->length, bytes, length) = '\0';
    text->length += length;
}

void text_printf(Text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Adds `value` between two `quote`s, doubling those within: SQL's rule and CSV's. */
void text_add_quoted(Text *text, const char *value, char quote);

/* A copy for the caller to free. NULL stays NULL. */
char *text_copy(const char *text);

void text_add_joined(Text *text, const Strings *items, const char *separator);

/* These add copies. */
void strings_add(Strings *strings, Span text);
void strings_add_all(Strings *strings, const Strings *more);
void strings_free(Strings *strings);

Span span_of(const char *text);
bool span_equals(Span span, const char *text);
bool span_is_utf8(Span span);

/* Whether a spreadsheet would run a CSV field that holds this text. A ' before it prevents that. */
static inline bool span_is_formula(Span span) {
    return span.length && span.data[0] && strchr("=+-@\t\r\n", span.data[0]);
}

static inline Span span_trimmed(Span span) {
    while (span.length && span.data[0] == ' ') {
        span = (Span){span.data + 1, span.length - 1};
    }
    while (span.length && span.data[span.length - 1] == ' ') {
        span.length--;
    }
    return span;
}

/* One to eight bytes, the first of them lowest. Nothing is read beyond them. */
static inline uint64_t bytes_load(const char *bytes, size_t length) {
    if (length >= 4) {
        uint32_t first = 0;
        uint32_t last = 0;
        memcpy(&first, bytes, sizeof first);
        memcpy(&last, bytes + length - 4, sizeof last);
        return first | (uint64_t)last << 8 * (length - 4);
    }
    const unsigned char *at = (const unsigned char *)bytes;
    return at[0] | (uint64_t)at[length / 2] << 8 * (length / 2) |
           (uint64_t)at[length - 1] << 8 * (length - 1);
}

static inline uint64_t span_hash(Span span) {
    enum { WORD = sizeof(uint64_t) };
    uint64_t hash = span.length * 0x9e3779b97f4a7c15U;
    if (span.length < WORD) {
        return hash_mix(hash ^ (span.length ? bytes_load(span.data, span.length) : 1));
    }
    for (size_t at = 0; at + WORD < span.length; at += WORD) {
        hash = hash_mix(hash ^ bytes_load(span.data + at, WORD)) + 1;
    }
    /* The last word may overlap the one before. */
    return hash_mix(hash ^ bytes_load(span.data + span.length - WORD, WORD));
}

/* For a message or a table: at most `width` characters, with control characters and bytes that are
 * not UTF-8 spelled out. Use it within one statement. */
typedef struct {
    char text[512];
} DisplayText;

DisplayText span_shown(Span span, size_t width);
