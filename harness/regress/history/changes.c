#include "harness/regress/history/changes.h"

#include "harness/regress/gate.h"
#include "harness/regress/history/trend.h"

#include <math.h>
#include <stdlib.h>

/* Replaces a figure of zero, which has no logarithm. All other figures are far larger. */
static const double NEXT_TO_NOTHING = 1e-12;

/* The logarithm of the measure in each run that has it, and those runs' positions in the series. */
typedef struct {
    Samples logs;
    Counts places;
} LogSeries;

static LogSeries measured_in(const RunSeries *series, Measure measure) {
    LogSeries measured = {0};
    for (size_t i = 0; i < series->runs.count; i++) {
        double value = series->runs.items[i].values[measure];
        if (!isnan(value)) {
            LIST_ADD(&measured.logs, log(fmax(value, NEXT_TO_NOTHING)));
            LIST_ADD(&measured.places, i);
        }
    }
    return measured;
}

/* Every run has a time. */
static bool discount_states(const RunSeries *series, Samples *times) {
    Samples copies = {0};
    for (size_t i = 0; i < series->runs.count && series->runs.items[i].copy_seconds > 0; i++) {
        LIST_ADD(&copies, log(series->runs.items[i].copy_seconds));
    }
    bool is_discounted = copies.count == times->count && states_discount(times, &copies);
    free(copies.items);
    return is_discounted;
}

static double level_of(double logarithm) {
    return exp(logarithm) > 2 * NEXT_TO_NOTHING ? exp(logarithm) : 0;
}

static TrendRules rules_for(const RunSeries *series, Measure measure, double threshold) {
    const Benchmark *latest = series->runs.items[series->runs.count - 1].record;
    if (measure == MEASURE_TIME) {
        return (TrendRules){.least_shift = log1p(threshold)};
    }
    if (measure == MEASURE_MEMORY && latest->kind == BENCHMARK_QUERY) {
        double room = QUERY_MEMORY_SLACK /
                      fmax(OVER_RANKS(&latest->execution, peak_join_bytes).max, QUERY_MEMORY_SLACK);
        return (TrendRules){.least_shift = log1p(fmax(HISTORY_THRESHOLD, room))};
    }
    return (TrendRules){.least_shift = log(EXACT_TOLERANCE), .may_repeat = true};
}

static SeriesVerdict verdict_of(const RunSeries *series, const Shift *shift, bool is_the_machine) {
    return shift->to < shift->from ? SERIES_BETTER
           : shift->was_undone     ? SERIES_MENDED
           : series->has_ended     ? SERIES_ENDED
           : is_the_machine        ? SERIES_UNCLEAR
                                   : SERIES_WORSE;
}

static void drop_latest_change(RunSeries *series) {
    strings_free(&series->changes.items[--series->changes.count].notes);
}

static void find_in_measure(RunSeries *series, Measure measure, TrendRules rules) {
    LogSeries measured = measured_in(series, measure);
    const uint64_t *places = measured.places.items;
    if (!places) {
        return;
    }
    if (measure == MEASURE_TIME) {
        series->is_discounted = discount_states(series, &measured.logs);
    }
    Trend trend = trend_of(&measured.logs, rules);
    bool machine_was_faster = false;
    for (size_t i = 0; i < trend.shifts.count; i++) {
        const Shift *shift = &trend.shifts.items[i];
        Change change = {.measure = measure,
                         .kind = shift->last > shift->first ? CHANGE_DRIFT : CHANGE_STEP,
                         .previous = places[shift->first - 1],
                         .first = places[shift->first],
                         .last = places[shift->last],
                         .before = level_of(shift->from),
                         .after = level_of(shift->to),
                         .phase = PHASE_NONE};
        size_t start = i ? places[shift[-1].last] : 0;
        size_t end = i + 1 < trend.shifts.count ? places[shift[1].first] : series->runs.count;
        bool is_the_machine = causes_explain(&change, series, start, end);
        change.standing = verdict_of(series, shift, is_the_machine);
        LIST_ADD(&series->changes, change);
        /* A period in which the machine was faster is not an improvement, and its end is not a
         * regression. */
        if (machine_was_faster && is_the_machine &&
            fabs(shift->to - shift[-1].from) < rules.least_shift) {
            drop_latest_change(series);
            drop_latest_change(series);
            is_the_machine = false;
        }
        machine_was_faster = is_the_machine && change.standing == SERIES_BETTER;
    }
    series->latest_is_slow |= measure == MEASURE_TIME && trend.ends_high;
    free(trend.shifts.items);
    free(measured.logs.items);
    free(measured.places.items);
}

void changes_find(RunSeries *series, double threshold, size_t series_count) {
    for (Measure measure = 0; measure < MEASURES && series->runs.count; measure++) {
        TrendRules rules = rules_for(series, measure, threshold);
        rules.series_count = series_count;
        find_in_measure(series, measure, rules);
    }
}
