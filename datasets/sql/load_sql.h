/* Users' SQL as a query that the executor can run. The first rank alone does the steps:
 *
 *   syntax       DuckDB parses the statement, and we note the tables and columns that it mentions
 *   tables/      each table becomes a view, and DuckDB checks the statement against them
 *   serialized/  DuckDB optimises it, and we read its plan
 *   plan/        that becomes our own operators, some for the ranks and the others for DuckDB
 *   fragments/   the plan is cut between the two, and values become words and words values
 *   answer       after a run, DuckDB makes the result, which must equal its own answer */
#pragma once

#include "datasets/queries/loaded_query.h"
#include "datasets/sql/request.h"

/* Loads the fragments that read no others. `nodes` exceeds the ranks in a prediction. The cluster,
 * and what the request points to, must last. Free `loaded` even after an error. Collective. */
Status sql_load(const Cluster *cluster, const SqlRequest *request, uint32_t nodes,
                LoadedQuery *loaded, Error *error);
