/* Finds out what the words of a statement's columns are to the database that --database names. */
#pragma once

#include "datasets/queries/loaded_query.h"
#include "datasets/sql/tree/tree.h"

/* Fills loaded->placing, while the scans are still staged. `tree` is NULL on all ranks but the
 * first, and a failure is left in its session. Collective. */
void sql_place(const Cluster *cluster, const SqlRequest *request, Tree *tree, uint32_t nodes,
               LoadedQuery *loaded);
