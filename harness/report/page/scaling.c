/* Measured scaling over ranks and over threads. It is strong where the tables keep their size and
 * weak where they grow in step, whichever options made them so. */
#include "harness/report/page/page.h"

#include "harness/report/document/style.h"
#include "kernels/base/numbers.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    bool is_weak, is_over_threads;
    const char *heading;
} ScalingStudy;

static const ScalingStudy STUDIES[] = {
    {false, false, "Strong scaling over ranks"},
    {true, false, "Weak scaling over ranks"},
    {false, true, "Strong scaling over threads"},
    {true, true, "Weak scaling over threads"},
};

static uint64_t workers_of(const Benchmark *record, const ScalingStudy *study) {
    return max_u64(study->is_over_threads ? record->threads : record->ranks, 1);
}

/* It states the size that stays the same, so only the records of one study share it. */
static char *label_of(const Benchmark *record, const ScalingStudy *study) {
    const char *varying[] = {
        study->is_over_threads ? "threads:" : "ranks:", "left:", "right:", "scale:", NULL};
    uint64_t shares = study->is_weak ? workers_of(record, study) : 1;
    Text label = {0};
    char *job = label_of_job(record, varying);
    text_printf(&label, "%s: ", job);
    free(job);
    if (record->kind == BENCHMARK_JOIN) {
        text_printf(&label, "%s and %s rows",
                    format_count(record->join.left_table_rows / shares).text,
                    format_count(record->join.right_table_rows / shares).text);
    } else if (record->query.scale > 0) {
        text_printf(&label, "scale %g", record->query.scale / (double)shares);
    } else {
        text_printf(&label, "%s rows", format_count(record->input_rows / shares).text);
    }
    text_printf(&label, " %s",
                !study->is_weak          ? "in all"
                : study->is_over_threads ? "for each thread of a rank"
                                         : "for each rank");
    return label.data;
}

/* The first with any time: on fewer cores the job may not have fitted. */
static const RecordGroup *baseline_of(const RecordGroups *steps) {
    const RecordGroup *step = steps->items;
    while (step + 1 < steps->items + steps->count && group_seconds(step).max == 0) {
        step++;
    }
    return step;
}

static double cores_of(const Benchmark *record) {
    return (double)record->ranks * (double)record->threads;
}

/* NAN for a strategy that has no time at the baseline. */
static double read_speedup(const Benchmark *record, const RecordGroups *steps, double seconds) {
    const Benchmark *base = group_find(baseline_of(steps), record);
    return base && benchmark_is_timed(base)
               ? contrast_throughput(record, steps, seconds) / base->timing.rows_per_second
               : NAN;
}

/* As a percentage. One formula serves both kinds: it is the throughput of each core. */
static double read_efficiency(const Benchmark *record, const RecordGroups *steps, double seconds) {
    return 100 * read_speedup(record, steps, seconds) *
           cores_of(baseline_of(steps)->records.items[0]) / cores_of(record);
}

static Formatted remark_efficiency(const Benchmark *record, const RecordGroups *steps) {
    double percent = read_efficiency(record, steps, record_seconds(record));
    Formatted figure = format_text("%.*f%% efficient", percent < 1 ? 2 : 0, percent);
    return isnan(percent)                                     ? (Formatted){"no baseline"}
           : record == group_find(baseline_of(steps), record) ? (Formatted){"baseline"}
                                                              : figure;
}

static void add_ideal(Plot *plot, const RecordGroups *steps, double first, double last) {
    Series *ideal = plot_series(plot, STYLE_GUIDE, "ideal", COLOUR_MUTED);
    series_add(ideal, baseline_of(steps)->position, first);
    series_add(ideal, steps->items[steps->count - 1].position, last);
}

static void add_plot(ReportPage *page, const ScalingStudy *study, Plot plot, const char *caption) {
    const char *shown = doc_keep(page->doc, memory_printf("%s %s", study->heading, caption));
    page_add_plot(page, plot, shown, caption, "");
}

static void add_plots(ReportPage *page, const ScalingStudy *study, const RecordGroups *steps,
                      const char *axis) {
    /* An axis that spans less would make noise look like a trend. */
    const RecordGroup *base = baseline_of(steps);
    double first = contrast_throughput(base->records.items[0], steps, group_seconds(base).min);
    Plot plot = {contrast_count_axis(axis, steps),
                 .y = {"input rows/s", SCALE_LOG, IN_COUNTS, first / 2, .most = first * 2},
                 .is_small = true};
    contrast_add_lines(&plot, steps, contrast_throughput);
    add_plot(page, study, plot, "Throughput");
    plot = (Plot){contrast_count_axis(axis, steps),
                  .y = {study->is_weak ? "scaled speedup" : "speedup", .scale = SCALE_LOG}};
    contrast_add_lines(&plot, steps, read_speedup);
    add_ideal(&plot, steps, 1, steps->items[steps->count - 1].position / base->position);
    add_plot(page, study, plot, study->is_weak ? "Scaled speedup" : "Speedup");
    plot = (Plot){contrast_count_axis(axis, steps), .y.title = "efficiency, %"};
    contrast_add_lines(&plot, steps, read_efficiency);
    add_ideal(&plot, steps, 100, 100);
    add_plot(page, study, plot, "Efficiency");
}

static void warn_if_crowded(ReportPage *page, const RecordGroups *steps, const char *axis) {
    for (const RecordGroup *step = steps->items; step < steps->items + steps->count; step++) {
        Formatted crowding = format_crowding(page, step->records.items[0]);
        if (*crowding.text) {
            doc_start(page->doc, BLOCK_PARAGRAPH)->style = TEXT_BAD;
            doc_text(page->doc, "With %s %s, %s, so the time says little about scaling.",
                     step->label, axis, crowding.text);
            return;
        }
    }
}

static void add_job(ReportPage *page, const ScalingStudy *study, const RecordGroup *job) {
    RecordGroups steps = {0};
    for (size_t i = 0; i < job->records.count; i++) {
        steps_add(&steps, (double)workers_of(job->records.items[i], study), job->records.items[i]);
    }
    const char *axis = study->is_over_threads ? "threads per rank" : "ranks";
    if (steps.count > 1) {
        if (page_start_section(page, study->heading)) {
            doc_paragraph(
                page->doc, "",
                "%s Efficiency is the throughput of each core, against the same strategy's "
                "at the baseline. An error bar is the interval of that point's own median.",
                study->is_weak
                    ? "The tables grow with the cores, so the ideal time stays the same."
                    : "The tables keep their size, so twice the cores would ideally halve the "
                      "time.");
        }
        page_add_heading(page, job->label, job->where);
        warn_if_crowded(page, &steps, axis);
        add_plots(page, study, &steps, axis);
        contrast_add_table(page, axis, &steps, remark_efficiency);
    }
    groups_free(&steps);
}

void page_add_scaling(ReportPage *page) {
    for (const ScalingStudy *study = STUDIES; study < STUDIES + LENGTH(STUDIES); study++) {
        RecordGroups jobs = {0};
        for (size_t i = 0; i < page->newest.count; i++) {
            const Benchmark *record = page->newest.items[i];
            if (record->strategy && !record->predicted) {
                groups_add(&jobs, label_of(record, study),
                           setting_platform_label(&page->settings, record), record);
            }
        }
        for (size_t i = 0; i < jobs.count; i++) {
            add_job(page, study, &jobs.items[i]);
        }
        groups_free(&jobs);
    }
}
