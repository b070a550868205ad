#include "harness/report/html/page.h"

#include "harness/host/whole_file.h"
#include "kernels/base/memory.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static void add_newest(Page *page, bool predicted) {
    Benchmarks newest = {0};
    for (size_t run = 0; run < page->results->count; run++) {
        const Benchmarks *records = &page->results->items[run].benchmarks;
        for (size_t i = 0; i < records->count; i++) {
            const Benchmark *record = records->items[i];
            size_t at = 0;
            while (at < newest.count && strcmp(newest.items[at]->name, record->name) != 0) {
                at++;
            }
            if (record->predicted == predicted && at < newest.count) {
                newest.items[at] = record;
            } else if (record->predicted == predicted) {
                LIST_ADD(&newest, record);
            }
        }
    }
    for (size_t i = 0; i < newest.count; i++) {
        LIST_ADD(&page->newest[newest.items[i]->kind], newest.items[i]);
    }
    free(newest.items);
}

Page page_open(const Results *results, const char *plot_folder, Claims *claims, Error *error) {
    Page page = {results, .plot_folder = plot_folder, .claims = claims, .error = error};
    add_newest(&page, false);
    add_newest(&page, true);
    return page;
}

void page_close(Page *page) {
    for (BenchmarkKind kind = 0; kind < BENCHMARK_KINDS; kind++) {
        free(page->newest[kind].items);
    }
    free(page->html.data);
    free(page->saved_plots.items);
}

static void add_escaped(Text *html, const char *text) {
    for (; *text; text++) {
        if (strchr("<>&\"'", *text)) {
            text_printf(html, "&#%d;", *text);
        } else {
            text_add(html, text, 1);
        }
    }
}

void page_add(Page *page, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    while (*format) {
        size_t length = *format == '%' ? 2 + strcspn(format + 1, "sdf%") : strcspn(format, "%");
        char kind = (char)(*format == '%' ? format[length - 1] : '\0');
        if (kind == 's') {
            add_escaped(&page->html, va_arg(arguments, const char *));
        } else if (kind == 'd') {
            text_printf(&page->html, "%d", va_arg(arguments, int));
        } else if (kind == 'f') {
            text_printf(&page->html, format[1] == '+' ? "%+.*f" : "%.*f", format[length - 2] - '0',
                        va_arg(arguments, double));
        } else {
            text_add(&page->html, format, kind ? 1 : length);
        }
        format += length;
    }
    va_end(arguments);
}

static void save_plot(Page *page, const char *kind, const char *svg) {
    LIST_ADD(&page->saved_plots, kind);
    int number = 0;
    for (size_t i = 0; i < page->saved_plots.count; i++) {
        number += strcmp(page->saved_plots.items[i], kind) == 0;
    }
    char *path = memory_printf("%s/%s-%d.svg", page->plot_folder, kind, number);
    WholeFile file;
    if (claim_output(page->claims, path, &kind_plot, page->error) == STATUS_OK &&
        whole_file_open(&file, path, page->error) == STATUS_OK) {
        fputs(svg, file.stream);
        whole_file_close(&file, page->error);
    }
    free(path);
}

void page_add_plot(Page *page, Plot *plot, const char *kind, const char *caption) {
    char *svg = plot_draw(plot);
    page->lacks_gnuplot |= !svg && plot->series_count > 0;
    if (!svg) {
        return;
    }
    page_add(page, "<figure><figcaption>%s</figcaption>\n", caption);
    text_add(&page->html, svg, strlen(svg));
    page_add(page, "</figure>\n");
    if (page->plot_folder) {
        save_plot(page, kind, svg);
    }
    free(svg);
}

char *page_label(const char *name, bool is_predicted) {
    Text label = {0};
    for (; *name; name++) {
        text_add(&label, *name == '/' ? ", " : *name == ':' ? " " : name, *name == '/' ? 2 : 1);
    }
    text_printf(&label, "%s", is_predicted ? " (predicted)" : "");
    return label.data;
}

Groups page_group(const Benchmarks *records, const char *varying) {
    Groups groups = {0};
    for (size_t i = 0; i < records->count; i++) {
        char *name = benchmark_job_name(records->items[i], varying);
        char *label = page_label(name, records->items[i]->predicted);
        size_t at = 0;
        while (at < groups.count && strcmp(groups.items[at].label, label) != 0) {
            at++;
        }
        if (at == groups.count) {
            LIST_ADD(&groups, (Group){.label = text_copy(label)});
        }
        LIST_ADD(&groups.items[at].records, records->items[i]);
        free(label);
        free(name);
    }
    return groups;
}

void groups_free(Groups *groups) {
    for (size_t i = 0; i < groups->count; i++) {
        free(groups->items[i].label);
        free(groups->items[i].records.items);
    }
    free(groups->items);
}
