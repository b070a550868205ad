#include "harness/report/markdown/markdown.h"

#include "harness/regress/history/wording.h"
#include "harness/report/markdown/summary.h"

#include <stdlib.h>

static void add_notes(Summary *summary, const char *label, const Strings *sentences) {
    for (size_t i = 0; i < sentences->count; i++) {
        summary_add_note(summary, label, sentences->items[i]);
    }
}

static void add_compared(Summary *summary, const Compared *compared) {
    const Judgement *judgement = &compared->judgement;
    double change = judgement->seconds[OLD] > 0 ? judgement_change(judgement) : 0;
    Text *cells = summary_add_row(summary, (int)judgement->outcome, change,
                                  outcome_verdicts[judgement->outcome], compared->name);
    text_printf(cells, " | ");
    if (judgement->seconds[OLD] > 0) {
        text_printf(cells, "%+.1f%%: %s -> %s", 100 * change,
                    format_seconds(judgement->seconds[OLD]).text,
                    format_seconds(judgement->seconds[NEW]).text);
    }
    /* The reasons are our own words and figures. */
    text_printf(cells, " | ");
    for (const char *at = judgement->reasons.data; at && at[0] && at[1]; at++) {
        text_printf(cells, *at == '\n' ? "; " : "%c", *at);
    }
}

Status markdown_write_comparison(const Comparison *comparison, const char *path, Error *error) {
    Summary summary = {"compare", comparison_describe(comparison), .titles = "Time | Why"};
    for (size_t i = 0; i < comparison->benchmarks.count; i++) {
        if (comparison->benchmarks.items[i].judgement.outcome != OUTCOME_SAME) {
            add_compared(&summary, &comparison->benchmarks.items[i]);
        }
    }
    add_notes(&summary, "**FAILED**: ", &comparison->unfinished);
    if (comparison->has_few_rounds) {
        LIST_ADD(&summary.notes, text_copy(FEW_ROUNDS_NOTE));
    }
    add_notes(&summary, "", &comparison->differences);
    return summary_write(&summary, path, error);
}

static Text *add_series_row(Summary *summary, const History *history, const RunSeries *series,
                            Standing standing, double size) {
    Text *cells =
        summary_add_row(summary, (int)standing, size, standing_verdicts[standing], series->name);
    if (history->settings.count > 1) {
        text_printf(cells, " in setting %zu", series->setting + 1);
    }
    return cells;
}

static void add_run_cell(Text *cells, const Run *run) {
    char *text = run_describe(run);
    summary_add_code_cell(cells, text);
    free(text);
}

static void add_change(Summary *summary, const History *history, const RunSeries *series,
                       const Change *change) {
    Text *cells = add_series_row(summary, history, series, change->standing, change_size(change));
    text_printf(cells, " | %s", change_format(change).text);
    if (change->kind == CHANGE_DRIFT) {
        text_printf(cells, ", drifting over %zu runs", change->last + 1 - change->first);
    }
    add_run_cell(cells, &series->runs.items[change->first]);
    text_printf(cells, " | %s", change_format_phase(change).text);
    if (change->standing >= STANDING_UNCLEAR) {
        add_notes(summary, "", &change->notes);
    }
}

static void add_series(Summary *summary, const History *history, const RunSeries *series) {
    if (series_standing(series) == STANDING_FAILED) {
        Text *cells = add_series_row(summary, history, series, STANDING_FAILED, 0);
        text_printf(cells, " | %s", ending_names[series->failure.record->status]);
        add_run_cell(cells, &series->failure);
        text_printf(cells, " | ");
    }
    for (size_t i = 0; i < series->changes.count; i++) {
        add_change(summary, history, series, &series->changes.items[i]);
    }
}

Status markdown_write_history(const History *history, const Strings *left_out, const char *path,
                              Error *error) {
    Summary summary = {"history", history_describe(history),
                       .titles = "Change | First commit | Phase"};
    for (size_t i = 0; history->settings.count > 1 && i < history->settings.count; i++) {
        char *label = memory_printf("Setting %zu: ", i + 1);
        summary_add_note(&summary, label, history->settings.items[i].label);
        free(label);
    }
    add_notes(&summary, "Left out: ", left_out);
    for (size_t i = 0; i < history->series.count; i++) {
        add_series(&summary, history, &history->series.items[i]);
    }
    return summary_write(&summary, path, error);
}
