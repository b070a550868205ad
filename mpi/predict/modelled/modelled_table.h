/* A modelled table is a histogram: an entry for each frequent key, and classes (key_class.h) for
 * all other keys. Its shards have row counts but no rows. One process holds it, whatever the
 * number of nodes. */
#pragma once

#include "kernels/base/list.h"
#include "mpi/predict/modelled/key_class.h"
#include "mpi/relation/table.h"

/* The home of unplaced rows, whose node is not known. They are assumed to fill the room that is
 * left in the shards. */
enum { ANY_NODE = MAX_NODES };

/* Rows that share a key and a home. A key may have several entries. An entry without rows
 * records that the key is in no class. */
typedef struct {
    uint64_t key, rows;
    uint32_t home;      /* with ANY_NODE, the table's storage rule decides */
    uint32_t row_bytes; /* 0 for the widest of the table's format */
    uint64_t partners;  /* the other table's rows with the key; modelled_tables_close counts them */
} KeyEntry;

/* Gives the key of any row by its id, where that is known. A sample then finds the same rows as
 * in a real run. */
typedef struct {
    /* Returns false if the key is NULL, and sets the key that the row would otherwise have had. */
    bool (*key)(const void *context, Side side, uint64_t id, uint64_t *key);
    void *context; /* the table frees it */
} RowSource;

/* Generating this many keys takes about a second, and gives a small table its true counts in
 * place of random ones. */
enum { ROWS_WORTH_SCANNING = 1 << 26 };

typedef struct {
    TableModel interface;
    Side side;
    uint64_t seed;
    RowSource source;
    bool is_ordered; /* an entry's rows have consecutive ids, so they are stored evenly */

    KeyEntry *items;
    size_t count, capacity;
    uint64_t *ends; /* the rows up to and including each entry */
    size_t *guide;  /* the entry of every `guide_step`th row */
    uint64_t guide_step;
    bool are_out_of_place;   /* false if the entries are in order of node */
    bool has_synthetic_keys; /* synthetic keys that stand for a small class */
    LIST(KeyEntry)
    partly_null; /* composite keys with a NULL part, which hash by their other parts */
    KeyClass *classes;
    size_t class_count;
    /* the proportions in which the placement gives the classes' keys to the nodes */
    uint64_t *key_shares;
    /* Optional, until it is closed: the shards' sizes are in these proportions. */
    const double *sizes;

    uint64_t keyed_rows;
    uint64_t *starts;      /* the keyed rows before each shard's */
    uint64_t shuffle_step; /* has no factor in common with `keyed_rows` */
    uint64_t *room;        /* each node's rows that are in classes or in unplaced entries */
    Shard unplaced;        /* until they are distributed over the shards */
} ModelledTable;

static inline const ModelledTable *modelled_table_of(const Table *table) {
    return (const ModelledTable *)table->model;
}

static inline bool modelled_table_can_scan(const Table *table) {
    return modelled_table_of(table)->source.key && table->total_rows <= ROWS_WORTH_SCANNING;
}

/* Makes a modelled table of an empty one from store_open. */
void modelled_table_open(Table *table, bool is_ordered, RowSource source);

/* Add entries in the order of their rows. NULL rows have a key, as in a shard. */
void modelled_table_add(Table *table, KeyEntry entry);
void modelled_table_add_nulls(Table *table, KeyEntry entry);

/* Adds rows that are spread evenly among those with ids from `first` + 1 to `last`. That decides
 * their nodes if the table is stored in order, in which case `total_rows` must be set. */
void modelled_table_add_within(Table *table, KeyEntry entry, uint64_t first, uint64_t last);

void modelled_tables_close(Table tables[SIDES], const KeyClass *classes, size_t class_count,
                           uint64_t seed);

/* The rows of an inner join with the other table. */
double modelled_table_pairs(const ModelledTable *model);
