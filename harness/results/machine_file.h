/* What `calibrate` found out about a launch, and the file that keeps it. docs/formats.md says what
 * the file's members mean. */
#pragma once

#include "harness/results/context.h"
#include "mpi/plan/join_spec.h"

typedef struct {
    Speeds speeds; /* with nominal values for a link that was not measured */
    uint32_t ranks;
    Transport transport; /* under which the links were measured */
    bool knows_memory;   /* the link within a host was measured */
    bool is_brief;
    bool is_for_other_cores; /* a prediction uses its rates for nodes unlike the launch's */
    uint64_t trial_rows;
    double misfit;       /* the share of the trials' time that the rates do not explain */
    double queued_share; /* the most of its time that a thread waited for a core; not stored */
} Calibration;

/* And so has measured the network. */
static inline bool calibration_spans_hosts(const Calibration *calibration) {
    return calibration->ranks > calibration->speeds.ranks_per_host;
}

Status machine_file_write(const Calibration *calibration, const Context *context, const char *path,
                          Error *error);

/* Fails with a message that names the file. Only the first rank reads it. Collective. */
Status machine_file_read(const Cluster *cluster, const char *path, Calibration *calibration,
                         Error *error);
