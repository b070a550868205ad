/* The report as it is being written. */
#pragma once

#include "harness/host/claims.h"
#include "harness/report/html/plot.h"
#include "harness/results/result.h"

typedef struct {
    const Results *results;             /* oldest first */
    Benchmarks newest[BENCHMARK_KINDS]; /* record of each benchmark: measured, then predicted */
    Text html;
    const char *plot_folder;        /* optional: each plot is saved there too */
    LIST(const char *) saved_plots; /* their kinds */
    Claims *claims;
    bool lacks_gnuplot;
    Error *error;
} Page;

Page page_open(const Results *results, const char *plot_folder, Claims *claims, Error *error);
void page_close(Page *page);

/* Like printf for HTML, where every %s is escaped; it also takes %d and %.Nf. */
void page_add(Page *page, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Draws the plot and adds it as a figure. `kind` names its file in the plot folder. */
void page_add_plot(Page *page, Plot *plot, const char *kind, const char *caption);

/* A benchmark's name as words, which read better and can be wrapped. The caller frees it. */
char *page_label(const char *name, bool is_predicted);

typedef struct {
    char *label;
    Benchmarks records;
} Group;

typedef LIST(Group) Groups;

/* The records grouped by their job's name without the part that starts with `varying`, which may be
 * NULL. */
Groups page_group(const Benchmarks *records, const char *varying);
void groups_free(Groups *groups);

/* The sections, in the order of the page. */
void page_add_summary(Page *page);
void page_add_sweeps(Page *page);
void page_add_history(Page *page);
void page_add_joins(Page *page);
void page_add_context(Page *page);
