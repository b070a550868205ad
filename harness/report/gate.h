/* Decides whether a benchmark has regressed. docs/regressions.md gives the method and its measured
 * rates of error. */
#pragma once

#include "kernels/base/text.h"

#include <jansson.h>

/* The slowdown from which time counts, unless the user names another. */
static const double GATE_THRESHOLD = 0.15;

typedef enum {
    OUTCOME_SAME,
    OUTCOME_FASTER,
    OUTCOME_NEW,
    OUTCOME_REGRESSED,
    OUTCOME_FAILED
} Outcome;

typedef struct {
    Outcome outcome;
    double seconds[2]; /* old and new, as compared; 0 if there are none */
    bool has_few_rounds;
    bool state_differs; /* the copy yardstick says that the machine was not the same */
    Text reasons;       /* a line for each; free `data` */
} Judgement;

/* Each side is an array of the benchmark's records, one from each launch, and may be empty.
 * `threshold` is the slowdown, as a fraction, from which time counts. */
Judgement gate_judge(const json_t *old, const json_t *new, double threshold);
