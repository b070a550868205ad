/* Reads the columns that a join needs from a file, and leaves them spread over the ranks. They wait
 * there as written, because how keys compare is known only when both tables have been read. */
#pragma once

#include "datasets/databases/node_labels.h"
#include "datasets/databases/stored_column.h"
#include "datasets/load/dataset.h"
#include "mpi/predict/method.h"

/* One side of a join on files. Columns are comma-separated names or positions. */
typedef struct {
    const char *path, *key;
    const char *count_column; /* optional: the file is a histogram */
    uint64_t table_rows;      /* if not 0, it lists only the most frequent keys of so many rows */
    const char *stored_by;    /* for STORED_BY_COLUMN: columns to hash, */
    const char *node_column;  /* or the one that holds the node */
    const char *carry;        /* optional: columns that travel with the key */
    Storage storage;
    FileOptions options;
    bool any_null_matters; /* as in NOT IN, even one that could meet no other */
} FileSide;

/* Exports a histogram that needs `table_rows` beside it. */
#define FREQUENT_KEYS_QUERY(key, table)                                                            \
    "SELECT " key ", count(*) AS n FROM " table " GROUP BY " key " ORDER BY n DESC LIMIT 10000"

/* What messages put before the name of an option for this file. */
static inline const char *file_side_prefix(const FileSide *file, Side side) {
    return file->options.side ? file->options.side : side == LEFT ? "left-" : "right-";
}

enum { MAX_SPOOLED_VALUES = 2 * MAX_KEY_PARTS };

/* What the reading found. The same on every rank. */
typedef struct {
    size_t parts, placing_parts; /* the key's values, then those that are hashed to a node */
    ColumnType types[MAX_SPOOLED_VALUES]; /* of both */
    StoredType declared[MAX_SPOOLED_VALUES];
    char names[MAX_SPOOLED_VALUES][64]; /* for messages */
    Notation notation;
    Numbering numbering;             /* of the node column */
    uint64_t lines, rows, null_rows; /* the last two with a histogram's counts */
    double written_bytes;            /* of those rows' keys and carried values */
    bool has_counts, has_nodes, has_carried;
    bool is_stored_by_key;
} SpoolFacts;

/* Consecutive lines of the file. */
typedef struct {
    uint64_t place, first_id;
    uint64_t lines, rows;
    uint64_t written_bytes; /* of the keys and the carried values, a separator after each */
    size_t start, size;     /* in its group */
} Chunk;

/* The chunks that a rank read in one round. They lie at the start of the block. */
typedef struct {
    Chunk *chunks;
    size_t count;
} ChunkGroup;

typedef struct {
    SpoolFacts facts;
    LIST(ChunkGroup) groups;
    NodeLabels labels; /* those that this rank has read */
} Spool;

typedef struct {
    KeyType key_type;
    uint32_t nodes;
    uint64_t memory;                /* that a rank has for its tables */
    size_t split_bytes;             /* 0 for the usual size */
    const DatabaseChoice *database; /* optional */
    Method method; /* any but exact may make modelled tables, which only a prediction can use */
    uint64_t seed; /* of those */
} LoadRules;

/* The first rank adds names and notes to `dataset`. Collective. */
Status spool_file(const Cluster *cluster, const FileSide *file, Side side, const LoadRules *rules,
                  Spool *spool, Dataset *dataset, Error *error);

void spool_free(Spool *spool);
