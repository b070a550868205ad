/* The two ways to set strategies against each other over several rows or steps: a table of times,
 * and a line for each strategy. */
#pragma once

#include "harness/report/html/groups.h"

/* What stands beneath a record's time. */
typedef Figure Remark(const Benchmark *record, const Groups *rows);

/* A row for each group, and a column for each strategy. `corner` says what the rows are. */
void contrast_add_table(Page *page, const char *corner, const Groups *rows, Remark *remark);

/* NAN leaves the point out. */
typedef double Reading(const Benchmark *record, const Groups *steps);

void contrast_add_lines(Plot *plot, const Groups *steps, Reading *read);

/* A logarithmic axis with ticks at the steps, as far as they have room. */
Axis contrast_count_axis(const char *title, const Groups *steps);

#define LOAD_RATIO_CAPTION "The busiest node's load over an even share"

Reading read_load_ratio;
Remark remark_load_ratio;
