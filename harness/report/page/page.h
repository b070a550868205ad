/* The HTML report. page.c lists its sections, and each of them has a file here. */
#pragma once

#include "harness/report/page/settings.h"
#include "harness/report/views/groups.h"
#include "harness/report/views/views.h"

typedef struct {
    const Results *results; /* oldest first */
    Venues venues;
    History history;
    /* The latest record of each benchmark in each setting: measured, then predicted. */
    Benchmarks newest;
    Document *doc;
    const char *section; /* the present one's heading */
} Page;

static inline const Context *page_context(const Page *page, const Benchmark *record) {
    return &page->results->items[record->run].context;
}

/* The newest records of one kind, with the strategies of a job in one setting together. */
Groups page_jobs(const Page *page, BenchmarkKind kind);

/* Starts a section, unless it is the present one. Returns whether it did. */
bool page_start_section(Page *page, const char *heading);

/* Adds what something is, and in smaller letters where it ran, which may be empty. */
void page_add_title(Page *page, unsigned style, const char *what, const char *where);
void page_add_heading(Page *page, const char *what, const char *where);
void page_add_plot(Page *page, Plot plot, const char *name, const char *what, const char *where);

/* The sections. Each adds nothing if the results have nothing for it. */
void page_add_summary(Page *page, const Strings *left_out);
void page_add_history(Page *page);
void page_add_side_by_side(Page *page);
void page_add_scaling(Page *page);
void page_add_predictions(Page *page);
void page_add_sweeps(Page *page);
void page_add_jobs(Page *page);
void page_add_runs(Page *page);

/* The items that the summary takes from other sections. */
enum { MOST_SENTENCES = 4 }; /* of one kind */
void page_summarise_history(Page *page);
void page_summarise_side_by_side(Page *page);
void page_summarise_forecasts(Page *page);

/* The parts of one join's or query's account. `records` has one for each strategy. */
void page_add_forecasts(Page *page, const Benchmarks *records);
void page_add_job_plots(Page *page, const Benchmarks *records);
void page_add_traffic_maps(Page *page, const Benchmarks *records);
void page_add_operators(Page *page, const Benchmarks *records);
void page_add_counters(Page *page, const Benchmarks *records);

/* The prediction to show beside a measurement, or NULL. */
const ForecastRecord *page_forecast_for(const Page *page, const Benchmark *record);

/* cells.c: cells and phrases that several sections have. */

/* What a row is about: the record's strategy, or a kernel's name and setting. */
void cell_subject(Page *page, const Benchmark *record);

/* A figure that is NAN leaves its cell empty. */
void cell_bytes(Page *page, double bytes);
void cell_seconds(Page *page, double seconds);
void cell_count(Page *page, double count);

/* The first of the `named` keys, and how many more there are of `count`. Pointing shows more. */
void cell_keys(Page *page, const Strings *named, uint64_t count);

Figure format_interval(const Benchmark *record);

/* "96 threads shared 2 processors", or that other work took them. Empty if each had its own. */
Figure format_crowding(const Page *page, const Benchmark *record);

/* A sentence, after a space, if its rows and bytes are not exact; else empty. */
const char *prediction_basis(const Benchmark *record);

/* contrast.c: strategies against each other over several rows or steps, as a table or as lines. */

/* What stands beneath a record's time. */
typedef Figure Remark(const Benchmark *record, const Groups *rows);

/* A row for each group, and a column for each strategy. `corner` says what the rows are. */
void contrast_add_table(Page *page, const char *corner, const Groups *rows, Remark *remark);

/* NAN leaves the point out. */
typedef double PlottedValue(const Benchmark *record, const Groups *steps);
void contrast_add_lines(Plot *plot, const Groups *steps, PlottedValue *read);

/* A logarithmic axis with ticks at the steps, as far as they have room. */
Axis contrast_count_axis(const char *title, const Groups *steps);

#define LOAD_RATIO_CAPTION "The busiest node's load over an even share"
PlottedValue contrast_load_ratio;
Remark contrast_remark_load;

/* history_plot.c */
Plot history_plot(const RunSeries *series, Measure measure);
