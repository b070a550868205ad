/* Predicted time against nodes, for each strategy and link. */
#include "harness/report/page/page.h"

#include "harness/results/benchmark.h"

#include <math.h>
#include <stdlib.h>

static const char TIME[] = "Predicted time";

static double read_seconds(const Benchmark *record, const RecordGroups *steps, double seconds) {
    (void)record, (void)steps;
    return seconds > 0 ? seconds : NAN;
}

static Formatted remark_bound(const Benchmark *record, const RecordGroups *steps) {
    const char *bound = record->execution.forecast.bound;
    return format_text("%s%s%s", bound ? bound : "", bound ? ", " : "",
                       contrast_remark_load(record, steps).text);
}

/* The plots of a job's links share their scale, so that they can be compared. */
static Axis time_axis(const RecordGroup *job) {
    Axis axis = {"time", SCALE_LOG, IN_SECONDS, .least = INFINITY};
    for (size_t i = 0; i < job->records.count; i++) {
        Interval seconds = record_seconds_range(job->records.items[i]);
        axis.least = seconds.low > 0 ? fmin(axis.least, seconds.low) : axis.least;
        axis.most = fmax(axis.most, seconds.high);
    }
    return axis;
}

static void add_plots(ReportPage *page, const RecordGroup *job, const RecordGroups *links) {
    for (size_t i = 0; i < links->count; i++) {
        RecordGroups steps = steps_by_nodes(&links->items[i]);
        Plot plot = {contrast_count_axis("nodes", &steps), .y = time_axis(job)};
        contrast_add_lines(&plot, &steps, read_seconds);
        const char *label = links->items[i].label;
        page_add_plot(
            page, plot,
            region_printf(&page->doc->region, "time against nodes%s", label + strlen(TIME)), label,
            "");
        groups_free(&steps);
    }
    RecordGroups steps = steps_by_nodes(&links->items[0]);
    Plot plot = {contrast_count_axis("nodes", &steps), .y = {"load ratio", .scale = SCALE_LOG}};
    contrast_add_lines(&plot, &steps, contrast_load_ratio);
    page_add_plot(page, plot, "load ratio against nodes", LOAD_RATIO_CAPTION,
                  links->count > 1 ? "at the first link rate" : "");
    groups_free(&steps);
}

static void add_knees(ReportPage *page, const RecordGroup *link) {
    RecordGroups curves = curves_of(&link->records);
    bool has_any = false;
    for (size_t i = 0; i < curves.count; i++) {
        const Benchmarks *curve = &curves.items[i].records;
        const Benchmark *knee = curve_knee(curve);
        if (knee && knee != curve->items[curve->count - 1]) {
            if (!has_any) {
                doc_paragraph(page->doc, "", "More nodes stop helping");
            }
            doc_text(page->doc, "%s %s at %s", has_any ? "," : "", knee->strategy,
                     format_count(knee->ranks).text);
            has_any = true;
        }
    }
    if (has_any) {
        doc_text(page->doc, ": beyond that, each doubling saves under %.0f%% of the time.",
                 100 * CURVE_LEAST_GAIN);
    }
    groups_free(&curves);
}

static RecordGroups links_of(const RecordGroup *job) {
    RecordGroups links = {0};
    for (size_t i = 0; i < job->records.count; i++) {
        double rate = benchmark_name_number(job->records.items[i]->name, "link");
        groups_add(&links,
                   isnan(rate) ? text_copy(TIME) : memory_printf("%s at %g Gbit/s", TIME, rate), "",
                   job->records.items[i]);
    }
    return links;
}

static void add_job(ReportPage *page, const RecordGroup *job, const RecordGroups *sizes) {
    if (page_start_section(page, "Predicted time against nodes")) {
        doc_paragraph(
            page->doc, "",
            "Beneath each time stands what takes most of it: the link, latency, "
            "rows, output, memory or planning. A band is the range of a prediction "
            "beyond what was calibrated. Of over three lines, only the outer two have one.");
    }
    page_add_heading(page, job->label, job->where);
    const Benchmark *largest = sizes->items[sizes->count - 1].records.items[0];
    doc_paragraph(page->doc, "",
                  sizes->items[0].records.items[0]->input_rows == largest->input_rows
                      ? "Strong scaling: %s rows in all.%s"
                      : "Weak scaling: the tables grow with the nodes, to %s rows.%s",
                  format_count(largest->input_rows).text, prediction_basis(largest));
    if (largest->execution.forecast.assumed) {
        doc_paragraph(page->doc, "", "Assumed for %s nodes: %s.", format_count(largest->ranks).text,
                      largest->execution.forecast.assumed);
    }
    RecordGroups links = links_of(job);
    add_plots(page, job, &links);
    for (size_t i = 0; i < links.count; i++) {
        RecordGroups steps = steps_by_nodes(&links.items[i]);
        doc_block(page->doc, BLOCK_SUBHEADING, "%s", links.items[i].label);
        add_knees(page, &links.items[i]);
        contrast_add_table(page, "nodes", &steps, remark_bound);
        groups_free(&steps);
    }
    groups_free(&links);
}

void page_add_predictions(ReportPage *page) {
    RecordGroups jobs = {0};
    for (size_t i = 0; i < page->newest.count; i++) {
        const Benchmark *record = page->newest.items[i];
        if (record->predicted) {
            groups_add(&jobs, label_of_job(record, (const char *[]){"ranks:", "link:", NULL}),
                       setting_platform_label(&page->settings, record), record);
        }
    }
    for (size_t i = 0; i < jobs.count; i++) {
        RecordGroups sizes = steps_by_nodes(&jobs.items[i]);
        if (sizes.count > 1) {
            add_job(page, &jobs.items[i], &sizes);
        }
        groups_free(&sizes);
    }
    groups_free(&jobs);
}
