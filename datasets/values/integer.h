/* 64-bit integers in their shortest spelling, which most keys are. decimal.h reads the others. */
#pragma once

#include "kernels/base/text.h"

enum { INTEGER_DIGITS = 19, INTEGER_BYTES = 24 /* that spelling one may use */ };

/* The value of one to eight digits, worked out side by side: pairs, then fours, then all. `strays`
 * gains a bit if some byte is no digit. */
static inline uint64_t integer_group(const char *digits, size_t length, uint64_t *strays) {
    static const uint64_t EACH = 0x0101010101010101U;
    uint64_t group = (bytes_load(digits, length) ^ '0' * EACH) << 8 * (8 - length);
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
    if (length - 1 >= INTEGER_DIGITS || (unsigned char)digits[0] > '9' ||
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

/* The eight digits of a number below 10^8, the first of them lowest: halves, then pairs, then all.
 */
static inline uint64_t integer_digits(uint64_t number) {
    uint64_t fours = number / 10000 | number % 10000 << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007f0000007fU;
    uint64_t pairs = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = (pairs * 103 >> 10) & 0x000f000f000f000fU;
    return tens | (pairs - tens * 10) << 8;
}

/* Writes at the end of `room`. */
static inline Span integer_spell(int64_t integer, char room[INTEGER_BYTES]) {
    char *at = room + INTEGER_BYTES;
    uint64_t magnitude = integer < 0 ? 0 - (uint64_t)integer : (uint64_t)integer;
    uint64_t digits = 0;
    do {
        digits = integer_digits(magnitude % 100000000);
        memcpy(at -= sizeof digits, &(uint64_t){digits | 0x3030303030303030U}, sizeof digits);
    } while (magnitude /= 100000000);
    at += __builtin_ctzll(digits | (uint64_t)1 << 56) / 8;
    if (integer < 0) {
        *--at = '-';
    }
    return (Span){at, (size_t)(room + INTEGER_BYTES - at)};
}
