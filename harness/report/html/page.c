#include "harness/report/html/page.h"

#include "harness/host/whole_file.h"
#include "kernels/base/memory.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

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
    uint64_t number = count_at(page->plot_counts, kind) + 1;
    set_count(page->plot_counts, kind, number);
    char *path = memory_printf("%s/%s-%d.svg", page->plot_folder, kind, (int)number);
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

json_t *page_group(const json_t *records, const char *varying) {
    json_t *groups = json_object();
    for (size_t i = 0; i < json_array_size(records); i++) {
        json_t *record = json_array_get(records, i);
        char *strategy = memory_printf("%s/ranks:", text_at(record, "strategy"));
        char *name = record_name_without(record, strategy, varying);
        char *label = page_label(name, flag_at(record, "predicted"));
        json_array_append(member_or_new(groups, label, json_array), record);
        free(label);
        free(name);
        free(strategy);
    }
    return groups;
}
