/* Reads the results of many launches: a file, or a folder of them at any depth. */
#pragma once

#include "harness/host/claims.h"
#include "harness/results/result.h"

/* Adds the results in order of name, and claims their files. Fails at the first damaged one. */
Status folder_read_all(const char *path, Results *results, Claims *claims, Error *error);

/* The same, but for a file that is damaged, unfinished or undated it adds a sentence to `left_out`.
 * It passes over what `history` wrote there. */
Status folder_read_usable(const char *path, Results *results, Strings *left_out, Claims *claims,
                          Error *error);
