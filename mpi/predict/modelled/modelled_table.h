/* A modelled table: piles of rows that share a key, and classes of the keys that have no pile. Its
 * shards have counts and no rows. One process holds it, whatever the number of nodes. */
#pragma once

#include "kernels/base/list.h"
#include "mpi/predict/modelled/key_class.h"
#include "mpi/relation/table.h"

/* The home of loose rows: those that lie wherever the shards have room. */
enum { ANY_NODE = MAX_NODES };

/* A key may have several. An empty one says that the key is in no class. */
typedef struct {
    uint64_t key, rows;
    uint32_t home;      /* with ANY_NODE, the table's storage rule decides */
    uint32_t row_bytes; /* 0 for the widest of the table's format */
    uint64_t partners;  /* the other table's rows with the key; modelled_tables_close counts them */
} KeyEntry;

/* The key of any row by its id, if that is known. A sample then draws the rows that a run would. */
typedef struct {
    /* False if the key is NULL. It is then one that the row might have had. */
    bool (*key)(const void *context, Side side, uint64_t id, uint64_t *key);
    void *context; /* the table frees it */
} RowSource;

/* Making so many keys takes about a second, and spares a small table the error of a second draw. */
enum { ROWS_WORTH_SCANNING = 1 << 26 };

typedef struct {
    TableModel interface;
    Side side;
    uint64_t seed;
    RowSource source;
    bool is_ordered; /* a pile's rows have consecutive ids, and so are dealt evenly */

    KeyEntry *items;
    size_t count, capacity;
    uint64_t *ends; /* the rows up to and with each pile */
    size_t *guide;  /* the pile of every `guide_step`th row */
    uint64_t guide_step;
    bool are_out_of_place; /* unless the piles come node by node */
    bool has_made_up_keys; /* which stand for a small class */
    LIST(KeyEntry)
    partly_null; /* composite keys with a NULL part, which hash by their other parts */
    KeyClass *classes;
    size_t class_count;
    uint64_t *key_shares; /* in which the table's placement gives the classes' keys to the nodes */
    /* Optional, until it is closed: the shards' sizes are in these proportions. */
    const double *sizes;

    uint64_t keyed_rows;
    uint64_t *starts;      /* the keyed rows before each shard's */
    uint64_t shuffle_step; /* has no factor in common with `keyed_rows` */
    uint64_t *room;        /* each node's rows that are in classes or in loose piles */
    Shard loose;           /* until they are dealt to the shards */
} ModelledTable;

static inline const ModelledTable *modelled_table_of(const Table *table) {
    return (const ModelledTable *)table->model;
}

static inline bool modelled_table_can_scan(const Table *table) {
    return modelled_table_of(table)->source.key && table->total_rows <= ROWS_WORTH_SCANNING;
}

/* Makes a modelled table of an empty one from store_open. */
void modelled_table_open(Table *table, bool is_ordered, RowSource source);

/* Piles come in the order of their rows. NULLs have a key, as in a shard. */
void modelled_table_add(Table *table, KeyEntry entry);
void modelled_table_add_nulls(Table *table, KeyEntry entry);

/* Adds rows that are evenly mixed into those with ids from `first` + 1 to `last`. That tells where
 * they lie if the table is stored in order, for which it must have its `total_rows`. */
void modelled_table_add_within(Table *table, KeyEntry entry, uint64_t first, uint64_t last);

void modelled_tables_close(Table tables[SIDES], const KeyClass *classes, size_t class_count,
                           uint64_t seed);

/* The rows of an inner join with the other table. */
double modelled_table_pairs(const ModelledTable *model);
