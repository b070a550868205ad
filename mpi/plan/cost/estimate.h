/* Estimates a plan's cost from statistics alone, without reading any row. `auto` and advice use
 * it; a prediction (mpi/predict/predict.h) routes the rows themselves.
 *
 *   seconds = forecast_join(the busiest node's estimated Work)
 *
 * Rows and bytes are expected values. estimate.c gives their formulas. */
#pragma once

#include "mpi/plan/cost/work.h"

/* The output rows of one frequent key, and of all cold keys together. */
double estimate_key_output(const Semantics *semantics, const KeyFacts *key);
double estimate_cold_output(const Semantics *semantics, const TableFacts tables[SIDES]);

/* Prices the plan by its busiest node. The caller sets the estimate's name. */
Estimate estimate_plan(const Plan *plan, const Statistics *statistics, const JoinSpec *spec);
