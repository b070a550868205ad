#include "datasets/queries/column_frequencies.h"

#include "datasets/queries/builtin.h"
#include "kernels/base/numbers.h"
#include "mpi/predict/modelled/key_class.h"
#include "mpi/query/modelled/key_distribution.h"

static Mix mix_of_range(Word first, uint64_t count) {
    return (Mix){.width = 1, .range = {first, first + (Word)count - 1}};
}

Mix mix_unique(uint64_t rows) {
    Mix mix = mix_of_range(1, rows);
    mix.is_unique = true;
    return mix;
}

static void add_evenly(Mix *mix, uint64_t count, double share) {
    for (Word word = mix->range.least; count <= FEW_ROWS && word <= mix->range.most; word++) {
        mix_add_value(mix, &word, share / (double)count);
    }
    if (count > FEW_ROWS) {
        mix_add_class(mix, (MixPart){.values = (double)(count - mix_listed(mix)), .share = share});
    }
}

Mix mix_even(Word first, uint64_t count) {
    Mix mix = mix_of_range(first, count);
    add_evenly(&mix, count, 1);
    return mix;
}

Mix mix_hot(uint64_t hot, double share, uint64_t count) {
    Mix mix = mix_of_range(1, count);
    for (uint64_t place = 0; place < hot; place++) {
        mix_add_value(&mix, &(Word){builtin_key(place, count)}, share / (double)hot);
    }
    add_evenly(&mix, count, 1 - share);
    return mix;
}

/* The ranks of a class are within a quarter of each other. */
Mix mix_zipf(const Zipf *zipf) {
    uint64_t count = (uint64_t)zipf->ranks;
    Mix mix = mix_of_range(1, count);
    double before = 0;
    for (uint64_t done = 0, end = 0; done < count; done = end) {
        end = done < KEYS_WORTH_LISTING ? done + 1 : min_u64(done + done / 4, count);
        double share = zipf_drawn_share(zipf, end) - before;
        before += share;
        if (done < KEYS_WORTH_LISTING) {
            mix_add_value(&mix, &(Word){builtin_key(done, count)}, share);
        } else {
            mix_add_class(&mix, (MixPart){.values = (double)(end - done), .share = share});
        }
    }
    return mix;
}
