#include "mpi/plan/cost/speeds.h"

#define NAME_STEP(step, name, phase, nanoseconds) name,
#define PLACE_STEP(step, name, phase, nanoseconds) phase,
#define PRICE_STEP(step, name, phase, nanoseconds) (nanoseconds) * 1e-9,

const char *const step_names[STEPS] = {EACH_STEP(NAME_STEP)};
const Phase step_phases[STEPS] = {EACH_STEP(PLACE_STEP)};

Speeds speeds_nominal(int threads) {
    return (Speeds){.step_seconds = {EACH_STEP(PRICE_STEP)},
                    .machine = {threads, MIB, 32 * MIB},
                    .threads_per_core = 1,
                    .network = {8e-9 / 10, .duplex = 0.05, .latency = 10e-6, .hop = 1, .call = 3},
                    .memory = {8e-9 / 80, .duplex = 0.2, .latency = 1e-6, .hop = 1, .call = 3},
                    .ranks_per_host = 1};
}

double speeds_row_seconds(const Speeds *speeds) {
    const double *seconds = speeds->step_seconds;
    return (seconds[STEP_SCAN] + seconds[STEP_ROUTE] + seconds[STEP_FAN_OUT] +
            seconds[STEP_PARTITION] +
            (seconds[STEP_BUILD] + seconds[STEP_PROBE] + seconds[STEP_OUTPUT]) / 2) /
           speeds->machine.threads;
}
