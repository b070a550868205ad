/* The frequencies of the values of some columns: a list of the most common values, and classes
 * of values with equal frequency. Queries' generators and pg_stats are both put in this form. */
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
    uint64_t id; /* of the one row that has a listed value, if that is known; otherwise 0 */
} FrequencyEntry;

/* Starts zeroed but for its width. */
typedef struct {
    size_t width;
    /* Each row picks its value at random, and the shares are probabilities. Otherwise they are
     * counts, and a class's rows are spread as evenly as possible. */
    bool is_drawn;
    KeyIndex index; /* numbers the listed values */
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
