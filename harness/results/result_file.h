/* The result file: Google Benchmark's JSON, with `format_version`, `joins` and `kernels` added.
 * Everything that is printed, compared or plotted is read from these records. */
#pragma once

#include "harness/results/json.h"

enum { FORMAT_VERSION = 1 };

/* Takes the context. */
json_t *result_new(json_t *context);

/* Files a record in the array `section`, and the repetitions of Google Benchmark's `report`, which
 * may be NULL. A record whose name is there already is another round of it, and is merged. Takes
 * both, and returns the record as it now stands. */
json_t *result_add(json_t *result, const char *section, json_t *record, json_t *report);

/* The record with this name, or NULL. */
json_t *result_find(const json_t *records, const char *name);

Status result_write(const json_t *result, const char *path, Error *error);

/* Reads a file of this or an earlier version, and checks that it is whole. NULL after an error. */
json_t *result_read(const char *path, Error *error);

/* A new array of the joins, then the kernels. */
json_t *result_records(const json_t *result);

/* A join that ran and was verified, or a kernel that ran. */
bool record_is_timed(const json_t *record);

/* The time of a phase on the rank where it is longest. */
double record_phase_seconds(const json_t *record, const char *phase);

/* The record's name without the parts between slashes that start with `first` or `second`; either
 * may be NULL. Records that differ only there get the same. The caller frees it. */
char *record_name_without(const json_t *record, const char *first, const char *second);

/* A join's name without its strategy: what the strategies that it is compared with share. */
char *record_job_name(const json_t *record);
