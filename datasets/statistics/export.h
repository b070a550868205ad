/* The query that exports a database's statistics, and what it adds to pg_stats. */
#pragma once

#include "datasets/databases/database.h"
#include "kernels/base/status.h"

/* It writes CSV to psql's output. The caller frees it. NULL after an error. */
char *export_query(DatabaseId database, Error *error);

/* Turns its `distributed_by` into what --stored-by would say: replicated, round-robin, or columns
 * in quotes. NULL if it says none of these. The caller frees it. */
char *export_storage_rule(Span clause);
