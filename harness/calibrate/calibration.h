/* Measures the parameters of the cost model (mpi/plan/cost/speeds.h) on the launched ranks: the
 * cost of each step on their cores, and their links. */
#pragma once

#include "harness/host/pinning.h"
#include "harness/results/machine_file.h"

/* Takes about this many seconds. Collective. */
Calibration calibrate_fully(const Cluster *cluster, const Pinning *pinning, Transport transport,
                            double seconds);

/* Fails if other work disturbed a full calibration, or if its figures cannot be right. */
Status calibration_check(const Calibration *calibration, Error *error);

/* Describes the job that a brief calibration is for. */
typedef struct {
    uint32_t nodes;
    uint64_t rows; /* in all; a small job gets a smaller measurement */
    uint64_t memory_limit;
    bool has_query;
} JobSize;

/* Takes a fraction of a second. Similar jobs reuse the result, so that their predictions agree.
 * Collective. */
Calibration calibrate_briefly(const Cluster *cluster, const Pinning *pinning, Transport transport,
                              JobSize job);
