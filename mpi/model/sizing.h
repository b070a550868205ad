/* Finds out, before a join takes any memory, whether it fits and in how many passes. */
#pragma once

#include "mpi/plan/join_spec.h"

typedef struct {
    bool fits;
    uint32_t passes;
    uint64_t needed_bytes; /* at most, on the fullest rank; the least possible if it does not fit */
    uint64_t reserved_bytes; /* what to reserve addresses for */
} Sizing;

/* What a node receives in one pass. */
typedef struct {
    uint64_t keyed[SIDES], nulls[SIDES];
    uint64_t lumped[SIDES]; /* of `keyed`, at most this many belong to heavy keys */
} Intake;

/* Collective. */
Sizing sizing_check(const Cluster *cluster, const Table tables[SIDES], const JoinSpec *spec,
                    const Plan *plan);

/* The sizes that a join has on every node, in a given number of passes. */
typedef struct {
    const Machine *machine;
    Side build_side;
    uint32_t partitions;
    size_t slab_packets, scratch_bytes;
    size_t lasting_bytes; /* what the arena holds for the whole run, the scratch space included */
    size_t plan_bytes;
    Route keyed[SIDES], nulls[SIDES]; /* of the right shape; no row takes them */
} Footprint;

Footprint sizing_footprint(const JoinSpec *spec, const Plan *plan, uint32_t passes);

/* The most join memory that a node with this intake uses. */
uint64_t sizing_bytes(const Footprint *footprint, const Intake *intake);
