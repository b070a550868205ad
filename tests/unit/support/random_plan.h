/* A strategy that makes a valid plan at random, from the seed of the join. */
#pragma once

#include "mpi/plan/strategy.h"

extern const Strategy strategy_random;
