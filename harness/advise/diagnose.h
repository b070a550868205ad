/* Names the skew in a join or a query that has been run or predicted, and what to do about it. */
#pragma once

#include "harness/run/run.h"

/* A join is judged from exact counts on the job's nodes, and a generated workload only if a
 * database is named. A query is judged from the records in `result`. */
void diagnose_join(const Job *job, Result *result);
void diagnose_query(const Job *job, Result *result);

/* Sets `findings` in `result`, which is NULL beyond the first rank. Collective. */
static inline void diagnose_job(const Job *job, Result *result) {
    if (job->request->is_query) {
        diagnose_query(job, result);
    } else {
        diagnose_join(job, result);
    }
}
