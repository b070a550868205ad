/* The strategies, exchanges and local joins that can be named: ours, and those of plug-ins. */
#pragma once

#include "mpi/plan/strategy.h"

enum { MOST_REGISTERED = 64, MOST_NAME_BYTES = 32 };

typedef struct {
    const char *names[MOST_REGISTERED + 1]; /* ends with NULL */
    const void *items[MOST_REGISTERED];
    size_t count;
} Entries;

typedef struct skewbench_registry {
    Entries strategies;
    Entries exchanges, local_joins; /* our own have only a name */
    Error error;                    /* of the first registration that was refused */
} Registry;

/* Starts a registry with our own. It owns no memory. */
void registry_open(Registry *registry);

/* A copy of a strategy with the values that a user gave its parameters. Its name lists those that
 * differ from the defaults, in the strategy's order, so one setting has one name. */
typedef struct {
    Strategy strategy;
    char name[(SKEWBENCH_MOST_PARAMETERS + 1) * 2 * MOST_NAME_BYTES];
} TunedStrategy;

/* Reads NAME:KEY=VALUE:KEY=VALUE. */
Status registry_strategy(const Registry *registry, const char *text, TunedStrategy *tuned,
                         Error *error);

/* The transport of an entry among the exchanges. For -1 it is the default. */
static inline Transport transport_chosen(int entry) {
    return (Transport)(TRANSPORT_ALLTOALLV + entry);
}

/* NULL for one of ours. */
static inline const skewbench_exchange *registry_exchange(const Registry *registry,
                                                          Transport transport) {
    return transport < TRANSPORTS ? NULL
                                  : registry->exchanges.items[transport - TRANSPORT_ALLTOALLV];
}

static inline const char *registry_exchange_name(const Registry *registry, Transport transport) {
    return transport < TRANSPORTS ? transport_names[transport]
                                  : registry_exchange(registry, transport)->name;
}

/* An entry among the local joins, or for -1 the last; NULL for our own. */
static inline const skewbench_local_join *registry_local_join(const Registry *registry, int entry) {
    return registry->local_joins.items[entry < 0 ? registry->local_joins.count - 1 : (size_t)entry];
}
