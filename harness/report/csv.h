/* One row for each benchmark of each result, always with the same columns. docs/report.md lists
 * them. */
#pragma once

#include "harness/results/result.h"

/* There is at least one result. */
void csv_write_results(FILE *out, const Results *results);
