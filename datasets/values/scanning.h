/* Each function takes something off the start of `text` if it is there, and otherwise nothing. */
#pragma once

#include "kernels/base/text.h"

static inline Span scan_bytes(Span *text, size_t count) {
    Span taken = {text->data, count};
    *text = (Span){text->data + count, text->length - count};
    return taken;
}

static inline bool scan_byte(Span *text, char byte) {
    return scan_bytes(text, text->length && text->data[0] == byte).length;
}

static inline bool scan_is_at_digit(Span text) {
    return text.length && text.data[0] >= '0' && text.data[0] <= '9';
}

static inline Span scan_digits(Span *text) {
    size_t count = 0;
    while (count < text->length && text->data[count] >= '0' && text->data[count] <= '9') {
        count++;
    }
    return scan_bytes(text, count);
}

static inline Span scan_letters(Span *text) {
    size_t count = 0;
    while (count < text->length && (text->data[count] | ' ') >= 'a' &&
           (text->data[count] | ' ') <= 'z') {
        count++;
    }
    return scan_bytes(text, count);
}

/* From `fewest` to `most` digits, which is 9 at most; -1 if there are too few. */
static inline int scan_number(Span *text, size_t fewest, size_t most) {
    int number = 0;
    size_t count = 0;
    for (; count < most && count < text->length && text->data[count] >= '0' &&
           text->data[count] <= '9';
         count++) {
        number = number * 10 + (text->data[count] - '0');
    }
    scan_bytes(text, count < fewest ? 0 : count);
    return count < fewest ? -1 : number;
}

/* The first that fits of the choices, which are parted by |. */
static inline Span scan_one_of(Span *text, const char *choices) {
    while (text->length && *choices) {
        size_t length = 0;
        while (choices[length] && choices[length] != '|') {
            length++;
        }
        if (choices[0] == text->data[0] && length <= text->length &&
            memcmp(text->data, choices, length) == 0) {
            return scan_bytes(text, length);
        }
        choices += length + (choices[length] == '|');
    }
    return scan_bytes(text, 0);
}
