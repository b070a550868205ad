/* Everything that defines a join, apart from its tables. The same on every rank. */
#pragma once

#include "kernels/base/machine.h"
#include "kernels/join/build_table.h"
#include "mpi/plan/cost/speeds.h"
#include "mpi/plan/statistics.h"

/* How an exchange's messages travel. mpi/exec/transports/ has a file for each. */
typedef enum {
    TRANSPORT_DEFAULT,
    TRANSPORT_ALLTOALLV,
    TRANSPORT_OVERLAPPED,
    TRANSPORT_BY_HOST,
    TRANSPORTS, /* plug-ins are numbered from here, and priced as alltoallv */
} Transport;

/* The default has no name, and the list ends with NULL. */
extern const char *const transport_names[TRANSPORTS + 1];

/* How an exchange's rounds are made. A zero asks for the default for the cluster. */
typedef struct {
    uint64_t round_bytes;    /* the most that a rank sends in a round */
    uint64_t peers_per_call; /* how many ranks one MPI_Alltoallv addresses */
    Transport transport;
    bool one_host;              /* not a choice: no message crosses a network */
    uint64_t spare_round_bytes; /* by which a round may be smaller, if there is little to send */
} Schedule;

/* What the join of a query knows besides. Only its build side is held, in one table. */
typedef struct {
    BuildShape shapes[SIDES]; /* if that side is built on; with the range of its keys, if known */
    uint64_t room;            /* the memory that the query has left on a node */
} PipelineSpec;

typedef struct skewbench_strategy Strategy;

typedef struct skewbench_spec {
    JoinType type;
    const Strategy *strategy;
    const struct skewbench_local_join *local_join; /* a plug-in's, or NULL; a query has none */
    Detection detection;
    bool counts_exactly;      /* overrides `detection`, to measure its accuracy */
    const uint64_t *hot_keys; /* if not NULL, used in place of detection */
    size_t hot_key_count;
    const PipelineSpec *pipeline; /* NULL outside a query */
    bool splits_groups;  /* the plan is for an aggregate's exchange, which has only a left input */
    Side broadcast_side; /* SIDES for the one with fewer bytes */
    uint64_t seed;
    uint64_t memory_limit;
    Machine machine;
    Schedule schedule; /* from exchange_schedule */
    Speeds speeds;
} JoinSpec;
