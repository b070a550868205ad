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
} MixPart;

/* Starts zeroed but for its width. */
typedef struct {
    size_t width;
    WordRange range; /* of a stored column */
    bool is_unique;  /* row n has the value n + 1, and there are no parts */
    bool is_counted; /* the shares are of real rows, and not chances */
    KeyIndex index;  /* numbers the listed values */
    MixPart *listed, *classes;
    Word *words; /* `width` for each listed value */
    size_t class_count, listed_capacity, class_capacity, word_capacity;
} Mix;

/* Adds to the value's share, and returns its part, which lasts until the next is added. */
MixPart *mix_add_value(Mix *mix, const Word *words, double share);
void mix_add_class(Mix *mix, MixPart class);
void mix_free(Mix *mix);

static inline size_t mix_listed(const Mix *mix) {
    return mix->index.count;
}

/* The listed values come first. */
static inline size_t mix_parts(const Mix *mix) {
    return mix_listed(mix) + mix->class_count;
}

static inline const MixPart *mix_part(const Mix *mix, size_t number) {
    return number < mix_listed(mix) ? &mix->listed[number]
                                    : &mix->classes[number - mix_listed(mix)];
}

static inline const Word *mix_words(const Mix *mix, size_t number) {
    return mix->words + number * mix->width;
}
