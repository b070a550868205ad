/* A line hides any earlier one that runs in the same place. So the plot is cut into narrow upright
 * strips, and the lines that coincide in a strip take turns at being drawn on top. */
#include "harness/report/document/plot.h"

#include <math.h>
#include <stdlib.h>

enum { STRIPS = 48 };

/* About a line's width, as a share of the plot's height. */
static const double NEAR = 0.008;

/* A value's place along an axis, from 0 to 1, and the reverse. */
static double share_of(const Axis *axis, double value) {
    return axis->scale == SCALE_LOG ? log(value / axis->least) / log(axis->most / axis->least)
                                    : (value - axis->least) / (axis->most - axis->least);
}

static double value_of(const Axis *axis, double share) {
    return axis->scale == SCALE_LOG ? axis->least * pow(axis->most / axis->least, share)
                                    : axis->least + share * (axis->most - axis->least);
}

/* Both are shares of their axes. NAN where the line does not reach. */
static double height_at(const Plot *plot, const Series *line, double x) {
    for (size_t i = 1; i < line->points.count; i++) {
        const Point *ends = &line->points.items[i - 1];
        double from = share_of(&plot->x, ends[0].x), to = share_of(&plot->x, ends[1].x);
        if (from <= x && x < to) {
            double low = share_of(&plot->y, ends[0].y), high = share_of(&plot->y, ends[1].y);
            return low + (high - low) * (x - from) / (to - from);
        }
    }
    return NAN;
}

/* A line's heights at the edges of a strip, and between. */
enum { HEIGHTS = 5 };

typedef struct {
    double heights[HEIGHTS];
} StripHeights;

/* NAN for a line that is none of the key's. */
static StripHeights piece_of(const Plot *plot, const Series *line, size_t strip) {
    bool is_line = line->title && (line->style == STYLE_MARKED_LINE || line->style == STYLE_LINE);
    StripHeights piece;
    for (int i = 0; i < HEIGHTS; i++) {
        double x = ((double)strip + i / (HEIGHTS - 1.0)) / STRIPS;
        piece.heights[i] = is_line ? height_at(plot, line, x) : NAN;
    }
    return piece;
}

static bool has_turn(const StripHeights *pieces, size_t count, size_t line, size_t strip) {
    size_t sharing = 0, earlier = 0;
    for (size_t other = 0; other < count; other++) {
        bool is_near = true;
        for (int i = 0; i < HEIGHTS; i++) {
            is_near &= fabs(pieces[other].heights[i] - pieces[line].heights[i]) < NEAR;
        }
        sharing += is_near;
        earlier += is_near && other < line;
    }
    return sharing > 1 && strip % sharing == earlier;
}

static void add_piece(Series *top, const Plot *plot, const Series *line, StripHeights piece,
                      size_t strip) {
    double from = value_of(&plot->x, (double)strip / STRIPS);
    double to = value_of(&plot->x, (double)(strip + 1) / STRIPS);
    series_add(top, from, value_of(&plot->y, piece.heights[0]));
    for (size_t i = 0; i < line->points.count; i++) {
        if (from < line->points.items[i].x && line->points.items[i].x < to) {
            series_add(top, line->points.items[i].x, line->points.items[i].y);
        }
    }
    series_add(top, to, value_of(&plot->y, piece.heights[HEIGHTS - 1]));
    series_add(top, NAN, NAN);
}

void plot_alternate_shared_lines(Plot *plot) {
    size_t count = plot->series.count;
    StripHeights *pieces = memory_new(count, sizeof *pieces);
    Series *tops = memory_new(count, sizeof *tops);
    for (size_t strip = 0; strip < STRIPS; strip++) {
        for (size_t line = 0; line < count; line++) {
            pieces[line] = piece_of(plot, &plot->series.items[line], strip);
        }
        for (size_t line = 0; line < count; line++) {
            if (has_turn(pieces, count, line, strip)) {
                add_piece(&tops[line], plot, &plot->series.items[line], pieces[line], strip);
            }
        }
    }
    for (size_t line = 0; line < count; line++) {
        if (tops[line].points.count) {
            LIST_ADD(&plot->series, (Series){STYLE_LINE, NULL, plot->series.items[line].colour,
                                             .width = 3, .points = tops[line].points});
        }
    }
    free(tops);
    free(pieces);
}
