/* Shows a suite's records to a person, within 100 columns. */
#pragma once

#include "harness/results/result.h"

/* Starts zeroed. Kernels share a heading, as do the strategies of one join. */
typedef struct {
    bool has_printed;
    const Benchmark *previous; /* NULL after a storage case */
} SuitePrinter;

void print_suite_benchmark(SuitePrinter *printer, const Benchmark *record);
void print_suite_storage(SuitePrinter *printer, const StorageRecord *record);
