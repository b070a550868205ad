/* Gives text and composite keys exact 64-bit ids. Each rank holds the texts that hash to it, and a
 * text's id is the first row that has it, so ids do not depend on the number of ranks. */
#pragma once

#include "kernels/base/key_index.h"
#include "kernels/base/text.h"
#include "mpi/comm/cluster.h"

/* Starts zeroed. */
typedef struct {
    KeyIndex index; /* numbers the entries by a hash of their text */
    size_t *starts; /* of each entry in `entries` */
    size_t capacity;
    Text entries;
} Dictionary;

/* A batch of texts on their way to the ranks that hold them. Starts zeroed. */
typedef struct {
    Text *by_rank;
    uint32_t *ranks; /* of each text, in order */
    size_t count, capacity;
} Lookups;

/* Asks for the id of `text`, which becomes `id_if_new` if the text has none. */
void lookups_add(Lookups *lookups, const Cluster *cluster, Span text, uint64_t id_if_new);

/* Returns the ids in the order asked, and empties the batch. Lower ranks' texts count as earlier.
 * Collective. */
uint64_t *dictionary_resolve(Dictionary *dictionary, const Cluster *cluster, Lookups *lookups);

/* The texts of these distinct ids, in order; the caller frees each and the array. Collective. */
Text *dictionary_texts(const Dictionary *dictionary, const Cluster *cluster, const uint64_t *ids,
                       size_t count);

/* The id of a text, or 0 if no row has it. Collective. */
uint64_t dictionary_find(const Dictionary *dictionary, const Cluster *cluster, Span text);

size_t dictionary_bytes(const Dictionary *dictionary);
void dictionary_free(Dictionary *dictionary);
