/* Each benchmark's runs in one setting, with the steps and drifts that `history` finds there. */
#include "harness/report/page/page.h"

#include "harness/regress/gate.h"
#include "harness/regress/history/wording.h"

#include <stdlib.h>

static bool has_history(const RunSeries *series) {
    return series->runs.count > 1;
}

static const char *setting_of(const ReportPage *page, const RunSeries *series) {
    return setting_label(&page->settings, series->runs.items[0].record);
}

static unsigned style_of(SeriesVerdict standing) {
    return standing >= SERIES_UNCLEAR  ? TEXT_BAD
           : standing == SERIES_BETTER ? TEXT_GOOD
                                       : TEXT_PLAIN;
}

static void add_name(ReportPage *page, const RunSeries *series) {
    char *label = label_of_name(series->name);
    page_add_title(page, TEXT_PLAIN, label, setting_of(page, series));
    free(label);
}

static void add_sentences(ReportPage *page, const Strings *sentences) {
    for (size_t i = 0; i < sentences->count; i++) {
        doc_styled(page->doc, TEXT_SMALL, "%s.", sentences->items[i]);
    }
}

static void add_findings_cell(ReportPage *page, const RunSeries *series) {
    doc_start_cell(page->doc);
    for (size_t i = 0; i < series->changes.count; i++) {
        const Change *change = &series->changes.items[i];
        char *text = change_describe(series, change);
        doc_styled(page->doc, TEXT_STRONG | style_of(change->standing), "%s",
                   series_verdict_names[change->standing]);
        doc_text(page->doc, ": %s.\n", text);
        add_sentences(page, &change->notes);
        free(text);
    }
    Strings remarks = series_remarks(series);
    doc_text(page->doc, "%s", series->changes.count ? "" : "none found");
    add_sentences(page, &remarks);
    strings_free(&remarks);
}

static void add_row(ReportPage *page, const RunSeries *series) {
    doc_row(page->doc);
    doc_start_cell(page->doc);
    add_name(page, series);
    cell_count(page, (double)series->runs.count);
    double first = series->runs.items[0].values[MEASURE_TIME];
    cell_seconds(page, first);
    cell_seconds(page, series_latest_seconds(series));
    doc_cell(page->doc, "%+.0f%%", 100 * (series_latest_seconds(series) / first - 1));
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
static void add_plots(ReportPage *page, const RunSeries *series) {
    static const char *const subjects[MEASURES] = {"Time", "Bytes sent", "Peak memory",
                                                   "Load ratio"};
    char *label = label_of_name(series->name);
    page_set_subject(page, label, setting_of(page, series));
    for (Measure measure = 0; measure < MEASURES; measure++) {
        if (measure == MEASURE_TIME || has_changed_in(series, measure)) {
            Plot plot = history_plot(series, measure);
            char *caption = memory_printf("%s: %s", subjects[measure], label);
            plot.y.title = subjects[measure];
            page_add_plot(page, plot,
                          doc_keep(page->doc, memory_printf("history of %s", subjects[measure])),
                          caption, setting_of(page, series));
            free(caption);
        }
    }
    free(label);
}

typedef LIST(const RunSeries *) SeriesList;

/* The worst first. */
static SeriesList select_series(const History *history, bool is_steady) {
    SeriesList selection = {0};
    for (int standing = SERIES_VERDICTS - 1; standing >= 0; standing--) {
        for (size_t i = 0; (standing == SERIES_STEADY) == is_steady && i < history->series.count;
             i++) {
            const RunSeries *series = &history->series.items[i];
            if (has_history(series) && series_verdict(series) == (SeriesVerdict)standing) {
                LIST_ADD(&selection, series);
            }
        }
    }
    return selection;
}

static void add_selection(ReportPage *page, const SeriesList *selection) {
    doc_table(page->doc, "~benchmark|runs|first|latest|change|~steps and drifts");
    for (size_t i = 0; i < selection->count; i++) {
        add_row(page, selection->items[i]);
    }
    for (size_t i = 0; i < selection->count; i++) {
        add_plots(page, selection->items[i]);
    }
}

void page_add_history(ReportPage *page) {
    enum { MOST_OPEN = 8 };
    SeriesList changed = select_series(&page->history, false);
    SeriesList steady = select_series(&page->history, true);
    if (changed.count + steady.count) {
        page_start_section(page, "History");
        doc_paragraph(
            page->doc, "",
            "Each run's time with the range of its rounds, in order of date. A dashed line marks a "
            "step, or the end of a drift, with its first commit. Point at a run to see which "
            "it is.");
    }
    if (changed.count) {
        add_selection(page, &changed);
    }
    if (steady.count) {
        doc_fold(page->doc, !changed.count && steady.count <= MOST_OPEN,
                 format_count(steady.count).text);
        doc_text(page->doc, " benchmark(s) in which no step or drift was found");
        add_selection(page, &steady);
        doc_start(page->doc, BLOCK_FOLD_END);
    }
    free(changed.items);
    free(steady.items);
}

/* Returns whether the series has any. */
static bool summarise_regressions(ReportPage *page, const RunSeries *series) {
    const Change *largest = NULL;
    int count = 0;
    for (size_t i = 0; i < series->changes.count; i++) {
        const Change *change = &series->changes.items[i];
        if (change->standing == SERIES_WORSE) {
            largest = !largest || change_size(change) > change_size(largest) ? change : largest;
            count++;
        }
    }
    if (largest) {
        char *text = change_describe(series, largest);
        doc_start(page->doc, BLOCK_ITEM)->style = TEXT_BAD;
        add_name(page, series);
        doc_text(page->doc, count > 1 ? " has regressed %d times. The largest" : " has regressed",
                 count);
        doc_text(page->doc, ": %s.", text);
        free(text);
    }
    return largest != NULL;
}

static void summarise_changes(ReportPage *page) {
    SeriesList changed = select_series(&page->history, false);
    for (size_t i = 0, sentences = 0; i < changed.count && sentences < MOST_SENTENCES; i++) {
        sentences += summarise_regressions(page, changed.items[i]);
    }
    if (changed.count) {
        char *text = history_describe(&page->history);
        doc_block(page->doc, BLOCK_ITEM, "The history has %s.", text);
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

static void summarise_latest(ReportPage *page) {
    int outcomes[OUTCOMES] = {0};
    for (size_t i = 0; i < page->history.series.count; i++) {
        const RunSeries *series = &page->history.series.items[i];
        if (!has_history(series) || series->has_ended || series->failure.record) {
            continue;
        }
        Judgement judgement = judge_latest(series);
        if (outcomes[judgement.outcome]++ < MOST_SENTENCES &&
            judgement.outcome == OUTCOME_REGRESSED) {
            doc_start(page->doc, BLOCK_ITEM)->style = TEXT_BAD;
            add_name(page, series);
            doc_text(page->doc, " has regressed since the run before: %s", judgement.reasons.data);
        }
        free(judgement.reasons.data);
    }
    if (outcomes[OUTCOME_SAME] + outcomes[OUTCOME_FASTER] + outcomes[OUTCOME_REGRESSED]) {
        doc_block(page->doc, BLOCK_ITEM,
                  "Against the run before, %d benchmark(s) regressed, %d got faster and %d did "
                  "not change.",
                  outcomes[OUTCOME_REGRESSED], outcomes[OUTCOME_FASTER], outcomes[OUTCOME_SAME]);
    }
    if (outcomes[OUTCOME_UNCLEAR]) {
        doc_block(page->doc, BLOCK_ITEM,
                  "The machine's state leaves it unclear whether %d benchmark(s) have changed "
                  "since the run before.",
                  outcomes[OUTCOME_UNCLEAR]);
    }
}

void page_summarise_history(ReportPage *page) {
    summarise_changes(page);
    summarise_latest(page);
}
