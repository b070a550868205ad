/* What a plan will cost, judged from statistics alone. */
#pragma once

#include "mpi/plan/join_spec.h"
#include "mpi/plan/semantics.h"

/* The output rows of one key, and of all cold keys together. */
double estimate_key_output(const Semantics *semantics, const KeyFacts *key);
double estimate_cold_output(const Semantics *semantics, const TableFacts tables[SIDES]);

/* Leaves the name to the caller. */
Estimate estimate_plan(const Plan *plan, const Statistics *statistics, const JoinSpec *spec);
