/* The named suites. */
#pragma once

#include <stdint.h>

typedef struct {
    const char *name, *summary;
    uint64_t rounds, repetitions;
    const char *text; /* as sweep.h reads it */
} BuiltinSuite;

/* Ends with one that has no name. */
extern const BuiltinSuite builtin_suites[];
