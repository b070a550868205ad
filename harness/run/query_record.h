/* Turns a query's runs into a record, for measurements and predictions alike. */
#pragma once

#include "harness/run/query_job.h"

/* The joins' plans, as a run shows them. Starts zeroed. */
typedef struct {
    PlanRecord plans[MAX_OPERATORS];
} ShownPlans;

/* Taps for the one run that is described, which fills `plans`. */
QueryTaps query_describing_taps(const QueryJob *job, ShownPlans *plans);

/* A new record with what names the query and its tables. */
Benchmark query_record(const QueryJob *job, const Strategy *strategy);

/* Sets the operators and the load ratio, on the first rank. `works` has each node's operators in
 * turn. Takes the plans. */
void query_record_operators(Execution *execution, const QueryJob *job, const OperatorFacts *facts,
                            ShownPlans *plans, const OperatorWork *works);

/* A node's figures over the whole query, from those of its operators. */
RankRecord query_record_of_node(const Query *query, const OperatorWork *works);
