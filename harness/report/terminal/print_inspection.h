/* Shows inspect's records to a person, within 100 columns. */
#pragma once

#include "harness/results/storage.h"

/* With `brief`, the figures without the pictures. */
void print_table_findings(const TableRecord *table, const KeyRecord *keys, size_t key_count,
                          bool brief);

/* The tables, which are sorted worst first, that need a new key. */
void print_tables_needing_keys(const InspectResult *result);

/* As SQL to paste, with the reasons in comments. */
void print_advice(const TableRecord *table, bool names_table);

/* The key's columns, or what places the rows instead. */
Shown key_record_name(const KeyRecord *key, size_t width);
