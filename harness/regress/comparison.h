/* What `compare` finds in two sets of launches. gate.h judges each benchmark. */
#pragma once

#include "harness/regress/gate.h"
#include "harness/results/result.h"

typedef struct {
    const char *name; /* borrowed from the results */
    Judgement judgement;
} ComparedBenchmark;

typedef struct {
    LIST(ComparedBenchmark) benchmarks; /* those of either side, the old ones first */
    Strings differences;                /* between the latest launches' circumstances */
    Strings unfinished;                 /* a sentence for each launch that was cut short */
    size_t outcomes[OUTCOMES];
    bool has_few_rounds;
} Comparison;

/* Those that need attention are in capitals. */
extern const char *const outcome_verdicts[OUTCOMES];

/* To be shown where `has_few_rounds`. */
extern const char FEW_ROUNDS_NOTE[];

/* The old side has a launch. */
Comparison comparison_of(const Results launches[2], double threshold);
void comparison_free(Comparison *comparison);

/* "13 benchmark(s): 1 regressed, ...". Free it. */
char *comparison_describe(const Comparison *comparison);
