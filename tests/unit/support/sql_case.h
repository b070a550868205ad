/* Runs SQL through the translator and the executor, in this process alone. */
#pragma once

#include "datasets/sql/request.h"

/* Writes the SQL to the request's path. Returns the result as CSV, or NULL; the caller frees it. */
char *sql_case_run(const SqlRequest *request, const char *sql, Error *error);
