/* Draws a record's map of traffic as SVG. A band of several ranks shows their mean, so that it can
 * be compared with a single rank. */
#pragma once

#include "harness/results/benchmark.h"
#include "kernels/base/format.h"

typedef enum { SENDING, RECEIVING, DIRECTIONS } Direction;

typedef struct {
    Formatted name, first_name; /* "17", or "32 to 63"; and that of its first rank */
    double ranks;
    double each[DIRECTIONS]; /* a rank's bytes */
} Band;

/* Borrows from the record. */
typedef struct {
    const TrafficMap *traffic;
    Band *bands;
    size_t count;
    double ranks;
    double total, mean, pair_mean; /* all bytes; a rank's; and those from one rank to another */
} HeatMap;

HeatMap heat_map_of(const Benchmark *record);
void heat_map_free(HeatMap *map);

/* NULL unless a band is well above the others. */
const Band *heat_map_busiest(const HeatMap *map, Direction direction);

/* The caller frees it. */
char *heat_map_draw(const HeatMap *map);
