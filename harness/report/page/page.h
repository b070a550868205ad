/* The HTML report. page.c lists its sections, and each of them has a file here. */
#pragma once

#include "harness/report/page/settings.h"
#include "harness/report/views/groups.h"
#include "harness/report/views/views.h"

typedef struct {
    const Results *results; /* oldest first */
    SettingLabels settings;
    History history;
    /* The latest record of each benchmark in each setting: measured, then predicted. */
    Benchmarks newest;
    Document *doc;
    const char *section; /* the present one's heading */
    const char *subject; /* what the next figures are of, as a part of their files' names */
} ReportPage;

static inline const Context *page_context(const ReportPage *page, const Benchmark *record) {
    return &page->results->items[record->run].context;
}

/* The newest records of one kind, with the strategies of a job in one setting together. */
RecordGroups page_jobs(const ReportPage *page, BenchmarkKind kind);

/* Starts a section, unless it is the present one. Returns whether it did. */
bool page_start_section(ReportPage *page, const char *heading);

/* Adds what something is, and in smaller letters where it ran, which may be empty. */
void page_add_title(ReportPage *page, unsigned style, const char *what, const char *where);
void page_add_heading(ReportPage *page, const char *what, const char *where);

/* Says what the next figures are of. A heading does so too. */
void page_set_subject(ReportPage *page, const char *what, const char *where);

/* The name of the file of a figure that shows `shown` of the present subject. */
const char *page_figure_name(ReportPage *page, const char *shown, bool is_predicted);

void page_add_plot(ReportPage *page, Plot plot, const char *shown, const char *what,
                   const char *where);

/* The sections. Each adds nothing if the results have nothing for it. */
void page_add_summary(ReportPage *page, const Strings *left_out);
void page_add_history(ReportPage *page);
void page_add_side_by_side(ReportPage *page);
void page_add_scaling(ReportPage *page);
void page_add_predictions(ReportPage *page);
void page_add_sweeps(ReportPage *page);
void page_add_jobs(ReportPage *page);
void page_add_runs(ReportPage *page);

/* The items that the summary takes from other sections. */
enum { MOST_SENTENCES = 4 }; /* of one kind */
void page_summarise_history(ReportPage *page);
void page_summarise_side_by_side(ReportPage *page);
void page_summarise_forecasts(ReportPage *page);

/* The parts of one join's or query's account. `records` has one for each strategy. */
void page_add_forecasts(ReportPage *page, const Benchmarks *records);
void page_add_job_plots(ReportPage *page, const Benchmarks *records);
void page_add_traffic_maps(ReportPage *page, const Benchmarks *records);
void page_add_operators(ReportPage *page, const Benchmarks *records);
void page_add_counters(ReportPage *page, const Benchmarks *records);

/* The prediction to show beside a measurement, or NULL. */
const ForecastRecord *page_forecast_for(const ReportPage *page, const Benchmark *record);

/* cells.c: cells and phrases that several sections have. */

/* What a row is about: the record's strategy, or a kernel's name and setting. */
void cell_subject(ReportPage *page, const Benchmark *record);

/* A figure that is NAN leaves its cell empty. */
void cell_bytes(ReportPage *page, double bytes);
void cell_seconds(ReportPage *page, double seconds);
void cell_count(ReportPage *page, double count);

/* The first of the `named` keys, and how many more there are of `count`. Pointing shows more. */
void cell_keys(ReportPage *page, const Strings *named, uint64_t count);

Formatted format_interval(const Benchmark *record);

/* "96 threads shared 2 processors", or that other work took them. Empty if each had its own. */
Formatted format_crowding(const ReportPage *page, const Benchmark *record);

/* A sentence, after a space, if its rows and bytes are not exact; else empty. */
const char *prediction_basis(const Benchmark *record);

/* contrast.c: strategies against each other over several rows or steps, as a table or as lines. */

/* What stands beneath a record's time. */
typedef Formatted Remark(const Benchmark *record, const RecordGroups *rows);

/* A row for each group, and a column for each strategy. `corner` says what the rows are. */
void contrast_add_table(ReportPage *page, const char *corner, const RecordGroups *rows,
                        Remark *remark);

/* A record's value if it took these seconds, so the ends of its time's range give the value's.
 * NAN leaves the point out. */
typedef double PlottedValue(const Benchmark *record, const RecordGroups *steps, double seconds);
void contrast_add_lines(Plot *plot, const RecordGroups *steps, PlottedValue *read);

/* A logarithmic axis with ticks at the steps, as far as they have room. */
Axis contrast_count_axis(const char *title, const RecordGroups *steps);

#define LOAD_RATIO_CAPTION "The busiest node's load over an even share"
PlottedValue contrast_load_ratio, contrast_throughput;
Remark contrast_remark_load;

/* history_plot.c */
Plot history_plot(const RunSeries *series, Measure measure);
