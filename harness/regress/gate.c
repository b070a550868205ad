/* The checks that need no statistics: that a benchmark ran and was right in every launch, and that
 * its exact figures have not grown. Time is in gate_time.c. */
#include "harness/regress/gate.h"

#include "harness/results/figures.h"
#include "kernels/base/format.h"
#include "kernels/base/numbers.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static double rows_joined(const Execution *execution) {
    return OVER_RANKS(execution, left_rows).sum + OVER_RANKS(execution, right_rows).sum;
}

static double bytes_sent(const Execution *execution) {
    return OVER_RANKS(execution, bytes_sent).sum;
}

/* A query's messages depend on which thread took which rows. */
static double wire_bytes(const Execution *execution) {
    return execution->operators.count ? 0 : OVER_RANKS(execution, wire_bytes).sum;
}

static double load_ratio(const Execution *execution) {
    return execution->load_ratio;
}

static double peak_memory(const Execution *execution) {
    return OVER_RANKS(execution, peak_join_bytes).max;
}

static void worsen(Judgement *judgement, Outcome outcome) {
    judgement->outcome = outcome > judgement->outcome ? outcome : judgement->outcome;
}

static void judge_same_plan(Judgement *judgement, const Execution *old, const Execution *new) {
    static const struct {
        const char *name;
        double (*of)(const Execution *execution);
        int decimals;
    } figures[] = {{"rows after the exchange", rows_joined, 0},
                   {"bytes sent", bytes_sent, 0},
                   {"bytes on the wire", wire_bytes, 0},
                   {"load ratio", load_ratio, 3},
                   {"peak memory", peak_memory, 0}};
    for (size_t i = 0; i < LENGTH(figures); i++) {
        double before = figures[i].of(old);
        double after = figures[i].of(new);
        if (figures[i].of == wire_bytes && before == 0) {
            continue; /* an older file lacks the figure */
        }
        bool varies = figures[i].of == peak_memory && new->operators.count;
        if (after > (varies ? before * QUERY_MEMORY_TOLERANCE + QUERY_MEMORY_SLACK
                            : before * EXACT_TOLERANCE)) {
            worsen(judgement, OUTCOME_REGRESSED);
            text_printf(&judgement->reasons, "%s", figures[i].name);
            if (before > 0) {
                text_printf(&judgement->reasons, " %+.1f%%", 100 * (after / before - 1));
            }
            text_printf(&judgement->reasons, ": %.*f -> %.*f\n", figures[i].decimals, before,
                        figures[i].decimals, after);
        }
    }
}

/* `auto` chooses by how fast it finds the cores, against the links. */
static bool found_same_speeds(const PlanRecord *old, const PlanRecord *new) {
    static const double SAME_SPEEDS = 1.05;
    double ratios[] = {old->byte_seconds * new->row_seconds, new->byte_seconds * old->row_seconds};
    return fmax(ratios[0], ratios[1]) <= SAME_SPEEDS * fmin(ratios[0], ratios[1]);
}

/* A plan that no old round chose may trade traffic and balance for time, but not much memory. */
static void judge_other_plan(Judgement *judgement, const Benchmarks *old, const Execution *new) {
    enum { MOST_GROWTH = 2 };
    const Execution *largest = &old->items[0]->execution;
    for (size_t launch = 0; launch < old->count; launch++) {
        for (size_t i = 0; rounds_execution(old->items[launch], i); i++) {
            const Execution *own = rounds_execution(old->items[launch], i);
            largest = peak_memory(own) > peak_memory(largest) ? own : largest;
        }
    }
    if (peak_memory(new) > MOST_GROWTH * peak_memory(largest)) {
        bool is_the_build = found_same_speeds(&largest->plan, &new->plan);
        worsen(judgement, is_the_build ? OUTCOME_REGRESSED : OUTCOME_UNCLEAR);
        text_printf(&judgement->reasons, "peak memory %s -> %s, in another plan%s\n",
                    format_bytes((uint64_t)peak_memory(largest)).text,
                    format_bytes((uint64_t)peak_memory(new)).text,
                    is_the_build ? ""
                                 : "; auto measured other speeds, so the machine may be the cause");
    }
}

static void judge_launch(Judgement *judgement, const Benchmarks *old, const Benchmark *new) {
    AnswerRecord before = old->items[0]->answer;
    if (before.output_rows != new->answer.output_rows || before.checksum != new->answer.checksum) {
        worsen(judgement, OUTCOME_REGRESSED);
        text_printf(&judgement->reasons,
                    "the output differs: %s rows with checksum %016" PRIx64
                    " -> %s with %016" PRIx64 "\n",
                    format_count(before.output_rows).text, before.checksum,
                    format_count(new->answer.output_rows).text, new->answer.checksum);
    }
    uint64_t payload = new->answer.payload_checksum;
    if (before.payload_checksum && payload && before.payload_checksum != payload) {
        worsen(judgement, OUTCOME_REGRESSED);
        text_printf(&judgement->reasons,
                    "the output's other columns differ: checksum %016" PRIx64 " -> %016" PRIx64
                    "\n",
                    before.payload_checksum, payload);
    }
    for (size_t i = 0; rounds_execution(new, i); i++) {
        const Execution *execution = rounds_execution(new, i);
        const Execution *same = NULL;
        for (size_t launch = 0; launch < old->count && !same; launch++) {
            same = rounds_execution_of(old->items[launch], execution->plan.chosen);
        }
        if (same) {
            judge_same_plan(judgement, same, execution);
        } else {
            judge_other_plan(judgement, old, execution);
        }
    }
}

/* By the worst of the new launches. */
static Judgement judge_exact_figures(const Benchmarks sides[2]) {
    Judgement worst = {.outcome = OUTCOME_SAME};
    for (size_t i = 0; i < sides[NEW].count; i++) {
        Judgement own = {.outcome = OUTCOME_SAME};
        judge_launch(&own, &sides[OLD], sides[NEW].items[i]);
        free(own.outcome > worst.outcome ? worst.reasons.data : own.reasons.data);
        worst = own.outcome > worst.outcome ? own : worst;
    }
    return worst;
}

/* What keeps a side's records from counting, or NULL. */
static const char *fault_of(const Benchmarks *records) {
    for (size_t i = 0; i < records->count; i++) {
        const Benchmark *record = records->items[i];
        if (record->status != RUN_OK) {
            return record->status == RUN_DOES_NOT_FIT ? "does not fit in memory" : "is wrong";
        }
        if (record->strategy && !record->verified && !benchmark_is_suite_prediction(record)) {
            return record->predicted ? "is a prediction, so unverified" : "is unverified";
        }
    }
    return NULL;
}

static Judgement judge_figures(const Benchmarks sides[2], double threshold) {
    Judgement exact = judge_exact_figures(sides);
    if (sides[NEW].items[0]->predicted) {
        return exact; /* its time follows the machine, and no repetitions show by how much */
    }
    Judgement time = gate_judge_time(sides, threshold);
    if (exact.outcome > time.outcome) {
        free(time.reasons.data);
        return exact;
    }
    if (exact.reasons.data) {
        text_printf(&time.reasons, "%s", exact.reasons.data);
    }
    free(exact.reasons.data);
    return time;
}

Judgement gate_judge(const Benchmarks sides[2], size_t new_launches, double threshold) {
    Judgement judgement = {.outcome = OUTCOME_FAILED};
    size_t faulty = fault_of(&sides[NEW]) ? NEW : OLD;
    if (sides[NEW].count == 0) {
        text_printf(&judgement.reasons, "missing from the new results\n");
    } else if (sides[NEW].count < new_launches) {
        text_printf(&judgement.reasons, "missing from %zu of the %zu new launches\n",
                    new_launches - sides[NEW].count, new_launches);
    } else if (benchmark_is_wrong_on_purpose(sides[NEW].items[0])) {
        judgement.outcome = sides[OLD].count ? OUTCOME_SAME : OUTCOME_NEW;
        text_printf(&judgement.reasons, "a control, caught as wrong as it should be\n");
    } else if (fault_of(&sides[faulty])) {
        text_printf(&judgement.reasons, "the %s result %s\n", faulty == NEW ? "new" : "old",
                    fault_of(&sides[faulty]));
    } else if (sides[OLD].count == 0) {
        judgement.outcome = OUTCOME_NEW;
    } else {
        judgement = judge_figures(sides, threshold);
    }
    return judgement;
}
