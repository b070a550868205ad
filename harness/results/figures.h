/* The figures of a record that other programs read: RESULT lines and CSV have the same, by the same
 * names, in the same order. */
#pragma once

#include "harness/results/result.h"

/* NAN where the record has none. */
typedef struct {
    double median_seconds, low_seconds, high_seconds, rows_per_second, copies, output_rows,
        load_ratio, bytes_sent, peak_join_bytes, passes, first_seconds, encode_seconds, wire_bytes,
        max_bytes_received, left_row_bytes, right_row_bytes;
} Figures;

Figures figures_of(const Benchmark *benchmark);

/* A line for each benchmark, as "RESULT name=... status=ok median_seconds=...". */
void figures_print_lines(const Result *result);

void figures_write_csv(FILE *out, const Results *results);
