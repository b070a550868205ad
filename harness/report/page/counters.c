/* The counted events per input row: in all, and by phase. */
#include "harness/report/page/page.h"

#include "harness/results/figures.h"

#include <math.h>
#include <stdlib.h>

static const char *const HEADINGS[EVENTS] = {
    [EVENT_CYCLES] = "cycles",
    [EVENT_INSTRUCTIONS] = "instructions",
    [EVENT_BRANCH_MISSES] = "branch misses",
    [EVENT_CACHE_MISSES] = "cache misses",
    [EVENT_TLB_MISSES] = "TLB misses",
    [EVENT_CPU_NANOSECONDS] = "CPU ns",
    [EVENT_PAGE_FAULTS] = "page faults",
};

/* A bit for each event that was counted. */
typedef unsigned EventSet;

static bool has(EventSet set, Event event) {
    return set >> event & 1;
}

static bool has_instructions_per_cycle(EventSet set) {
    return has(set, EVENT_CYCLES) && has(set, EVENT_INSTRUCTIONS);
}

static EventSet events_in(const Benchmark *record, Phase phase) {
    EventSet set = 0;
    for (Event event = 0; event < EVENTS; event++) {
        set |= (EventSet)!isnan(events_per_row(record, event, phase)) << event;
    }
    return set;
}

/* Three significant digits; an exponent only for what hardly ever happens. */
static void add_rate(ReportPage *page, double rate) {
    doc_start_cell(page->doc);
    if (isfinite(rate)) {
        doc_text(page->doc, rate >= 100 ? "%.0f" : "%.3g", rate);
    }
}

static void add_rates(ReportPage *page, const Benchmark *record, Phase phase, EventSet shown) {
    for (Event event = 0; event < EVENTS; event++) {
        if (has(shown, event)) {
            add_rate(page, events_per_row(record, event, phase));
        }
    }
    if (has_instructions_per_cycle(shown)) {
        add_rate(page, events_per_row(record, EVENT_INSTRUCTIONS, phase) /
                           events_per_row(record, EVENT_CYCLES, phase));
    }
}

static void start_table(ReportPage *page, const char *first_columns, EventSet shown) {
    doc_table(page->doc, first_columns);
    for (Event event = 0; event < EVENTS; event++) {
        if (has(shown, event)) {
            doc_column(page->doc, ALIGN_RIGHT, 0, HEADINGS[event]);
        }
    }
    if (has_instructions_per_cycle(shown)) {
        doc_column(page->doc, ALIGN_RIGHT, 0, "instructions per cycle");
    }
}

static void add_phase(ReportPage *page, const Benchmarks *records, Phase phase, EventSet shown) {
    bool is_first = true;
    for (size_t i = 0; i < records->count; i++) {
        if (events_in(records->items[i], phase)) {
            doc_row(page->doc)->starts_group = is_first;
            if (phase != PHASE_NONE) {
                doc_cell(page->doc, "%s", is_first ? phase_names[phase] : "");
            }
            cell_subject(page, records->items[i]);
            add_rates(page, records->items[i], phase, shown);
            is_first = false;
        }
    }
}

void page_add_counters(ReportPage *page, const Benchmarks *records) {
    EventSet shown = 0;
    for (size_t i = 0; i < records->count; i++) {
        shown |= events_in(records->items[i], PHASE_NONE);
    }
    if (!shown) {
        return;
    }
    bool are_kernels = records->items[0]->kind == BENCHMARK_KERNEL;
    doc_block(page->doc, BLOCK_SUBHEADING, "Counters per input row");
    if (shown % (1U << EVENT_CPU_NANOSECONDS) == 0) {
        doc_paragraph(page->doc, "",
                      "The machine had no hardware counters, so there are no cycles or misses.");
    }
    start_table(page, are_kernels ? "<kernel" : "<strategy", shown);
    add_phase(page, records, PHASE_NONE, shown);
    if (!are_kernels) {
        doc_fold(page->doc, records->count <= 2, "By phase");
        start_table(page, "<phase|<strategy", shown);
        for (Phase phase = 0; phase < PHASES; phase++) {
            add_phase(page, records, phase, shown);
        }
        doc_start(page->doc, BLOCK_FOLD_END);
    }
}
