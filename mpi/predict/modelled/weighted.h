/* Makes modelled tables from loaded ones, in which each line of a histogram file is one row with
 * a weight. */
#pragma once

#include "mpi/relation/table.h"

/* Replaces both tables. One of them may have plain rows. */
void weighted_tables_model(Table tables[SIDES], uint64_t seed);
