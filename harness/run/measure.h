/* Measures a job under one strategy after another: plans, warms up, times and verifies each. */
#pragma once

#include "harness/run/job.h"

/* What the strategies of one job share, also across the rounds of a suite. Starts zeroed. */
typedef struct {
    const char *output_path; /* optional: gets the output rows */
    const char *reported;    /* optional: what others measured, to show beside our figures */
    bool is_control;         /* a wrong result is what the benchmark is there to show */

    /* Worked out when the first strategy needs them. */
    bool knows_answer;
    AnswerRecord expected;
    double copy_seconds; /* 0 until measured */

    /* A join's. Judging the detection of hot keys takes a scan, so each plan is judged once. */
    bool is_repeating;       /* this is a later round of a suite */
    uint32_t judged_choices; /* a bit for each plan that `auto` has chosen so far */

    /* A query's. */
    bool writes_parquet, keeps_formulas;   /* in its output, which is a regular file if Parquet */
    uint64_t operator_rows[MAX_OPERATORS]; /* that each should hand up */
    bool has_finished;                     /* the coordinator has done its part */
    uint64_t final_rows;                   /* that were left after it */
} Measurer;

/* Adds the strategy's record to `result` and returns it, on the first rank; `result` is NULL on the
 * others. A wrong result or a run that does not fit is in the record, and is no error. Collective.
 */
const Benchmark *measure_strategy(Job *job, Measurer *measurer, const Strategy *strategy,
                                  Result *result, Error *error);

/* The exit status that the records of `result` call for, with its message; it may be NULL. With
 * `tolerant`, a strategy that does not fit is no failure unless none does. */
Status measure_verdict(const Result *result, bool tolerant, Error *error);
