/* The SpaceSaving sketch (Metwally, Agrawal and El Abbadi, 2005): a fixed number of counters that
 * is sure to hold every key with more than one counter's share of the stream. Adding a key takes
 * amortised constant time, however many counters there are. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { SKETCH_COUNTERS = 128 }; /* Flow-Join's */

/* Its key came at least count - inherited and at most count times. */
typedef struct SketchCounter {
    uint64_t key, count, inherited;
    struct SketchCounter *next; /* in its hash chain */
} SketchCounter;

typedef struct {
    SketchCounter *counters;
    SketchCounter **chains;
    uint32_t size, used;
    /* No count is below `least`, and all before `cursor` are above it. */
    uint64_t least;
    uint32_t cursor;
} Sketch;

Sketch sketch_open(uint32_t counters);
void sketch_add(Sketch *sketch, uint64_t key);
void sketch_close(Sketch *sketch);
