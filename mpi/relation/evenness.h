/* The one rule for whether a node has too many rows: it exceeds its expected count by more than
 * a tolerance, and by more than random variation explains. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The imbalance that a planner corrects, and the imbalance that is reported to a user. */
static const double PLANNING_TOLERANCE = 0.03, REPORTING_TOLERANCE = 0.1;

/* Whether one of `nodes` deviates from its expected count, in either direction. */
bool evenness_deviates(double rows, double due, uint32_t nodes, double tolerance);

static inline bool evenness_is_overloaded(double busiest, double total, uint32_t nodes,
                                          double tolerance) {
    return busiest > total / nodes && evenness_deviates(busiest, total / nodes, nodes, tolerance);
}
