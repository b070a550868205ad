/* The figures of a record that other programs read: RESULT lines and CSV have the same, by the same
 * names, in the same order. */
#pragma once

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

/* A line for each benchmark, as "RESULT name=... status=ok median_seconds=...". */
void figures_print_lines(const json_t *result);

void figures_write_csv_header(FILE *out);
void figures_write_csv(FILE *out, const json_t *result, const char *file_name);

/* Totals and peaks over a join's ranks. */
double record_bytes_sent(const json_t *record);
double record_peak_bytes(const json_t *record);
double record_rows_joined(const json_t *record);

/* The rows in and out of one `per_rank` entry. */
uint64_t record_rank_load(const json_t *rank);
