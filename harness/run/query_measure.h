/* Measures or predicts a query under each strategy. */
#pragma once

#include "harness/results/result.h"
#include "harness/run/query_job.h"
#include "mpi/verify/verify_query.h"

/* What the strategies of one query share, worked out when the first needs it. Set `job`. */
typedef struct {
    QueryJob *job;
    const char *output_path; /* optional: gets the result */
    const char *reported;    /* optional: what others measured */
    bool is_control;         /* a wrong result is what it is there to show */
    bool knows_answer, has_finished;
    ExpectedOfQuery expected;
    uint64_t final_rows; /* after the coordinator's work */
    double copy_seconds; /* 0 until measured */
} QueryMeasurer;

/* As measure_strategy does for a join. Collective. */
const Benchmark *query_measure(QueryMeasurer *measurer, const Strategy *strategy, Result *result,
                               Error *error);

/* The same for a job with predicted nodes. NULL after an error. */
const Benchmark *query_measure_predicted(QueryMeasurer *measurer, const Strategy *strategy,
                                         Result *result, Error *error);
