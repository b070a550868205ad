/* Everything that defines a join, apart from its tables. The same on every rank. */
#pragma once

#include "mpi/exec/exchange.h"

/* What `auto` prices plans with. */
typedef struct {
    double row_seconds;  /* for a rank to partition and join one row */
    double byte_seconds; /* for a rank to send one byte, while it receives another */
} Speeds;

typedef struct Strategy Strategy;

typedef struct {
    JoinType type;
    const Strategy *strategy;
    Detection detection;
    bool counts_exactly;      /* whatever `detection` says; to judge how good that is */
    const uint64_t *hot_keys; /* if not NULL, used in place of detection */
    size_t hot_key_count;
    Side broadcast_side; /* SIDES for the smaller one */
    uint64_t seed;
    uint64_t memory_limit;
    Machine machine;
    Schedule schedule; /* from exchange_schedule */
    Speeds speeds;
} JoinSpec;
