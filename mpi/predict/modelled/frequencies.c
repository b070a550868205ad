#include "mpi/predict/modelled/frequencies.h"

#include "kernels/base/memory.h"
#include "kernels/rows/vectors.h"

#include <stdlib.h>
#include <string.h>

FrequencyEntry *frequencies_add_value(Frequencies *frequencies, const Word *words, double share) {
    uint64_t key = 0;
    for (size_t i = 0; i < frequencies->width; i++) {
        key = i ? key_fold(key, words[i], 0) : (uint64_t)words[i];
    }
    size_t known = frequencies_listed(frequencies);
    size_t number = key_index_add(&frequencies->index, key);
    if (number == known) {
        frequencies->listed = memory_grow(frequencies->listed, &frequencies->listed_capacity,
                                          known + 1, sizeof(FrequencyEntry));
        frequencies->words = memory_grow(frequencies->words, &frequencies->word_capacity,
                                         (known + 1) * frequencies->width + 1, sizeof(Word));
        frequencies->listed[number] = (FrequencyEntry){key, .values = 1};
        memcpy(frequencies->words + number * frequencies->width, words,
               frequencies->width * sizeof(Word));
    }
    frequencies->listed[number].share += share;
    return &frequencies->listed[number];
}

void frequencies_add_class(Frequencies *frequencies, FrequencyEntry class) {
    LIST_ADD(&frequencies->classes, class);
}

void frequencies_free(Frequencies *frequencies) {
    key_index_free(&frequencies->index);
    free(frequencies->listed);
    free(frequencies->classes.items);
    free(frequencies->words);
}
