#include "harness/results/history_record.h"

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

const Schema history_record_schema = {STRUCT_OF(HistoryRecord,
    {FIELD_AS(HistoryRecord, changes, LIST_OF(&CHANGE))},
    {FIELD_AS(HistoryRecord, series, LIST_OF(&SERIES))},
    {FIELD_AS(HistoryRecord, settings, LIST_OF(&SETTING))},
    {FIELD(HistoryRecord, left_out)})};
// clang-format on
