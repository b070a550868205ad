/* The one layer that moves rows, whatever the plan. */
#pragma once

#include "kernels/join/local_join.h"
#include "mpi/plan/route.h"

/* How the rounds are cut. A zero asks for what suits the cluster. */
typedef struct {
    uint64_t round_bytes;    /* the most that a rank sends in a round */
    uint64_t peers_per_call; /* how many ranks one MPI_Alltoallv addresses */
} Schedule;

typedef struct {
    const Cluster *cluster;
    const Machine *machine;
    Schedule schedule; /* without zeros */
    Depot *depot;
    Arena *scratch;
    Meter *meter;
    RowReporter *report_stopped; /* optional: takes the rows that a filter stops */
    void *context;
    Sink *sinks;
    uint64_t bytes_sent; /* grows */
} Exchange;

/* Fills in the zeros, and keeps the buffers to a small part of `memory_limit`. Not collective. */
Schedule exchange_schedule(Schedule wanted, uint32_t nodes, bool one_host, const Machine *machine,
                           uint64_t memory_limit);

/* Sends each of `rows` to the ranks that `route` names, and returns what this rank has then, in
 * `partitions` partitions. Runs in rounds, so no count passes INT_MAX and buffers stay small.
 * Collective. */
const Partition *exchange_rows(Exchange *exchange, const Rows *rows, const Route *route,
                               uint32_t partitions);

/* What that takes: of `scratch`, and at most of the depot when this rank ends up with `rows`. */
size_t exchange_scratch_bytes(const Machine *machine, Schedule schedule, const Route *route,
                              uint32_t partitions);
size_t exchange_depot_bytes(const Machine *machine, size_t slab_packets, const Route *route,
                            uint32_t partitions, uint64_t rows);
