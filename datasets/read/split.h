/* What the scanner asks of a file format. */
#pragma once

#include "datasets/read/scanner.h"
#include "kernels/base/list.h"

/* A stretch of one part: bytes of text, or rows of Parquet. It has the rows that start in it. */
typedef struct {
    size_t part;
    uint64_t begin, end;
} Split;

static const uint64_t END_OF_PART = UINT64_MAX, START_UNKNOWN = UINT64_MAX - 1;

typedef LIST(Split) Splits;

/* What has been read: of a split, or of the table up to its end. */
typedef struct {
    uint64_t start, end; /* where the first row was taken to start, and where the next does */
    uint64_t lines;      /* in the part */
    uint64_t rows, skipped_rows, skipped_non_rows;
    bool is_done, has_failed;
    uint64_t null_lines[]
                       [2]; /* where each chosen column first held either usual spelling of NULL */
} SplitTotals;

/* One split being read. `tally` comes with the start, if that is known, and with what precedes it,
 * if that is. */
typedef struct {
    Split split;
    SplitTotals *tally;
    const RowSink *sink;
    void *piece;
    void *reader; /* the format's; NULL at first */
    Error error;
} SplitJob;

typedef struct {
    size_t splits_per_thread; /* in a round */
    bool guesses_starts;      /* or else each split starts where it begins */

    /* Cuts the table, and returns what its splits share. What is wrong with a part shows when it is
     * read. Collective. */
    void *(*open)(const Cluster *readers, TableFile *file, const ScanRequest *request,
                  Splits *splits);
    void (*close)(void *table);

    /* On any thread: reads on to the end of the split, to an error, or for about a piece's worth.
     */
    void (*read)(void *table, SplitJob *job);

    /* Frees the job's reader. No part before `first_part` will be read again. */
    void (*finish)(void *table, SplitJob *job, size_t first_part);
} SplitFormat;

extern const SplitFormat text_format, parquet_format;

/* An empty batch for a format to fill, in which the columns from folders' names have their values
 * already. */
RowBatch row_batch_open(size_t columns, const ColumnPlaces *places, const char *file_name,
                        const char *line_word);
void row_batch_close(RowBatch *batch);
