/* Turns an inspection into records: figures for each key, and advice for the table. */
#pragma once

#include "harness/advise/storage/inspection.h"
#include "harness/results/storage.h"

KeyRecord findings_of_key(const char *table, const Words *columns, const KeyProfile *key);

/* How the table is stored now, what is wrong, and the advice. Adds the keys that were asked for to
 * `keys`, best first. */
TableRecord findings_of_table(const Inspection *inspection, KeyRecords *keys);

void findings_advise(TableRecord *table, const char *sql, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
