/* What a table's files say of it, beyond the columns that were loaded. */
#pragma once

#include "datasets/read/table_file.h"
#include "harness/advise/joins/joins.h"

typedef struct {
    const char *path;
    FileOptions options;
    const char *key; /* optional: columns that help to find its header */
} ExportedTable;

/* Zeroed for a pipe, which cannot be read again. The region owns the names. */
typedef struct {
    double bytes;
    Strings columns;
    bool has_names; /* from a header or a schema */
} ExportedShape;

ExportedShape exported_shape(Region *region, const ExportedTable *table);

/* Widens an input to that many of the table's columns. Compression hides a file's width, so a
 * column counts for at least a word. */
void exported_widen(JoinInput *input, const ExportedShape *shape, size_t columns);

/* Some rows of a table's columns other than its key, as a hash of each value. */
enum { SAMPLED_ROWS = 1 << 18, SAMPLED_COLUMNS = 16 };

typedef struct {
    const char *names[SAMPLED_COLUMNS];
    size_t column_count;
    LIST(uint64_t) hashes; /* row by row */
} SaltSample;

/* The first rows of the columns that can be hashed. */
SaltSample exported_sample(Region *region, const ExportedTable *table);

/* The columns to compute a salt from: the first that varies enough, so that few bytes are read, or
 * else all. Identical rows get the same salt, so there are none if too many are. Frees the hashes.
 */
Strings sample_salt_columns(Region *region, SaltSample *sample, uint32_t nodes);
