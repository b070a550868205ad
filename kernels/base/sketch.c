#include "kernels/base/sketch.h"

void sketch_add(Sketch *sketch, uint64_t key, uint64_t times) {
    size_t least = 0;
    uint64_t least_count = UINT64_MAX;
    for (size_t i = 0; i < sketch->used; i++) {
        if (sketch->keys[i] == key) {
            sketch->counts[i] += times;
            return;
        }
        least = sketch->counts[i] < least_count ? i : least;
        least_count = sketch->counts[i] < least_count ? sketch->counts[i] : least_count;
    }
    size_t taken = sketch->used < SKETCH_COUNTERS ? sketch->used++ : least;
    sketch->keys[taken] = key;
    sketch->inherited[taken] = sketch->counts[taken];
    sketch->counts[taken] += times;
}
