/* Watches a column's values to learn whether they are numbers. */
#pragma once

#include "datasets/keys/decimal.h"
#include "datasets/read/table_file.h"
#include "kernels/base/hash.h"

typedef enum { KEY_TYPE_DETECT, KEY_TYPE_NUMBER, KEY_TYPE_TEXT } KeyType;

enum { MOST_STRAYS = 3 };

/* Starts zeroed. */
typedef struct {
    uint64_t numbers, others; /* plain decimals, and every other value */
    bool exceeds_int64;       /* some number is no 64-bit integer */
    bool has_fractions, starts_with_other;
    bool respells;                /* some number is not in its shortest spelling */
    size_t stray_count;           /* distinct other values; one more than MOST_STRAYS means many */
    char strays[MOST_STRAYS][24]; /* each as --null would take it */
} ColumnType;

/* Returns the value as a decimal, which it may not be. */
Decimal column_type_observe(ColumnType *type, Value value);

/* If a few stray values are all that keep a column from being numeric, says which, and what to do.
 */
void column_type_explain(const ColumnType *type, const TableFile *file, const char *column,
                         Words *notes);

/* The hash by which a table is stored. `decimal` is the value as a number, or DECIMAL_NONE to take
 * it as text. An integer hashes as it does when it is a join key. */
uint64_t value_hash(Value value, Decimal decimal);

/* Adds the next column to the hash of those before it, which for none is 0. */
static inline uint64_t value_hash_combine(uint64_t before, uint64_t hash) {
    return hash_mix(before) + hash;
}
