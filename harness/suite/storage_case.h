/* The field cases of storage skew, profiled as `inspect` would but without a file. */
#pragma once

#include "harness/results/result.h"

extern const char *const storage_case_names[];

/* Adds a record to the result's `storage`, unless it is there, and returns it until the next call.
 */
const StorageRecord *storage_case_run(const char *case_name, const char *name, Result *result);
