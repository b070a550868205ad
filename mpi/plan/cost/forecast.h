/* Turns the nodes' work into time. Predictions, `auto` and advice all come here. Every
 * function is pure. */
#pragma once

#include "mpi/plan/cost/work.h"

/* What time is spent on, whatever the phase. */
typedef enum {
    BOTTLENECK_LINK,     /* bytes on the busiest link, or through shared memory */
    BOTTLENECK_LATENCY,  /* the rounds' messages, and collectives */
    BOTTLENECK_ROWS,     /* cores that route, partition, build, probe and merge */
    BOTTLENECK_OUTPUT,   /* cores that emit rows */
    BOTTLENECK_PLANNING, /* cores that sample and plan */
    BOTTLENECKS,
} Bottleneck;

extern const char *const bottleneck_names[BOTTLENECKS];

/* Both arrays add up to `seconds`. */
typedef struct {
    double seconds;
    double phase_seconds[PHASES], bound_seconds[BOTTLENECKS];
} Forecast;

/* The work of a plan's nodes. Any past `count` do as these do. */
typedef struct {
    const Work *items;
    uint32_t count;
} Works;

Forecast forecast_join(Works works, const Plan *plan, const Budget *budget, const Speeds *speeds);

/* One after the other. */
void forecast_add(Forecast *total, const Forecast *part);

/* What takes the most time. */
Bottleneck forecast_bottleneck(const Forecast *forecast);
