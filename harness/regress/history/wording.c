#include "harness/regress/history/wording.h"

#include "kernels/base/text.h"

#include <math.h>
#include <stdlib.h>

const char *const series_verdict_names[SERIES_VERDICTS] = {
    "steady", "better", "mended", "ended", "accepted", "unclear", "regressed", "failed"};
const char *const series_verdict_labels[SERIES_VERDICTS] = {
    "ok", "better", "mended", "ended", "accepted", "UNCLEAR", "REGRESSED", "FAILED"};

static Formatted format_level(Measure measure, double level) {
    return measure == MEASURE_TIME      ? format_seconds(level)
           : measure == MEASURE_BALANCE ? format_text("%.3f", level)
                                        : format_bytes((uint64_t)round(level));
}

Formatted change_format(const Change *change) {
    Formatted size = format_text(" %+.1f%%", 100 * change_size(change));
    return format_text("%s%s: %s -> %s", measure_names[change->measure],
                       change->before > 0 ? size.text : "",
                       format_level(change->measure, change->before).text,
                       format_level(change->measure, change->after).text);
}

Formatted change_format_phase(const Change *change) {
    Formatted figure = {0};
    if (change->phase != PHASE_NONE) {
        figure = format_text("%s: %s -> %s", phase_names[change->phase],
                             format_seconds(change->phase_before).text,
                             format_seconds(change->phase_after).text);
    }
    return figure;
}

char *run_describe(const Run *run) {
    const Context *context = &run->result->context;
    return memory_printf("%s (%.10s)", span_shown(span_of(context->build.commit), 60).text,
                         context->date);
}

char *change_describe(const RunSeries *series, const Change *change) {
    bool is_step = change->kind == CHANGE_STEP;
    char *from = run_describe(&series->runs.items[is_step ? change->previous : change->first]);
    char *to = run_describe(&series->runs.items[change->last]);
    Text text = {0};
    text_printf(&text, "%s, ", change_format(change).text);
    if (is_step) {
        text_printf(&text, "in a step at %s, after %s", to, from);
    } else {
        text_printf(&text, "in a drift from %s to %s", from, to);
    }
    if (change->phase != PHASE_NONE) {
        text_printf(&text, "; most of it in %s", change_format_phase(change).text);
    }
    free(from);
    free(to);
    return text.data;
}

Strings series_remarks(const RunSeries *series) {
    Strings remarks = {0};
    if (series->failure.record) {
        char *since = run_describe(&series->failure);
        bool is_wrong = series->failure.record->status == RUN_WRONG;
        LIST_ADD(&remarks, memory_printf("It has %s since %s",
                                         is_wrong ? "been wrong" : "not fitted in memory", since));
        free(since);
    }
    if (series->latest_is_slow && !series->has_ended) {
        LIST_ADD(&remarks, text_copy("The latest run is slow, but it takes three to show a step"));
    }
    if (series->is_discounted && series->changes.count) {
        LIST_ADD(&remarks, text_copy("The machine changed state, and times are for its usual one"));
    }
    if (series->has_ended) {
        LIST_ADD(&remarks, text_copy("It is no longer run in this setting"));
    }
    return remarks;
}

char *history_describe(const History *history) {
    size_t results = 0;
    for (size_t i = 0; i < history->settings.count; i++) {
        results += history->settings.items[i].results;
    }
    Text text = {0};
    text_printf(&text, "%zu series in %zu result(s): %zu regressed", history->series.count, results,
                history_count(history, SERIES_WORSE));
    for (SeriesVerdict standing = SERIES_VERDICTS - 1; standing > SERIES_STEADY; standing--) {
        size_t count = history_count(history, standing);
        if (count && standing != SERIES_WORSE) {
            text_printf(&text, ", %zu %s", count, series_verdict_names[standing]);
        }
    }
    return text.data;
}
