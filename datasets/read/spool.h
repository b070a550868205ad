/* Reads the key columns of a file and deals them, in chunks, to the ranks. They wait there as text,
 * because whether they are numbers is known only when both tables have been read. */
#pragma once

#include "datasets/dataset.h"

/* One side of a join on files. Columns are comma-separated names or positions. */
typedef struct {
    const char *path, *key;
    const char *count_column; /* optional: the file is a histogram */
    const char *stored_by;    /* for STORED_BY_COLUMN: columns to hash, */
    const char *node_column;  /* or the one that holds the node */
    Storage storage;
    FileOptions options;
    bool any_null_matters; /* as in NOT IN, even one that could meet no other */
} FileSide;

/* What the reading found. The same on every rank. */
typedef struct {
    size_t parts;
    ColumnType types[MAX_KEY_PARTS];
    uint64_t rows, null_rows; /* a histogram's counts included */
    bool has_counts, has_nodes;
    bool is_stored_by_key;
} SpoolFacts;

/* Rank r holds chunks r, r + ranks, ... of the file. */
typedef struct {
    SpoolFacts facts;
    Bytes *chunks;
    size_t chunk_count, capacity;
} Spool;

typedef struct {
    KeyType key_type;
    uint32_t nodes;
    uint64_t memory; /* that a rank has for its tables */
    void (*progress)(const char *format, ...);
} LoadRules;

/* The first rank reads, and adds names and notes to `dataset`. Collective. */
Status spool_file(const Cluster *cluster, const FileSide *file, Side side, const LoadRules *rules,
                  Spool *spool, Dataset *dataset, Error *error);

void spool_free(Spool *spool);

typedef struct {
    uint64_t id, count; /* it stands for `count` rows, from this id */
    uint32_t node;
    bool is_null;
    Span parts[MAX_KEY_PARTS];
} SpooledRow;

typedef struct {
    const SpoolFacts *facts;
    const KeyReading *readings; /* per part: they say which words are NULL */
    const char *at, *end;
    uint64_t next_id;
} ChunkCursor;

ChunkCursor spool_chunk(const Spool *spool, const KeyReading *readings, size_t index);

/* False at the end of the chunk. */
bool spool_next_row(ChunkCursor *cursor, SpooledRow *row);
