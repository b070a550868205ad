/* Measures a launch: the rates of its cores, and its links. */
#pragma once

#include "harness/host/pinning.h"
#include "harness/results/machine_file.h"

/* In about this many seconds. Collective. */
Calibration calibrate_fully(const Cluster *cluster, const Pinning *pinning, double seconds);

/* Fails if other work disturbed a full calibration, or if its figures cannot be right. */
Status calibration_check(const Calibration *calibration, Error *error);

/* What a brief measurement is for. */
typedef struct {
    uint32_t nodes;
    uint64_t rows; /* in all; a small job gets a smaller measurement */
    uint64_t memory_limit;
    bool has_query;
} JobSize;

/* In a fraction of a second, and only once for like jobs, so that their predictions agree.
 * Collective. */
Calibration calibrate_briefly(const Cluster *cluster, const Pinning *pinning, JobSize job);
