#pragma once

#include "harness/report/html/plot.h"

/* Draws a settled plot. Returns the SVG, which the caller frees, or NULL if gnuplot could not. */
char *gnuplot_draw(const Plot *plot);
