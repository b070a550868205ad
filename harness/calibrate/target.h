/* The cluster that times are predicted for: a calibration, and the links as the user specifies
 * them. */
#pragma once

#include "harness/results/machine_file.h"

/* Made by target_options_new. */
typedef struct {
    const char *path;              /* optional: a machine's file */
    double gigabits, microseconds; /* negative if not given */
    uint64_t ranks_per_host;       /* this and the rest are 0 if not given */
    double oversubscription;
    double memory_bandwidth; /* GB/s */
} TargetOptions;

TargetOptions target_options_new(void);

typedef struct {
    Speeds speeds;
    /* For a predicted `auto`, whose plan must be reproducible: nominal speeds, unless there is a
     * machine file. */
    Speeds repeatable;
    /* The same with nominal caches too, so that it is alike on every machine, and with no
     * congestion that is only assumed. */
    Speeds advice;
    /* A sentence that lists what was assumed because neither a file nor an option gave it. It
     * may be empty. */
    char assumed[512];
} Target;

/* Pure, so one calibration serves any number of nodes and links. */
Target target_of(const Calibration *calibration, const TargetOptions *given, uint32_t nodes);
