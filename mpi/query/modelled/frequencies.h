/* How rows are shared among the values of some columns: listed values, and classes of like ones. */
#pragma once

#include "kernels/base/key_index.h"
#include "kernels/rows/word.h"

/* A listed value, or a class. */
typedef struct {
    uint64_t key;  /* a listed value's, as it would be hashed */
    double values; /* how many */
    double share;  /* of the rows, for all of them */

    /* For each value: how many keys lead to it, if it is looked up; and how many values another
     * column has in its rows, if that was asked. Otherwise 0. */
    double parents, arguments;
} FrequencyEntry;

/* Starts zeroed but for its width. */
typedef struct {
    size_t width;
    WordRange range; /* of a stored column */
    bool is_unique;  /* row n has the value n + 1, and there are no parts */
    bool is_counted; /* the shares are of real rows, and not chances */
    KeyIndex index;  /* numbers the listed values */
    FrequencyEntry *listed, *classes;
    Word *words; /* `width` for each listed value */
    size_t class_count, listed_capacity, class_capacity, word_capacity;
} Frequencies;

/* Adds to the value's share, and returns its part, which lasts until the next is added. */
FrequencyEntry *frequencies_add_value(Frequencies *frequencies, const Word *words, double share);
void frequencies_add_class(Frequencies *frequencies, FrequencyEntry class);
void frequencies_free(Frequencies *frequencies);

static inline size_t frequencies_listed(const Frequencies *frequencies) {
    return frequencies->index.count;
}

/* The listed values come first. */
static inline size_t frequencies_count(const Frequencies *frequencies) {
    return frequencies_listed(frequencies) + frequencies->class_count;
}

static inline const FrequencyEntry *frequencies_entry(const Frequencies *frequencies,
                                                      size_t number) {
    return number < frequencies_listed(frequencies)
               ? &frequencies->listed[number]
               : &frequencies->classes[number - frequencies_listed(frequencies)];
}

static inline const Word *frequencies_words(const Frequencies *frequencies, size_t number) {
    return frequencies->words + number * frequencies->width;
}
