/* Draws plots as SVG with gnuplot. A script holds only numbers and the program's own words, so no
 * text from a result file can be taken for a command. */
#pragma once

#include "kernels/base/text.h"
#include "mpi/plan/strategy.h"

typedef enum { PLOT_LINES, PLOT_STEPS, PLOT_BARS, PLOT_STACKS } PlotStyle;

typedef struct {
    const char *title;  /* the program's own */
    const char *colour; /* as #rrggbb */
    bool is_dashed;
    Text points;
    double longest; /* bar */
} Series;

/* Room for every strategy, an unknown one and the ideal; or for every phase. */
enum { MOST_SERIES = STRATEGIES + 2 + PHASES };

/* Bars and stacks lie on their side, one to each of `categories`. */
typedef struct {
    PlotStyle style;
    const char *x_label, *y_label;
    double x_step; /* between ticks; 0 leaves it to gnuplot */
    const char *categories[MOST_SERIES];
    size_t category_count;
    Series series[MOST_SERIES];
    size_t series_count;
} Plot;

/* The series with this title, added if it is new. */
Series *plot_series(Plot *plot, const char *title, const char *colour);

/* The series of a strategy, in the colour that it has in every plot. Any name will do. */
Series *plot_strategy(Plot *plot, const char *strategy);
const char *strategy_colour(const char *strategy);

void series_add_point(Series *series, double x, double y);

/* Adds a category for a strategy, and returns its number. */
size_t plot_add_category(Plot *plot, const char *strategy);
void series_add_bar(Series *series, size_t category, double from, double to);

/* Returns the SVG, which the caller frees, or NULL if gnuplot could not draw it. Frees the plot. */
char *plot_draw(Plot *plot);
