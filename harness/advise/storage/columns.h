/* Turns the column names of an inspect command into the keys and columns of one table. */
#pragma once

#include "harness/advise/storage/inspection.h"

/* Sets up the inspection's scan and its first keys. */
Status columns_choose(Inspection *inspection, const TableFile *file, Error *error);

/* Adds each column that is not yet a key by itself, or only those that joins and predicates use. */
void columns_add_singles(Inspection *inspection, bool only_used);

/* Sets the role and the type of a key's column, if it has only one. `type_name` may be NULL. */
void columns_describe(TableSummary *summary, const KeyProfile *key, const ColumnType *type,
                      StoredColumn stored, const char *type_name);
