/* Draws plots in ASCII. */
#pragma once

#include "harness/report/document/plot.h"
#include "kernels/base/text.h"

enum { TERMINAL_WIDTH = 100 };

/* More bars stand upright, without their figures. */
enum { MOST_BARS_ACROSS = 8 };

/* Takes two kinds. One series of bars, with a row for each node, becomes a bar chart. Lines on two
 * logarithmic axes get a panel each, as lines that coincide would hide each other in one; the axes
 * need their ends, and x its ticks. */
void text_plot_print(const Plot *plot);

/* Prints the line without the spaces at its end, and empties it. */
void text_print_line(Text *line);
