#include "harness/calibrate/trials.h"

#include "harness/results/samples.h"
#include "kernels/base/numbers.h"

#include <omp.h>
#include <time.h>

JoinSpec trial_spec(const TrialSet *trials, uint32_t nodes, const Strategy *strategy) {
    return (JoinSpec){.strategy = strategy,
                      .broadcast_side = SIDES,
                      .memory_limit = 64 * MIB + trials->rows * TRIAL_RESERVED_ROW_BYTES,
                      .machine = trials->machine,
                      .schedule = exchange_schedule((Schedule){0}, nodes, true, &trials->machine),
                      .speeds = speeds_nominal(trials->machine.threads)};
}

/* Measures thread CPU time, which unlike a Meter's does not advance while another process has
 * the core. */
typedef struct {
    double seconds[PHASES + 1];
    Phase phase;
    double since;
} Stopwatch;

static void turn_to(void *context, int thread, Phase phase) {
    Stopwatch *watch = context;
    if (thread == 0 && phase != watch->phase) {
        struct timespec time;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
        double now = (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
        watch->seconds[watch->phase] += now - watch->since;
        watch->phase = phase;
        watch->since = now;
    }
}

void trial_time(const TrialSet *trials, TrialRun *run, void *context, double seconds[PHASES]) {
    Samples samples[PHASES] = {0};
    run(context, NULL, NULL);
    bool is_late = cluster_slowest(trials->cluster, omp_get_wtime() - trials->deadline) > 0;
    for (int repetition = 0; repetition < (is_late ? 1 : trials->repetitions); repetition++) {
        Stopwatch watch = {.phase = PHASE_NONE};
        run(context, turn_to, &watch);
        for (Phase phase = 0; phase < PHASES; phase++) {
            LIST_ADD(&samples[phase], watch.seconds[phase]);
        }
    }
    uint64_t nanoseconds[PHASES];
    for (Phase phase = 0; phase < PHASES; phase++) {
        nanoseconds[phase] = (uint64_t)(1e9 * samples_take_median(&samples[phase]));
    }
    cluster_max(trials->cluster, nanoseconds, PHASES);
    for (Phase phase = 0; phase < PHASES; phase++) {
        seconds[phase] = 1e-9 * (double)nanoseconds[phase];
    }
}

double trial_work_seconds(const double seconds[PHASES]) {
    double sum = 0;
    for (Phase phase = 0; phase < PHASES; phase++) {
        sum += phase_is_work(phase) ? seconds[phase] : 0;
    }
    return sum;
}

void trial_count(const TrialSet *trials, const StepCounts *counts, Phase phase,
                 Equation *equation) {
    for (const StepCount *item = counts->items; item < counts->items + counts->count; item++) {
        if (phase == PHASE_NONE || item->phase == phase) {
            equation->counts[item->step] += step_count_per_thread(item, trials->machine.threads);
        }
    }
}
