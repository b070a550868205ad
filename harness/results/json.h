/* Turns structs into JSON and back, by their schemas. For this folder alone. */
#pragma once

#include "harness/results/result.h"
#include "harness/results/schema.h"

#include <jansson.h>

enum { FORMAT_VERSION = 1 };

/* Where loading failed, as "joins[1].per_rank[0]" and "bytes_sent". Starts zeroed. */
typedef struct {
    char path[256];
    const char *member;
} JsonFault;

json_t *json_store(const Schema *schema, const void *value);

/* `value` starts zeroed, and is to be freed even after a failure. Unknown members are passed over,
 * since a later release may have added them. */
bool json_load(const Schema *schema, const json_t *json, void *value, JsonFault *fault);

/* Both name the file in their error. The first returns NULL if it has one, as for a later
 * `format_version`. */
json_t *json_read(const char *path, Error *error);
Status json_report_fault(const JsonFault *fault, const char *path, Error *error);

/* Takes the document, adds `format_version`, and writes it whole. */
Status json_write(json_t *document, const char *path, Error *error);

/* library_report.c: passes Google Benchmark's own report through to the result file, for tools such
 * as its compare.py. Nothing of ours reads it. */

/* Keeps the repetitions in the report of one round. `text` may be NULL. */
void library_report_add(Result *result, const Benchmark *benchmark, const char *text);

/* Adds `benchmarks`, and the library's part of `context`. */
void library_report_store(const Result *result, json_t *document);
