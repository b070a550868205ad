/* Repetitions within a round share their pages and their neighbours' load, so they agree far better
 * than two runs do. The unit of evidence is therefore a round, by its median. Interference only
 * ever adds time, so a side is represented by its faster rounds.
 *
 * Two witnesses that do not depend on the build tell of the machine. The run queue shows other work
 * on our cores. The copy yardstick shows states that last for minutes, as when a hypervisor moves
 * its processors apart. Where enough rounds were left alone and in one state, only those are
 * compared. Otherwise the change is known only within bounds, and a verdict must hold for both. */
#include "harness/regress/gate.h"

#include "harness/results/figures.h"
#include "kernels/base/format.h"
#include "kernels/base/numbers.h"

#include <math.h>
#include <stdlib.h>

enum { ENOUGH_ROUNDS = 5 };

static const double SIGNIFICANCE_Z = 1.5; /* low, since the threshold does most of the guarding */
static const double CACHED_COPY_SECONDS = 0.0005; /* a shorter copy varies by itself */

/* What one round says. */
typedef struct {
    double seconds;
    double least_seconds; /* had it been left alone */
    double copy_seconds;
    bool is_quiet;
} RoundTimes;

typedef LIST(RoundTimes) Readings;

/* By the round's quiet repetitions, or else by its fastest. */
static RoundTimes read_round(const Benchmark *benchmark, size_t first, size_t count,
                             double copy_seconds) {
    const Timing *timing = &benchmark->timing;
    /* At worst each thread waited as long, and at another time. */
    double threads = (double)benchmark->ranks * (double)benchmark->threads;
    Samples quiet = {0};
    double least = INFINITY;
    double most = INFINITY;
    for (size_t i = first; i < first + count; i++) {
        double seconds = timing->seconds.items[i];
        double queued = i < timing->queued_seconds.count ? timing->queued_seconds.items[i] : 0;
        if (queued <= QUIET_SHARE * seconds) {
            LIST_ADD(&quiet, seconds);
        }
        least = fmin(least, fmax(seconds - threads * queued, 0));
        /* One of several threads may have had time to spare, but a lone one had none. */
        most = fmin(most, threads == 1 && queued < seconds ? seconds - queued : seconds);
    }
    if (quiet.count) {
        double median = samples_take_median(&quiet);
        return (RoundTimes){median, median, copy_seconds, true};
    }
    return (RoundTimes){most, least, copy_seconds, false};
}

static Readings read_rounds(const Benchmarks *launches) {
    Readings readings = {0};
    for (size_t launch = 0; launch < launches->count; launch++) {
        const Timing *timing = &launches->items[launch]->timing;
        for (size_t index = 0, first = 0; first < timing->seconds.count; index++) {
            Round round = index < timing->rounds.count ? timing->rounds.items[index] : (Round){0};
            size_t left = timing->seconds.count - first;
            size_t count = round.repetitions ? min_u64(round.repetitions, left) : left;
            LIST_ADD(&readings,
                     read_round(launches->items[launch], first, count, round.copy_seconds));
            first += count;
        }
    }
    return readings;
}

/* The rounds of one side that are compared. */
typedef struct {
    Samples seconds, least_seconds, copy_seconds;
} ComparedRounds;

static void evidence_free(ComparedRounds *evidence) {
    free(evidence->seconds.items);
    free(evidence->least_seconds.items);
    free(evidence->copy_seconds.items);
}

/* With `like`, only the rounds whose copy took about as long as its did. */
static ComparedRounds pick(const Readings *readings, bool only_quiet, const RoundTimes *like) {
    ComparedRounds picked = {0};
    for (size_t i = 0; i < readings->count; i++) {
        const RoundTimes *own = &readings->items[i];
        if ((own->is_quiet || !only_quiet) &&
            (!like || copies_are_alike(own->copy_seconds, like->copy_seconds))) {
            LIST_ADD(&picked.seconds, own->seconds);
            LIST_ADD(&picked.least_seconds, own->least_seconds);
            LIST_ADD(&picked.copy_seconds, own->copy_seconds);
        }
    }
    return picked;
}

static size_t count_picked(const Readings *readings, const RoundTimes *like) {
    ComparedRounds picked = pick(readings, true, like);
    size_t count = picked.seconds.count;
    evidence_free(&picked);
    return count;
}

/* A round in the state that both sides saw most of, or NULL if they saw too little of any. */
static const RoundTimes *common_state(const Readings readings[2], size_t enough) {
    const RoundTimes *best = NULL;
    size_t most = enough - 1;
    for (size_t i = 0; i < readings[OLD].count; i++) {
        const RoundTimes *like = &readings[OLD].items[i];
        size_t shared =
            min_u64(count_picked(&readings[OLD], like), count_picked(&readings[NEW], like));
        best = shared > most ? like : best;
        most = max_u64(most, shared);
    }
    return best;
}

static double lower_quartile(Samples *samples) {
    samples_median(samples);
    return samples->count ? samples->items[(samples->count - 1) / 4] : 0;
}

/* Mann and Whitney's statistic, as a normal score: positive when `later` tends to be larger. */
static double rank_score(const Samples *earlier, const Samples *later) {
    double wins = 0;
    for (size_t i = 0; i < earlier->count; i++) {
        for (size_t j = 0; j < later->count; j++) {
            wins += (later->items[j] > earlier->items[i]) - (later->items[j] < earlier->items[i]);
        }
    }
    double pairs = (double)earlier->count * (double)later->count;
    return wins / 2 / sqrt(pairs * (double)(earlier->count + later->count + 1) / 12);
}

/* Both sides were left alone, and in the same state. */
static void judge_alike(Judgement *judgement, const ComparedRounds evidence[2], double threshold) {
    double change = judgement_change(judgement);
    bool is_real =
        fmax(1 + change, 1 / (1 + change)) > 1 + LAUNCH_NOISE ||
        fabs(rank_score(&evidence[OLD].seconds, &evidence[NEW].seconds)) >= SIGNIFICANCE_Z;
    if (change > threshold) {
        judgement->outcome = is_real ? OUTCOME_REGRESSED : OUTCOME_UNCLEAR;
        text_printf(&judgement->reasons, "time %+.0f%%%s", 100 * change,
                    is_real ? "" : ", but the rounds scatter as widely");
    } else if (change < -threshold && is_real) {
        judgement->outcome = OUTCOME_FASTER;
    }
}

static void judge_within_bounds(Judgement *judgement, ComparedRounds evidence[2],
                                double threshold) {
    double copies[] = {lower_quartile(&evidence[OLD].copy_seconds),
                       lower_quartile(&evidence[NEW].copy_seconds)};
    double state = copies[OLD] > 0 && copies[NEW] > 0 ? copies[NEW] / copies[OLD] : 1;
    double hidden = copies[OLD] < CACHED_COPY_SECONDS ? 1 : fmax(1, 1 / state / SAME_COPY);
    double least =
        lower_quartile(&evidence[NEW].least_seconds) / judgement->seconds[OLD] / fmax(1, state) - 1;
    double most =
        judgement->seconds[NEW] / lower_quartile(&evidence[OLD].least_seconds) * hidden - 1;
    if (least > fmax(threshold, LAUNCH_NOISE)) {
        judgement->outcome = OUTCOME_REGRESSED;
        text_printf(&judgement->reasons, "time %+.0f%%, or %+.0f%% allowing for the machine",
                    100 * judgement_change(judgement), 100 * least);
    } else if (most > threshold) {
        judgement->outcome = OUTCOME_UNCLEAR;
        text_printf(&judgement->reasons,
                    isinf(most) ? "the old run was too disturbed to show how time has changed"
                                : "time may have changed by anything from %+.0f%% to %+.0f%%",
                    100 * least, 100 * most);
    } else if (most < -fmax(threshold, LAUNCH_NOISE)) {
        judgement->outcome = OUTCOME_FASTER;
    }
    if (judgement->outcome == OUTCOME_UNCLEAR && !copies_are_alike(state, 1)) {
        text_printf(&judgement->reasons,
                    "; the machine was not the same: a plain copy took %s, and now %s",
                    format_seconds(copies[OLD]).text, format_seconds(copies[NEW]).text);
    }
}

static Judgement judge_readings(const Readings readings[2], double threshold) {
    size_t enough = clamp_u64(min_u64(readings[OLD].count, readings[NEW].count), 1, ENOUGH_ROUNDS);
    Judgement judgement = {.outcome = OUTCOME_SAME, .has_few_rounds = enough < ENOUGH_ROUNDS};
    threshold = judgement.has_few_rounds ? fmax(threshold, LAUNCH_NOISE) : threshold;
    const RoundTimes *state = common_state(readings, enough);
    size_t quiet[2];
    ComparedRounds evidence[2];
    for (size_t side = OLD; side <= NEW; side++) {
        quiet[side] = count_picked(&readings[side], NULL);
        evidence[side] = pick(&readings[side], quiet[side] >= enough, state);
        judgement.seconds[side] = lower_quartile(&evidence[side].seconds);
    }
    bool were_left_alone = min_u64(quiet[OLD], quiet[NEW]) >= enough;
    if (were_left_alone && copies_are_alike(lower_quartile(&evidence[OLD].copy_seconds),
                                            lower_quartile(&evidence[NEW].copy_seconds))) {
        judge_alike(&judgement, evidence, threshold);
    } else {
        judge_within_bounds(&judgement, evidence, threshold);
    }
    if (judgement.outcome == OUTCOME_UNCLEAR && !were_left_alone) {
        text_printf(&judgement.reasons,
                    "; other work took the cores in %zu of %zu old and %zu of %zu new rounds",
                    readings[OLD].count - quiet[OLD], readings[OLD].count,
                    readings[NEW].count - quiet[NEW], readings[NEW].count);
    }
    evidence_free(&evidence[OLD]);
    evidence_free(&evidence[NEW]);
    return judgement;
}

LaunchTime gate_launch_time(const Benchmark *record) {
    Readings readings = read_rounds(&(Benchmarks){&record, 1, 1});
    size_t enough = clamp_u64(readings.count, 1, ENOUGH_ROUNDS);
    ComparedRounds evidence = pick(&readings, count_picked(&readings, NULL) >= enough,
                                   common_state((Readings[]){readings, readings}, enough));
    Samples *rounds = &evidence.seconds;
    LaunchTime time = {lower_quartile(rounds),
                       .copy_seconds = lower_quartile(&evidence.copy_seconds)};
    if (rounds->count) {
        time.range = (Interval){rounds->items[0], .high = rounds->items[rounds->count - 1]};
    }
    evidence_free(&evidence);
    free(readings.items);
    return time;
}

double gate_phase_seconds(const Benchmarks *launches, Phase phase) {
    Samples seconds = {0};
    for (size_t i = 0; i < launches->count; i++) {
        LIST_ADD(&seconds, rounds_phase_seconds(launches->items[i], phase));
    }
    return samples_take_median(&seconds);
}

/* Waiting only reflects another rank's work, so it is never the one named. */
Phase gate_slower_phase(const Benchmarks *faster, const Benchmarks *slower) {
    Phase worst = PHASE_NONE;
    double most = 0;
    for (Phase phase = 0; phase < PHASE_WAIT; phase++) {
        double added = gate_phase_seconds(slower, phase) - gate_phase_seconds(faster, phase);
        worst = added > most ? phase : worst;
        most = fmax(most, added);
    }
    return worst;
}

static void blame_phase(Judgement *judgement, const Benchmarks sides[2]) {
    Phase worst = gate_slower_phase(&sides[OLD], &sides[NEW]);
    if (worst != PHASE_NONE) {
        text_printf(&judgement->reasons, ", most of it in %s: %s -> %s", phase_names[worst],
                    format_seconds(gate_phase_seconds(&sides[OLD], worst)).text,
                    format_seconds(gate_phase_seconds(&sides[NEW], worst)).text);
    }
}

static Judgement judge_pooled(const Benchmarks sides[2], double threshold) {
    Readings readings[2] = {read_rounds(&sides[OLD]), read_rounds(&sides[NEW])};
    Judgement judgement = judge_readings(readings, threshold);
    if (judgement.outcome == OUTCOME_REGRESSED) {
        blame_phase(&judgement, sides);
    }
    text_printf(&judgement.reasons, "%s", judgement.reasons.length ? "\n" : "");
    free(readings[OLD].items);
    free(readings[NEW].items);
    return judgement;
}

/* In the pool, one launch's fast rounds hide another's slow ones, so each is also judged alone. */
static Judgement judge_each_launch(const Benchmarks sides[2], double threshold) {
    Judgement worst = {.outcome = OUTCOME_SAME};
    size_t slow = 0;
    size_t regressed = 0;
    for (size_t i = 0; i < sides[NEW].count; i++) {
        Judgement own =
            judge_pooled((Benchmarks[]){sides[OLD], {sides[NEW].items + i, 1, 1}}, threshold);
        bool is_slow = own.outcome >= OUTCOME_UNCLEAR && judgement_change(&own) > threshold;
        bool is_worst = is_slow && own.outcome > worst.outcome;
        slow += is_slow;
        regressed += own.outcome == OUTCOME_REGRESSED;
        free(is_worst ? worst.reasons.data : own.reasons.data);
        worst = is_worst ? own : worst;
    }
    /* A minority is excused if the machine can explain it. */
    worst.outcome = 2 * regressed >= sides[NEW].count           ? OUTCOME_REGRESSED
                    : regressed || 2 * slow >= sides[NEW].count ? OUTCOME_UNCLEAR
                                                                : OUTCOME_SAME;
    text_printf(&worst.reasons,
                "that is one launch's time; %zu of the %zu new launches were slow\n", slow,
                sides[NEW].count);
    return worst;
}

Judgement gate_judge_time(const Benchmarks sides[2], double threshold) {
    Judgement pooled = judge_pooled(sides, threshold);
    if (sides[NEW].count == 1) {
        return pooled;
    }
    Judgement alone = judge_each_launch(sides, fmax(threshold, LAUNCH_NOISE));
    free(alone.outcome > pooled.outcome ? pooled.reasons.data : alone.reasons.data);
    return alone.outcome > pooled.outcome ? alone : pooled;
}
