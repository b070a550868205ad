/* Works out each node's work under a plan, for any number of nodes, in one process. */
#pragma once

#include "kernels/base/status.h"
#include "mpi/plan/cost/work.h"
#include "mpi/predict/key_counts.h"

/* Fails if the tables are modelled, and the model cannot tell what the plan would do. */
Status predict_check(const Table tables[SIDES], const JoinSpec *spec, const Plan *plan,
                     Error *error);

/* Returns the work of each node. Rows and bytes equal those of a real run that needs no blocks,
 * and the memory is a bound. The time is linear in the tables' rows, however many copies or
 * pairs they make. Modelled tables need no `counts`, and their figures are one seeded random
 * draw. */
Work *predict_work(const Table tables[SIDES], const KeyCounts *counts, const JoinSpec *spec,
                   const Plan *plan);
