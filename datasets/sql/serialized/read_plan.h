/* Has DuckDB bind, decorrelate and optimise a statement, and reads the plan that it serializes. */
#pragma once

#include "datasets/sql/plan/logical_plan.h"

typedef struct {
    Session *session;
    const SqlRequest *request;
    const Statement *statement;
    const SqlTables *tables;
} PlanSource;

/* Notes the columns that the statement uses, and checks what it does with them. Returns it,
 * rewritten if SQL's equality would not match the keys that `join` matches. */
const char *plan_match_keys(const PlanSource *source, const char *sql);

/* Fills in a zeroed plan. `is_rewritten` says that plan_match_keys has changed the statement. */
void plan_read(const PlanSource *source, const char *sql, bool is_rewritten, LogicalPlan *plan);
