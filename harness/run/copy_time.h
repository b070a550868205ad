/* Measures the machine, outside any timed join. It is collective, and keeps within the spec's
 * memory limit. */
#pragma once

#include "mpi/plan/join_spec.h"

/* The yardstick: the seconds that all threads take to memcpy both tables between touched huge
 * pages, as the median of a few. */
double calibrate_copy(const Cluster *cluster, const Table tables[SIDES], const JoinSpec *spec);
