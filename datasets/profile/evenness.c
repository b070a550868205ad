#include "datasets/profile/evenness.h"

#include "mpi/relation/evenness.h"

#include <math.h>

Evenness evenness_of(const uint64_t *node_rows, uint32_t nodes, uint32_t partitions) {
    double total = 0;
    double most = 0;
    for (uint32_t node = 0; node < nodes; node++) {
        total += (double)node_rows[node];
        most = fmax(most, (double)node_rows[node]);
    }
    Evenness evenness = {0};
    double mean = total / nodes;
    double squares = 0;
    for (uint32_t node = 0; node < nodes; node++) {
        double rows = (double)node_rows[node];
        uint32_t held = partitions / nodes + (node < partitions % nodes);
        double due = total * held / partitions;
        squares += (rows - mean) * (rows - mean);
        evenness.empty_nodes += rows == 0;
        evenness.off_nodes += fabs(rows - mean) > mean / 10;
        evenness.is_uneven |= evenness_deviates(rows, due, nodes, REPORTING_TOLERANCE);
    }
    if (total > 0) {
        evenness.skew_coefficient = nodes > 1 ? 100 * sqrt(squares / (nodes - 1)) / mean : 0;
        evenness.idle_fraction = 1 - mean / most;
    }
    return evenness;
}
