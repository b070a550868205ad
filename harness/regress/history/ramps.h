/* Tells a slow drift from the staircase that was fitted to it. */
#pragma once

#include "harness/regress/history/steps.h"

/* The values in [start, end). They lie at `from` up to and with `foot`, climb or fall in a line,
 * and lie at `to` from `top` on. On a level stretch, `foot` and `top` are the same. */
typedef struct {
    size_t start, foot, top, end;
    double from, to;
} TrendPiece;

typedef LIST(TrendPiece) TrendPieces;

/* The treads, with a ramp in place of those that one fits better. Free `items`. */
TrendPieces ramps_fit(const StepFit *steps);
