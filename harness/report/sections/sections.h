/* The parts of the report. Each adds nothing if the results have nothing for it. */
#pragma once

#include "harness/report/html/groups.h"

/* The sections, in the order of the page. */
void add_summary(Page *page, const Strings *left_out);
void add_history(Page *page);
void add_settings(Page *page);
void add_scaling(Page *page);
void add_predictions(Page *page);
void add_sweeps(Page *page);
void add_jobs(Page *page);
void add_runs(Page *page);

/* The parts of one join's or query's account. `records` has one for each strategy. */
void add_forecasts(Page *page, const Benchmarks *records);
void add_job_plots(Page *page, const Benchmarks *records);
void add_traffic_maps(Page *page, const Benchmarks *records);
void add_operators(Page *page, const Benchmarks *records);
void add_counters(Page *page, const Benchmarks *records);

/* The prediction to show beside a measurement, or NULL. */
const ForecastRecord *forecast_for(const Page *page, const Benchmark *record);

/* The items that the summary takes from other sections. */
void summarise_history(Page *page);
void summarise_settings(Page *page);
void summarise_forecasts(Page *page);

enum { MOST_SENTENCES = 4 }; /* of one kind, in the summary */
