/* Text that grows, and the quoting that keeps a user's text from being taken for anything else. */
#pragma once

#include "kernels/base/memory.h"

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

/* Inline, because the readers call it for every field, often with a constant length. */
static inline void text_add(Text *text, const void *bytes, size_t length) {
    if (!text->data || text->length + length >= text->capacity) {
        text->data = memory_grow(text->data, &text->capacity, text->length + length + 1, 1);
    }
    char *end = text->data + text->length;
    if (length) {
        memcpy(end, bytes, length);
    }
    end[length] = '\0';
    text->length += length;
}

void text_printf(Text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Adds `value` between two `quote`s, doubling those within: SQL's rule and CSV's. */
void text_add_quoted(Text *text, const char *value, char quote);

Span span_of(const char *text);
bool span_equals(Span span, const char *text);
Span span_trimmed(Span span);
bool span_is_utf8(Span span);
uint64_t span_hash(Span span);

/* For a message or a table: at most `width` characters, with control characters and bytes that are
 * not UTF-8 spelled out. Use it within one statement. */
typedef struct {
    char text[512];
} Shown;

Shown span_shown(Span span, size_t width);
