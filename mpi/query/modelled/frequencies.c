#include "mpi/query/modelled/frequencies.h"

#include "kernels/base/memory.h"
#include "kernels/rows/vectors.h"

#include <stdlib.h>
#include <string.h>

MixPart *mix_add_value(Mix *mix, const Word *words, double share) {
    uint64_t key = 0;
    for (size_t i = 0; i < mix->width; i++) {
        key = i ? key_fold(key, words[i], 0) : (uint64_t)words[i];
    }
    size_t known = mix_listed(mix);
    size_t number = key_index_add(&mix->index, key);
    if (number == known) {
        mix->listed = memory_grow(mix->listed, &mix->listed_capacity, known + 1, sizeof(MixPart));
        mix->words = memory_grow(mix->words, &mix->word_capacity, (known + 1) * mix->width + 1,
                                 sizeof(Word));
        mix->listed[number] = (MixPart){key, .values = 1};
        memcpy(mix->words + number * mix->width, words, mix->width * sizeof(Word));
    }
    mix->listed[number].share += share;
    return &mix->listed[number];
}

void mix_add_class(Mix *mix, MixPart class) {
    mix->classes =
        memory_grow(mix->classes, &mix->class_capacity, mix->class_count + 1, sizeof class);
    mix->classes[mix->class_count++] = class;
}

void mix_free(Mix *mix) {
    key_index_free(&mix->index);
    free(mix->listed);
    free(mix->classes);
    free(mix->words);
}
