/* The report as it is being written. */
#pragma once

#include "harness/host/claims.h"
#include "harness/report/html/plot.h"
#include "harness/results/result_file.h"

typedef struct {
    const json_t *results; /* oldest first; each has its `file` name */
    json_t *joins;         /* the newest record of each benchmark */
    json_t *kernels;
    Text html;
    const char *plot_folder; /* optional: each plot is saved there too */
    json_t *plot_counts;     /* by kind */
    Claims *claims;
    bool lacks_gnuplot;
    Error *error;
} Page;

/* Like printf for HTML, where every %s is escaped; it also takes %d and %.Nf. */
void page_add(Page *page, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Draws the plot and adds it as a figure. `kind` names its file in the plot folder. */
void page_add_plot(Page *page, Plot *plot, const char *kind, const char *caption);

/* A benchmark's name as words, which read better and can be wrapped. The caller frees it. */
char *page_label(const char *name, bool is_predicted);

/* The records grouped by their job's name without the parts that start with
 * `varying`, which may be NULL. The caller releases it. */
json_t *page_group(const json_t *records, const char *varying);

/* The sections, in the order of the page. */
void page_add_summary(Page *page);
void page_add_sweeps(Page *page);
void page_add_history(Page *page);
void page_add_joins(Page *page);
void page_add_context(Page *page);
