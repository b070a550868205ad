/* Names the skew in a user's own join, and what to do about it. */
#pragma once

#include "harness/measure/job.h"

/* Sets `findings` in `result`, which is NULL beyond the first rank: a list of {kind, text, sql},
 * judged from exact counts for a plain hash join on the job's nodes. `pairs` is the size of the
 * inner join. Collective. */
void diagnose_join(const Job *job, uint64_t pairs, json_t *result);
