#include "harness/report/terminal/print_curves.h"

#include "harness/report/terminal/chart.h"
#include "harness/report/terminal/curve_plot.h"
#include "kernels/base/format.h"
#include "kernels/base/messages.h"
#include "kernels/base/numbers.h"
#include "kernels/base/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The strategies' curves on one link. Their records' lists are borrowed. */
typedef struct {
    char *job;
    double rate;
    Curves curves;
} LinkCurves;

typedef LIST(LinkCurves) Links;

static Links links_of(const Curves *curves) {
    Links links = {0};
    for (const Curve *curve = curves->items; curve < curves->items + curves->count; curve++) {
        char *job = benchmark_job_name(curve->items[0], "ranks:");
        size_t at = 0;
        while (at < links.count && strcmp(links.items[at].job, job) != 0) {
            at++;
        }
        if (at == links.count) {
            LIST_ADD(&links, (LinkCurves){.job = text_copy(job)});
        }
        LIST_ADD(&links.items[at].curves, *curve);
        links.items[at].rate = fmax(links.items[at].rate, curve_link_rate(curve));
        free(job);
    }
    return links;
}

static const Benchmark *record_on(const Curve *curve, uint64_t nodes) {
    for (size_t i = 0; i < curve->count; i++) {
        if (curve->items[i]->ranks == nodes) {
            return curve->items[i];
        }
    }
    return NULL;
}

static int column_width(const Curve *curve) {
    return (int)max_u64(strlen(curve->items[0]->strategy), 9);
}

/* A suite's filter may have left a record out. */
static void print_times(const LinkCurves *link, uint64_t nodes) {
    printf("%6s", format_count(nodes).text);
    for (size_t i = 0; i < link->curves.count; i++) {
        const Benchmark *record = record_on(&link->curves.items[i], nodes);
        printf(" %*s", column_width(&link->curves.items[i]),
               !record                     ? "-"
               : curve_seconds(record) > 0 ? format_seconds(curve_seconds(record)).text
                                           : ">limit");
    }
    printf("\n");
}

static void print_table(const LinkCurves *link, const Benchmarks *records) {
    printf(link->rate > 0 ? "\nPredicted time on links of %.4g Gbit/s\n" : "\nPredicted time\n",
           link->rate);
    printf("%6s", "nodes");
    for (size_t i = 0; i < link->curves.count; i++) {
        const Curve *curve = &link->curves.items[i];
        printf(" %*s", column_width(curve), curve->items[0]->strategy);
    }
    printf("\n");
    for (size_t i = 0; i < records->count; i++) {
        if (i == 0 || records->items[i]->ranks != records->items[i - 1]->ranks) {
            print_times(link, records->items[i]->ranks);
        }
    }
}

static void print_knee(const Curve *curve) {
    const Benchmark *knee = curve_knee(curve);
    const Benchmark *last = curve->items[curve->count - 1];
    printf("%-13s", last->strategy);
    if (!knee) {
        printf("does not fit in the memory limit\n");
        return;
    }
    printf(knee == last ? "still gains on %s nodes" : "stops gaining at %s nodes",
           format_count(knee->ranks).text);
    if (knee != last) {
        printf("; on %s", format_count(last->ranks).text);
    }
    if (curve_seconds(last) > 0) {
        printf(": load ratio %.2f, bound by %s\n", last->execution.load_ratio,
               last->execution.forecast.bound);
    } else {
        printf(" it does not fit\n");
    }
}

static void print_plots(const Curves *curves, const PlotRange *range) {
    curve_plot_print(curves->items, curves->count, range);
    printf("\n");
    for (size_t i = 0; i < curves->count; i++) {
        print_knee(&curves->items[i]);
    }
}

static void print_heading(const Benchmark *record) {
    char *job = benchmark_job_name(record, "ranks:");
    char *any_link = benchmark_name_without(&(Benchmark){.name = job}, "link:", "threads:");
    char *text = memory_printf(
        "%s: PREDICTED%s for %s rows", span_shown(span_of(any_link), 200).text,
        record->modelled ? " and MODELLED" : "", format_count(record->input_rows).text);
    progress_done();
    print_wrapped("", text);
    free(text);
    free(any_link);
    free(job);
}

void print_curves(const Benchmarks *records) {
    print_heading(records->items[0]);
    Curves curves = curves_of(records);
    Links links = links_of(&curves);
    PlotRange range = {0};
    for (size_t i = 0; i < curves.count; i++) {
        plot_range_add(&range, &curves.items[i]);
    }
    bool has_plots = range.nodes.max > range.nodes.min && range.seconds.max > 0;
    for (LinkCurves *link = links.items; link < links.items + links.count; link++) {
        print_table(link, records);
        if (has_plots) {
            print_plots(&link->curves, &range);
        }
        free(link->curves.items);
        free(link->job);
    }
    if (has_plots) {
        printf("\nBoth axes are logarithmic. Past an X, twice the nodes save under %.0f%% of the "
               "time.\n",
               100 * CURVE_LEAST_GAIN);
    }
    free(links.items);
    curves_free(&curves);
}
