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
    Error error; /* of the first registration that was refused */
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
