/* What `calibrate` found out about a launch, and the file that keeps it. docs/formats.md says what
 * the file's members mean. */
#pragma once

#include "harness/results/context.h"
#include "mpi/plan/registry.h"

/* How much longer an even all-to-all takes on this many hosts than the link alone would need. */
typedef struct {
    uint64_t hosts;
    double congestion;
} FabricPoint;

enum { MOST_FABRIC_POINTS = 32 };

typedef struct {
    Speeds speeds; /* with nominal values for a link that was not measured */
    uint32_t ranks;
    Transport transport;            /* under which the links were measured; not stored */
    char exchange[MOST_NAME_BYTES]; /* its name, which is written and not read */
    bool knows_memory;              /* the link within a host was measured */
    bool is_brief;
    bool is_for_other_cores; /* a prediction uses its rates for nodes unlike the launch's */
    uint64_t trial_rows;
    double misfit;          /* the share of the trials' time that the rates do not explain */
    double queued_share;    /* the most of its time that a thread waited for a core; not stored */
    double bandwidth_cores; /* of a host, with which its memory was measured; 0 if it was not */
    /* By rising hosts. Without any, the network's link includes the launch's congestion. */
    FabricPoint fabric[MOST_FABRIC_POINTS];
    size_t fabric_points;
} Calibration;

static inline uint32_t calibration_hosts(const Calibration *calibration) {
    return (uint32_t)divide_up(calibration->ranks, calibration->speeds.ranks_per_host);
}

/* And so has measured the network. */
static inline bool calibration_spans_hosts(const Calibration *calibration) {
    return calibration->ranks > calibration->speeds.ranks_per_host;
}

Status machine_file_write(const Calibration *calibration, const Context *context, const char *path,
                          Error *error);

/* Fails with a message that names the file. Only the first rank reads it. Collective. */
Status machine_file_read(const Cluster *cluster, const char *path, Calibration *calibration,
                         Error *error);
