/* A database's hash of the columns by which an operator stores, joins or groups rows. Wherever one
 * is asked for, NULL stands for our own. */
#pragma once

#include "kernels/rows/vectors.h"
#include "mpi/relation/placement.h"

typedef struct ColumnHash ColumnHash;
struct ColumnHash {
    PlacementFunction of_word; /* for a single column, whose word is the row's key */
    uint32_t (*node)(const ColumnHash *hash, const Word *words, uint32_t nodes);
    uint64_t types; /* two hashes of the same columns agree if these do; never 0 */
};

static inline uint64_t column_hash_types(const ColumnHash *hash) {
    return hash ? hash->types : 0;
}

/* The key of several words is only a hash of them, so it can be altered to encode their node. */
static inline bool column_hash_marks_keys(const ColumnHash *hash, size_t count) {
    return hash && count > 1;
}

static inline uint64_t column_hash_mark(const ColumnHash *hash, const Word *words, uint64_t key,
                                        uint32_t nodes) {
    return key_on_node(key, hash->node(hash, words, nodes), nodes);
}

/* What places the keys of `count` words, once those of several have been marked. */
static inline const PlacementFunction *column_hash_function(const ColumnHash *hash, size_t count) {
    return hash && count == 1 ? &hash->of_word : &placement_hash;
}
