/* A file that all ranks and threads write at once, so that no rank has to gather the rows. It must
 * be on a file system that all hosts see. It appears whole or not at all. */
#pragma once

#include "harness/host/whole_file.h"
#include "mpi/comm/cluster.h"

#include <stdatomic.h>

typedef struct {
    const char *path;
    WholeFile whole; /* on the first rank */
    int descriptor;
    atomic_int failure; /* the errno of a write that failed */
} SharedFile;

/* Both are collective. Close the file even after an error. */
Status shared_file_open(const Cluster *cluster, SharedFile *file, const char *path, Error *error);
Status shared_file_close(const Cluster *cluster, SharedFile *file, Error *error);

void shared_file_write(SharedFile *file, uint64_t offset, const char *bytes, size_t length);

/* For pieces laid end to end in rank order from `*end`: returns where this rank's piece starts, and
 * moves `*end` past them all. Collective. */
uint64_t shared_file_place(const Cluster *cluster, uint64_t length, uint64_t *end);
