/* Makes the keys of texts exact. Each rank remembers the texts whose keys are placed on it. A text
 * whose key another text already has gets a twin of that key, which lies on the same node. */
#pragma once

#include "kernels/base/text.h"
#include "mpi/comm/cluster.h"

/* Starts zeroed. */
typedef struct {
    uint64_t *slots;
    size_t slot_count, count;
    Text entries;
} Dictionary;

typedef struct {
    uint64_t key;
    Span text; /* without data: there is nothing to look up */
} Lookup;

/* Makes room for `count` texts on this rank at once, which spares the growing. */
void dictionary_reserve(Dictionary *dictionary, size_t count);

/* Replaces each key by the one that only its text has, on all threads. Collective. */
void dictionary_resolve(Dictionary *dictionary, const Cluster *cluster, Lookup *lookups,
                        size_t count);

/* Likewise for one text, which is not added: false if no row has it. Collective. */
bool dictionary_find(const Dictionary *dictionary, const Cluster *cluster, Lookup *lookup);

/* The texts of these distinct keys, in order; the caller frees each and the array. Collective. */
Text *dictionary_texts(const Dictionary *dictionary, const Cluster *cluster, const uint64_t *keys,
                       size_t count);

size_t dictionary_bytes(const Dictionary *dictionary);
void dictionary_free(Dictionary *dictionary);
