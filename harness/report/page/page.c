#include "harness/report/page/page.h"

#include "kernels/base/key_index.h"

#include <ctype.h>
#include <stdlib.h>

static void add_newest(ReportPage *page, bool predicted) {
    KeyIndex index = {0};
    size_t first = page->newest.count;
    for (size_t run = 0; run < page->results->count; run++) {
        const Benchmarks *records = &page->results->items[run].benchmarks;
        for (size_t i = 0; i < records->count; i++) {
            const Benchmark *record = records->items[i];
            if (record->predicted != predicted) {
                continue;
            }
            uint64_t setting = span_hash(span_of(setting_label(&page->settings, record)));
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

RecordGroups page_jobs(const ReportPage *page, BenchmarkKind kind) {
    RecordGroups jobs = {0};
    for (size_t i = 0; i < page->newest.count; i++) {
        const Benchmark *record = page->newest.items[i];
        if (record->kind == kind) {
            groups_add(&jobs, label_of_job(record, NULL), setting_label(&page->settings, record),
                       record);
        }
    }
    return jobs;
}

bool page_start_section(ReportPage *page, const char *heading) {
    if (page->section && strcmp(page->section, heading) == 0) {
        return false;
    }
    page->section = heading;
    doc_block(page->doc, BLOCK_SECTION, "%s", heading);
    return true;
}

void page_add_title(ReportPage *page, unsigned style, const char *what, const char *where) {
    doc_styled(page->doc, style, "%s%s", what, *where ? " " : "");
    if (*where) {
        doc_styled(page->doc, TEXT_SMALL, "%s", where);
    }
}

void page_add_heading(ReportPage *page, const char *what, const char *where) {
    doc_start(page->doc, BLOCK_HEADING);
    page_add_title(page, TEXT_PLAIN, what, where);
    page_set_subject(page, what, where);
}

/* The text's letters, digits and decimal points, with one hyphen for any run of other signs. A
 * comma within a number is dropped. */
static const char *file_words(Document *doc, const char *text) {
    enum { LONGEST = 90 }; /* two of these and a figure's own words fit in a file's name */
    Text words = {0};
    for (const char *at = text; *at && words.length < LONGEST; at++) {
        if (isalnum((unsigned char)*at) || (*at == '.' && isdigit((unsigned char)at[1]))) {
            text_printf(&words, "%c", tolower((unsigned char)*at));
        } else if (words.length && *at != ',' && isalnum((unsigned char)at[1])) {
            text_printf(&words, "-");
        }
    }
    return region_text(&doc->region, &words);
}

void page_set_subject(ReportPage *page, const char *what, const char *where) {
    /* A figure's name starts with that mark. */
    const char *mark = strstr(what, PREDICTED_MARK);
    what = mark ? region_printf(&page->doc->region, "%.*s", (int)(mark - what), what) : what;
    page->subject = region_printf(&page->doc->region, "%s%s%s", file_words(page->doc, what),
                                  *where ? "_" : "", file_words(page->doc, where));
}

const char *page_figure_name(ReportPage *page, const char *shown, bool is_predicted) {
    return region_printf(&page->doc->region, "%s%.50s_%s", is_predicted ? "predicted-" : "",
                         file_words(page->doc, shown), page->subject);
}

void page_add_plot(ReportPage *page, Plot plot, const char *shown, const char *what,
                   const char *where) {
    doc_plot(page->doc, plot, page_figure_name(page, shown, plot.is_predicted));
    page_add_title(page, TEXT_PLAIN, what, where);
}

void report_write_page(FILE *out, const Results *results, const Strings *left_out,
                       const char *plot_folder, Claims *claims, Error *error) {
    Document doc = {0};
    ReportPage page = {results, setting_labels_of(results), history_of(results, HISTORY_THRESHOLD),
                       .doc = &doc};
    add_newest(&page, false);
    add_newest(&page, true);

    page_add_summary(&page, left_out);
    page_add_history(&page);
    page_add_side_by_side(&page);
    page_add_scaling(&page);
    page_add_predictions(&page);
    page_add_sweeps(&page);
    page_add_jobs(&page);
    page_add_runs(&page);

    doc_write_html(&doc, out, plot_folder, claims, error);
    setting_labels_free(&page.settings);
    history_free(&page.history);
    free(page.newest.items);
}
