/* Reads the text of a suite: a benchmark on each line, written as a command line, with {a,b} for a
 * sweep. The built-in suites and users' files are read alike. */
#pragma once

#include "datasets/read/text/records.h"
#include "kernels/base/status.h"

typedef struct {
    Strings words;
    size_t line;
} SweepLine;

/* With every {...} expanded. */
typedef LIST(SweepLine) Sweep;

/* {ranks} and {threads} stand for 1, 2, 4, ... up to these counts. */
Status sweep_read(const char *name, const char *text, int ranks, int threads, Sweep *sweep,
                  Error *error);
void sweep_free(Sweep *sweep);
