/* What a join does with a batch of rows and a built table. */
#pragma once

#include "kernels/join/hash_table.h"

/* Which of a side's rows the caller wants to hear about, each once. */
typedef enum { REPORT_NONE, REPORT_MATCHED, REPORT_UNMATCHED } MatchReport;

/* What is wanted of a side's rows. */
typedef struct {
    MatchReport report;
    RowConsumer consumer;
    /* Optional, for held rows that have more partners to meet: instead of being reported, a row
     * that matches is noted here. There are BATCH_ROWS notes for each extent from `first_extent`
     * on. */
    uint8_t *flags;
    const Extent *first_extent;
} MatchReporting;

typedef struct {
    PairConsumer pairs; /* optional */
    MatchReporting reporting[SIDES];
} JoinOutput;

/* Looks up rows of `side`. Emits their pairs, gives their verdicts, and marks the keys that were
 * found if the other side wants verdicts too. Threads may share the table. */
void probe_batch(const HashTable *table, const JoinOutput *output, Side side, Batch batch);

/* The same for a batch of a partition, which may have notes. */
void probe_held(const HashTable *table, const JoinOutput *output, Side side, const Partition *rows,
                size_t index);

/* Gives the verdicts of a batch that the table was built from, once it has been probed. */
void probe_report_built(const HashTable *table, const MatchReporting *reporting,
                        const Partition *rows, size_t index);

/* Reports a batch's rows by what has been noted of them. */
void probe_report_flagged(const MatchReporting *reporting, const Partition *rows, size_t index);
