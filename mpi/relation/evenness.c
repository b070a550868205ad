#include "mpi/relation/evenness.h"

#include <math.h>

bool evenness_deviates(double rows, double due, uint32_t nodes, double tolerance) {
    /* Chernoff's bound on a Poisson count, set so that under one even table in 1,000 fails. */
    double surprise = (rows > 0 ? rows * log(rows / due) : 0) - rows + due;
    return fabs(rows - due) > tolerance * due && surprise > log(1000.0 * nodes);
}
