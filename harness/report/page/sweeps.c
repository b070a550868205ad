/* Throughput against each option that shapes the keys, the rows or the links, and against each
 * parameter of a strategy, where it varies. */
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
    LOAD_RATIO_CAPTION, {"load ratio", .scale = SCALE_LOG}, contrast_load_ratio};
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

static Axis axis_of(const SweptOption *sweep, const RecordGroups *steps) {
    enum { WIDE_RATIO = 16 };
    double least = steps->items[0].position, most = steps->items[steps->count - 1].position;
    return least > 0 && most > WIDE_RATIO * least ? contrast_count_axis(sweep->axis, steps)
                                                  : (Axis){sweep->axis, .scale = SCALE_FITTED};
}

static void add_plots(ReportPage *page, const SweptOption *sweep, const RecordGroup *job,
                      const RecordGroups *steps) {
    Plot plot = {axis_of(sweep, steps), .y = {"input rows/s", .quantity = IN_COUNTS}};
    contrast_add_lines(&plot, steps, contrast_throughput);
    page_add_plot(page, plot, against(page, "throughput", sweep), "Throughput", "");
    if (sweep->cause && job->records.items[0]->ranks > 1) {
        plot = (Plot){axis_of(sweep, steps), .y = sweep->cause->axis};
        contrast_add_lines(&plot, steps, sweep->cause->read);
        page_add_plot(page, plot, against(page, plot.y.title, sweep), sweep->cause->caption, "");
    }
}

/* Frees the steps. */
static void add_steps(ReportPage *page, const SweptOption *sweep, const RecordGroup *job,
                      RecordGroups steps) {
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

static void add_job(ReportPage *page, const SweptOption *sweep, const RecordGroup *job) {
    RecordGroups steps = {0};
    for (size_t i = 0; i < job->records.count; i++) {
        steps_add(&steps, position_of(job->records.items[i], sweep), job->records.items[i]);
    }
    add_steps(page, sweep, job, steps);
}

/* A shallow copy whose strategy is named without the parameter, so that its values share a line. */
static const Benchmark *without_parameter(Region *region, const Benchmark *record,
                                          const char *parameter) {
    Benchmark *copy = memcpy(region_new(region, sizeof *copy), record, sizeof *copy);
    const char *part = strstr(record->strategy, region_printf(region, ":%s=", parameter));
    if (part) {
        copy->strategy = region_printf(region, "%.*s%s", (int)(part - record->strategy),
                                       record->strategy, strchrnul(part + 1, ':'));
    }
    return copy;
}

static double value_of(const Benchmark *record, const char *parameter) {
    for (size_t i = 0; i < record->parameters.count; i++) {
        if (strcmp(record->parameters.items[i].name, parameter) == 0) {
            return record->parameters.items[i].value;
        }
    }
    return NAN;
}

/* Has a group for each line that the parameter's values would make. */
static RecordGroups lines_of(Region *region, const RecordGroup *job, const char *parameter) {
    RecordGroups lines = {0};
    for (size_t i = 0; i < job->records.count; i++) {
        const Benchmark *copy = without_parameter(region, job->records.items[i], parameter);
        groups_add(&lines, text_copy(copy->strategy), "", copy);
    }
    return lines;
}

static void add_parameter(ReportPage *page, const RecordGroup *job, const char *parameter) {
    RecordGroups lines = lines_of(&page->doc->region, job, parameter), steps = {0};
    for (const RecordGroup *line = lines.items; line < lines.items + lines.count; line++) {
        for (size_t i = 0; line->records.count > 1 && i < line->records.count; i++) {
            const Benchmark *record = line->records.items[i];
            steps_add(&steps, value_of(record, parameter), record);
        }
    }
    SweptOption sweep = {parameter, "Throughput against a parameter", parameter, &BALANCE};
    add_steps(page, &sweep, job, steps);
    groups_free(&lines);
}

static void add_parameters(ReportPage *page, BenchmarkKind kind) {
    RecordGroups jobs = page_jobs(page, kind);
    for (const RecordGroup *job = jobs.items; job < jobs.items + jobs.count; job++) {
        RecordGroups names = {0};
        for (size_t i = 0; i < job->records.count; i++) {
            const Benchmark *record = job->records.items[i];
            for (size_t p = 0; record->strategy && p < record->parameters.count; p++) {
                groups_add(&names, text_copy(record->parameters.items[p].name), "", record);
            }
        }
        for (RecordGroup *name = names.items; name < names.items + names.count; name++) {
            RecordGroup having = {job->label, job->where, .records = name->records};
            add_parameter(page, &having, doc_keep(page->doc, text_copy(name->label)));
        }
        groups_free(&names);
    }
    groups_free(&jobs);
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
    add_parameters(page, BENCHMARK_JOIN);
    add_parameters(page, BENCHMARK_QUERY);
}
