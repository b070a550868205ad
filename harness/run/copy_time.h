/* The time of a plain copy of the tables, which is the unit of the figure "copies". */
#pragma once

#include "mpi/plan/join_spec.h"

/* The seconds that all threads take to memcpy both tables between touched huge pages, as the median
 * of a few. It keeps within the spec's memory limit. Collective. */
double copy_time(const Cluster *cluster, const Table tables[SIDES], const JoinSpec *spec);
