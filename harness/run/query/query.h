/* The parts of job_kind_query. For this folder alone. */
#pragma once

#include "harness/run/job_kind.h"

/* tables.c */

Status query_job_open(Job *job, Error *error);
void query_job_close(Job *job);

/* Makes a fragment ready to run under the job's strategy, once those before it have been handed
 * over. Collective. */
Status query_job_prepare(Job *job, Fragment *fragment, Error *error);

/* predict.c */

Status query_job_predict(Job *job, Measurer *measurer, Benchmark *record, Error *error);

/* result.c */

/* Whether the next run of a fragment should keep its rows for the coordinator, given its answer.
 * Collective. */
bool query_result_is_wanted(const Job *job, Measurer *measurer, const Fragment *fragment,
                            QueryAnswer answer, Error *error);

/* Gathers the rows that a run has kept, and hands them over to the query's source. After the last
 * fragment that finishes the result, and writes any output file. Collective. */
void query_result_hand_over(const Job *job, Measurer *measurer, const Fragment *fragment,
                            QueryRun *run, Error *error);

/* record.c */

void query_record_label(const Job *job, Benchmark *record);

/* A fragment's latest run, and the plans of its joins as that has shown them. Starts zeroed. */
typedef struct {
    QueryRun run;
    PlanRecord plans[MAX_OPERATORS];
    OperatorWork *works; /* for the record: each node's operators in turn */
} FragmentRun;

void fragment_runs_free(FragmentRun *runs, size_t count);

/* Hooks for the one run that is described. */
QueryHooks query_describing_hooks(const Job *job, FragmentRun *described);

/* Sets the operators of the first `count` fragments, and the load ratio. Takes their plans. */
void query_record_operators(Benchmark *record, const Job *job, FragmentRun *runs, size_t count);

/* Sets a node's figures over those fragments. */
void query_record_node(RankRecord *rank, const Job *job, const FragmentRun *runs, size_t count,
                       uint32_t node);
