/* Throughput against each option that shapes the keys, the rows or the links, where it varies. */
#include "harness/report/page/page.h"

#include "harness/results/benchmark.h"
#include "harness/results/figures.h"
#include "kernels/base/numbers.h"

#include <math.h>
#include <stdlib.h>

/* An exact figure that is drawn beside the throughput, and explains it. */
typedef struct {
    const char *caption;
    Axis axis;
    PlottedValue *read;
} ExplainingFigure;

static double read_bytes_sent(const Benchmark *record, const RecordGroups *steps, double seconds) {
    (void)steps, (void)seconds;
    return figures_of(record).bytes_sent;
}

static const ExplainingFigure BALANCE = {
    LOAD_RATIO_CAPTION, {.title = "load ratio"}, contrast_load_ratio};
static const ExplainingFigure TRAFFIC = {
    "What all nodes send to the others", {"bytes sent", .quantity = IN_BYTES}, read_bytes_sent};

typedef struct {
    const char *option; /* as in a benchmark's name */
    const char *heading, *axis;
    const ExplainingFigure *cause; /* optional */
} SweptOption;

static const SweptOption SWEEPS[] = {
    {"zipf", "Throughput against skew", "Zipf exponent", &BALANCE},
    {"right-zipf", "Throughput against the right table's skew", "right Zipf exponent", &BALANCE},
    {"hot-share", "Throughput against the hot keys' share", "share of left rows", &BALANCE},
    {"hot-count", "Throughput against the number of hot keys", "hot keys", &BALANCE},
    {"null-share", "Throughput against NULL keys", "share of left rows", &BALANCE},
    {"match-rate", "Throughput against match rate", "share of left rows with a partner", &TRAFFIC},
    {"width", "Throughput against row width", "bytes in a row", &TRAFFIC},
    {"link", "Throughput against link rate", "Gbit/s", NULL},
};

static double position_of(const Benchmark *record, const SweptOption *sweep) {
    return strcmp(sweep->option, knob_names[KNOB_ZIPF]) == 0
               ? figure_of_knob(record, KNOB_ZIPF)
               : benchmark_name_number(record->name, sweep->option);
}

static const char *against(ReportPage *page, const char *value, const SweptOption *sweep) {
    return doc_keep(page->doc, memory_printf("%s against %s", value, sweep->option));
}

static void add_plots(ReportPage *page, const SweptOption *sweep, const RecordGroup *job,
                      const RecordGroups *steps) {
    Plot plot = {.x = {sweep->axis, .scale = SCALE_FITTED},
                 .y = {"input rows/s", .quantity = IN_COUNTS}};
    contrast_add_lines(&plot, steps, contrast_throughput);
    page_add_plot(page, plot, against(page, "throughput", sweep), "Throughput", "");
    if (sweep->cause && job->records.items[0]->ranks > 1) {
        plot = (Plot){.x = {sweep->axis, .scale = SCALE_FITTED}, .y = sweep->cause->axis};
        contrast_add_lines(&plot, steps, sweep->cause->read);
        page_add_plot(page, plot, against(page, plot.y.title, sweep), sweep->cause->caption, "");
    }
}

static void add_job(ReportPage *page, const SweptOption *sweep, const RecordGroup *job) {
    RecordGroups steps = {0};
    for (size_t i = 0; i < job->records.count; i++) {
        steps_add(&steps, position_of(job->records.items[i], sweep), job->records.items[i]);
    }
    if (steps.count > 1) {
        page_start_section(page, sweep->heading);
        page_add_heading(page, job->label, job->where);
        add_plots(page, sweep, job, &steps);
        doc_fold(page->doc, false, "The figures");
        contrast_add_table(page, sweep->axis, &steps, contrast_remark_load);
        doc_start(page->doc, BLOCK_FOLD_END);
    }
    groups_free(&steps);
}

void page_add_sweeps(ReportPage *page) {
    for (const SweptOption *sweep = SWEEPS; sweep < SWEEPS + LENGTH(SWEEPS); sweep++) {
        char *part = memory_printf("%s:", sweep->option);
        RecordGroups jobs = {0};
        for (size_t i = 0; i < page->newest.count; i++) {
            const Benchmark *record = page->newest.items[i];
            if (record->strategy) {
                groups_add(&jobs, label_of_job(record, (const char *[]){part, NULL}),
                           setting_label(&page->settings, record), record);
            }
        }
        for (size_t i = 0; i < jobs.count; i++) {
            add_job(page, sweep, &jobs.items[i]);
        }
        groups_free(&jobs);
        free(part);
    }
}
