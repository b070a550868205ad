/* The 64-bit key by which a stream's rows are routed and joined. */
#pragma once

#include "kernels/rows/tuple.h"
#include "kernels/rows/vectors.h"
#include "mpi/query/column_hash.h"
#include "mpi/query/query.h"

enum { NO_PLACE = UINT16_MAX };

/* Places are those of columns in the stream. */
typedef struct {
    uint16_t places[MAX_GROUP_COLUMNS + 1];
    size_t count;
    uint16_t id; /* or NO_PLACE, where nothing will ask for ids */
    /* An even number. A row keeps its id from join to join, and must not pick the same line of a
     * grid in each, so the router sees the id times one more than this. */
    uint64_t id_scramble;
    const ColumnHash *hash;
    uint64_t salt;
    uint32_t nodes;
    /* A bit for each part that may hold a NULL which matches nothing. In a group, NULL is a value
     * like any other. */
    uint32_t null_parts;
} RowKey;

/* Each row's key from these columns, or without `places` from the first ones; 0 if there are none.
 */
void vectors_keys(Vectors vectors, const uint16_t *places, size_t count, uint64_t salt,
                  uint64_t *keys);

/* Returns each row's key. They are in `space` unless a column has them already. */
const uint64_t *row_key_values(const RowKey *key, Vectors vectors, uint64_t *space);

/* Returns how many rows have a NULL in any of the key's `null_parts`. If there are some, says
 * which. */
size_t row_key_nulls(const RowKey *key, Vectors vectors, bool *is_null);

/* The keys and ids of up to a batch of the rows from `first` on. */
Batch row_key_batch(const RowKey *key, Vectors vectors, const uint64_t *keys, size_t first,
                    Row *space);

/* An id for a row that an operator produces. Such ids are well spread, but not consecutive. */
static inline Word made_id(uint64_t hash) {
    return (Word)(hash >> (64 - TUPLE_ID_BITS) | 1);
}
