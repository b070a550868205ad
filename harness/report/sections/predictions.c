/* Predicted time against nodes, for each strategy and link. */
#include "harness/report/sections/sections.h"

#include "harness/report/html/cells.h"
#include "harness/report/html/contrast.h"
#include "harness/results/curves.h"
#include "harness/results/name_parts.h"

#include <math.h>
#include <stdlib.h>

static double read_seconds(const Benchmark *record, const Groups *steps) {
    (void)steps;
    return record_seconds(record) > 0 ? record_seconds(record) : NAN;
}

static Figure remark_bound(const Benchmark *record, const Groups *steps) {
    const char *bound = record->execution.forecast.bound;
    Figure figure;
    snprintf(figure.text, sizeof figure.text, "%.20s%s%.60s", bound ? bound : "", bound ? ", " : "",
             remark_load_ratio(record, steps).text);
    return figure;
}

static Groups steps_of(const Group *link) {
    Groups steps = {0};
    for (size_t i = 0; i < link->records.count; i++) {
        steps_add(&steps, fmax((double)link->records.items[i]->ranks, 1), link->records.items[i]);
    }
    return steps;
}

/* The plots of a job's links share their scale, so that they can be compared. */
static Axis time_axis(const Group *job) {
    Spread seconds = group_seconds(job);
    return (Axis){
        .scale = SCALE_LOG, .quantity = IN_SECONDS, .least = seconds.min, .most = seconds.max};
}

static void add_plots(Page *page, const Group *job, const Groups *links) {
    page_add(page, "<div class=\"plots wide\">\n");
    for (size_t i = 0; i < links->count; i++) {
        Groups steps = steps_of(&links->items[i]);
        Plot plot = {contrast_count_axis("nodes", &steps), .y = time_axis(job)};
        contrast_add_lines(&plot, &steps, read_seconds);
        page_add_plot(page, &plot, "predicted", links->items[i].label, "");
        groups_free(&steps);
    }
    Groups steps = steps_of(&links->items[0]);
    Plot plot = {contrast_count_axis("nodes", &steps), .y = {"load ratio", .scale = SCALE_LOG}};
    contrast_add_lines(&plot, &steps, read_load_ratio);
    page_add_plot(page, &plot, "balance", LOAD_RATIO_CAPTION,
                  links->count > 1 ? "at the first link rate" : "");
    groups_free(&steps);
    page_add(page, "</div>\n");
}

static void add_knees(Page *page, const Group *link) {
    Curves curves = curves_of(&link->records);
    bool has_any = false;
    for (const Curve *curve = curves.items; curve < curves.items + curves.count; curve++) {
        const Benchmark *knee = curve_knee(curve);
        if (knee && knee != curve->items[curve->count - 1]) {
            page_add(page, has_any ? ", %s at %s" : "<p>More nodes stop helping %s at %s",
                     knee->strategy, format_count(knee->ranks).text);
            has_any = true;
        }
    }
    if (has_any) {
        page_add(page, ": beyond that, each doubling saves under %.0f%% of the time.</p>\n",
                 100 * CURVE_LEAST_GAIN);
    }
    curves_free(&curves);
}

static Groups links_of(const Group *job) {
    Groups links = {0};
    for (size_t i = 0; i < job->records.count; i++) {
        double rate = name_number(job->records.items[i]->name, "link");
        groups_add(&links,
                   isnan(rate) ? text_copy("Predicted time")
                               : memory_printf("Predicted time at %g Gbit/s", rate),
                   "", job->records.items[i]);
    }
    return links;
}

static void add_job(Page *page, const Group *job, const Groups *sizes) {
    if (page_add_heading(page, "Predicted time against nodes")) {
        page_add(page, "<p>Beneath each time stands what takes most of it: the link, latency, "
                       "rows, output or planning.</p>\n");
    }
    page_add_subheading(page, job->label, job->where);
    const Benchmark *largest = sizes->items[sizes->count - 1].records.items[0];
    page_add(page,
             sizes->items[0].records.items[0]->input_rows == largest->input_rows
                 ? "<p>Strong scaling: %s rows in all.%s</p>\n"
                 : "<p>Weak scaling: the tables grow with the nodes, to %s rows.%s</p>\n",
             format_count(largest->input_rows).text, prediction_basis(largest));
    if (largest->execution.forecast.assumed) {
        page_add(page, "<p>Assumed: %s.</p>\n", largest->execution.forecast.assumed);
    }
    Groups links = links_of(job);
    add_plots(page, job, &links);
    for (size_t i = 0; i < links.count; i++) {
        Groups steps = steps_of(&links.items[i]);
        page_add(page, "<h4>%s</h4>\n", links.items[i].label);
        add_knees(page, &links.items[i]);
        contrast_add_table(page, "nodes", &steps, remark_bound);
        groups_free(&steps);
    }
    groups_free(&links);
}

void add_predictions(Page *page) {
    Groups jobs = {0};
    for (size_t i = 0; i < page->newest.count; i++) {
        const Benchmark *record = page->newest.items[i];
        if (record->predicted) {
            groups_add(&jobs, label_of_job(record, (const char *[]){"ranks:", "link:", NULL}),
                       venue_platform(&page->venues, record), record);
        }
    }
    for (size_t i = 0; i < jobs.count; i++) {
        Groups sizes = steps_of(&jobs.items[i]);
        if (sizes.count > 1) {
            add_job(page, &jobs.items[i], &sizes);
        }
        groups_free(&sizes);
    }
    groups_free(&jobs);
}
