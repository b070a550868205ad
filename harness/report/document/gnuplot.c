#include "harness/report/document/gnuplot.h"

#include "harness/report/document/escape.h"
#include "kernels/base/numbers.h"

#include <ctype.h>
#include <fcntl.h>
#include <math.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* In the SVG's units. Only a timeline has fixed margins, so that its hints lie over its points. */
enum { WIDTH = 520, LINE = 18, LEFT_MARGIN = 85, RIGHT_MARGIN = 40, MARK_LINES = 2 };

/* Text may come from a result file, and none of it must be taken for a command, a tick's format or
 * markup. So gnuplot sees a stand-in for each ASCII sign that could mean something to it: the
 * private character U+E000 plus the sign's code, whose first byte in UTF-8 is this. */
enum { STAND_IN = 0xee };

static void write_text(FILE *script, const char *text) {
    fputc('"', script);
    for (; *text; text++) {
        unsigned char letter = (unsigned char)*text;
        if (letter < ' ') {
            fputs(letter == '\n' ? "\\n" : "?", script);
        } else if (letter >= 0x80 || isalnum(letter) || strchr(" .,:+-/()_=", letter)) {
            fputc(letter, script);
        } else {
            fprintf(script, "%c%c%c", STAND_IN, 0x80 | letter >> 6, 0x80 | (letter & 63));
        }
    }
    fputc('"', script);
}

/* Copies gnuplot's drawing, with the signs in place of their stand-ins. */
static void add_drawing(Text *svg, const char *start, const char *end) {
    for (const char *at = start; at < end; at++) {
        const unsigned char *bytes = (const unsigned char *)at;
        int code =
            end - at > 2 && bytes[0] == STAND_IN ? (bytes[1] & 63) << 6 | (bytes[2] & 63) : 0;
        if (code >= ' ' && code < 0x80) {
            html_add(svg, "%s", (char[]){(char)code, '\0'});
            at += 2;
        } else {
            text_add(svg, at, 1);
        }
    }
}

static void write_axis(FILE *script, const Axis *axis, char name) {
    if (axis->title) {
        fprintf(script, "set %clabel ", name);
        write_text(script, axis->title);
        fputs(name == 'x' ? " offset 0,0.3\n" : " offset 0.5,0\n", script);
    }
    if (axis->scale == SCALE_LOG) {
        fprintf(script, "set logscale %c\n", name);
    }
    fprintf(script, "set %crange [%.12g:%.12g]\nset %ctics scale %g (", name, axis->least,
            axis->most, name, axis->scale == SCALE_ROWS ? 0 : 0.5);
    for (size_t i = 0; i < axis->ticks.count; i++) {
        fputs(i ? ", " : "", script);
        write_text(script, axis->ticks.items[i].text);
        fprintf(script, " %.12g", axis->ticks.items[i].at);
    }
    fputs(")\n", script);
}

/* Each text takes the lowest line that has room for it, and is left out if none has. */
static void write_marks(FILE *script, const Plot *plot) {
    const double letter_share = 0.02; /* of the axis */
    double taken[MARK_LINES] = {-INFINITY, -INFINITY};
    for (size_t i = 0; i < plot->marks.count; i++) {
        const Label *mark = &plot->marks.items[i];
        fprintf(script, "set arrow from %g, graph 0 to %g, graph 1 nohead dt 2 lw 1.5 lc '%s'\n",
                mark->at, mark->at, mark->colour);
        double half = letter_share * (double)strlen(mark->text) / 2;
        double middle =
            fmin((mark->at - plot->x.least) / (plot->x.most - plot->x.least), 1.08 - half);
        int line = 0;
        while (line < MARK_LINES && taken[line] > middle - half) {
            line++;
        }
        if (line < MARK_LINES) {
            taken[line] = middle + half;
            fputs("set label ", script);
            write_text(script, mark->text);
            fprintf(script, " at graph %g, 1 center offset 0,%g tc '%s'\n", middle,
                    0.6 + 0.85 * line, mark->colour);
        }
    }
}

static int key_columns(const Plot *plot) {
    size_t longest = 0;
    for (size_t i = 0; i < plot->series.count; i++) {
        const char *title = plot->series.items[i].title;
        longest = max_u64(longest, title ? strlen(title) : 0);
    }
    return longest <= 12 ? 3 : longest <= 20 ? 2 : 1;
}

static int key_lines(const Plot *plot) {
    int titles = 0;
    for (size_t i = 0; i < plot->series.count; i++) {
        titles += plot->series.items[i].title != NULL;
    }
    return (titles + key_columns(plot) - 1) / key_columns(plot);
}

static int height_of(const Plot *plot) {
    return LINE * key_lines(plot) +
           (plot->y.scale == SCALE_ROWS ? 80 + 26 * (int)plot->y.ticks.count : 290);
}

static void write_frame(FILE *script, const Plot *plot) {
    fprintf(
        script,
        "set encoding utf8\n"
        "set terminal svg size %d,%d dynamic noenhanced font 'sans-serif,14' background '#ffffff'\n"
        "set border 3 lc '#555555'\nset tics nomirror out\nset style fill solid noborder\n"
        "set pointintervalbox 0.01\nset grid %ctics lc '#e4e4e4' lt 1\n",
        WIDTH, height_of(plot), plot->y.scale == SCALE_ROWS ? 'x' : 'y');
    fprintf(script,
            key_lines(plot) ? "set key above horizontal Left reverse samplen 1.5 maxcols %d\n"
                            : "unset key\n",
            key_columns(plot));
    if (plot->y.scale == SCALE_ROWS && key_lines(plot)) { /* long labels would push it off */
        fprintf(script,
                "set key vertical maxrows %d at screen 0.5, 0.98 center top\nset tmargin %d\n",
                key_lines(plot), key_lines(plot) + 1);
    }
    if (plot->is_predicted) {
        fputs("set label 'PREDICTED' at screen 0.01, character 0.7 tc '#b00020' "
              "font 'sans-serif Bold,13'\n",
              script);
    }
    if (plot->is_timeline) {
        fprintf(script, "set margins at screen %g, at screen %g, 3, %d\n",
                (double)LEFT_MARGIN / WIDTH, 1 - (double)RIGHT_MARGIN / WIDTH,
                plot->marks.count ? MARK_LINES : 1);
    }
}

static void write_style(FILE *script, const Series *series) {
    static const char *const styles[] = {
        [STYLE_MARKED_LINE] = "1:2 with linespoints ps 0.6",
        [STYLE_LINE] = "1:2 with lines",
        [STYLE_GUIDE] = "1:2 with lines dt 2",
        [STYLE_BAND] = "1:3:4 with filledcurves fs transparent solid 0.12",
        [STYLE_WHISKERS] = "1:2:3:4 with yerrorbars pt -1",
        [STYLE_BARS] = "1:2:3:4:($2-0.36):($2+0.36) with boxxyerror",
        [STYLE_BAR_WHISKERS] = "1:2:3:4 with xerrorbars pt -1",
    };
    fprintf(script, "'-' using %s lc '%s' lw %d", styles[series->style], series->colour,
            series->width ? series->width : 2);
    if (series->style == STYLE_MARKED_LINE) {
        fprintf(script, " pt %d", 5 + 2 * series->marker); /* the filled ones */
    }
    fputs(" title ", script);
    write_text(script, series->title ? series->title : "");
}

static void write_points(FILE *script, const Series *series) {
    for (size_t i = 0; i < series->points.count; i++) {
        Point point = series->points.items[i];
        fprintf(script, isnan(point.x) ? "\n" : "%.9g %.9g %.9g %.9g\n", point.x, point.y,
                point.low, point.high);
    }
    fputs("e\n", script);
}

static bool has_ranges(const Series *series) {
    bool has = false;
    for (size_t i = 0; series->style == STYLE_MARKED_LINE && i < series->points.count; i++) {
        has |= series->points.items[i].low < series->points.items[i].high;
    }
    return has;
}

/* Many bands would merge into one cloud, so then only the lines that end highest and lowest have
 * theirs. */
static bool shows_ranges(const Plot *plot, const Series *line) {
    enum { MOST_BANDS = 3 };
    size_t count = 0, above = 0;
    for (const Series *other = plot->series.items;
         has_ranges(line) && other < plot->series.items + plot->series.count; other++) {
        if (has_ranges(other)) {
            double rise = other->points.items[other->points.count - 1].y -
                          line->points.items[line->points.count - 1].y;
            count++;
            above += rise > 0 || (rise == 0 && other < line);
        }
    }
    return count && (!plot->is_predicted || count <= MOST_BANDS || !above || above + 1 == count);
}

static void write_script(FILE *script, const Plot *plot) {
    write_frame(script, plot);
    write_axis(script, &plot->x, 'x');
    write_axis(script, &plot->y, 'y');
    write_marks(script, plot);
    /* The lines' ranges come first, to lie beneath all lines. */
    LIST(Series) layers = {0};
    for (size_t i = 0; i < plot->series.count; i++) {
        const Series *line = &plot->series.items[i];
        if (shows_ranges(plot, line)) {
            LIST_ADD(&layers, (Series){plot->is_predicted ? STYLE_BAND : STYLE_WHISKERS, NULL,
                                       line->colour, line->marker, 1, line->points});
        }
    }
    for (size_t i = 0; i < plot->series.count; i++) {
        LIST_ADD(&layers, plot->series.items[i]);
    }
    for (size_t i = 0; i < layers.count; i++) {
        fputs(i ? ", " : "plot ", script);
        write_style(script, &layers.items[i]);
    }
    fputc('\n', script);
    for (size_t i = 0; i < layers.count; i++) {
        write_points(script, &layers.items[i]);
    }
    free(layers.items);
}

static bool run_gnuplot(FILE *script, FILE *drawing) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(script), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(drawing), STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    char *arguments[] = {"gnuplot", "--default-settings", NULL};
    pid_t child = 0;
    int status = -1;
    if (posix_spawnp(&child, arguments[0], &actions, NULL, arguments, environ) == 0) {
        waitpid(child, &status, 0);
    }
    posix_spawn_file_actions_destroy(&actions);
    return status == 0;
}

/* gnuplot's own tooltips need a script, which the page does without. */
static void add_hints(Text *svg, const Plot *plot) {
    double step = (WIDTH - LEFT_MARGIN - RIGHT_MARGIN) / (plot->x.most - plot->x.least);
    html_add(svg, "<g class=\"hints\" fill-opacity=\"0\">\n");
    for (size_t i = 0; i < plot->hints.count; i++) {
        html_add(svg, "<rect x=\"%.1f\" width=\"%.1f\" height=\"%d\"><title>%s</title></rect>\n",
                 LEFT_MARGIN + ((double)i - 0.5 - plot->x.least) * step, step, height_of(plot),
                 plot->hints.items[i]);
    }
    html_add(svg, "</g>");
}

static char *svg_from(const char *output, const Plot *plot) {
    const char *start = strstr(output, "<svg");
    const char *end = start ? strstr(start, "</svg>") : NULL;
    Text svg = {0};
    if (end) {
        add_drawing(&svg, start, end);
        if (plot->hints.count) {
            add_hints(&svg, plot);
        }
        html_add(&svg, "</svg>\n");
    }
    return svg.data;
}

char *gnuplot_draw(const Plot *plot) {
    FILE *files[] = {tmpfile(), tmpfile()};
    char *output = NULL;
    char *svg = NULL;
    if (files[0] && files[1]) {
        write_script(files[0], plot);
        if (fseek(files[0], 0, SEEK_SET) == 0 && run_gnuplot(files[0], files[1]) &&
            fseek(files[1], 0, SEEK_SET) == 0 &&
            getdelim(&output, &(size_t){0}, '\0', files[1]) > 0) {
            svg = svg_from(output, plot);
        }
    }
    free(output);
    for (size_t i = 0; i < 2; i++) {
        if (files[i]) {
            fclose(files[i]);
        }
    }
    return svg;
}
