/* Where the chosen columns of a table are in one of its parts. */
#pragma once

#include "datasets/read/table_file.h"

static const size_t IN_FOLDER_NAME = SIZE_MAX;

/* Both arrays are by choice. */
typedef struct {
    size_t *fields;   /* its place among the part's own columns, or IN_FOLDER_NAME */
    Value *constants; /* the value of each that is in a folder's name */
    Strings folder_values;
} ColumnPlaces;

/* Finds them among the part's `names` or, if that is NULL, by position; or else in its path. Free
 * them even after an error. */
Status column_places_find(ColumnPlaces *places, const TableFile *file, size_t part,
                          const Strings *names, const size_t *columns, size_t count, Error *error);
void column_places_free(ColumnPlaces *places);

/* The value that a folder's name gives its column. */
Value column_places_folder_value(const FileOptions *options, bool is_parquet, Span text);
