/* Distinguishes a gradual drift from the piecewise-constant fit (steps.h) that approximates it. */
#pragma once

#include "harness/regress/history/steps.h"

/* Fits the values in [start, end). The fit is `from` up to and including `foot`, then linear,
 * and `to` from `top` on. In a constant piece, `foot` equals `top`. */
typedef struct {
    size_t start, foot, top, end;
    double from, to;
} TrendPiece;

typedef LIST(TrendPiece) TrendPieces;

/* Returns the segments as pieces, with a ramp wherever one fits better. Free `items`. */
TrendPieces ramps_fit(const StepFit *steps);
