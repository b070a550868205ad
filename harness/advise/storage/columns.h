/* Turns the column names of an inspect command into the keys and columns of one table. */
#pragma once

#include "harness/advise/storage/inspection.h"

/* Sets up the inspection's scan and its first keys. */
Status columns_choose(Inspection *inspection, const TableFile *file, Error *error);

KeyProfile *columns_add_key(Inspection *inspection, KeyProfile key);

/* Adds each column that is not yet a key by itself. */
void inspection_add_all_columns(Inspection *inspection);
