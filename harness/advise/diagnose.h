/* Names the skew in a join or a query that has been run or predicted, and what to do about it. */
#pragma once

#include "harness/advise/joins/diagnose.h"
#include "harness/advise/queries/diagnose_query.h"

/* Sets `findings` in `result`, which is NULL beyond the first rank. Collective. */
static inline void diagnose_job(const Job *job, Result *result) {
    if (job->request->is_query) {
        diagnose_query(job, result);
    } else {
        diagnose_join(job, job->pairs, result);
    }
}
