/* The work that a plan will make, judged from statistics alone. Planners and advice use this; a
 * prediction (predict.h) routes the rows themselves. */
#pragma once

#include "mpi/plan/cost/work.h"

/* The output rows of one key, and of all cold keys together. */
double estimate_key_output(const Semantics *semantics, const KeyFacts *key);
double estimate_cold_output(const Semantics *semantics, const TableFacts tables[SIDES]);

/* Prices the plan's busiest node. Leaves the name to the caller. */
Estimate estimate_plan(const Plan *plan, const Statistics *statistics, const JoinSpec *spec);
