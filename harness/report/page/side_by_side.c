/* Sets a job's runs on different links, hardware, builds or rank counts side by side. Their times
 * differ for a reason, so nothing here is judged. */
#include "harness/report/page/page.h"

#include <stdlib.h>

static Formatted remark_interval(const Benchmark *record, const RecordGroups *rows) {
    (void)rows;
    return format_interval(record);
}

/* Each measured job, on any number of ranks, whose threads by default depend on that. */
static RecordGroups jobs_of(const ReportPage *page) {
    RecordGroups jobs = {0};
    for (size_t i = 0; i < page->newest.count; i++) {
        const Benchmark *record = page->newest.items[i];
        if (!record->predicted) {
            groups_add(&jobs, label_of_job(record, (const char *[]){"ranks:", "threads:", NULL}),
                       "", record);
        }
    }
    return jobs;
}

static bool spans_settings(const ReportPage *page, const Benchmarks *records) {
    bool spans = false;
    for (size_t i = 1; i < records->count; i++) {
        spans |= strcmp(setting_label(&page->settings, records->items[i]),
                        setting_label(&page->settings, records->items[0])) != 0;
    }
    return spans;
}

static char *row_label(const ReportPage *page, const Benchmark *record, bool threads_differ) {
    Text label = {0};
    text_printf(&label, "%s", setting_label(&page->settings, record));
    if (record->ranks != page_context(page, record)->ranks) {
        text_printf(&label, "; %d rank(s) used", (int)record->ranks);
    }
    if (threads_differ) {
        text_printf(&label, "; %d thread(s) a rank", (int)record->threads);
    }
    return label.data;
}

static void add_job(ReportPage *page, const RecordGroup *job) {
    const Benchmarks *records = &job->records;
    bool threads_differ = false;
    for (size_t i = 1; i < records->count; i++) {
        threads_differ |= records->items[i]->threads != records->items[0]->threads;
    }
    RecordGroups rows = {0};
    for (size_t i = 0; i < records->count; i++) {
        groups_add(&rows, row_label(page, records->items[i], threads_differ), "",
                   records->items[i]);
    }
    if (page_start_section(page, "Side by side")) {
        doc_paragraph(page->doc, "",
                      "The latest median and its interval in each setting. The fastest "
                      "strategy of a row is bold.");
    }
    page_add_heading(page, job->label, "");
    contrast_add_table(page, "setting", &rows, remark_interval);
    groups_free(&rows);
}

void page_add_side_by_side(ReportPage *page) {
    RecordGroups jobs = jobs_of(page);
    for (size_t i = 0; i < jobs.count; i++) {
        if (spans_settings(page, &jobs.items[i].records)) {
            add_job(page, &jobs.items[i]);
        }
    }
    groups_free(&jobs);
}

void page_summarise_side_by_side(ReportPage *page) {
    RecordGroups jobs = jobs_of(page);
    int count = 0;
    for (size_t i = 0; i < jobs.count; i++) {
        count += spans_settings(page, &jobs.items[i].records);
    }
    if (count) {
        doc_block(page->doc, BLOCK_ITEM,
                  "%d job(s) ran on different links, hardware, builds or rank counts. Those "
                  "runs stand side by side below, and are not judged against each other.",
                  count);
    }
    groups_free(&jobs);
}
