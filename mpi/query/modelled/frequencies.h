/* The frequencies of the values of some columns: a list of the most common values, and classes
 * of values with equal frequency. */
#pragma once

#include "kernels/base/key_index.h"
#include "kernels/base/list.h"
#include "kernels/rows/word.h"

/* A listed value, or a class. */
typedef struct {
    uint64_t key;  /* a listed value's, as it would be hashed */
    double values; /* how many */
    double share;  /* of the rows, for all of them */

    /* For each value: how many join keys map to it, if it comes from a lookup; and how many
     * distinct values another column has in its rows, if that was requested. Otherwise 0. */
    double parents, arguments;
} FrequencyEntry;

/* Starts zeroed but for its width. */
typedef struct {
    size_t width;
    WordRange range; /* of a stored column */
    bool is_unique;  /* row n has the value n + 1, and there are no entries */
    bool is_counted; /* the shares are counts of real rows, and not probabilities */
    KeyIndex index;  /* numbers the listed values */
    FrequencyEntry *listed;
    Word *words; /* `width` for each listed value */
    LIST(FrequencyEntry) classes;
    size_t listed_capacity, word_capacity;
} Frequencies;

/* Adds to the value's share, and returns its entry, which is valid until the next is added. */
FrequencyEntry *frequencies_add_value(Frequencies *frequencies, const Word *words, double share);
void frequencies_add_class(Frequencies *frequencies, FrequencyEntry class);
void frequencies_free(Frequencies *frequencies);

static inline size_t frequencies_listed(const Frequencies *frequencies) {
    return frequencies->index.count;
}

/* The listed values come first. */
static inline size_t frequencies_count(const Frequencies *frequencies) {
    return frequencies_listed(frequencies) + frequencies->classes.count;
}

static inline const FrequencyEntry *frequencies_entry(const Frequencies *frequencies,
                                                      size_t number) {
    return number < frequencies_listed(frequencies)
               ? &frequencies->listed[number]
               : &frequencies->classes.items[number - frequencies_listed(frequencies)];
}

static inline const Word *frequencies_words(const Frequencies *frequencies, size_t number) {
    return frequencies->words + number * frequencies->width;
}
