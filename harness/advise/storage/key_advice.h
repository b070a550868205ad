/* Decides whether a table should be stored otherwise, and says how. */
#pragma once

#include "harness/advise/storage/summary.h"
#include "harness/results/storage.h"

/* The key that the table is stored by, as far as is known; NULL for a real placement that follows
 * no column. */
const KeyProfile *key_advice_present(const TableSummary *summary);

/* The cost of one scan and of one join on each used column, if the table were stored by `key`, or
 * at random for NULL. `load` replaces the key's own load ratio unless it is 0. */
CostEstimate key_advice_cost(const TableSummary *summary, const KeyProfile *key, double load);

/* Adds a finding to the table's advice, and sets `needs_new_key` and `best`. `design` has the
 * partitions that new storage should get. */
void key_advice_give(TableRecord *table, const TableSummary *summary, TableDesign design);

/* For a sentence: the key's columns, and the share of the nodes' time that it leaves idle, in %. */
Shown key_advice_shown(const TableSummary *summary, const KeyProfile *key);
double key_advice_idle(const KeyProfile *key);

/* Adds a sentence on the settings that a join of co-located tables needs, if there are any. */
void key_advice_add_needs(Finding *finding, const SqlDialect *dialect, bool doubts_types);

/* Gives a finding the statements that store the table by `key`. For NULL it is stored at random,
 * unless `design` replicates it. */
void key_advice_set_sql(Finding *finding, const TableSummary *summary, const KeyProfile *key,
                        TableDesign design);
