/* The figures of a record that other programs read, in RESULT lines and in the CSV. */
#pragma once

#include "datasets/generate/workload.h"
#include "harness/results/result.h"

/* NAN where the record has none. A new member would shift the later columns of the CSV, so a new
 * column goes at the end of write_line in report/csv.c instead. */
typedef struct {
    double median_seconds, low_seconds, high_seconds, rows_per_second, copies, output_rows,
        load_ratio, bytes_sent, peak_join_bytes, passes, first_seconds, encode_seconds, wire_bytes,
        max_bytes_received, left_row_bytes, right_row_bytes, predicted_seconds;
} Figures;

enum { FIGURES = sizeof(Figures) / sizeof(double) };

Figures figures_of(const Benchmark *benchmark);
const char *figure_name(size_t number);
double figure_in(const Figures *figures, size_t number);
void figure_print(FILE *out, double value);

/* NAN unless it was given, but an exponent is known wherever there are Zipf keys. */
double figure_of_knob(const Benchmark *benchmark, Knob knob);

/* A line for each benchmark, as "RESULT name=... status=ok median_seconds=...". */
void figures_print_lines(const Result *result);
