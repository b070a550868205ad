/* The account of the launches that closes the report. */
#include "harness/report/page/page.h"

#include "harness/results/context.h"

#include <stdlib.h>

static void add_setting(ReportPage *page, const Context *context) {
    doc_paragraph(page->doc, "", "%d rank(s) on %d %shost(s) with %s; link: %s. %s %s; %s.",
                  (int)context->ranks, (int)context->hosts.count,
                  context->emulated_cluster ? "emulated " : "", context->hosts.items[0].cpu,
                  link_name(context), context->build.compiler, context->build.flags,
                  context->build.mpi);
    for (size_t i = 0; i < context->environment.count; i++) {
        const VariableRecord *variable = &context->environment.items[i];
        doc_text(page->doc, " ");
        doc_styled(page->doc, TEXT_CODE, "%s=%s", variable->name, variable->value);
    }
}

static void add_run(ReportPage *page, const Result *result) {
    const Context *context = &result->context;
    doc_row(page->doc);
    doc_cell(page->doc, "%s", context->date);
    doc_cell(page->doc, "%s", context->build.commit);
    doc_cell(page->doc, "%s", result->file);
    if (!result->complete) {
        doc_styled(page->doc, TEXT_BAD, " (cut short)");
    }
    Text command = {0};
    for (size_t word = 0; word < context->command.count; word++) {
        text_printf(&command, "%s ", context->command.items[word]);
    }
    doc_start_cell(page->doc);
    doc_styled(page->doc, TEXT_CODE, "%s", region_text(&page->doc->region, &command));
}

/* The result at `first` and the later ones in its setting, which are marked in `is_listed`. */
static void add_alike(ReportPage *page, size_t first, bool *is_listed) {
    enum { MOST_OPEN = 5 };
    const Result *results = page->results->items;
    Counts alike = {0};
    for (size_t run = first; run < page->results->count; run++) {
        if (!is_listed[run] &&
            context_same_setting(&results[first].context, &results[run].context)) {
            LIST_ADD(&alike, run);
            is_listed[run] = true;
        }
    }
    add_setting(page, &results[first].context);
    doc_fold(page->doc, alike.count <= MOST_OPEN, format_count(alike.count).text);
    doc_text(page->doc, " run(s)");
    doc_table(page->doc, "<date|<commit|~file|~command");
    for (size_t i = 0; i < alike.count; i++) {
        add_run(page, &results[alike.items[i]]);
    }
    doc_start(page->doc, BLOCK_FOLD_END);
    free(alike.items);
}

void page_add_runs(ReportPage *page) {
    page_start_section(page, "Runs");
    bool *is_listed = memory_new(page->results->count, sizeof *is_listed);
    for (size_t run = 0; run < page->results->count; run++) {
        if (!is_listed[run]) {
            add_alike(page, run, is_listed);
        }
    }
    free(is_listed);
}
