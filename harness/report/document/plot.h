/* What a plot shows. gnuplot.h draws it as SVG, and text_plot.h for the terminal. */
#pragma once

#include "kernels/base/list.h"

#include <stdbool.h>

typedef enum {
    STYLE_MARKED_LINE, /* with error bars from `low` to `high`, or a band if it is predicted */
    STYLE_LINE,
    STYLE_GUIDE,
    STYLE_BAND,         /* from `low` to `high` */
    STYLE_WHISKERS,     /* likewise */
    STYLE_BARS,         /* lying on their side: at `y`, from `low` to `high` */
    STYLE_BAR_WHISKERS, /* likewise, around `x` */
} SeriesStyle;

typedef struct {
    double x, y, low, high; /* NAN breaks a line */
    bool is_marked;         /* it stands out from the others on its line */
} Point;

typedef struct {
    SeriesStyle style;
    const char *title;  /* NULL keeps it out of the key */
    const char *colour; /* as #rrggbb */
    int marker, width;  /* 0 for the usual */
    LIST(Point) points;
} Series;

typedef struct {
    double at;
    char *text;
    const char *colour; /* a mark's */
} Label;

typedef LIST(Label) Labels;

typedef enum {
    SCALE_FROM_ZERO,
    SCALE_FITTED,
    SCALE_LOG,
    SCALE_ROWS, /* from the top down, with a tick for each */
} Scale;

/* Decides the units that the ticks name. */
typedef enum { PLAIN_NUMBERS, IN_SECONDS, IN_BYTES, IN_COUNTS } Quantity;

typedef struct {
    const char *title; /* optional */
    Scale scale;
    Quantity quantity;
    double least, most; /* if `most` is above 0, the axis reaches at least this far */
    double ceiling;     /* if above 0, higher points run off the plot */
    Labels ticks;       /* without any, it gets round ones */
} Axis;

typedef struct {
    Axis x, y;
    LIST(Series) series;

    bool is_small;     /* it is one of many, and takes less of the page */
    bool is_predicted; /* the drawing says so, since it may be shown without its page */

    bool is_timeline; /* its ticks have two lines, and it may have these: */
    Labels marks;     /* upright lines, with their text above the plot */
    Strings hints;    /* what the pointer shows over x = 0, 1, 2 and so on */
} Plot;

void plot_free(Plot *plot);

/* The series with this title, which is added if it is new or has none. The pointer holds until the
 * next is added. */
Series *plot_series(Plot *plot, SeriesStyle style, const char *title, const char *colour);

/* The series of a strategy, which looks the same in every plot. Any name will do. */
Series *plot_strategy(Plot *plot, SeriesStyle style, const char *strategy);
const char *strategy_colour(const char *strategy);

void series_add(Series *series, double x, double y);
void series_add_range(Series *series, double x, double y, double low, double high);

/* Adds a row of bars, and returns its y. Takes the text. */
double plot_add_row(Plot *plot, char *text);

/* Takes the text. */
void axis_add_tick(Axis *axis, double at, char *text);

/* Drops the series that have no points, sets how far the axes reach, and gives them their ticks. */
void plot_fit_axes(Plot *plot);

/* shared_lines.c: where lines coincide, adds pieces that show their colours in turn. The axes must
 * have been fitted. */
void plot_alternate_shared_lines(Plot *plot);
