/* Judges a table's two levels of partitions, and what a query would scan of them. */
#pragma once

#include "harness/advise/storage/inspection.h"
#include "harness/results/storage.h"

/* Adds `partitions`, `subpartitions` and `pruning`, as far as they were asked for, and advice. */
void partitioning_describe(TableRecord *table, const Inspection *inspection);

/* Only `partitions` and its advice, without a statement. */
void partitioning_judge_count(TableRecord *table, const Inspection *inspection);

/* The partitions that the table should have. */
TableDesign partitioning_design(const Inspection *inspection);
