/* The cluster that times are predicted for: a calibration, and what the user says of the links. */
#pragma once

#include "harness/results/machine_file.h"

/* Made by target_options_new. */
typedef struct {
    const char *path;              /* optional: a machine's file */
    double gigabits, microseconds; /* negative if not given */
    uint64_t ranks_per_host;       /* 0 if not given */
} TargetOptions;

TargetOptions target_options_new(void);

typedef struct {
    Speeds speeds;
    /* For a predicted `auto`, which must repeat: nominal, unless there is a file. */
    Speeds repeatable;
    Speeds advice;     /* the same with nominal caches too, so that it is alike on every machine */
    char assumed[400]; /* a sentence about all that was neither in a file nor given; may be empty */
} Target;

/* Pure, so one calibration serves any number of nodes and links. */
Target target_of(const Calibration *calibration, const TargetOptions *given, uint32_t nodes);
