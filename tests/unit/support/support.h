/* What the unit tests share. */
#pragma once

#include "mpi/comm/cluster.h"
#include "tests/unit/support/random.h"

/* Starts MPI. Only the first rank's report is shown, so tests assert on what all ranks agree on. */
Cluster support_start_ranks(int *argc, char ***argv);

/* A new folder, and a file in it whose folders are made as needed. Free both paths. */
char *support_make_folder(void);
char *support_write_file(const char *folder, const char *name, const char *bytes, size_t length);
void support_remove_folder(char *folder);

/* Makes the ranks believe that they are on up to three hosts, of any sizes and in any order. */
void support_invent_hosts(Cluster *cluster, uint64_t seed);
