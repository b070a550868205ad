/* Which of two histograms' values meet in a join. Statistics seldom say, so unless their ranges
 * rule it out, a common value has partners, and the fewer values are all among the more. */
#pragma once

#include "datasets/statistics/histogram.h"

typedef struct {
    Side side; /* whose histogram has it as: */
    const KnownValue *known;
    const char *text;
    double rows[SIDES];
} SharedValue;

/* Values without names, of which each has these rows. */
typedef struct {
    double count, rows[SIDES];
} AlikeValues;

enum { IN_LEFT_ALONE = LEFT, IN_RIGHT_ALONE = RIGHT, IN_BOTH, KINDS_OF_ALIKE };

typedef struct {
    SharedValue *known; /* the caller frees it */
    size_t known_count;
    AlikeValues others[KINDS_OF_ALIKE];
} Overlap;

Overlap overlap_of(const Histogram sides[SIDES]);
