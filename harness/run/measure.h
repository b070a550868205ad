/* Measures the strategies of a job: sizes, warms up, times and verifies each. */
#pragma once

#include "harness/results/result.h"
#include "harness/run/job.h"
#include "mpi/exec/join.h"
#include "mpi/verify/verify.h"

/* What the strategies of one job share, worked out when the first needs it. Set `job`. */
typedef struct {
    Job *job;
    const char *output_path; /* optional: gets the output rows */
    const char *reported;    /* optional: what others measured, to show beside our figures */
    bool knows_answer;
    bool is_repeating;       /* a later round of a suite, whose detection has been judged already */
    uint32_t judged_choices; /* a bit for each plan that `auto` has chosen so far */
    Expected expected;
    double copy_seconds; /* 0 until measured */
} Measurer;

/* Adds the strategy's record to `result` and returns it, on the first rank; `result` is NULL on the
 * others. A wrong result or a join that does not fit is in the record, and is no error. Collective.
 */
const Benchmark *measure_strategy(Measurer *measurer, const Strategy *strategy, Result *result,
                                  Error *error);

/* For any measured record: what a rank says of its process. Uses up the phases' times. */
void measure_describe_rank(RankRecord *own, const Pinning *pinning, uint64_t wire_bytes,
                           uint64_t resident_before, Samples phases[PHASES]);
void measure_warn_if_crowded(const Pinning *pinning);

/* The exit status that the records of `result` call for, with its message; it may be NULL. With
 * `tolerant`, a strategy that does not fit is no failure unless none does. */
Status measure_verdict(const Result *result, bool tolerant, Error *error);
