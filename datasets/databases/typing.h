/* Which type a column has in the database: as the user or its file says, or as its values suggest.
 */
#pragma once

#include "datasets/databases/stored_column.h"
#include "datasets/keys/reading.h"

/* What --column-type says of the column at this position from 1, or TYPE_UNSAID. A position of 0
 * stands for none. `side` may be NULL; like the table's name, it can come before the column's. */
StoredType stored_type_declared(const DatabaseChoice *choice, const char *side, const char *table,
                                const char *column, size_t position);

/* The same for each of a file's columns, or else what the file itself declares. The caller frees
 * the array. */
StoredType *stored_types_of_file(const DatabaseChoice *choice, const char *side, const char *table,
                                 const TableFile *file);

/* Fails if a --column-type has named none of the columns that were asked about. */
Status stored_types_check_names(const DatabaseChoice *choice, Error *error);

/* The column with the declared type, or else with the one that its values suggest. */
StoredColumn stored_column_of(StoredType declared, const ColumnType *seen, Notation said,
                              KeyType key_type);

/* Fails if the values cannot be of the declared type. */
Status stored_column_check(const StoredColumn *column, const ColumnType *seen, const char *file,
                           const char *name, Error *error);

/* The type in which values of these two are compared. */
StoredType stored_type_in_common(StoredType a, StoredType b);

/* Gives two joined columns the type in which they are compared. A guess gives way to what is
 * declared of the other side. False if text would meet a side that is declared to be none. */
bool stored_columns_meet(StoredColumn sides[SIDES], StoredColumn *common);
