/* The parts of job_kind_query. For this folder alone. */
#pragma once

#include "harness/run/job_kind.h"

Status query_job_open(Job *job, Error *error);
void query_job_close(Job *job);

/* Whether the next run should keep its `rows` for the coordinator. Collective. */
bool query_result_is_wanted(const Job *job, Measurer *measurer, uint64_t rows, Error *error);

/* Gathers the rows that a run has kept, finishes them, and writes any output file. Collective. */
void query_result_finish(const Job *job, Measurer *measurer, const QueryRun *run, Error *error);

void query_record_label(const Job *job, Benchmark *record);

/* The joins' plans, as a run shows them. Starts zeroed. */
typedef struct {
    PlanRecord plans[MAX_OPERATORS];
} ShownPlans;

/* Hooks for the one run that is described, which fills `plans`. */
QueryHooks query_describing_hooks(const Job *job, ShownPlans *plans);

/* Sets the operators and the load ratio, on the first rank. `works` has each node's operators in
 * turn. Takes the plans. */
void query_record_operators(Execution *execution, const Job *job, const OperatorFacts *facts,
                            ShownPlans *plans, const OperatorWork *works);

/* Sets a node's figures over the whole query, from those of its operators. */
void query_record_node(RankRecord *rank, const Query *query, const OperatorWork *works);
