/* Inspects the given tables and advises on them: together if they are joined, and otherwise each by
 * itself. */
#pragma once

#include "harness/advise/schema/given_joins.h"
#include "harness/results/storage.h"

/* Is called for each table as soon as it has been inspected, with its keys. May be NULL. */
typedef void TableViewer(const TableRecord *table, const KeyRecord *keys, size_t key_count,
                         bool is_one_of_many);

Status review_tables(GivenTables *tables, const SchemaRequest *schema, TableViewer *view,
                     InspectResult *result, Error *error);
