#include "kernels/base/text.h"

#include "kernels/base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

void text_printf(Text *text, const char *format, ...) {
    char *added = NULL;
    va_list arguments;
    va_start(arguments, format);
    size_t length = memory_vprintf(&added, format, arguments);
    va_end(arguments);
    text_add(text, added, length);
    free(added);
}

void text_add_quoted(Text *text, const char *value, char quote) {
    text_add(text, &quote, 1);
    for (; *value; value++) {
        text_add(text, &quote, *value == quote);
        text_add(text, value, 1);
    }
    text_add(text, &quote, 1);
}

char *text_copy(const char *text) {
    return text ? memory_printf("%s", text) : NULL;
}

void strings_add(Strings *strings, Span text) {
    LIST_ADD(strings, memory_printf("%.*s", (int)text.length, text.data));
}

void strings_add_all(Strings *strings, const Strings *more) {
    for (size_t i = 0; i < more->count; i++) {
        strings_add(strings, span_of(more->items[i]));
    }
}

void text_add_joined(Text *text, const Strings *items, const char *separator) {
    for (size_t i = 0; i < items->count; i++) {
        text_printf(text, "%s%s", i ? separator : "", items->items[i]);
    }
}

void strings_free(Strings *strings) {
    for (size_t i = 0; i < strings->count; i++) {
        free(strings->items[i]);
    }
    free(strings->items);
    *strings = (Strings){0};
}

Span span_of(const char *text) {
    return (Span){text, strlen(text)};
}

bool span_equals(Span span, const char *text) {
    return strlen(text) == span.length && memcmp(span.data, text, span.length) == 0;
}

bool span_is_utf8(Span span) {
    const utf8proc_uint8_t *bytes = (const utf8proc_uint8_t *)span.data;
    utf8proc_ssize_t taken = 0;
    for (size_t at = 0; at < span.length && taken >= 0; at += (size_t)taken) {
        taken = bytes[at] < 0x80
                    ? 1
                    : utf8proc_iterate(bytes + at, (utf8proc_ssize_t)(span.length - at),
                                       &(utf8proc_int32_t){0});
    }
    return taken >= 0;
}

DisplayText span_shown(Span span, size_t width) {
    DisplayText shown = {0};
    bool is_utf8 = span_is_utf8(span);
    size_t used = 0;
    for (size_t i = 0, characters = 0; i < span.length; i++) {
        unsigned char byte = (unsigned char)span.data[i];
        bool continues = is_utf8 && (byte & 0xc0) == 0x80;
        if (!continues && (characters + 3 >= width || used + 24 > sizeof shown.text) &&
            span.length - i > 3) {
            memcpy(shown.text + used, "...", 4);
            break;
        }
        bool spelled = byte < ' ' || byte == 0x7f || (byte > 0x7f && !is_utf8);
        int added =
            snprintf(shown.text + used, sizeof shown.text - used, spelled ? "\\x%02x" : "%c", byte);
        used += (size_t)added;
        characters += continues ? 0 : (size_t)added;
    }
    return shown;
}
