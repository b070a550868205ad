/* The account of the launches that closes the report. */
#include "harness/report/sections/sections.h"

#include "harness/results/differences.h"
#include "harness/results/link.h"

#include <stdlib.h>

static void add_setting(Page *page, const Context *context) {
    page_add(page, "<p>%d rank(s) on %d %shost(s) with %s; link: %s. %s %s; %s.</p>\n",
             (int)context->ranks, (int)context->hosts.count,
             context->emulated_cluster ? "emulated " : "", context->hosts.items[0].cpu,
             link_name(context), context->build.compiler, context->build.flags, context->build.mpi);
}

static void add_run(Page *page, const Result *result) {
    const Context *context = &result->context;
    page_add(page, "\n<tr><td class=key>%s<td class=key>%s<td class=words>%s", context->date,
             context->build.commit, result->file);
    if (!result->complete) {
        page_add(page, " <span class=bad>(cut short)</span>");
    }
    page_add(page, "<td class=words><code>");
    for (size_t word = 0; word < context->command.count; word++) {
        page_add(page, "%s ", context->command.items[word]);
    }
    page_add(page, "</code>");
}

/* The result at `first` and the later ones in its setting, which are marked in `is_listed`. */
static void add_alike(Page *page, size_t first, bool *is_listed) {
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
    page_add(page, "<details%s><summary>%d run(s)</summary>\n",
             alike.count <= MOST_OPEN ? " open" : "", (int)alike.count);
    page_add_table(page, "<date|<commit|<file|<command");
    for (size_t i = 0; i < alike.count; i++) {
        add_run(page, &results[alike.items[i]]);
    }
    page_end_table(page);
    page_add(page, "</details>\n");
    free(alike.items);
}

void add_runs(Page *page) {
    page_add_heading(page, "Runs");
    bool *is_listed = memory_new(page->results->count, sizeof *is_listed);
    for (size_t run = 0; run < page->results->count; run++) {
        if (!is_listed[run]) {
            add_alike(page, run, is_listed);
        }
    }
    free(is_listed);
}
