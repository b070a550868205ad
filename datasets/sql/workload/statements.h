/* Splits a workload into statements, and gives each one's joins as a SELECT. DuckDB serializes the
 * syntax tree of no other statement, and does not parse all of PostgreSQL's. */
#pragma once

#include "kernels/base/region.h"

typedef struct {
    size_t line;
    const char *keyword; /* its first token */
    const char *select;  /* NULL if it has no query */
} WorkloadStatement;

typedef LIST(WorkloadStatement) WorkloadStatements;

WorkloadStatements workload_statements(Region *region, const char *sql);
