#include "harness/report/html/page.h"

#include "harness/host/whole_file.h"
#include "harness/report/html/gnuplot.h"
#include "harness/report/html/style.h"
#include "harness/results/file_kinds.h"
#include "kernels/base/key_index.h"

#include <math.h>
#include <stdlib.h>

static void add_newest(Page *page, bool predicted) {
    KeyIndex index = {0};
    size_t first = page->newest.count;
    for (size_t run = 0; run < page->results->count; run++) {
        const Benchmarks *records = &page->results->items[run].benchmarks;
        for (size_t i = 0; i < records->count; i++) {
            const Benchmark *record = records->items[i];
            if (record->predicted != predicted) {
                continue;
            }
            uint64_t setting = span_hash(span_of(venue_setting(&page->venues, record)));
            size_t at = first + key_index_add(
                                    &index, hash_seeded(setting, span_hash(span_of(record->name))));
            if (at < page->newest.count) {
                page->newest.items[at] = record;
            } else {
                LIST_ADD(&page->newest, record);
            }
        }
    }
    key_index_free(&index);
}

Page page_open(const Results *results, const char *plot_folder, Claims *claims, Error *error) {
    Page page = {results,
                 venues_of(results),
                 history_of(results, HISTORY_THRESHOLD),
                 .plot_folder = plot_folder,
                 .claims = claims,
                 .error = error};
    add_newest(&page, false);
    add_newest(&page, true);
    return page;
}

void page_write(const Page *page, FILE *out) {
    fprintf(
        out,
        "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
        "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
        "<title>skewbench report</title>\n<style>\n%s</style>\n<h1>skewbench report</h1>\n<nav>",
        PAGE_STYLE);
    for (size_t i = 1; i < page->headings.count; i++) {
        fprintf(out, "<a href=#s%zu>%s</a>\n", i, page->headings.items[i]);
    }
    fputs("</nav>\n", out);
    if (page->lacks_gnuplot) {
        fputs("<p class=bad>The plots are missing, because gnuplot could not be run. Install it "
              "and make the report again.</p>\n",
              out);
    }
    fprintf(out, "%s</section>\n</html>\n", page->html.data);
}

void page_close(Page *page) {
    venues_free(&page->venues);
    history_free(&page->history);
    free(page->newest.items);
    free(page->html.data);
    free(page->headings.items);
    free(page->saved_plots.items);
}

bool page_add_heading(Page *page, const char *heading) {
    size_t count = page->headings.count;
    if (count && strcmp(page->headings.items[count - 1], heading) == 0) {
        return false;
    }
    if (count) {
        page_add(page, "</section>\n");
    }
    page_add(page, "<section id=s%d><h2>%s</h2>\n", (int)count, heading);
    LIST_ADD(&page->headings, heading);
    return true;
}

void page_add_title(Page *page, const char *what, const char *where) {
    page_add(page, "%s", what);
    if (*where) {
        page_add(page, " <small>%s</small>", where);
    }
}

void page_add_subheading(Page *page, const char *what, const char *where) {
    page_add(page, "<h3>");
    page_add_title(page, what, where);
    page_add(page, "</h3>\n");
}

void page_add_table(Page *page, const char *columns) {
    page_add(page, "<div class=table><table>\n<tr>");
    while (*columns) {
        bool is_words = *columns == '<';
        columns += is_words;
        char *heading = memory_printf("%.*s", (int)strcspn(columns, "|"), columns);
        page_add(page, is_words ? "<th class=words>%s" : "<th>%s", heading);
        columns += strlen(heading) + (columns[strlen(heading)] == '|');
        free(heading);
    }
}

void page_end_table(Page *page) {
    page_add(page, "\n</table></div>\n");
}

void page_add_bar(Page *page, double share, const char *colour) {
    page_add(page, "<span class=bar style=\"width:%.1fem;background:%s\"></span>",
             fmax(6 * share, 0.1), colour);
}

static void save_drawing(Page *page, const char *svg, const char *kind, const FileKind *file_kind) {
    LIST_ADD(&page->saved_plots, kind);
    int number = 0;
    for (size_t i = 0; i < page->saved_plots.count; i++) {
        number += strcmp(page->saved_plots.items[i], kind) == 0;
    }
    char *path = memory_printf("%s/%s-%d.svg", page->plot_folder, kind, number);
    WholeFile file;
    if (claim_output(page->claims, path, file_kind, page->error) == STATUS_OK &&
        whole_file_open(&file, path, page->error) == STATUS_OK) {
        fputs(svg, file.stream);
        whole_file_close(&file, page->error);
    }
    free(path);
}

void page_end_figure(Page *page, const char *svg, const char *kind, const FileKind *file_kind) {
    text_add(&page->html, svg, strlen(svg));
    page_add(page, "</figure>\n");
    if (page->plot_folder) {
        save_drawing(page, svg, kind, file_kind);
    }
}

void page_add_plot(Page *page, Plot *plot, const char *kind, const char *what, const char *where) {
    plot_settle(plot);
    char *svg = plot->series.count ? gnuplot_draw(plot) : NULL;
    page->lacks_gnuplot |= !svg && plot->series.count > 0;
    if (svg) {
        page_add(page, "<figure><figcaption>");
        page_add_title(page, what, where);
        page_add(page, "</figcaption>\n");
        page_end_figure(page, svg, kind, &kind_plot);
    }
    free(svg);
    plot_free(plot);
}
