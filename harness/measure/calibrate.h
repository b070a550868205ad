/* Measures the machine, outside any timed join. Both are collective and keep within the spec's
 * memory limit. */
#pragma once

#include "mpi/plan/join_spec.h"

/* The yardstick: the seconds that all threads take to memcpy both tables between touched huge
 * pages, as the median of a few. */
double calibrate_copy(const Cluster *cluster, const Table tables[SIDES], const JoinSpec *spec);

/* Times a small uniform join. Like a planner's cost constants, the speeds say nothing of the data.
 */
Speeds calibrate_speeds(const Cluster *cluster, const JoinSpec *spec);

/* The same for this process alone. It is measured once, so all of a command's predictions agree.
 * Not collective. */
Speeds calibrate_own_cores(const Machine *machine);
