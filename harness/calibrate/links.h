/* Measures a link with the exchange's own rounds, but without rows. */
#pragma once

#include "mpi/plan/join_spec.h"

/* Rounds of one pattern. */
typedef struct {
    const Cluster *cluster;
    Schedule schedule;
    void *space; /* for all that this rank sends and receives in a round */
    size_t (*bytes)(const void *context, int from, int to); /* a multiple of 8 */
    const void *context;
    double pause; /* before each round, in seconds */
} Pattern;

/* The seconds that a round takes, besides its pause, over about this long. Collective. */
double pattern_time(const Pattern *pattern, double seconds);

/* The link between the cluster's hosts, which have `sharers` ranks each; with one host, pass 1. The
 * cluster has at least two ranks. Collective. */
Link link_measure(const Cluster *cluster, uint32_t sharers, Schedule schedule, double seconds);
