#pragma once

#include "harness/report/document/plot.h"

/* Draws a plot whose axes have been fitted. Returns the SVG, which the caller frees, or NULL if
 * gnuplot could not. */
char *gnuplot_draw(const Plot *plot);
