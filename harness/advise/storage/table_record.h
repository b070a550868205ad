/* Turns the summary of a table into records: figures for each key, and advice for the table. */
#pragma once

#include "harness/advise/storage/summary.h"
#include "harness/results/storage.h"

KeyRecord key_record_of(const char *table, const Strings *columns, const KeyProfile *key);

KeyRecord key_record_in_summary(const TableSummary *summary, const KeyProfile *key);

/* How the table is stored now. Adds the keys that were asked for to `keys`, best first. The summary
 * is ranked already. */
TableRecord table_record_of(const TableSummary *summary, KeyRecords *keys);
