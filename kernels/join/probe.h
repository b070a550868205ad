/* What a join does with a batch of rows and a built table. */
#pragma once

#include "kernels/join/hash_table.h"

/* Which of a side's rows are reported to the caller, each once. */
typedef enum { REPORT_NONE, REPORT_MATCHED, REPORT_UNMATCHED } MatchReport;

/* How a side's matched or unmatched rows are reported. */
typedef struct {
    MatchReport report;
    RowConsumer consumer;
    /* Optional, for partitioned rows that will meet further chunks: a row that matches is
     * flagged here and reported later. There are `page_rows` flags for each extent from
     * `first_extent` on. */
    uint8_t *flags;
    const Extent *first_extent;
    size_t page_rows;
} MatchReporting;

typedef struct {
    PairConsumer pairs; /* optional */
    MatchReporting reporting[SIDES];
} JoinOutput;

/* Looks up rows of `side`, emits their pairs and reports them as matched or unmatched. If the
 * other side is reported too, marks the keys that were found. Threads may share the table. */
void probe_batch(const HashTable *table, const JoinOutput *output, Side side, Batch batch);

/* The same for a batch of a partition, which may have match flags. */
void probe_held(const HashTable *table, const JoinOutput *output, Side side, const Partition *rows,
                size_t index);

/* Reports a batch of build rows as matched or unmatched, once the table has been probed. */
void probe_report_built(const HashTable *table, const MatchReporting *reporting,
                        const Partition *rows, size_t index);

/* Reports a batch's rows according to their match flags. */
void probe_report_flagged(const MatchReporting *reporting, const Partition *rows, size_t index);

/* Reports or flags all rows of a partition, given whether each has matched, in their order. */
void probe_report_matches(const MatchReporting *reporting, const Partition *rows,
                          const uint8_t *matched);
