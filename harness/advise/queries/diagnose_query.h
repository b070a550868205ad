/* Names the skew in a query's joins and aggregates, and rewrites the query. */
#pragma once

#include "harness/results/result.h"
#include "harness/run/job.h"

/* Sets `findings` in `result` from its records. It is NULL beyond the first rank. Collective. */
void diagnose_query(const Job *job, Result *result);
