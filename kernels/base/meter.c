#include "kernels/base/meter.h"

#include <omp.h>

const char *const phase_names[PHASES] = {"detect", "plan",  "filter", "partition", "exchange",
                                         "build",  "probe", "settle", "wait"};

Meter meter_start(PhaseHook *hook, void *context) {
    return (Meter){.phase = PHASE_NONE, .hook = hook, .context = context};
}

void meter_enter(Meter *meter, Phase phase) {
    int thread = omp_get_thread_num();
    if (meter->hook) {
        meter->hook(meter->context, thread, phase);
    }
    if (thread == 0) {
        double now = omp_get_wtime();
        if (meter->phase != PHASE_NONE) {
            meter->seconds[meter->phase] += now - meter->since;
        }
        meter->phase = phase;
        meter->since = now;
    }
}

void meter_enter_all(Meter *meter, Phase phase) {
    if (!meter->hook) {
        meter_enter(meter, phase);
        return;
    }
#pragma omp parallel
    meter_enter(meter, phase);
}
