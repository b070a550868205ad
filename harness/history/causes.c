#include "harness/history/causes.h"

#include "harness/report/gate.h"
#include "harness/report/terminal/format.h"
#include "harness/results/differences.h"
#include "kernels/base/numbers.h"

#include <math.h>
#include <stdlib.h>

/* Enough for a steady median, and few enough to speak of this change alone. */
enum { NEARBY_RUNS = 10 };

#define NOTE(change, ...) LIST_ADD(&(change)->notes, memory_printf(__VA_ARGS__))

static Benchmarks records_in(const RunSeries *series, size_t start, size_t end) {
    Benchmarks records = {0};
    for (size_t i = start; i < end; i++) {
        LIST_ADD(&records, series->runs.items[i].record);
    }
    return records;
}

typedef double Reader(const Benchmark *record, size_t which);

static double median_of(const Benchmarks *records, Reader *read, size_t which) {
    Samples values = {0};
    for (size_t i = 0; i < records->count; i++) {
        samples_add(&values, read(records->items[i], which));
    }
    return samples_take_median(&values);
}

static double copy_seconds(const Benchmark *record, size_t unused) {
    (void)unused;
    Samples rounds = {0};
    for (size_t i = 0; i < record->timing.rounds.count; i++) {
        samples_add(&rounds, record->timing.rounds.items[i].copy_seconds);
    }
    return samples_take_median(&rounds);
}

static double queued_seconds(const Benchmark *record, size_t unused) {
    (void)unused;
    Samples all =
        samples_copy(record->timing.queued_seconds.values, record->timing.queued_seconds.count);
    return samples_take_median(&all);
}

static double operator_seconds(const Benchmark *record, size_t index) {
    const OperatorRecords *operators = &record->execution.operators;
    double longest = 0;
    for (size_t i = 0; index < operators->count && i < record->ranks; i++) {
        const RankRecords *ranks = &operators->items[index].execution.per_rank;
        longest = fmax(longest, i < ranks->count ? ranks->items[i].seconds : 0);
    }
    return longest;
}

static void note_operator(Change *change, const Benchmarks sides[2]) {
    const OperatorRecords *operators = &sides[NEW].items[0]->execution.operators;
    double direction = change->after > change->before ? 1 : -1;
    double most = 0;
    size_t moved = 0;
    for (size_t i = 0; i < operators->count; i++) {
        double added = direction * (median_of(&sides[NEW], operator_seconds, i) -
                                    median_of(&sides[OLD], operator_seconds, i));
        moved = added > most ? i : moved;
        most = fmax(most, added);
    }
    if (most > 0 && operators->count > 1) {
        NOTE(change, "Operator %zu moved most (%s): %s -> %s", moved + 1,
             operators->items[moved].description,
             format_seconds(median_of(&sides[OLD], operator_seconds, moved)).text,
             format_seconds(median_of(&sides[NEW], operator_seconds, moved)).text);
    }
}

/* The run queue and the copy yardstick do not depend on the build. One of them accounts for the
 * change if, at the machine's earlier state, little of it would be left. */
static bool accounts_for(const Change *change, double after_in_old_state) {
    double whole = log(change->after / change->before);
    double left = log(fmax(after_in_old_state, 0) / change->before) * copysign(1, whole);
    return left < fmin(fabs(whole) / 2, log1p(LAUNCH_NOISE));
}

static bool note_machine(Change *change, const Benchmarks sides[2]) {
    double queued[2];
    double copies[2];
    for (size_t side = OLD; side <= NEW; side++) {
        queued[side] = median_of(&sides[side], queued_seconds, 0);
        copies[side] = median_of(&sides[side], copy_seconds, 0);
    }
    if (accounts_for(change, change->after - queued[NEW] + queued[OLD])) {
        NOTE(change, "Other work could be the cause: a thread waited %s for its core, and then %s",
             format_seconds(queued[OLD]).text, format_seconds(queued[NEW]).text);
        return true;
    }
    if (copies[OLD] > 0 && copies[NEW] > 0 &&
        accounts_for(change, change->after * copies[OLD] / copies[NEW])) {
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

bool causes_explain(Change *change, const RunSeries *series, size_t start, size_t end) {
    bool is_the_machine = false;
    if (change->measure == MEASURE_TIME) {
        start = change->first - min_u64(change->first - start, NEARBY_RUNS);
        Benchmarks sides[2] = {
            records_in(series, start, change->first),
            records_in(series, change->last, min_u64(end, change->last + NEARBY_RUNS))};
        size_t slower = change->after > change->before ? NEW : OLD;
        change->phase = gate_slower_phase(&sides[!slower], &sides[slower]);
        note_operator(change, sides);
        is_the_machine = note_machine(change, sides);
        free(sides[OLD].items);
        free(sides[NEW].items);
    }
    note_differences(change, &series->runs.items[change->previous],
                     &series->runs.items[change->last]);
    return is_the_machine;
}
