/* What lay between a launch's ranks. */
#pragma once

#include "harness/results/context.h"

/* "shared memory", "network", or an emulated link's rate as it was given: "200mbit". */
const char *link_name(const Context *context);

/* In Gbit/s. Only an emulated link's is known; any other's is NAN. */
double link_rate(const Context *context);
