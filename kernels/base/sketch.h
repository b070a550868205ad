/* The SpaceSaving sketch (Metwally, Agrawal and El Abbadi, 2005): a fixed number of counters that
 * is sure to hold every key with more than one counter's share of the stream. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { SKETCH_COUNTERS = 128 };

/* Starts zeroed. Key i came at least counts[i] - inherited[i] and at most counts[i] times. */
typedef struct {
    uint64_t keys[SKETCH_COUNTERS], counts[SKETCH_COUNTERS], inherited[SKETCH_COUNTERS];
    size_t used;
} Sketch;

void sketch_add(Sketch *sketch, uint64_t key, uint64_t times);
