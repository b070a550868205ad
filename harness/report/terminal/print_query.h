/* Shows query records to a person, within 100 columns. Their lines in the comparison are a join's.
 */
#pragma once

#include "harness/results/result.h"

/* The heading and the column titles, from any record of the query. */
void print_query_heading(const Benchmark *record);

/* What follows the comparison: unless `brief`, each strategy's plan as EXPLAIN ANALYZE would give
 * it, which ends with the operator and the values that cost most. */
void print_query_details(const Result *result, bool brief);
