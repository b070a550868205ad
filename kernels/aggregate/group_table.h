/* A hash table of groups. A group is a row of words: its keys, and then its aggregate states.
 * Input rows have the same layout, as groups of one row, so there is a single operation: merging
 * a row into its group.
 *
 * The groups are stored contiguously in order of arrival. An open-addressing index that is at
 * most a quarter full finds them, so nearly every lookup ends at its first slot. */
#pragma once

#include "kernels/base/pool.h"
#include "kernels/rows/vectors.h"

/* How two states merge. NULL is the smallest word, so a maximum ignores it without a test, and a
 * minimum is kept as the maximum of the negated values. The wide kinds take two words. */
typedef enum {
    STATE_SUM, /* may overflow, which the table reports */
    STATE_MAX,
    STATE_WIDE_SUM, /* the low and the high half of 128 bits */
    STATE_WIDE_MAX, /* a high word, and then a low one */
} StateKind;

enum { MAX_GROUP_WORDS = 320 };

typedef struct {
    size_t keys, width;
    uint8_t kinds[MAX_GROUP_WORDS]; /* of the words from `keys` on */
    const WordRange *ranges;        /* of the keys; optional */
} GroupShape;

typedef struct GroupLoops GroupLoops;

typedef struct {
    const GroupShape *shape;
    const GroupLoops *loops;
    Pool *pool;
    Word *rows;      /* row 0 is no group */
    uint32_t *index; /* the numbers of rows */
    size_t mask, count, capacity;
    bool has_overflowed;
} GroupTable;

/* The partitions for spilled rows, chosen by the top bits of their hash. */
typedef struct {
    Word *next, *end;
} Cursor;

typedef struct Spill {
    Cursor *cursors;
    unsigned bits;
    /* Gives a cursor that is at its end more room. */
    void (*turn_page)(struct Spill *spill, Cursor *cursor);
} Spill;

/* Each takes at most VECTOR_ROWS rows that lie end to end. */
struct GroupLoops {
    /* Lays vectors out as such rows. */
    void (*transpose)(const GroupShape *shape, Vectors vectors, Word *rows);

    /* Merges the rows whose first slot has their group. Lists the others, and returns how many. */
    size_t (*merge_found)(GroupTable *table, const Word *rows, size_t count, uint32_t *missed);

    /* Merges or adds the listed rows, for which the table has room. */
    void (*insert)(GroupTable *table, const Word *rows, const uint32_t *listed, size_t count);

    void (*spill)(const GroupShape *shape, Spill *spill, const Word *rows, const uint32_t *listed,
                  size_t count);

    /* Enters all the table's rows in an empty index. */
    void (*reindex)(GroupTable *table);
};

/* Those compiled for this shape, if it is a common one. */
const GroupLoops *group_loops_for(const GroupShape *shape);

GroupTable group_table_open(const GroupShape *shape, Pool *pool);
void group_table_close(GroupTable *table);

/* What a table takes for each group that it has room for. */
static inline size_t group_table_row_bytes(const GroupShape *shape) {
    return shape->width * sizeof(Word) + 4 * sizeof(uint32_t);
}

/* Makes room for this many groups in all. False if the pool refuses. */
bool group_table_reserve(GroupTable *table, size_t groups);

/* Empties the table, and sizes its index for about as many groups as it had. */
void group_table_clear(GroupTable *table);

static inline const Word *group_table_rows(const GroupTable *table) {
    return table->rows + table->shape->width;
}
