/* What `history --json` writes. docs/formats.md says what the members mean. */
#include "harness/regress/history/history.h"

#include "harness/regress/history/wording.h"

typedef struct {
    char *commit, *date, *file;
} RunRecord;

typedef struct {
    char *name, *measure, *kind, *standing;
    uint64_t setting;
    RunRecord arrival, previous, first;
    double change, before, after;
    char *phase; /* may be NULL */
    double phase_before, phase_after;
    Strings notes;
} ChangeRecord;

typedef struct {
    char *name, *standing;
    uint64_t setting, runs;
    double latest_seconds;
    Strings notes;
} SeriesRecord;

typedef struct {
    uint64_t number, results;
    char *label;
} SettingRecord;

typedef struct {
    LIST(ChangeRecord) changes;
    LIST(SeriesRecord) series;
    LIST(SettingRecord) settings;
    Strings left_out;
} HistoryRecord;

// clang-format off
static const Schema RUN = {STRUCT_OF(RunRecord,
    {FIELD(RunRecord, commit)},
    {FIELD(RunRecord, date)},
    {FIELD(RunRecord, file)})};

static bool has_phase(const void *change) {
    return ((const ChangeRecord *)change)->phase != NULL;
}

static const Schema CHANGE = {STRUCT_OF(ChangeRecord,
    {FIELD(ChangeRecord, name)},
    {FIELD(ChangeRecord, setting)},
    {FIELD(ChangeRecord, measure)},
    {FIELD(ChangeRecord, kind)},
    {FIELD(ChangeRecord, standing)},
    {FLATTENED(ChangeRecord, arrival, &RUN)},
    {FIELD(ChangeRecord, change)},
    {FIELD(ChangeRecord, before)},
    {FIELD(ChangeRecord, after)},
    {FIELD_AS(ChangeRecord, phase, &schema_text_or_null)},
    {FIELD(ChangeRecord, phase_before), .when = has_phase},
    {FIELD(ChangeRecord, phase_after), .when = has_phase},
    {FIELD_AS(ChangeRecord, previous, &RUN)},
    {FIELD_AS(ChangeRecord, first, &RUN)},
    {FIELD(ChangeRecord, notes)})};

static const Schema SERIES = {STRUCT_OF(SeriesRecord,
    {FIELD(SeriesRecord, name)},
    {FIELD(SeriesRecord, setting)},
    {FIELD(SeriesRecord, standing)},
    {FIELD(SeriesRecord, runs)},
    {FIELD(SeriesRecord, latest_seconds), OPTIONAL},
    {FIELD(SeriesRecord, notes)})};

static const Schema SETTING = {STRUCT_OF(SettingRecord,
    {FIELD(SettingRecord, number)},
    {FIELD(SettingRecord, label)},
    {FIELD(SettingRecord, results)})};

static const Schema HISTORY = {STRUCT_OF(HistoryRecord,
    {FIELD_AS(HistoryRecord, changes, LIST_OF(&CHANGE))},
    {FIELD_AS(HistoryRecord, series, LIST_OF(&SERIES))},
    {FIELD_AS(HistoryRecord, settings, LIST_OF(&SETTING))},
    {FIELD(HistoryRecord, left_out)})};
// clang-format on

static Strings copy_of(const Strings *texts) {
    Strings copy = {0};
    strings_add_all(&copy, texts);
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

static HistoryRecord record_of_history(const History *history, const Strings *left_out) {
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

Status history_write_json(const History *history, const Strings *left_out, const char *path,
                          Error *error) {
    HistoryRecord record = record_of_history(history, left_out);
    Status status = schema_write(&HISTORY, &record, path, error);
    schema_free(&HISTORY, &record);
    return status;
}
