/* The query's result: made from the fragments' rows, compared with DuckDB's own answer to the whole
 * statement, and written out. */
#pragma once

#include "datasets/sql/fragments/fragment.h"

typedef struct {
    const CutPlan *cut;
    const char *sql;
    Headings outputs; /* as DuckDB names and types them */
    bool
        ties_are_open; /* DuckDB's LIMIT may have kept other rows than ours, among those that tie */
} SqlAnswer;

/* Has DuckDB run the statement by itself, and keeps the rows; but not for a prediction. */
void answer_expect(SqlAnswer *answer);

/* Call it once every fragment's result is stored. `writer` may be NULL. The checksum is of the
 * values, but for floating-point ones, and so does not depend on the plan. */
QueryAnswer answer_finish(const SqlAnswer *answer, ResultWriter *writer);
