#include "harness/report/html/plot.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

#include <fcntl.h>
#include <math.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static size_t strategy_number(const char *name) {
    size_t number = 0;
    while (number < STRATEGIES && strcmp(strategies[number]->name, name) != 0) {
        number++;
    }
    return number;
}

static const char *own_name(const char *strategy) {
    return strategy_number(strategy) < STRATEGIES ? strategies[strategy_number(strategy)]->name
                                                  : "other";
}

const char *strategy_colour(const char *strategy) {
    /* Okabe and Ito's colours, which most colour-blind readers can tell apart, and two more. */
    static const char *const first[] = {"#d55e00", "#e69f00", "#56b4e9", "#cc79a7", "#7b5cc4",
                                        "#8c6d31", "#009e73", "#0060a0", "#222222"};
    static char later[STRATEGIES][sizeof "#rrggbb"];
    size_t number = strategy_number(strategy);
    if (number == STRATEGIES || number < LENGTH(first)) {
        return number == STRATEGIES ? "#999999" : first[number];
    }
    /* Steps of the golden angle keep any number of hues apart. */
    double hue = (double)number * M_PI * (3 - sqrt(5));
    unsigned rgb = 0;
    for (int channel = 0; channel < 3; channel++) {
        rgb = rgb << 8 | (unsigned)(120 + 90 * cos(hue - channel * 2 * M_PI / 3));
    }
    snprintf(later[number], sizeof *later, "#%06x", rgb & 0xffffff);
    return later[number];
}

Series *plot_series(Plot *plot, const char *title, const char *colour) {
    size_t at = 0;
    while (at < plot->series_count && strcmp(plot->series[at].title, title) != 0) {
        at++;
    }
    if (at == plot->series_count) {
        plot->series[plot->series_count++] = (Series){.title = title, .colour = colour};
    }
    return &plot->series[at];
}

Series *plot_strategy(Plot *plot, const char *strategy) {
    return plot_series(plot, own_name(strategy), strategy_colour(strategy));
}

void series_add_point(Series *series, double x, double y) {
    text_printf(&series->points, "%.9g %.9g\n", x, y);
}

size_t plot_add_category(Plot *plot, const char *strategy) {
    plot->category_count -= plot->category_count == MOST_SERIES;
    plot->categories[plot->category_count] = own_name(strategy);
    return plot->category_count++;
}

void series_add_bar(Series *series, size_t category, double from, double to) {
    series->longest = fmax(series->longest, to);
    text_printf(&series->points, "%.9g %zu %.9g 0.36\n", (from + to) / 2, category,
                (to - from) / 2);
}

/* A round step that gives at most five ticks: gnuplot's own choice crowds so narrow a plot. */
static double tick_step(const Plot *plot) {
    double longest = 1e-9;
    for (size_t i = 0; i < plot->series_count; i++) {
        longest = fmax(longest, plot->series[i].longest);
    }
    double power = pow(10, floor(log10(longest / 5)));
    return power * (longest <= 10 * power ? 2 : longest <= 25 * power ? 5 : 10);
}

static void write_axes(FILE *script, const Plot *plot) {
    fprintf(script, "set xlabel '%s' offset 0,0.5\nset format '%%g'\n", plot->x_label);
    if (plot->category_count == 0) {
        fprintf(script,
                "set ylabel '%s'\nset yrange [0:*]\nset offsets graph 0.02, graph 0.02, graph "
                "0.05, 0\nset autoscale xfix\nset grid ytics lc '#dddddd' lt 1\n",
                plot->y_label);
        if (plot->x_step > 0) {
            fprintf(script, "set xtics %g\n", plot->x_step);
        }
        return;
    }
    fprintf(script,
            "set xrange [0:*]\nset yrange [%zu - 0.4:-0.6]\nset grid xtics lc '#dddddd' lt 1\nset "
            "style fill solid noborder\nset ytics scale 0 (",
            plot->category_count);
    for (size_t i = 0; i < plot->category_count; i++) {
        fprintf(script, "%s'%s' %zu", i ? ", " : "", plot->categories[i], i);
    }
    fprintf(script, ")\nset xtics %g\n", tick_step(plot));
}

static void write_script(FILE *script, const Plot *plot) {
    static const char *const styles[] = {"smooth unique with linespoints", "with histeps",
                                         "with boxxyerror", "with boxxyerror"};
    size_t key_rows = plot->style == PLOT_BARS ? 0 : (plot->series_count + 2) / 3;
    size_t height = 20 * key_rows + (plot->category_count ? 80 + 26 * plot->category_count : 290);
    fprintf(script,
            "set terminal svg size 520,%zu dynamic noenhanced font 'sans-serif,14' background "
            "'#ffffff'\n"
            "set border 3 lc '#555555'\nset tics nomirror out scale 0.5\n",
            height);
    fprintf(script, key_rows ? "set key above horizontal Left reverse samplen 1.5 maxcols 3\n"
                             : "unset key\n");
    write_axes(script, plot);
    for (size_t i = 0; i < plot->series_count; i++) {
        const Series *series = &plot->series[i];
        fprintf(script, "%s '-' %s lc '%s'", i ? "," : "plot",
                series->is_dashed ? "smooth unique with lines dt 2" : styles[plot->style],
                series->colour);
        if (plot->style == PLOT_LINES && !series->is_dashed) {
            fprintf(script, " pt %zu ps 0.7", 5 + 2 * (strategy_number(series->title) % 5));
        }
        /* Strategies often coincide with plain hashing, which should still show beneath them. */
        fprintf(script, " lw %d title '%s'",
                plot->style <= PLOT_STEPS && strategy_number(series->title) == 0 ? 5 : 2,
                series->title);
    }
    fprintf(script, "\n");
    for (size_t i = 0; i < plot->series_count; i++) {
        fprintf(script, "%se\n", plot->series[i].points.data);
    }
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

char *plot_draw(Plot *plot) {
    FILE *files[] = {tmpfile(), tmpfile()};
    char *text = NULL;
    char *svg = NULL;
    if (files[0] && files[1] && plot->series_count) {
        write_script(files[0], plot);
        rewind(files[0]);
        if (run_gnuplot(files[0], files[1]) && fseek(files[1], 0, SEEK_SET) == 0 &&
            getdelim(&text, &(size_t){0}, '\0', files[1]) > 0 && strstr(text, "<svg")) {
            svg = memory_printf("%s", strstr(text, "<svg"));
        }
    }
    free(text);
    for (size_t i = 0; i < 2; i++) {
        if (files[i]) {
            fclose(files[i]);
        }
    }
    for (size_t i = 0; i < plot->series_count; i++) {
        free(plot->series[i].points.data);
    }
    return svg;
}
