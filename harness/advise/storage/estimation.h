/* Inspects a table by a database's statistics, in place of its rows. */
#pragma once

#include "datasets/statistics/catalog.h"
#include "harness/advise/storage/inspection.h"

/* Starts an inspection that has no keys yet, and takes the table's name from the request. */
Status estimation_open(Inspection *inspection, const InspectRequest *request,
                       const TableStatistics *table, Error *error);

/* Profiles the keys that have been added. If none is even, it tries a few
 * combinations. */
void estimation_run(Inspection *inspection, const TableStatistics *table);
