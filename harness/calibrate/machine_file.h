/* What `calibrate` found out about a launch, and the file that keeps it. */
#pragma once

#include "kernels/base/machine.h"
#include "mpi/comm/cluster.h"
#include "mpi/plan/speeds.h"

typedef struct {
    Speeds speeds;   /* with nominal values for a link that the launch did not have */
    Machine machine; /* of a rank */
    uint32_t ranks;  /* 0 unless it is a whole calibration */
} Calibration;

/* Fails with a message that names the file. Collective. */
Status machine_file_read(const Cluster *cluster, const char *path, Calibration *calibration,
                         Error *error);
