/* Users' SQL as a query that the executor can run. The first rank alone does the steps:
 *
 *   syntax       DuckDB parses the statement, and we check that we know every part of it
 *   tables       each table becomes a view, and DuckDB checks the statement against them
 *   binder       the statement becomes a Tree of scans, joins and aggregates
 *   encoding     DuckDB filters each scan and computes its expressions, which become words
 *   lowering     the Tree becomes a Query, and the scans' rows go to their nodes
 *   coordinator  after a run, DuckDB makes the result from the root's rows */
#pragma once

#include "datasets/queries/loaded_query.h"
#include "datasets/sql/request.h"

/* `nodes` exceeds the ranks in a prediction. Free `loaded` even after an error. Collective. */
Status sql_load(const Cluster *cluster, const SqlRequest *request, uint32_t nodes,
                LoadedQuery *loaded, Error *error);
