/* Reads the names and numbers that users give to options and parameters. */
#pragma once

#include "kernels/base/status.h"

#include <stdint.h>

/* The index of `text` in `choices`, or -1 and an error that lists them. `what` is the thing chosen,
 * such as "--type" or "workload". */
int parse_choice(const char *what, const char *text, const char *const *choices, Error *error);

/* What a suffix such as "Mi" or "GB" multiplies by; 0 if it is no suffix. */
uint64_t parse_suffix(const char *suffix);
