/* Divides a scan among a rank's threads, a morsel at a time (Leis et al., 2014). Each thread starts
 * with a share of its own, which lies on its NUMA node. When that is done it steals from the shares
 * of the threads after it, which are pinned nearest. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    _Alignas(64) atomic_size_t unclaimed;
    size_t end;
} MorselShare;

typedef struct {
    MorselShare *shares; /* one per thread */
    size_t threads, length;
    bool may_steal;
} Morsels;

/* The items that a thread has claimed and not yet taken. Starts zeroed. */
typedef struct {
    size_t next, end;
} Morsel;

Morsels morsels_open(MorselShare *shares, size_t threads, size_t items);

/* Returns false if no item is left for this thread. */
bool morsels_claim(const Morsels *morsels, size_t thread, Morsel *morsel);

static inline bool morsels_have_next(const Morsels *morsels, size_t thread, Morsel *morsel) {
    return morsel->next < morsel->end || morsels_claim(morsels, thread, morsel);
}
