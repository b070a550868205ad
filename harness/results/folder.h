/* Reads the results of many launches: a file, or a folder of them at any depth. */
#pragma once

#include "harness/host/claims.h"
#include "harness/results/result.h"

/* Adds the results in order of name, and claims their files. Without `left_out` it fails at the
 * first damaged one. With it, a file that is damaged, unfinished or undated gets a sentence there,
 * and what `history` wrote in the folder is passed over. */
Status folder_read(const char *path, Results *results, Strings *left_out, Claims *claims,
                   Error *error);
