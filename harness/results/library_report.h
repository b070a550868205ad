/* Passes Google Benchmark's own report through to the result file, for tools such as its
 * compare.py. Nothing of ours reads it. */
#pragma once

#include "harness/results/result.h"

#include <jansson.h>

/* Keeps the repetitions in the report of one round. `text` may be NULL. */
void library_report_add(Result *result, const Benchmark *benchmark, const char *text);

/* Adds `benchmarks`, and the library's part of `context`. */
void library_report_store(const Result *result, json_t *document);
