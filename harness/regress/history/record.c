#include "harness/regress/history/record.h"

#include "harness/regress/history/wording.h"

static Strings copy_of(const Strings *texts) {
    Strings copy = {0};
    for (size_t i = 0; i < texts->count; i++) {
        LIST_ADD(&copy, text_copy(texts->items[i]));
    }
    return copy;
}

static RunRecord record_of_run(const RunSeries *series, size_t run) {
    const Result *result = series->runs.items[run].result;
    return (RunRecord){text_copy(result->context.build.commit), text_copy(result->context.date),
                       text_copy(result->file)};
}

static ChangeRecord record_of_change(const RunSeries *series, const Change *change) {
    return (ChangeRecord){
        .name = text_copy(series->name),
        .setting = series->setting + 1,
        .measure = text_copy(measure_names[change->measure]),
        .kind = text_copy(change->kind == CHANGE_STEP ? "step" : "drift"),
        .standing = text_copy(series_verdict_names[change->standing]),
        .arrival = record_of_run(series, change->last),
        .previous = record_of_run(series, change->previous),
        .first = record_of_run(series, change->first),
        .change = change_size(change),
        .before = change->before,
        .after = change->after,
        .phase = change->phase == PHASE_NONE ? NULL : text_copy(phase_names[change->phase]),
        .phase_before = change->phase_before,
        .phase_after = change->phase_after,
        .notes = copy_of(&change->notes)};
}

static SeriesRecord record_of_series(const RunSeries *series) {
    return (SeriesRecord){.name = text_copy(series->name),
                          .setting = series->setting + 1,
                          .standing = text_copy(series_verdict_names[series_verdict(series)]),
                          .runs = series->runs.count,
                          .latest_seconds = series_latest_seconds(series),
                          .notes = series_remarks(series)};
}

HistoryRecord history_record_of(const History *history, const Strings *left_out) {
    HistoryRecord record = {.left_out = copy_of(left_out)};
    for (size_t i = 0; i < history->series.count; i++) {
        const RunSeries *series = &history->series.items[i];
        LIST_ADD(&record.series, record_of_series(series));
        for (size_t j = 0; j < series->changes.count; j++) {
            LIST_ADD(&record.changes, record_of_change(series, &series->changes.items[j]));
        }
    }
    for (size_t i = 0; i < history->settings.count; i++) {
        const Setting *setting = &history->settings.items[i];
        LIST_ADD(&record.settings,
                 (SettingRecord){i + 1, setting->results, text_copy(setting->label)});
    }
    return record;
}
