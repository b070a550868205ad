/* Reads chosen columns of a table on every thread of every rank, whatever its format.
 *
 * The table is cut into splits. In each round, every thread reads some, and hands a split's rows in
 * batches to a piece of the sink's. Where a split of text starts is at first a guess, as a quoted
 * value may hold line ends, so a piece counts only once the sink is told to keep it. Pieces, their
 * places and the first error do not depend on the number of ranks or threads. */
#pragma once

#include "datasets/read/table_file.h"
#include "mpi/comm/cluster.h"

/* Consecutive rows. They last until `take` returns. */
typedef struct {
    size_t rows;
    Value *values;
    size_t stride;   /* from one column's values to the next's */
    uint64_t *lines; /* of each row, for messages only */
    const char *file_name, *line_word;
    uint32_t *bytes; /* of each row: its line of text, or its chosen values in Parquet */
} RowBatch;

/* The values of the chosen column with this index. */
static inline const Value *row_batch_column(const RowBatch *batch, size_t choice) {
    return batch->values + choice * batch->stride;
}

/* Fails with a message that starts with the row's file and line. */
Status row_batch_fail(const RowBatch *batch, size_t row, Error *error, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* Reads a histogram's row count. */
Status row_batch_count(const RowBatch *batch, size_t choice, size_t row, uint64_t *count,
                       Error *error);

typedef struct {
    uint64_t place; /* earlier rows of the table are in pieces with lower places */
    void *state;    /* the sink's */
} Piece;

typedef struct {
    void *context;

    /* Optional: makes and frees the state of a piece, which is used again and again. */
    void *(*open)(void *context);
    void (*close)(void *context, void *state);

    /* On any thread. `clear` comes before a piece's first batch. An error ends the reading. */
    void (*clear)(void *context, void *state);
    Status (*take)(void *context, void *state, const RowBatch *batch, Error *error);

    /* On the main thread of every reading rank at once, after each round, with that rank's pieces
     * in order; there may be none. A later round may bring lower places. */
    Status (*keep)(void *context, const Piece *pieces, size_t count, Error *error);
} RowSink;

enum { SPLIT_BYTES = 1 << 20 };

typedef struct {
    const size_t *columns; /* from table_file_find */
    size_t count;
    size_t opaque_count; /* the last ones are wanted as bytes: they need not be UTF-8, and no
                            question is asked about them */
    size_t split_bytes;  /* 0 for SPLIT_BYTES */
    /* One reader takes the rows in order on the calling thread, and none twice, so the sink needs
     * no `clear` or `keep`. */
    bool is_serial;
    bool only_libcsv; /* no short cut for plain lines: the reference that tests compare with */
} ScanRequest;

/* Whether every rank finds the same files at `path`, and there is enough in them to share. If not,
 * the first rank reads with cluster_alone(). Collective. */
bool scanner_can_share(const Cluster *cluster, const char *path, size_t split_bytes);

/* Delivers every row, or names the first file and line where it could not. Each of the `readers`
 * has opened the file, and calls this once. Collective. */
Status scanner_run(const Cluster *readers, TableFile *file, const ScanRequest *request,
                   const RowSink *sink, Error *error);

/* Takes one row of a batch. An error ends the reading. */
typedef Status RowHandler(void *context, const RowBatch *batch, size_t row, Error *error);

/* Like scanner_run, but delivers the rows in order, on the calling thread. */
Status scanner_run_serially(TableFile *file, const size_t *columns, size_t count,
                            RowHandler *handle, void *context, Error *error);
