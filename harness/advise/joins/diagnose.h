/* Names the skew in a join of two tables, and what to do about it. */
#pragma once

#include "harness/results/result.h"
#include "harness/run/job.h"

/* Sets `findings` in `result`, which is NULL beyond the first rank. They are judged from exact
 * counts on the job's nodes. A generated workload gets none unless a database is named. `pairs` is
 * the size of the inner join. Collective. */
void diagnose_join(const Job *job, uint64_t pairs, Result *result);
