/* Repetitions within a round share their pages and their neighbours' load, so they agree far better
 * than two runs do. The unit of evidence is therefore a round, by its median. Interference only ever
 * adds time, so a side is represented by its faster rounds. */
#include "harness/report/gate.h"

#include "harness/format.h"
#include "harness/results/figures.h"
#include "harness/results/result_file.h"
#include "harness/results/samples.h"
#include "kernels/meter.h"
#include "kernels/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { OLD, NEW, ENOUGH_ROUNDS = 5 };

/* Without enough rounds to show how launches differ, only a change beyond that counts. */
static const double LAUNCH_NOISE = 0.3;
static const double SIGNIFICANCE_Z = 2.3; /* one-sided, about 1% */

static void add_rounds(Samples *rounds, const json_t *record) {
    const json_t *listed = json_object_get(record, "rounds");
    Samples seconds = samples_of(json_object_get(record, "seconds"));
    for (size_t round = 0, first = 0; first < seconds.count; round++) {
        size_t count = count_at(json_array_get(listed, round), "repetitions");
        count = count && count <= seconds.count - first ? count : seconds.count - first;
        samples_add(rounds, samples_median(&(Samples){seconds.values + first, count, count}));
        first += count;
    }
    free(seconds.values);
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
            wins += (later->values[j] > earlier->values[i]) - (later->values[j] < earlier->values[i]);
        }
    }
    double pairs = (double)earlier->count * (double)later->count;
    return wins / 2 / sqrt(pairs * (double)(earlier->count + later->count + 1) / 12);
}

static double phase_seconds(const json_t *records, Phase phase) {
    Samples launches = {0};
    for (size_t i = 0; i < json_array_size(records); i++) {
        samples_add(&launches, record_phase_seconds(json_array_get(records, i), phase_names[phase]));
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
    text_printf(&judgement->reasons, "time %+.0f%%", 100 * (judgement->seconds[NEW] / judgement->seconds[OLD] - 1));
    if (worst != PHASE_NONE) {
        text_printf(&judgement->reasons, ", most of it in %s: %s -> %s", phase_names[worst], format_seconds(phase_seconds(sides[OLD], worst)).text,
                    format_seconds(phase_seconds(sides[NEW], worst)).text);
    }
    text_printf(&judgement->reasons, "\n");
}

static void judge_time(Judgement *judgement, const json_t *const sides[2], double threshold) {
    Samples rounds[2] = {{0}};
    for (size_t side = OLD; side <= NEW; side++) {
        for (size_t i = 0; i < json_array_size(sides[side]); i++) {
            add_rounds(&rounds[side], json_array_get(sides[side], i));
        }
        judgement->seconds[side] = lower_quartile(&rounds[side]);
    }
    judgement->has_few_rounds = min_u64(rounds[OLD].count, rounds[NEW].count) < ENOUGH_ROUNDS;
    double limit = 1 + (judgement->has_few_rounds ? fmax(threshold, LAUNCH_NOISE) : threshold);
    double ratio = judgement->seconds[NEW] / judgement->seconds[OLD];
    bool is_clear = judgement->has_few_rounds || fabs(rank_score(&rounds[OLD], &rounds[NEW])) > SIGNIFICANCE_Z;
    if (is_clear && ratio > limit) {
        judgement->outcome = OUTCOME_REGRESSED;
        blame_phase(judgement, sides);
    } else if (is_clear && ratio < 1 / limit) {
        judgement->outcome = OUTCOME_FASTER;
    }
    free(rounds[OLD].values);
    free(rounds[NEW].values);
}

static double load_ratio(const json_t *record) {
    return number_at(record, "load_ratio");
}

static void judge_exact_figures(Judgement *judgement, const json_t *old, const json_t *new) {
    static const struct {
        const char *name;
        double (*of)(const json_t *record);
    } figures[] = {{"rows after the exchange", record_rows_joined}, {"bytes sent", record_bytes_sent}, {"load ratio", load_ratio}, {"peak memory", record_peak_bytes}};
    static const double TOLERANCE = 1.005;
    if (number_at(old, "output_rows") != number_at(new, "output_rows") || !text_at_is(old, "checksum", text_at(new, "checksum"))) {
        judgement->outcome = OUTCOME_REGRESSED;
        text_printf(&judgement->reasons, "the output differs: %s rows with checksum %.16s -> %s with %.16s\n", format_count(count_at(old, "output_rows")).text,
                    text_at(old, "checksum"), format_count(count_at(new, "output_rows")).text, text_at(new, "checksum"));
    }
    for (size_t i = 0; i < LENGTH(figures) && !text_at_is(new, "strategy", "auto"); i++) {
        double before = figures[i].of(old);
        double after = figures[i].of(new);
        if (after > before * TOLERANCE) {
            judgement->outcome = OUTCOME_REGRESSED;
            text_printf(&judgement->reasons, "%s", figures[i].name);
            text_printf(&judgement->reasons, before > 0 ? " %+.1f%%" : "", 100 * (after / fmax(before, 1e-9) - 1));
            text_printf(&judgement->reasons, figures[i].of == load_ratio ? ": %.3f -> %.3f\n" : ": %.0f -> %.0f\n", before, after);
        }
    }
}

/* What keeps a side's records from counting, or NULL. */
static const char *fault_of(const json_t *records) {
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        if (!text_at_is(record, "status", "ok")) {
            return text_at_is(record, "status", "does-not-fit") ? "does not fit in memory" : "is wrong";
        }
        if (!record_is_timed(record) || (json_object_get(record, "strategy") && !flag_at(record, "verified"))) {
            return flag_at(record, "predicted") ? "is a prediction, so unverified" : "is unverified";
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
        text_printf(&judgement.reasons, "the %s result %s\n", fault_of(new) ? "new" : "old", fault_of(fault_of(new) ? new : old));
    } else if (json_array_size(old) == 0) {
        judgement.outcome = OUTCOME_NEW;
    } else {
        judgement.outcome = OUTCOME_SAME;
        judge_time(&judgement, sides, threshold);
        for (size_t i = 0; i < json_array_size(new) && (i == 0 || judgement.outcome != OUTCOME_REGRESSED); i++) {
            judge_exact_figures(&judgement, json_array_get(old, 0), json_array_get(new, i));
        }
    }
    return judgement;
}
