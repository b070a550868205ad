/* Each benchmark's runs in one setting, with the steps and drifts that `history` finds there. */
#include "harness/report/sections/sections.h"

#include "harness/regress/gate.h"
#include "harness/regress/history/wording.h"
#include "harness/report/html/cells.h"
#include "harness/report/sections/history_plot.h"

#include <stdlib.h>

static bool has_history(const RunSeries *series) {
    return series->runs.count > 1;
}

static const char *setting_of(const Page *page, const RunSeries *series) {
    return venue_setting(&page->venues, series->runs.items[0].record);
}

static const char *class_of(Standing standing) {
    return standing >= STANDING_UNCLEAR ? "bad" : standing == STANDING_BETTER ? "good" : "";
}

static void add_name(Page *page, const RunSeries *series) {
    char *label = label_of_name(series->name);
    page_add_title(page, label, setting_of(page, series));
    free(label);
}

static void add_sentences(Page *page, const Strings *sentences) {
    for (size_t i = 0; i < sentences->count; i++) {
        page_add(page, "<small>%s.</small>", sentences->items[i]);
    }
}

static void add_findings_cell(Page *page, const RunSeries *series) {
    page_add(page, "<td class=words>");
    for (size_t i = 0; i < series->changes.count; i++) {
        const Change *change = &series->changes.items[i];
        char *text = change_describe(series, change);
        page_add(page, "<div><b class=\"%s\">%s</b>: %s.", class_of(change->standing),
                 standing_names[change->standing], text);
        add_sentences(page, &change->notes);
        page_add(page, "</div>");
        free(text);
    }
    Strings remarks = series_remarks(series);
    page_add(page, "%s", series->changes.count ? "" : "none found");
    add_sentences(page, &remarks);
    schema_free(&schema_texts, &remarks);
}

static void add_row(Page *page, const RunSeries *series) {
    page_add(page, "\n<tr><td class=words>");
    add_name(page, series);
    cell_count(page, (double)series->runs.count);
    double first = series->runs.items[0].values[MEASURE_TIME];
    cell_seconds(page, first);
    cell_seconds(page, series_latest_seconds(series));
    page_add(page, "<td>%+.0f%%", 100 * (series_latest_seconds(series) / first - 1));
    add_findings_cell(page, series);
}

static bool has_changed_in(const RunSeries *series, Measure measure) {
    bool has = false;
    for (size_t i = 0; i < series->changes.count; i++) {
        has |= series->changes.items[i].measure == measure;
    }
    return has;
}

/* The exact figures make a flat line, unless they have changed. */
static void add_plots(Page *page, const RunSeries *series) {
    static const char *const subjects[MEASURES] = {"Time", "Bytes sent", "Peak memory",
                                                   "Load ratio"};
    char *label = label_of_name(series->name);
    for (Measure measure = 0; measure < MEASURES; measure++) {
        if (measure == MEASURE_TIME || has_changed_in(series, measure)) {
            Plot plot = history_plot(series, measure);
            char *caption = memory_printf("%s: %s", subjects[measure], label);
            page_add_plot(page, &plot, "history", caption, setting_of(page, series));
            free(caption);
        }
    }
    free(label);
}

typedef LIST(const RunSeries *) Selection;

/* The worst first. */
static Selection select_series(const History *history, bool is_steady) {
    Selection selection = {0};
    for (int standing = STANDINGS - 1; standing >= 0; standing--) {
        for (size_t i = 0; (standing == STANDING_STEADY) == is_steady && i < history->series.count;
             i++) {
            const RunSeries *series = &history->series.items[i];
            if (has_history(series) && series_standing(series) == (Standing)standing) {
                LIST_ADD(&selection, series);
            }
        }
    }
    return selection;
}

static void add_selection(Page *page, const Selection *selection) {
    page_add_table(page, "<benchmark|runs|first|latest|change|<steps and drifts");
    for (size_t i = 0; i < selection->count; i++) {
        add_row(page, selection->items[i]);
    }
    page_end_table(page);
    page_add(page, "<div class=\"plots wide\">\n");
    for (size_t i = 0; i < selection->count; i++) {
        add_plots(page, selection->items[i]);
    }
    page_add(page, "</div>\n");
}

void add_history(Page *page) {
    enum { MOST_OPEN = 8 };
    Selection changed = select_series(&page->history, false);
    Selection steady = select_series(&page->history, true);
    if (changed.count + steady.count) {
        page_add_heading(page, "History");
        page_add(page,
                 "<p>Each run's time with the range of its rounds, in order of date. A dashed line marks a "
                 "step, or the end of a drift, with its first commit. Point at a run to see which "
                 "it is.</p>\n");
    }
    if (changed.count) {
        add_selection(page, &changed);
    }
    if (steady.count) {
        page_add(
            page,
            "<details%s><summary>%d benchmark(s) in which no step or drift was found</summary>\n",
            !changed.count && steady.count <= MOST_OPEN ? " open" : "", (int)steady.count);
        add_selection(page, &steady);
        page_add(page, "</details>\n");
    }
    free(changed.items);
    free(steady.items);
}

/* Returns whether the series has any. */
static bool summarise_regressions(Page *page, const RunSeries *series) {
    const Change *largest = NULL;
    int count = 0;
    for (size_t i = 0; i < series->changes.count; i++) {
        const Change *change = &series->changes.items[i];
        if (change->standing == STANDING_WORSE) {
            largest = !largest || change_size(change) > change_size(largest) ? change : largest;
            count++;
        }
    }
    if (largest) {
        char *text = change_describe(series, largest);
        page_add(page, "<li class=bad>");
        add_name(page, series);
        page_add(page, count > 1 ? " has regressed %d times. The largest" : " has regressed",
                 count);
        page_add(page, ": %s.</li>\n", text);
        free(text);
    }
    return largest != NULL;
}

static void summarise_changes(Page *page) {
    Selection changed = select_series(&page->history, false);
    for (size_t i = 0, sentences = 0; i < changed.count && sentences < MOST_SENTENCES; i++) {
        sentences += summarise_regressions(page, changed.items[i]);
    }
    if (changed.count) {
        char *text = history_describe(&page->history);
        page_add(page, "<li>The history has %s.</li>\n", text);
        free(text);
    }
    free(changed.items);
}

/* A step takes several runs to show, so the last two of each series are also judged as `compare`
 * would judge them. */
static Judgement judge_latest(const RunSeries *series) {
    Run *latest = &series->runs.items[series->runs.count - 1];
    Benchmarks sides[] = {{&latest[-1].record, 1, 1}, {&latest->record, 1, 1}};
    return gate_judge(sides, 1, GATE_THRESHOLD);
}

static void summarise_latest(Page *page) {
    int outcomes[OUTCOMES] = {0};
    for (size_t i = 0; i < page->history.series.count; i++) {
        const RunSeries *series = &page->history.series.items[i];
        if (!has_history(series) || series->has_ended || series->failure.record) {
            continue;
        }
        Judgement judgement = judge_latest(series);
        if (outcomes[judgement.outcome]++ < MOST_SENTENCES &&
            judgement.outcome == OUTCOME_REGRESSED) {
            page_add(page, "<li class=bad>");
            add_name(page, series);
            page_add(page, " has regressed since the run before: %s</li>\n",
                     judgement.reasons.data);
        }
        free(judgement.reasons.data);
    }
    if (outcomes[OUTCOME_SAME] + outcomes[OUTCOME_FASTER] + outcomes[OUTCOME_REGRESSED]) {
        page_add(page,
                 "<li>Against the run before, %d benchmark(s) regressed, %d got faster and %d did "
                 "not change.</li>\n",
                 outcomes[OUTCOME_REGRESSED], outcomes[OUTCOME_FASTER], outcomes[OUTCOME_SAME]);
    }
    if (outcomes[OUTCOME_UNCLEAR]) {
        page_add(page,
                 "<li>The machine's state leaves it unclear whether %d benchmark(s) have changed "
                 "since the run before.</li>\n",
                 outcomes[OUTCOME_UNCLEAR]);
    }
}

void summarise_history(Page *page) {
    summarise_changes(page);
    summarise_latest(page);
}
