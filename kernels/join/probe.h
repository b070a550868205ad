/* What a join does with a batch of rows and a built table. */
#pragma once

#include "kernels/join/hash_table.h"

/* Which of a side's rows the caller wants to hear about, each once. */
typedef enum { REPORT_NONE, REPORT_MATCHED, REPORT_UNMATCHED } Report;

/* What is wanted of a side's rows. */
typedef struct {
    Report report;
    RowConsumer consumer;
    /* Optional, for rows that have more partners to meet: instead of being reported, a row that
     * matches is noted here, at its distance from `noted_base`. */
    uint8_t *notes;
    const Row *noted_base;
} Verdicts;

typedef struct {
    PairConsumer pairs; /* optional */
    Verdicts verdicts[SIDES];
} JoinOutput;

/* Looks up rows of `side`. Emits their pairs, gives their verdicts, and marks the keys that were
 * found if the other side wants verdicts too. Threads may share the table. */
void probe_batch(const HashTable *table, const JoinOutput *output, Side side, Batch batch);

/* Gives the verdicts of rows that the table was built from, once it has been probed. */
void probe_judge_built(const HashTable *table, const Verdicts *verdicts, Batch batch);

/* Reports rows by what has been noted of them. */
void probe_report_noted(const Verdicts *verdicts, Batch batch);
