/* The report as it is being written. */
#pragma once

#include "harness/host/claims.h"
#include "harness/regress/history/history.h"
#include "harness/report/html/html.h"
#include "harness/report/html/plot.h"
#include "harness/report/html/venues.h"

typedef struct {
    const Results *results; /* oldest first */
    Venues venues;
    History history;
    /* The latest record of each benchmark in each setting: measured, then predicted. */
    Benchmarks newest;

    Text html;
    LIST(const char *) headings;
    const char *plot_folder;        /* optional: each plot is saved there too */
    LIST(const char *) saved_plots; /* their kinds */
    Claims *claims;
    bool lacks_gnuplot;
    Error *error;
} Page;

Page page_open(const Results *results, const char *plot_folder, Claims *claims, Error *error);
void page_write(const Page *page, FILE *out);
void page_close(Page *page);

#define page_add(page, ...) html_add(&(page)->html, __VA_ARGS__)

/* Starts a section, unless it is the current one. Returns whether it did. */
bool page_add_heading(Page *page, const char *heading);

/* What something is, and in smaller letters where it ran, which may be empty. */
void page_add_title(Page *page, const char *what, const char *where);
void page_add_subheading(Page *page, const char *what, const char *where);

/* Starts a table with the headings in `columns`, between bars. Those that start with '<' are of
 * words, and the others of figures. */
void page_add_table(Page *page, const char *columns);
void page_end_table(Page *page);

/* A bar beneath a cell's figure, which fills this share of the room. */
void page_add_bar(Page *page, double share, const char *colour);

/* Adds a drawing to the figure that the caller has started, and ends that. `kind` names its file in
 * the plot folder. */
void page_end_figure(Page *page, const char *svg, const char *kind, const FileKind *file_kind);

/* Draws the plot as a figure, unless it is empty, and frees it. */
void page_add_plot(Page *page, Plot *plot, const char *kind, const char *what, const char *where);

static inline const Context *page_context(const Page *page, const Benchmark *record) {
    return &page->results->items[record->run].context;
}
