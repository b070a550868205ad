/* The values of a query's columns. Operators know only words: an integer is its own word, a decimal
 * is scaled to an integer, and anything else has a code that sorts as its value does.
 *
 * One word stands for NULL, so that NULLs group, travel and pad like any value. A number that needs
 * that word, or more than 64 bits, is wide: it has two columns, and is high * 2^63 + low with a low
 * word that is never negative. A wide NULL is NULL in both. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef int64_t Word;
typedef __int128 Wide;

static const Word NULL_WORD = INT64_MIN;

/* Bounds on the words of a column that are not NULL. */
typedef struct {
    Word least, most;
} WordRange;

static const WordRange ANY_WORD = {-INT64_MAX, INT64_MAX};

/* About 8.5e37. */
static const Wide MOST_WIDE = (Wide)INT64_MAX << 63 | INT64_MAX;

static inline bool wide_fits(Wide number) {
    return number >> 63 > NULL_WORD && number <= MOST_WIDE;
}

static inline Word wide_low(Wide number) {
    return (Word)(number & INT64_MAX);
}

static inline Word wide_high(Wide number) {
    return (Word)(number >> 63);
}

static inline Wide wide_of(Word high, Word low) {
    return (Wide)high * ((Wide)1 << 63) + low;
}
