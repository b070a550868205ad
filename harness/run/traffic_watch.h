/* Maps the traffic of a run that is not one of the timed repetitions. Routing depends only on the
 * data and the seed, so theirs is the same. */
#pragma once

#include "harness/results/traffic_map.h"

typedef struct {
    const Cluster *cluster;
    uint64_t *bytes_to;
} TrafficWatch;

TrafficWatch traffic_watch_start(const Cluster *cluster);

/* Returns what the exchanges have moved since the start. Collective. */
TrafficMap traffic_watch_finish(TrafficWatch watch);
