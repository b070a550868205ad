/* The one rule for advice: it is given only where our own prediction shows a gain, and it says how
 * large that is, for which database, and at what cost. */
#pragma once

#include "harness/advise/databases/dialect.h"
#include "harness/results/storage.h"

/* Less than this is within what the model can be wrong by. */
static const double LEAST_GAIN = 0.05;

static inline bool cost_gains(CostEstimate before, CostEstimate after) {
    return after.seconds < (1 - LEAST_GAIN) * before.seconds;
}

/* Adds a finding without SQL, and returns it. `kind` may be NULL. */
Finding *findings_add(Findings *findings, const char *kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Adds sentences to its text. */
void finding_add_words(Finding *finding, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

void finding_set_estimates(Finding *finding, CostEstimate before, CostEstimate after);

/* Gives it a hint or a query. */
void finding_set_rewrite(Finding *finding, const SqlDialect *dialect, const char *sql,
                         const char *cost);

/* Gives it the statements for a design that the database can store. */
void finding_set_design(Finding *finding, const SqlDialect *dialect, const TableDesign *design);
