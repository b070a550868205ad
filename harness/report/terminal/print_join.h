/* Shows join records to a person, within 100 columns. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* The heading and the column titles, from any record of the job. */
void print_join_heading(const json_t *record);

/* The column titles alone. */
void print_join_titles(const json_t *record);

/* A strategy's line in the comparison. */
void print_join_row(const json_t *record);

/* What follows the comparison: unless `brief`, each strategy's plan as EXPLAIN ANALYZE would give
 * it, with the load on each node; then the diagnosis, if there is one. */
void print_join_details(const json_t *result, bool brief);
