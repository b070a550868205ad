/* A piece of a table as a profile needs it: each value's key, and enough to spell it again. */
#pragma once

#include "datasets/profile/scan.h"
#include "datasets/read/scanner.h"

/* A column of a piece. A value's text is kept only if its key does not spell it. */
typedef struct {
    ColumnType type;
    uint64_t *keys;
    uint32_t *text_ends; /* shifted left by ValueForm's bits, which they hold */
    Text texts;
    size_t nulls;
} Cells;

typedef enum { FORM_INTEGER, FORM_TEXT, FORM_NULL, FORM_BITS = 2, FORM_MASK = 3 } ValueForm;

/* Sums over rows. */
typedef struct {
    double bytes, squares;
} Sizes;

/* A "slot" is a column's place among those that are read. */
typedef struct {
    size_t rows, capacity;
    uint64_t total_rows;
    uint64_t *weights;
    uint64_t *labels; /* of the rows' nodes */
    NodeLabels seen_labels;
    uint32_t *bytes; /* of each row; a histogram has none */
    Sizes sizes;
    Periods periods;
    Text scratch;
    Cells cells[]; /* by slot */
} KeyChunk;

typedef struct {
    const ProfileScan *scan;
    const TableFile *file;
    size_t *columns, *slots; /* by slot, and by column */
    size_t slot_count;
    uint64_t total_rows;
    Sizes sizes;
    uint64_t *wanted_keys; /* by predicate */
    int64_t wanted_period;
    bool has_placed; /* some rows, by the types and the labels that were known then */
    bool prunes;
    uint32_t wanted_partition;
} Pass;

#define TOO_MANY_PERIODS "--subpartition-by has passed the limit of %d distinct values"

/* The parts of a RowSink whose context is a Pass. */
void *key_chunk_open(void *context);
void key_chunk_close(void *context, void *state);
void key_chunk_clear(void *context, void *state);
Status key_chunk_take(void *context, void *state, const RowBatch *batch, Error *error);

/* Adds the rows whose values are in one share of a candidate key. */
void key_chunk_count(const Pass *pass, const KeyChunk *chunk, KeyProfile *key, size_t share);
