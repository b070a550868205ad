/* The one rule for whether a node has too many rows: more than a tolerance above its due, and by
 * more than chance explains. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What a planner would rather even out, and what is worth telling a user about. */
static const double PLANNING_TOLERANCE = 0.03, REPORTING_TOLERANCE = 0.1;

/* Whether one of `nodes` is off its due, in either direction. */
bool evenness_deviates(double rows, double due, uint32_t nodes, double tolerance);

static inline bool evenness_is_overloaded(double busiest, double total, uint32_t nodes,
                                          double tolerance) {
    return busiest > total / nodes && evenness_deviates(busiest, total / nodes, nodes, tolerance);
}
