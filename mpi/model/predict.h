/* Works out each node's work under a plan, for any number of nodes, in one process. */
#pragma once

#include "mpi/model/key_counts.h"
#include "mpi/model/work.h"

/* Returns the work of each node. Rows and bytes equal those of a real run that needs no blocks, and
 * the memory is a bound. Takes time linear in the tables' rows, however many copies or pairs they
 * make. */
Work *predict_work(const Table tables[SIDES], const KeyCounts *counts, const JoinSpec *spec,
                   const Plan *plan);
