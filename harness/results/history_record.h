/* What `history --json` writes. docs/formats.md says what the members mean. */
#pragma once

#include "harness/results/schema.h"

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

extern const Schema history_record_schema;
