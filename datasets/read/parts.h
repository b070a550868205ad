/* The files that make up a table, and the columns that their folders' names give them, as in
 * sales/year=2024/region=EU/part-0.csv. */
#pragma once

#include "datasets/read/source.h"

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
