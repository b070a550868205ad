#include "harness/report/terminal/print_verdicts.h"

#include "harness/regress/history/wording.h"
#include "harness/report/terminal/chart.h"

#include <stdlib.h>

enum { VERDICT_WIDTH = 9, NAME_WIDTH = 63 };

static const char REASON_INDENT[] = "            ";

/* A long name pushes the figures to a line of their own. */
static void print_row(const char *verdict, const char *name, const char *figures) {
    Shown shown = span_shown(span_of(name), 400);
    int width = printf("%-*s %s", VERDICT_WIDTH, verdict, shown.text);
    int column = VERDICT_WIDTH + 1 + NAME_WIDTH;
    if (*figures) {
        printf("%s%*s %s", width > column ? "\n" : "", width > column ? column : column - width, "",
               figures);
    }
    printf("\n");
}

static void print_sentences(const char *indent, const Strings *sentences) {
    for (size_t i = 0; i < sentences->count; i++) {
        print_wrapped(indent, sentences->items[i]);
    }
}

static void print_and_free(const char *indent, char *sentence) {
    print_wrapped(indent, sentence);
    free(sentence);
}

static void print_compared(const Compared *compared) {
    const Judgement *judgement = &compared->judgement;
    Figure figures = {0};
    if (judgement->seconds[OLD] > 0) {
        snprintf(figures.text, sizeof figures.text, "%8.30s %8.30s %+6.1f%%",
                 format_seconds(judgement->seconds[OLD]).text,
                 format_seconds(judgement->seconds[NEW]).text, 100 * judgement_change(judgement));
    }
    print_row(outcome_verdicts[judgement->outcome], compared->name, figures.text);
    for (const char *line = judgement->reasons.data; line && *line; line = strchr(line, '\n') + 1) {
        print_and_free(REASON_INDENT, memory_printf("%.*s", (int)strcspn(line, "\n"), line));
    }
}

void print_comparison(const Comparison *comparison) {
    print_sentences("", &comparison->differences);
    print_row("verdict", "benchmark", "     old      new  change");
    for (size_t i = 0; i < comparison->benchmarks.count; i++) {
        print_compared(&comparison->benchmarks.items[i]);
    }
    for (size_t i = 0; i < comparison->unfinished.count; i++) {
        print_row("FAILED", comparison->unfinished.items[i], "");
    }
    if (comparison->has_few_rounds) {
        print_wrapped("", FEW_ROUNDS_NOTE);
    }
    print_and_free("", comparison_describe(comparison));
}

static void print_series(const RunSeries *series) {
    double seconds = series_latest_seconds(series);
    Figure figures;
    snprintf(figures.text, sizeof figures.text, "%7zu %6zu %10.30s", series->setting + 1,
             series->runs.count, seconds > 0 ? format_seconds(seconds).text : "-");
    Standing standing = series_standing(series);
    print_row(standing_verdicts[standing], series->name, figures.text);
    for (size_t i = 0; i < series->changes.count; i++) {
        const Change *change = &series->changes.items[i];
        char *sentence = change_describe(series, change);
        print_and_free(REASON_INDENT,
                       change->standing == standing
                           ? text_copy(sentence)
                           : memory_printf("%s: %s", standing_names[change->standing], sentence));
        free(sentence);
        print_sentences("              ", &change->notes);
    }
    Strings remarks = series_remarks(series);
    print_sentences(REASON_INDENT, &remarks);
    schema_free(&schema_texts, &remarks);
}

/* A benchmark's settings stand together. */
static void print_all_series(const History *history) {
    bool *is_printed = memory_new(history->series.count, sizeof *is_printed);
    for (size_t first = 0; first < history->series.count; first++) {
        const char *name = is_printed[first] ? NULL : history->series.items[first].name;
        for (size_t i = first; name && i < history->series.count; i++) {
            if (strcmp(history->series.items[i].name, name) == 0) {
                print_series(&history->series.items[i]);
                is_printed[i] = true;
            }
        }
    }
    free(is_printed);
}

void print_history(const History *history, const Strings *left_out) {
    for (size_t i = 0; history->settings.count > 1 && i < history->settings.count; i++) {
        const Setting *setting = &history->settings.items[i];
        print_and_free("", memory_printf("Setting %zu, in %zu result(s) from %.10s: %s", i + 1,
                                         setting->results, setting->context->date, setting->label));
    }
    print_row("verdict", "benchmark", "setting   runs     latest");
    print_all_series(history);
    for (size_t i = 0; i < left_out->count; i++) {
        print_and_free("", memory_printf("Left out: %s", left_out->items[i]));
    }
    print_and_free("", history_describe(history));
}
