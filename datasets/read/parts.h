/* The files that make up a table, and the columns that their folders' names give them, as in
 * sales/year=2024/region=EU/part-0.csv. */
#pragma once

#include "datasets/read/source.h"
#include "kernels/base/status.h"

typedef struct {
    Strings paths;
    size_t root_length; /* what the paths share, whose folders name no columns */
    size_t skipped;     /* manifests, checksums and the like */
} Parts;

/* The data files of `path`, in order of name. "-" is standard input. Free them even after an error.
 */
Status parts_list(const char *path, Parts *parts, Error *error);

/* Exporters leave some parts empty, so the largest says most. `other_than` may be SIZE_MAX. */
size_t parts_largest(const Parts *parts, size_t other_than);

/* Adds the columns in a part's path, outermost first. A NULL is an empty value. */
void parts_folder_columns(const Parts *parts, size_t index, Strings *names, Strings *values);

/* table_format.c: table formats, such as Delta and Iceberg, keep deleted, replaced and uncommitted
 * rows in their folders, and a log that says which files count. Reading every file would give other
 * rows than the table has, so such a folder is recognised and refused. */

/* Fails if `name`, an entry of `folder`, shows that the folder holds a table in such a format.
 * `table` is the path that the user gave. */
Status table_format_check_entry(const char *table, const char *folder, const char *name,
                                Error *error);

/* Fails if the folder `table` lies within such a table, as its data folder or a partition does. */
Status table_format_check_parents(const char *table, Error *error);
