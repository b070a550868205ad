#include "harness/regress/history/changes.h"

#include "harness/regress/gate.h"
#include "harness/results/context.h"
#include "kernels/base/format.h"
#include "kernels/base/numbers.h"

#include <math.h>
#include <stdlib.h>

/* Enough runs for a stable median, and few enough to reflect this change alone. */
enum { NEARBY_RUNS = 10, ENOUGH_RUNS = 3 };

#define NOTE(change, ...) LIST_ADD(&(change)->notes, memory_printf(__VA_ARGS__))

/* The runs on one side of a change, from the nearest outwards. */
typedef struct {
    const Run *nearest;
    ptrdiff_t way;
    size_t count;
} RunWindow;

/* A state of the machine is identified by the seconds of its memory-copy benchmark. */
static const double ANY_STATE = -1;

/* Free `items`. */
static Benchmarks nearby_records(RunWindow window, double state) {
    Benchmarks records = {0};
    for (size_t i = 0; i < window.count && records.count < NEARBY_RUNS; i++) {
        const Run *run = window.nearest + window.way * (ptrdiff_t)i;
        if (state == ANY_STATE || copies_are_alike(run->copy_seconds, state)) {
            LIST_ADD(&records, run->record);
        }
    }
    return records;
}

typedef double SecondsReader(const Benchmark *record, size_t which);

static double median_of(const Benchmarks *records, SecondsReader *read, size_t which) {
    Samples values = {0};
    for (size_t i = 0; i < records->count; i++) {
        LIST_ADD(&values, read(records->items[i], which));
    }
    return samples_take_median(&values);
}

static double whole_seconds(const Benchmark *record, size_t unused) {
    (void)unused;
    return gate_launch_time(record).seconds;
}

static double copy_seconds(const Benchmark *record, size_t unused) {
    (void)unused;
    return gate_launch_time(record).copy_seconds;
}

static double queued_seconds(const Benchmark *record, size_t unused) {
    (void)unused;
    return samples_median_of(&record->timing.queued_seconds);
}

static double slowest_rank_seconds(const Benchmark *record, size_t index) {
    const OperatorRecords *operators = &record->execution.operators;
    return index < operators->count ? operator_seconds(&operators->items[index]).max : 0;
}

static void find_phase(Change *change, const Benchmarks sides[2]) {
    size_t slower = change->after > change->before ? NEW : OLD;
    change->phase = gate_slower_phase(&sides[!slower], &sides[slower]);
    if (change->phase != PHASE_NONE) {
        change->phase_before = gate_phase_seconds(&sides[OLD], change->phase);
        change->phase_after = gate_phase_seconds(&sides[NEW], change->phase);
    }
}

static void note_operator(Change *change, const Benchmarks sides[2], const Benchmark *record) {
    const OperatorRecords *operators = &record->execution.operators;
    double direction = change->after > change->before ? 1 : -1;
    double most = 0;
    size_t moved = 0;
    for (size_t i = 0; i < operators->count; i++) {
        double added = direction * (median_of(&sides[NEW], slowest_rank_seconds, i) -
                                    median_of(&sides[OLD], slowest_rank_seconds, i));
        moved = added > most ? i : moved;
        most = fmax(most, added);
    }
    if (most > 0 && operators->count > 1) {
        NOTE(change, "Operator %zu moved most (%s): %s -> %s", moved + 1,
             operators->items[moved].description,
             format_seconds(median_of(&sides[OLD], slowest_rank_seconds, moved)).text,
             format_seconds(median_of(&sides[NEW], slowest_rank_seconds, moved)).text);
    }
}

/* Run-queue waits and the memory-copy benchmark do not depend on the build. One of them accounts
 * for a change if little of the change would remain with the machine in its earlier state. */
static bool accounts_for(const Change *change, double after_in_old_state) {
    double whole = log(change->after / change->before);
    double left = log(fmax(after_in_old_state, 0) / change->before) * copysign(1, whole);
    return left < fmin(fabs(whole) / 2, log1p(LAUNCH_NOISE));
}

/* On a busier or oversubscribed machine, each thread may have waited that long, and at different
 * times, so the waits may add up. */
static bool queue_could_account_for(const Change *change, const double queued[2],
                                    const Benchmark *record) {
    static const double CROWDED_SHARE = 0.25;
    double usual_share = fmin(queued[OLD] / change->before + QUIET_SHARE, CROWDED_SHARE);
    bool is_busy = queued[NEW] > fmax(queued[OLD], usual_share * change->after);
    double threads = is_busy ? (double)record->ranks * (double)record->threads : 1;
    return accounts_for(change, change->after - threads * queued[NEW] + queued[OLD]);
}

/* A change of state may make a join slower or faster, whichever way the copy benchmark moved. */
static bool copy_could_account_for(const Change *change, const double copies[2]) {
    return accounts_for(change, change->after * copies[OLD] / copies[NEW]) ||
           (!copies_are_alike(copies[OLD], copies[NEW]) &&
            fabs(log(change->after / change->before)) < log1p(LAUNCH_NOISE));
}

static bool note_machine(Change *change, const Benchmarks sides[2], const Benchmark *record) {
    double queued[2];
    double copies[2];
    for (size_t side = OLD; side <= NEW; side++) {
        queued[side] = median_of(&sides[side], queued_seconds, 0);
        copies[side] = median_of(&sides[side], copy_seconds, 0);
    }
    if (queue_could_account_for(change, queued, record)) {
        NOTE(change, "Other work could be the cause: a thread waited %s for its core, and then %s",
             format_seconds(queued[OLD]).text, format_seconds(queued[NEW]).text);
        return true;
    }
    if (copies[OLD] > 0 && copies[NEW] > 0 && copy_could_account_for(change, copies)) {
        NOTE(change, "The machine could be the cause: a plain copy took %s, and then %s",
             format_seconds(copies[OLD]).text, format_seconds(copies[NEW]).text);
        return true;
    }
    return false;
}

static void note_differences(Change *change, const Run *old, const Run *new) {
    const char *plans[] = {old->record->execution.plan.chosen, new->record->execution.plan.chosen};
    if (plans[OLD] && plans[NEW] && strcmp(plans[OLD], plans[NEW]) != 0) {
        NOTE(change, "The plan differs: %s -> %s", plans[OLD], plans[NEW]);
    }
    if (old->record->input_rows != new->record->input_rows) {
        NOTE(change, "The input differs: %s -> %s rows", format_count(old->record->input_rows).text,
             format_count(new->record->input_rows).text);
    }
    context_add_incidents(&change->notes, &old->result->context, &new->result->context);
}

/* The number of runs that show the change within this state, on the side of the change that has
 * fewer. */
static size_t count_confirming_runs(const Change *change, const RunWindow windows[2],
                                    double state) {
    Benchmarks sides[2] = {nearby_records(windows[OLD], state),
                           nearby_records(windows[NEW], state)};
    size_t count = min_u64(sides[OLD].count, sides[NEW].count);
    double seen =
        median_of(&sides[NEW], whole_seconds, 0) / median_of(&sides[OLD], whole_seconds, 0);
    free(sides[OLD].items);
    free(sides[NEW].items);
    return count && log(seen) / log(change->after / change->before) > 0.5 ? count : 0;
}

/* The machine state, seen both before and after the change, that confirms it best, if there is
 * one. */
static double common_state(const Change *change, const RunWindow windows[2]) {
    double best = ANY_STATE;
    size_t most = ENOUGH_RUNS - 1;
    for (size_t i = 0; i < windows[NEW].count && most < NEARBY_RUNS; i++) {
        double state = windows[NEW].nearest[i].copy_seconds;
        size_t count = count_confirming_runs(change, windows, state);
        best = count > most ? state : best;
        most = max_u64(most, count);
    }
    return best;
}

static bool explain_time(Change *change, const RunWindow windows[2]) {
    double state = common_state(change, windows);
    Benchmarks sides[2] = {nearby_records(windows[OLD], state),
                           nearby_records(windows[NEW], state)};
    find_phase(change, sides);
    note_operator(change, sides, windows[NEW].nearest->record);
    bool is_the_machine = note_machine(change, sides, windows[NEW].nearest->record);
    free(sides[OLD].items);
    free(sides[NEW].items);
    return is_the_machine;
}

bool causes_explain(Change *change, const RunSeries *series, size_t start, size_t end) {
    const Run *runs = series->runs.items;
    const RunWindow windows[2] = {{&runs[change->previous], -1, change->previous + 1 - start},
                                  {&runs[change->last], 1, end - change->last}};
    bool is_the_machine = change->measure == MEASURE_TIME && explain_time(change, windows);
    note_differences(change, &runs[change->previous], &runs[change->last]);
    return is_the_machine;
}
