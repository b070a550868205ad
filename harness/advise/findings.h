/* Makes the findings that advice consists of. One with SQL says how large its gain is, for which
 * database it is, and what it costs. */
#pragma once

#include "harness/advise/cost.h"
#include "harness/advise/databases/dialect.h"

/* Adds a finding without SQL, and returns it. `kind` may be NULL. */
Finding *findings_add(Findings *findings, const char *kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Adds sentences to its text. */
void finding_add_words(Finding *finding, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

void finding_set_estimates(Finding *finding, CostEstimate before, CostEstimate after);

/* Names the remedy for a join or an aggregate, with its gain. */
void finding_set_remedy(Finding *finding, const char *remedy, CostEstimate before,
                        CostEstimate after);

/* Gives it a hint or a query. */
void finding_set_rewrite(Finding *finding, const SqlDialect *dialect, const char *sql,
                         const char *cost);

/* Gives it the statements for a design that the database can store. */
void finding_set_design(Finding *finding, const SqlDialect *dialect, const TableDesign *design);
