/* Shows join records to a person, within 100 columns. */
#pragma once

#include "harness/results/result.h"

/* The heading and the column titles, from any record of the job. */
void print_join_heading(const Benchmark *record);

/* The column titles alone. */
void print_join_titles(const Benchmark *record);

/* A strategy's line in the comparison. */
void print_join_row(const Benchmark *record);

/* What follows the comparison: unless `brief`, each strategy's plan as EXPLAIN ANALYZE would give
 * it, with the load on each node; then the diagnosis, if there is one. */
void print_join_details(const Result *result, bool brief);
