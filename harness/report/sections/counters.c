/* The counted events per input row: in all, and by phase. */
#include "harness/report/sections/sections.h"

#include "harness/report/html/cells.h"
#include "harness/results/events.h"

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

static bool has_pace(EventSet set) {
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
static void add_rate(Page *page, double rate) {
    Figure figure = {0};
    if (isfinite(rate)) {
        snprintf(figure.text, sizeof figure.text, rate >= 100 ? "%.0f" : "%.3g", rate);
    }
    page_add(page, "<td>%s", figure.text);
}

static void add_rates(Page *page, const Benchmark *record, Phase phase, EventSet shown) {
    for (Event event = 0; event < EVENTS; event++) {
        if (has(shown, event)) {
            add_rate(page, events_per_row(record, event, phase));
        }
    }
    if (has_pace(shown)) {
        add_rate(page, events_per_row(record, EVENT_INSTRUCTIONS, phase) /
                           events_per_row(record, EVENT_CYCLES, phase));
    }
}

static void start_table(Page *page, const char *first_columns, EventSet shown) {
    Text columns = {0};
    text_printf(&columns, "%s", first_columns);
    for (Event event = 0; event < EVENTS; event++) {
        text_printf(&columns, has(shown, event) ? "|%s" : "%.0s", HEADINGS[event]);
    }
    text_printf(&columns, "%s", has_pace(shown) ? "|instructions per cycle" : "");
    page_add_table(page, columns.data);
    free(columns.data);
}

static void add_phase(Page *page, const Benchmarks *records, Phase phase, EventSet shown) {
    bool is_first = true;
    for (size_t i = 0; i < records->count; i++) {
        if (events_in(records->items[i], phase)) {
            page_add(page, is_first ? "\n<tr class=first>" : "\n<tr>");
            if (phase != PHASE_NONE) {
                page_add(page, "<td class=key>%s", is_first ? phase_names[phase] : "");
            }
            cell_subject(page, records->items[i]);
            add_rates(page, records->items[i], phase, shown);
            is_first = false;
        }
    }
}

void add_counters(Page *page, const Benchmarks *records) {
    EventSet shown = 0;
    for (size_t i = 0; i < records->count; i++) {
        shown |= events_in(records->items[i], PHASE_NONE);
    }
    if (!shown) {
        return;
    }
    bool are_kernels = records->items[0]->kind == BENCHMARK_KERNEL;
    page_add(page, "<h4>Counters per input row</h4>\n");
    if (shown % (1U << EVENT_CPU_NANOSECONDS) == 0) {
        page_add(
            page,
            "<p>The machine had no hardware counters, so there are no cycles or misses.</p>\n");
    }
    start_table(page, are_kernels ? "<kernel" : "<strategy", shown);
    add_phase(page, records, PHASE_NONE, shown);
    page_end_table(page);
    if (!are_kernels) {
        page_add(page, "<details%s><summary>By phase</summary>\n",
                 records->count <= 2 ? " open" : "");
        start_table(page, "<phase|<strategy", shown);
        for (Phase phase = 0; phase < PHASES; phase++) {
            add_phase(page, records, phase, shown);
        }
        page_end_table(page);
        page_add(page, "</details>\n");
    }
}
