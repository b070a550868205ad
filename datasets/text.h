/* Text that grows, and the quoting that keeps a user's text from being taken for anything else. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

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

void text_add(Text *text, const void *bytes, size_t length);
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
