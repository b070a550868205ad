/* 64-bit integers in their shortest spelling, which most keys are. decimal.h reads the others. */
#pragma once

#include "kernels/base/text.h"

enum { INTEGER_BYTES = 20 };

/* One to eight bytes, the first of them lowest. Nothing is read beyond them. */
static inline uint64_t integer_load(const char *bytes, size_t length) {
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

/* The value of one to eight digits, worked out side by side: pairs, then fours, then all. `strays`
 * gains a bit if some byte is no digit. */
static inline uint64_t integer_group(const char *digits, size_t length, uint64_t *strays) {
    static const uint64_t EACH = 0x0101010101010101U;
    uint64_t group = (integer_load(digits, length) ^ '0' * EACH) << 8 * (8 - length);
    *strays |= (group | (group + 6 * EACH)) & 0xf0 * EACH;
    group = (group * 10 + (group >> 8)) & 0x00ff00ff00ff00ffU;
    group = (group * 100 + (group >> 16)) & 0x0000ffff0000ffffU;
    return (group * 10000 + (group >> 32)) & UINT32_MAX;
}

/* False unless integer_spell would write just this text. */
static inline bool integer_parse(Span text, int64_t *integer) {
    bool negative = text.length && text.data[0] == '-';
    const char *digits = text.data + negative;
    size_t length = text.length - negative;
    if (length - 1 >= INTEGER_BYTES - 1 || (unsigned char)digits[0] > '9' ||
        (digits[0] == '0' && text.length > 1)) {
        return false;
    }
    uint64_t strays = 0;
    size_t done = (length - 1) % 8 + 1;
    uint64_t magnitude = integer_group(digits, done, &strays);
    for (; done < length && !strays; done += 8) {
        magnitude = magnitude * 100000000 + integer_group(digits + done, 8, &strays);
    }
    *integer = (int64_t)(negative ? 0 - magnitude : magnitude);
    return !strays && magnitude <= (uint64_t)INT64_MAX + negative;
}

/* Writes at the end of `room`. */
static inline Span integer_spell(int64_t integer, char room[INTEGER_BYTES]) {
    char *at = room + INTEGER_BYTES;
    uint64_t magnitude = integer < 0 ? 0 - (uint64_t)integer : (uint64_t)integer;
    for (; magnitude >= 100; magnitude /= 100) {
        unsigned pair = (unsigned)(magnitude % 100);
        *--at = (char)('0' + pair % 10);
        *--at = (char)('0' + pair / 10);
    }
    at[-1] = (char)('0' + magnitude % 10);
    at[-2] = (char)('0' + magnitude / 10);
    at -= 1 + (magnitude >= 10);
    if (integer < 0) {
        *--at = '-';
    }
    return (Span){at, (size_t)(room + INTEGER_BYTES - at)};
}
