/* Table formats, such as Delta and Iceberg, keep deleted, replaced and uncommitted rows in their
 * folders, and a log that says which files count. Reading every file would give other rows than the
 * table has, so such a folder is recognised and refused. */
#pragma once

#include "kernels/base/status.h"

/* Fails if `name`, an entry of `folder`, shows that the folder holds a table in such a format.
 * `table` is the path that the user gave. */
Status table_format_check_entry(const char *table, const char *folder, const char *name,
                                Error *error);

/* Fails if the folder `table` lies within such a table, as its data folder or a partition does. */
Status table_format_check_parents(const char *table, Error *error);
