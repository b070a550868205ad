/* An estimate fills a node's Work from statistics, a prediction by routing every row, and a run by
 * counting. This turns it into memory and balance, and forecast.h into time. */
#pragma once

#include "mpi/exec/hash_join.h"

/* Fills in what follows from the rows and bytes, for a node that stores `stored_rows`: the passes,
 * the scanning and a bound on the memory. */
void work_complete(Work *work, const Budget *budget, uint64_t stored_rows);

/* The busiest node's rows, in and out, over an even share of the tables' rows and the output. */
double work_load_ratio(const Work *works, uint32_t nodes, uint64_t table_rows);
