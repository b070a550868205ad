#include "kernels/base/morsels.h"

#include "kernels/base/numbers.h"

#include <assert.h>

Morsels morsels_open(MorselShare *shares, size_t threads, size_t items) {
    enum { MORSELS_PER_SHARE = 32, LONGEST_MORSEL = 128 };
    assert(threads > 0);
    for (size_t thread = 0; thread < threads; thread++) {
        shares[thread].unclaimed = share_start(items, thread, threads);
        shares[thread].end = share_start(items, thread + 1, threads);
    }
    return (Morsels){shares, threads,
                     clamp_u64(items / threads / MORSELS_PER_SHARE, 1, LONGEST_MORSEL), true};
}

bool morsels_claim(const Morsels *morsels, size_t thread, Morsel *morsel) {
    for (size_t step = 0; step < (morsels->may_steal ? morsels->threads : 1); step++) {
        MorselShare *share = &morsels->shares[(thread + step) % morsels->threads];
        /* Reading first leaves the line of a finished share in every thread's cache. */
        size_t first = atomic_load_explicit(&share->unclaimed, memory_order_relaxed);
        if (first < share->end) {
            first =
                atomic_fetch_add_explicit(&share->unclaimed, morsels->length, memory_order_relaxed);
        }
        if (first < share->end) {
            *morsel = (Morsel){first, min_u64(first + morsels->length, share->end)};
            return true;
        }
    }
    return false;
}
