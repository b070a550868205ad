/* Estimates which values two histograms share. Unless their ranges rule it out, a common value is
 * assumed to have partners, and the side with fewer values to be contained in the other. */
#pragma once

#include "datasets/statistics/histogram.h"

typedef struct {
    Side side; /* whose histogram has it as: */
    const KnownValue *known;
    const char *text;
    double rows[SIDES];
} SharedValue;

/* A class of unlisted values, each of which has these rows. */
typedef struct {
    double count, rows[SIDES];
} ValueClass;

enum { IN_LEFT_ALONE = LEFT, IN_RIGHT_ALONE = RIGHT, IN_BOTH, VALUE_CLASSES };

typedef struct {
    SharedValue *known; /* the caller frees it */
    size_t known_count;
    ValueClass others[VALUE_CLASSES];
} Overlap;

Overlap overlap_of(const Histogram sides[SIDES]);
