/* How often the built-in queries' columns have each value, for modelled predictions. */
#include "datasets/queries/builtin.h"

#include "kernels/base/numbers.h"
#include "mpi/predict/modelled/key_class.h"
#include "mpi/query/modelled/key_distribution.h"

static Frequencies frequencies_of_range(Word first, uint64_t count) {
    return (Frequencies){.width = 1, .range = {first, first + (Word)count - 1}};
}

static void add_evenly(Frequencies *frequencies, uint64_t count, double share) {
    for (Word word = frequencies->range.least; count <= FEW_ROWS && word <= frequencies->range.most;
         word++) {
        frequencies_add_value(frequencies, &word, share / (double)count);
    }
    if (count > FEW_ROWS) {
        frequencies_add_class(
            frequencies,
            (FrequencyEntry){.values = (double)(count - frequencies_listed(frequencies)),
                             .share = share});
    }
}

Frequencies frequencies_even(Word first, uint64_t count) {
    Frequencies frequencies = frequencies_of_range(first, count);
    add_evenly(&frequencies, count, 1);
    return frequencies;
}

Frequencies frequencies_hot(uint64_t hot, double share, uint64_t count) {
    Frequencies frequencies = frequencies_of_range(1, count);
    for (uint64_t place = 0; place < hot; place++) {
        frequencies_add_value(&frequencies, &(Word){builtin_key(place, count)},
                              share / (double)hot);
    }
    add_evenly(&frequencies, count, 1 - share);
    return frequencies;
}

/* The ranks of a class are within a quarter of each other. */
Frequencies frequencies_zipf(const Zipf *zipf) {
    uint64_t count = (uint64_t)zipf->ranks;
    Frequencies frequencies = frequencies_of_range(1, count);
    double before = 0;
    for (uint64_t done = 0, end = 0; done < count; done = end) {
        end = done < KEYS_WORTH_LISTING ? done + 1 : min_u64(done + done / 4, count);
        double share = zipf_drawn_share(zipf, end) - before;
        before += share;
        if (done < KEYS_WORTH_LISTING) {
            frequencies_add_value(&frequencies, &(Word){builtin_key(done, count)}, share);
        } else {
            frequencies_add_class(&frequencies,
                                  (FrequencyEntry){.values = (double)(end - done), .share = share});
        }
    }
    return frequencies;
}
