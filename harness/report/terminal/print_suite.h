/* Shows a suite's records to a person, within 100 columns. */
#pragma once

#include "harness/results/result.h"

/* Starts zeroed. Kernels share a heading, as do the strategies of one join. */
typedef struct {
    bool has_printed;
    const Benchmark *previous; /* NULL after a storage case */
} SuitePrinter;

void print_suite_benchmark(SuitePrinter *printer, const Benchmark *record);
/* The records of one `predict` line. */
void print_suite_predictions(SuitePrinter *printer, const Benchmarks *records, bool as_curves);
void print_suite_storage(SuitePrinter *printer, const StorageRecord *record);
