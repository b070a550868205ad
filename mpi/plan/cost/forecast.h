/* The entry point of the cost model: it converts the nodes' work into seconds. Predictions,
 * `auto` and advice all use it, and every function is pure. The model has four parts:
 *
 *   work.h          the rows and bytes of each node
 *   step_counts.h   Work -> how often the node does each elementary step
 *   speeds.h        the seconds for one step, one byte and one message
 *   stage.h         the step counts and traffic of all nodes -> seconds
 *
 *   seconds = sum over phases of the slowest node's CPU time, or its host's time in memory
 *           + the latency of collectives and exchange rounds
 *           + the busiest link's transfer time that neither of those overlaps */
#pragma once

#include "mpi/plan/cost/work.h"

/* The resource that time is spent on, in any phase. */
typedef enum {
    BOTTLENECK_LINK,     /* bandwidth of the busiest link, or of shared memory */
    BOTTLENECK_LATENCY,  /* latency of exchange rounds and collectives */
    BOTTLENECK_ROWS,     /* CPU: routing, partitioning, building, probing, merging */
    BOTTLENECK_OUTPUT,   /* CPU: emitting rows */
    BOTTLENECK_MEMORY,   /* bandwidth of a host's memory, where that holds its cores back */
    BOTTLENECK_PLANNING, /* CPU: sampling and planning */
    BOTTLENECKS,
} Bottleneck;

extern const char *const bottleneck_names[BOTTLENECKS];

/* In seconds. The phases add up to `seconds`, and so do the bounds. */
typedef struct {
    double seconds;
    double phase_seconds[PHASES], bound_seconds[BOTTLENECKS];
    double low_seconds, high_seconds; /* the range that the speeds' uncertainty leaves */
} Forecast;

/* The work of a plan's first `count` nodes. Any further nodes are assumed to be like them. */
typedef struct {
    const Work *items;
    uint32_t count;
    double mean_bytes; /* that a node sends, if the others send less than these; otherwise 0 */
} Works;

Forecast forecast_join(Works works, const Plan *plan, const Budget *budget, const Speeds *speeds);

/* Adds a part that runs after those already in `total`. */
void forecast_add(Forecast *total, const Forecast *part);

/* The resource with the most seconds. */
Bottleneck forecast_bottleneck(const Forecast *forecast);
