/* Shows inspect's records to a person, within 100 columns. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* With `brief`, the figures without the pictures. */
void print_table_findings(const json_t *table, bool brief);

/* The tables, which are sorted worst first, that need a new key. */
void print_tables_needing_keys(const json_t *tables);

/* As SQL to paste, with the reasons in comments. */
void print_advice(const json_t *table, bool names_table);
