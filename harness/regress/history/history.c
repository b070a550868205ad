/* Sorts the results' records into series. */
#include "harness/regress/history/history.h"

#include "harness/regress/gate.h"
#include "harness/regress/history/changes.h"
#include "harness/results/context.h"
#include "harness/results/figures.h"
#include "kernels/base/key_index.h"
#include "kernels/base/numbers.h"
#include "kernels/base/text.h"

#include <math.h>
#include <stdlib.h>

const char *const measure_names[MEASURES] = {"time", "bytes", "memory", "balance"};

static size_t setting_of(History *history, const Context *context) {
    size_t at = history->settings.count;
    while (at > 0 && !context_same_setting(history->settings.items[at - 1].context, context)) {
        at--;
    }
    if (at == 0) {
        LIST_ADD(&history->settings, (Setting){.context = context});
        at = history->settings.count;
    }
    history->settings.items[at - 1].results++;
    return at - 1;
}

static void label_settings(History *history) {
    size_t count = history->settings.count;
    const Context **all = memory_new(count, sizeof(const Context *));
    for (size_t i = 0; i < count; i++) {
        all[i] = history->settings.items[i].context;
    }
    for (size_t i = 0; i < count; i++) {
        history->settings.items[i].label = context_setting_label(all[i], all, count);
    }
    free(all);
}

static RunSeries *series_of(History *history, KeyIndex *index, const char *name, size_t setting) {
    size_t at = key_index_add(index, hash_seeded(setting, span_hash(span_of(name))));
    if (at == history->series.count) {
        LIST_ADD(&history->series, (RunSeries){.name = name, .setting = setting});
    }
    return &history->series.items[at];
}

/* Recognises a duplicate, such as `latest.json` beside the file that it was copied from. */
static bool is_copy(const Run *run, const Run *earlier) {
    return run->when == earlier->when &&
           run->values[MEASURE_TIME] == earlier->values[MEASURE_TIME] &&
           strcmp(run->result->context.build.commit, earlier->result->context.build.commit) == 0;
}

static void add_run(RunSeries *series, const Result *result, const Benchmark *record) {
    Run run = {result, record, .when = date_seconds(result->context.date)};
    if (record->status != RUN_OK) {
        series->failure = series->failure.record ? series->failure : run;
        return;
    }
    series->failure = (Run){0};
    LaunchTime time = gate_launch_time(record);
    run.interval = time.range;
    run.copy_seconds = time.copy_seconds;
    run.values[MEASURE_TIME] = time.seconds;
    if (series->runs.count == 0 || !is_copy(&run, &series->runs.items[series->runs.count - 1])) {
        LIST_ADD(&series->runs, run);
    }
}

/* Each of `auto`'s plans has its own exact figures, so only its latest plan is followed. */
static void read_work(RunSeries *series) {
    for (size_t i = 0; i < series->runs.count; i++) {
        Run *run = &series->runs.items[i];
        const Benchmark *latest = series->runs.items[series->runs.count - 1].record;
        const Execution *own = rounds_execution_of(run->record, latest->execution.plan.chosen);
        bool is_known = own && own->per_rank.count;
        run->values[MEASURE_BYTES] = is_known ? OVER_RANKS(own, bytes_sent).sum : NAN;
        run->values[MEASURE_MEMORY] = is_known ? OVER_RANKS(own, peak_join_bytes).max : NAN;
        run->values[MEASURE_BALANCE] = is_known ? own->load_ratio : NAN;
    }
}

/* How regularly a series appears among the results. One folder may hold a nightly suite and a
 * weekly one, or two links in turn, so a series has ended only once it is long overdue. */
typedef struct {
    size_t latest, longest_gap;
} Cadence;

typedef LIST(Cadence) Cadences;

static void note_appearance(Cadences *cadences, size_t series, size_t result) {
    if (series < cadences->count) {
        Cadence *own = &cadences->items[series];
        *own = (Cadence){result, max_u64(own->longest_gap, result - own->latest)};
    } else {
        LIST_ADD(cadences, (Cadence){.latest = result});
    }
}

static bool is_overdue(Cadence cadence, size_t latest_result) {
    return latest_result - cadence.latest > 2 * max_u64(cadence.longest_gap, 1);
}

static bool counts(const Result *result, const Benchmark *record) {
    return result->complete && !record->predicted && !benchmark_is_wrong_on_purpose(record);
}

static void gather(History *history, const Results *results) {
    KeyIndex index = {0};
    Cadences cadences = {0};
    size_t counted = 0;
    for (const Result *result = results->items; result < results->items + results->count;
         result++) {
        size_t setting = SIZE_MAX;
        for (size_t i = 0; i < result->benchmarks.count; i++) {
            const Benchmark *record = result->benchmarks.items[i];
            if (!counts(result, record)) {
                continue;
            }
            setting = setting == SIZE_MAX ? setting_of(history, &result->context) : setting;
            RunSeries *series = series_of(history, &index, record->name, setting);
            add_run(series, result, record);
            note_appearance(&cadences, (size_t)(series - history->series.items), counted);
        }
        counted += setting != SIZE_MAX;
    }
    for (size_t i = 0; i < cadences.count; i++) {
        history->series.items[i].has_ended = is_overdue(cadences.items[i], counted - 1);
    }
    free(cadences.items);
    key_index_free(&index);
}

History history_of(const Results *results, double threshold) {
    History history = {0};
    gather(&history, results);
    label_settings(&history);
    for (size_t i = 0; i < history.series.count; i++) {
        read_work(&history.series.items[i]);
        changes_find(&history.series.items[i], threshold, history.series.count);
    }
    return history;
}

void history_accept(History *history, double when) {
    for (size_t i = 0; i < history->series.count; i++) {
        RunSeries *series = &history->series.items[i];
        for (size_t j = 0; j < series->changes.count; j++) {
            Change *change = &series->changes.items[j];
            if (change->standing > SERIES_ACCEPTED &&
                series->runs.items[change->last].when < when) {
                change->standing = SERIES_ACCEPTED;
            }
        }
    }
}

/* A benchmark that never fitted in memory has not regressed. */
static bool has_failed(const RunSeries *series) {
    const Benchmark *record = series->failure.record;
    return record && !series->has_ended && (record->status == RUN_WRONG || series->runs.count);
}

SeriesVerdict series_verdict(const RunSeries *series) {
    SeriesVerdict worst = has_failed(series) ? SERIES_FAILED : SERIES_STEADY;
    for (size_t i = 0; i < series->changes.count; i++) {
        SeriesVerdict own = series->changes.items[i].standing;
        worst = own > worst ? own : worst;
    }
    return worst;
}

size_t history_count(const History *history, SeriesVerdict standing) {
    size_t count = 0;
    for (size_t i = 0; i < history->series.count; i++) {
        count += series_verdict(&history->series.items[i]) == standing;
    }
    return count;
}

void history_free(History *history) {
    for (size_t i = 0; i < history->series.count; i++) {
        RunSeries *series = &history->series.items[i];
        for (size_t j = 0; j < series->changes.count; j++) {
            strings_free(&series->changes.items[j].notes);
        }
        free(series->changes.items);
        free(series->runs.items);
    }
    for (size_t i = 0; i < history->settings.count; i++) {
        free(history->settings.items[i].label);
    }
    free(history->series.items);
    free(history->settings.items);
}
