/* A prediction for several node counts or link rates: for each rate a table of times, a plot, and
 * where more nodes stop helping. */
#include "harness/report/views/views.h"

#include "harness/report/views/groups.h"
#include "kernels/base/numbers.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

/* Two rows beneath a number of nodes give the ends of its predictions' ranges, if they have any. */
static void add_ranges(Document *doc, const RecordGroups *curves, const RecordGroup *step) {
    bool has_ranges = false;
    for (size_t i = 0; i < step->records.count; i++) {
        Interval range = record_seconds_range(step->records.items[i]);
        has_ranges |= range.low < range.high;
    }
    for (int is_high = 0; has_ranges && is_high <= 1; is_high++) {
        doc_row(doc);
        doc_cell(doc, is_high ? "to" : "from");
        for (size_t i = 0; i < curves->count; i++) {
            const Benchmark *record = group_find(step, curves->items[i].records.items[0]);
            Interval range = record ? record_seconds_range(record) : (Interval){0};
            doc_cell(doc, "%s",
                     range.low > 0 ? format_seconds(is_high ? range.high : range.low).text : "-");
        }
    }
}

/* A suite's filter may have left a record out. */
static void add_times(Document *doc, const RecordGroup *link, const RecordGroups *curves,
                      const RecordGroups *steps) {
    double rate = 0;
    uint64_t on_one_host = 0;
    for (size_t i = 0; i < link->records.count; i++) {
        const Benchmark *record = link->records.items[i];
        double own_rate = record->execution.forecast.link_rate;
        rate = fmax(rate, own_rate);
        on_one_host = own_rate > 0 || record_seconds(record) == 0
                          ? on_one_host
                          : max_u64(on_one_host, record->ranks);
    }
    doc_block(doc, BLOCK_HEADING,
              rate > 0 ? "Predicted time on links of %.4g Gbit/s" : "Predicted time", rate);
    if (rate > 0 && on_one_host > 1) {
        doc_text(doc, ", but in one host's memory for up to %s nodes",
                 format_count(on_one_host).text);
    }
    doc_table(doc, "nodes:6");
    for (size_t i = 0; i < curves->count; i++) {
        const char *strategy = curves->items[i].records.items[0]->strategy;
        doc_column(doc, ALIGN_RIGHT, (int)max_u64(strlen(strategy), 7), strategy);
    }
    for (const RecordGroup *step = steps->items; step < steps->items + steps->count; step++) {
        doc_row(doc);
        doc_cell(doc, "%s", format_count((uint64_t)step->position).text);
        for (size_t i = 0; i < curves->count; i++) {
            const Benchmark *record = group_find(step, curves->items[i].records.items[0]);
            doc_cell(doc, "%s",
                     !record                      ? "-"
                     : record_seconds(record) > 0 ? format_seconds(record_seconds(record)).text
                                                  : ">limit");
        }
        add_ranges(doc, curves, step);
    }
}

static void add_plot(Document *doc, const RecordGroups *curves, const RecordGroups *steps,
                     Spread seconds) {
    Plot plot = {{"nodes", SCALE_LOG, .least = steps->items[0].position,
                  steps->items[steps->count - 1].position},
                 .y = {NULL, SCALE_LOG, IN_SECONDS, .least = seconds.min, seconds.max}};
    for (const RecordGroup *step = steps->items; step < steps->items + steps->count; step++) {
        axis_add_tick(&plot.x, step->position,
                      text_copy(format_count((uint64_t)step->position).text));
    }
    for (size_t line = 0; line < curves->count; line++) {
        const Benchmarks *curve = &curves->items[line].records;
        Series *series = plot_strategy(&plot, STYLE_MARKED_LINE, curve->items[0]->strategy);
        const Benchmark *knee = curve_knee(curve);
        for (size_t i = 0; i < curve->count; i++) {
            const Benchmark *record = curve->items[i];
            if (record_seconds(record) > 0) {
                LIST_ADD(&series->points,
                         (Point){(double)record->ranks, record_seconds(record),
                                 .is_marked = record == knee && i + 1 < curve->count});
            }
        }
    }
    doc_plot(doc, plot, "predicted");
}

static void add_knee(Document *doc, const Benchmarks *curve) {
    const Benchmark *knee = curve_knee(curve);
    const Benchmark *last = curve->items[curve->count - 1];
    doc_row(doc);
    doc_cell(doc, "%s", last->strategy);
    if (!knee) {
        doc_cell(doc, "does not fit in the memory limit");
        return;
    }
    doc_cell(doc, knee == last ? "still gains on %s nodes" : "stops gaining at %s nodes; on %s",
             format_count(knee->ranks).text, format_count(last->ranks).text);
    if (record_seconds(last) > 0) {
        doc_text(doc, ": load ratio %.2f, bound by %s", last->execution.load_ratio,
                 last->execution.forecast.bound);
    } else {
        doc_text(doc, " it does not fit");
    }
}

/* The plots of all links share the range `seconds`. Returns whether this one has a plot. */
static bool add_link(Document *doc, const RecordGroup *link, Spread seconds) {
    RecordGroups curves = curves_of(&link->records);
    RecordGroups steps = steps_by_nodes(link);
    add_times(doc, link, &curves, &steps);
    bool has_plot = steps.count > 1 && seconds.max > 0;
    if (has_plot) {
        add_plot(doc, &curves, &steps, seconds);
        doc_gap(doc);
        doc_resume_table(doc, "<:12|<");
        for (size_t i = 0; i < curves.count; i++) {
            add_knee(doc, &curves.items[i].records);
        }
    }
    groups_free(&steps);
    groups_free(&curves);
    return has_plot;
}

void view_curves(Document *doc, const Benchmarks *records) {
    const Benchmark *first = records->items[0];
    RecordGroups links = {0};
    for (size_t i = 0; i < records->count; i++) {
        groups_add(&links, benchmark_job_name(records->items[i], "ranks:"), "", records->items[i]);
    }
    assert(links.count > 0);
    char *job =
        benchmark_name_without(&(Benchmark){.name = links.items[0].label}, "link:", "threads:");
    doc_paragraph(doc, "", "%s: PREDICTED%s for %s rows", span_shown(span_of(job), 200).text,
                  first->modelled ? " and MODELLED" : "", format_count(first->input_rows).text);
    bool has_plots = false;
    for (size_t i = 0; i < links.count; i++) {
        has_plots |=
            add_link(doc, &links.items[i], group_seconds(&(RecordGroup){.records = *records}));
    }
    if (has_plots) {
        doc_gap(doc);
        doc_paragraph(
            doc, "",
            "Both axes are logarithmic. Past an X, twice the nodes save under %.0f%% of the time.",
            100 * CURVE_LEAST_GAIN);
    }
    free(job);
    groups_free(&links);
}
