/* Repetitions within a round share their pages and their neighbours' load, so they agree far better
 * than two runs do. The unit of evidence is therefore a round, by its median. Interference only
 * ever adds time, so a side is represented by its faster rounds.
 *
 * A shared machine also has states that last for minutes, as when a hypervisor moves its processors
 * apart. The copy yardstick depends on that state and not on the build, so only rounds with about
 * the same copy time are compared. */
#include "harness/report/gate.h"

#include "harness/report/terminal/format.h"
#include "harness/results/figures.h"
#include "harness/results/result_file.h"
#include "harness/results/samples.h"
#include "kernels/base/meter.h"
#include "kernels/base/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { OLD, NEW, ENOUGH_ROUNDS = 5 };

/* Where rounds are too few or too unlike to show how launches differ, a change must exceed this. */
static const double LAUNCH_NOISE = 0.35;
static const double SIGNIFICANCE_Z = 1.5; /* low, since the threshold does most of the guarding */
static const double SAME_COPY = 1.15;

typedef struct {
    Samples seconds, copy_seconds;
    Samples own_seconds; /* without the exchange, which the machine's state affects most */
} Rounds;

static void add_rounds(Rounds *rounds, const json_t *record) {
    const json_t *listed = json_object_get(record, "rounds");
    Samples seconds = samples_of(json_object_get(record, "seconds"));
    for (size_t index = 0, first = 0; first < seconds.count; index++) {
        const json_t *round = json_array_get(listed, index);
        size_t count = count_at(round, "repetitions");
        count = count && count <= seconds.count - first ? count : seconds.count - first;
        double median = samples_median(&(Samples){seconds.values + first, count, count});
        double exchange =
            number_at(json_object_get(round, "phase_seconds"), phase_names[PHASE_EXCHANGE]);
        samples_add(&rounds->seconds, median);
        samples_add(&rounds->copy_seconds, number_at(round, "copy_seconds"));
        samples_add(&rounds->own_seconds,
                    median * (1 - exchange / fmax(number_at(round, "median_seconds"), 1e-12)));
        first += count;
    }
    free(seconds.values);
}

static Samples rounds_like(const Rounds *rounds, double copy_seconds) {
    Samples like = {0};
    for (size_t i = 0; i < rounds->seconds.count; i++) {
        double own = rounds->copy_seconds.values[i];
        if (own <= copy_seconds * SAME_COPY && copy_seconds <= own * SAME_COPY) {
            samples_add(&like, rounds->seconds.values[i]);
        }
    }
    return like;
}

/* The times of each side's rounds in the state that both saw most of. */
static void match_rounds(const Rounds rounds[2], Samples matched[2]) {
    for (size_t i = 0; i < rounds[OLD].seconds.count; i++) {
        double copy_seconds = rounds[OLD].copy_seconds.values[i];
        Samples like[2] = {rounds_like(&rounds[OLD], copy_seconds),
                           rounds_like(&rounds[NEW], copy_seconds)};
        bool is_better = min_u64(like[OLD].count, like[NEW].count) >
                         min_u64(matched[OLD].count, matched[NEW].count);
        for (size_t side = OLD; side <= NEW; side++) {
            free((is_better ? matched : like)[side].values);
            matched[side] = is_better ? like[side] : matched[side];
        }
    }
}

static double lower_quartile(Samples *samples) {
    samples_median(samples);
    return samples->values[(samples->count - 1) / 4];
}

/* Mann and Whitney's statistic, as a normal score: positive when `later` tends to be larger. */
static double rank_score(const Samples *earlier, const Samples *later) {
    double wins = 0;
    for (size_t i = 0; i < earlier->count; i++) {
        for (size_t j = 0; j < later->count; j++) {
            wins +=
                (later->values[j] > earlier->values[i]) - (later->values[j] < earlier->values[i]);
        }
    }
    double pairs = (double)earlier->count * (double)later->count;
    return wins / 2 / sqrt(pairs * (double)(earlier->count + later->count + 1) / 12);
}

static double phase_seconds(const json_t *records, Phase phase) {
    Samples launches = {0};
    for (size_t i = 0; i < json_array_size(records); i++) {
        samples_add(&launches,
                    record_phase_seconds(json_array_get(records, i), phase_names[phase]));
    }
    double median = samples_median(&launches);
    free(launches.values);
    return median;
}

/* Waiting only reflects another rank's work, so it is never the one named. */
static void blame_phase(Judgement *judgement, const json_t *const sides[2]) {
    Phase worst = PHASE_NONE;
    double most = 0;
    for (Phase phase = 0; phase < PHASE_WAIT; phase++) {
        double added = phase_seconds(sides[NEW], phase) - phase_seconds(sides[OLD], phase);
        worst = added > most ? phase : worst;
        most = fmax(most, added);
    }
    text_printf(&judgement->reasons, "time %+.0f%%",
                100 * (judgement->seconds[NEW] / judgement->seconds[OLD] - 1));
    if (worst != PHASE_NONE) {
        text_printf(&judgement->reasons, ", most of it in %s: %s -> %s", phase_names[worst],
                    format_seconds(phase_seconds(sides[OLD], worst)).text,
                    format_seconds(phase_seconds(sides[NEW], worst)).text);
    }
    text_printf(&judgement->reasons, "\n");
}

static Outcome change_in(Samples *old, Samples *new, double threshold) {
    double ratio = lower_quartile(new) / lower_quartile(old);
    bool is_beyond_noise = fmax(ratio, 1 / ratio) > 1 + LAUNCH_NOISE;
    if (!is_beyond_noise && fabs(rank_score(old, new)) < SIGNIFICANCE_Z) {
        return OUTCOME_SAME;
    }
    return ratio > 1 + threshold   ? OUTCOME_REGRESSED
           : ratio < 1 - threshold ? OUTCOME_FASTER
                                   : OUTCOME_SAME;
}

/* With no state in common, the whole time is judged loosely and the ranks' own work tightly. */
static Outcome change_across_states(Rounds rounds[2], double threshold) {
    bool own_work_counts =
        lower_quartile(&rounds[OLD].own_seconds) > lower_quartile(&rounds[OLD].seconds) / 3;
    if (own_work_counts && change_in(&rounds[OLD].own_seconds, &rounds[NEW].own_seconds,
                                     threshold) == OUTCOME_REGRESSED) {
        return OUTCOME_REGRESSED;
    }
    return change_in(&rounds[OLD].seconds, &rounds[NEW].seconds, fmax(threshold, LAUNCH_NOISE));
}

static void judge_rounds(Judgement *judgement, Rounds rounds[2], double threshold) {
    Samples matched[2] = {{0}};
    match_rounds(rounds, matched);
    judgement->has_few_rounds =
        min_u64(rounds[OLD].seconds.count, rounds[NEW].seconds.count) < ENOUGH_ROUNDS;
    bool is_matched = min_u64(matched[OLD].count, matched[NEW].count) >= ENOUGH_ROUNDS;
    judgement->state_differs = !is_matched && !judgement->has_few_rounds;
    judgement->outcome =
        is_matched ? change_in(&matched[OLD], &matched[NEW], threshold)
        : judgement->state_differs
            ? change_across_states(rounds, threshold)
            : change_in(&rounds[OLD].seconds, &rounds[NEW].seconds, fmax(threshold, LAUNCH_NOISE));
    for (size_t side = OLD; side <= NEW; side++) {
        judgement->seconds[side] =
            lower_quartile(is_matched ? &matched[side] : &rounds[side].seconds);
        free(matched[side].values);
    }
}

static void judge_time(Judgement *judgement, const json_t *const sides[2], double threshold) {
    Rounds rounds[2] = {0};
    for (size_t side = OLD; side <= NEW; side++) {
        for (size_t i = 0; i < json_array_size(sides[side]); i++) {
            add_rounds(&rounds[side], json_array_get(sides[side], i));
        }
    }
    judge_rounds(judgement, rounds, threshold);
    if (judgement->outcome == OUTCOME_REGRESSED) {
        blame_phase(judgement, sides);
    }
    for (size_t side = OLD; side <= NEW; side++) {
        free(rounds[side].seconds.values);
        free(rounds[side].copy_seconds.values);
        free(rounds[side].own_seconds.values);
    }
}

static double load_ratio(const json_t *record) {
    return number_at(record, "load_ratio");
}

static void judge_exact_figures(Judgement *judgement, const json_t *old, const json_t *new) {
    static const struct {
        const char *name;
        double (*of)(const json_t *record);
    } figures[] = {{"rows after the exchange", record_rows_joined},
                   {"bytes sent", record_bytes_sent},
                   {"load ratio", load_ratio},
                   {"peak memory", record_peak_bytes}};
    static const double TOLERANCE = 1.005;
    if (number_at(old, "output_rows") != number_at(new, "output_rows") ||
        !text_at_is(old, "checksum", text_at(new, "checksum"))) {
        judgement->outcome = OUTCOME_REGRESSED;
        text_printf(&judgement->reasons,
                    "the output differs: %s rows with checksum %.16s -> %s with %.16s\n",
                    format_count(count_at(old, "output_rows")).text, text_at(old, "checksum"),
                    format_count(count_at(new, "output_rows")).text, text_at(new, "checksum"));
    }
    for (size_t i = 0; i < LENGTH(figures) && !text_at_is(new, "strategy", "auto"); i++) {
        double before = figures[i].of(old);
        double after = figures[i].of(new);
        if (after > before * TOLERANCE) {
            judgement->outcome = OUTCOME_REGRESSED;
            text_printf(&judgement->reasons, "%s", figures[i].name);
            if (before > 0) {
                text_printf(&judgement->reasons, " %+.1f%%", 100 * (after / before - 1));
            }
            text_printf(&judgement->reasons,
                        figures[i].of == load_ratio ? ": %.3f -> %.3f\n" : ": %.0f -> %.0f\n",
                        before, after);
        }
    }
}

/* What keeps a side's records from counting, or NULL. */
static const char *fault_of(const json_t *records) {
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        if (!text_at_is(record, "status", "ok")) {
            return text_at_is(record, "status", "does-not-fit") ? "does not fit in memory"
                                                                : "is wrong";
        }
        if (!record_is_timed(record) ||
            (json_object_get(record, "strategy") && !flag_at(record, "verified"))) {
            return flag_at(record, "predicted") ? "is a prediction, so unverified"
                                                : "is unverified";
        }
    }
    return NULL;
}

Judgement gate_judge(const json_t *old, const json_t *new, double threshold) {
    Judgement judgement = {.outcome = OUTCOME_FAILED};
    const json_t *const sides[2] = {old, new};
    if (json_array_size(new) == 0) {
        text_printf(&judgement.reasons, "missing from the new results\n");
    } else if (fault_of(new) || fault_of(old)) {
        text_printf(&judgement.reasons, "the %s result %s\n", fault_of(new) ? "new" : "old",
                    fault_of(fault_of(new) ? new : old));
    } else if (json_array_size(old) == 0) {
        judgement.outcome = OUTCOME_NEW;
    } else {
        judgement.outcome = OUTCOME_SAME;
        judge_time(&judgement, sides, threshold);
        for (size_t i = 0;
             i < json_array_size(new) && (i == 0 || judgement.outcome != OUTCOME_REGRESSED); i++) {
            judge_exact_figures(&judgement, json_array_get(old, 0), json_array_get(new, i));
        }
    }
    return judgement;
}
