/* Puts a plan and the loads that it gives into a join's record. */
#pragma once

#include "harness/measure/job.h"
#include "mpi/exec/join.h"

/* Sets `plan`, `hot_keys` and `detection`. The last compares the hot keys with those that exact
 * counts would have given, which takes a scan of the tables. Collective. */
void record_set_plan(json_t *record, const Job *job, const JoinSpec *spec, const Plan *plan,
                     uint32_t passes);

/* The start of a `per_rank` entry. */
json_t *record_of_load(const NodeLoad *load);
