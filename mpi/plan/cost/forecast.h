/* Turns the nodes' work into time. Predictions, `auto` and advice all come here. Every
 * function is pure. */
#pragma once

#include "mpi/plan/cost/work.h"

/* What time is spent on, whatever the phase. */
typedef enum {
    BOUND_LINK,     /* bytes on the busiest link, or through shared memory */
    BOUND_LATENCY,  /* the rounds' messages, and collectives */
    BOUND_ROWS,     /* cores that route, partition, build, probe and merge */
    BOUND_OUTPUT,   /* cores that emit rows */
    BOUND_PLANNING, /* cores that sample and plan */
    BOUNDS,
} Bound;

extern const char *const bound_names[BOUNDS];

/* Both arrays add up to `seconds`. */
typedef struct {
    double seconds;
    double phase_seconds[PHASES], bound_seconds[BOUNDS];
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
Bound forecast_bound(const Forecast *forecast);
