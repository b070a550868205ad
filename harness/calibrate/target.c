#include "harness/calibrate/target.h"

#include "kernels/base/numbers.h"
#include "kernels/base/text.h"
#include "mpi/relation/table.h"

#include <stdio.h>
#include <stdlib.h>

TargetOptions target_options_new(void) {
    return (TargetOptions){.gigabits = -1, .microseconds = -1};
}

/* A launch on one host says nothing about a cluster's ranks per host, so its layout applies only
 * to itself. */
static bool is_laid_out_as_launched(const Calibration *calibration, const TargetOptions *given,
                                    uint32_t nodes) {
    return calibration_spans_hosts(calibration) ||
           (nodes <= calibration->ranks && given->gigabits < 0 && given->microseconds < 0);
}

static uint32_t ranks_per_host(const Calibration *calibration, const TargetOptions *given,
                               uint32_t nodes) {
    return given->ranks_per_host                                ? (uint32_t)given->ranks_per_host
           : is_laid_out_as_launched(calibration, given, nodes) ? calibration->speeds.ranks_per_host
                                                                : 1;
}

static void describe_assumptions(Target *target, const Calibration *calibration,
                                 const TargetOptions *given, uint32_t nodes) {
    const Speeds *speeds = &target->speeds;
    Text text = {0};
    if (calibration->is_brief && calibration->ranks > 1) {
        text_printf(&text, "; this launch's cores and links, measured briefly");
    } else if (calibration->is_brief) {
        text_printf(&text, "; nodes with %d of this machine's cores, measured briefly",
                    speeds->machine.threads);
    }
    if (speeds->threads_per_core < calibration->speeds.threads_per_core) {
        text_printf(&text, "; a core for each thread");
    }
    bool lacks_network = nodes > speeds->ranks_per_host && !calibration_spans_hosts(calibration);
    if (lacks_network && !given->ranks_per_host) {
        text_printf(&text, "; a host for each node");
    }
    if (lacks_network && given->gigabits < 0) {
        text_printf(&text, "; links of %g Gbit/s", link_gigabits(&speeds->network));
    }
    if (lacks_network && given->microseconds < 0) {
        text_printf(&text, "; a latency of %g microseconds", 1e6 * speeds->network.latency);
    }
    if (speeds->ranks_per_host > 1 && nodes > 1 && !calibration->knows_memory) {
        text_printf(&text, "; %g Gbit/s within a host", link_gigabits(&speeds->memory));
    }
    snprintf(target->assumed, sizeof target->assumed, "%s", text.data ? text.data + 2 : "");
    free(text.data);
}

static void take_given_links(Speeds *speeds, const TargetOptions *given) {
    if (given->gigabits > 0) {
        speeds->network.byte_seconds = 8e-9 / given->gigabits;
    }
    if (given->microseconds >= 0) {
        speeds->network.latency = 1e-6 * given->microseconds;
    }
}

static Speeds nominal_speeds(const Machine *machine, const TargetOptions *given) {
    Speeds speeds = speeds_nominal(machine->threads);
    speeds.machine = *machine;
    speeds.ranks_per_host = given->ranks_per_host ? (uint32_t)given->ranks_per_host : 1;
    take_given_links(&speeds, given);
    return speeds;
}

Target target_of(const Calibration *calibration, const TargetOptions *given, uint32_t nodes) {
    Target target = {.speeds = calibration->speeds};
    Speeds *speeds = &target.speeds;
    speeds->ranks_per_host = ranks_per_host(calibration, given, nodes);
    /* Oversubscription applies only to the very launch that was measured. */
    if (calibration->is_for_other_cores || nodes != calibration->ranks ||
        speeds->ranks_per_host != calibration->speeds.ranks_per_host ||
        !is_laid_out_as_launched(calibration, given, nodes)) {
        speeds->threads_per_core = 1;
    }
    take_given_links(speeds, given);
    target.repeatable = calibration->is_brief ? nominal_speeds(&speeds->machine, given) : *speeds;
    target.advice = target.repeatable;
    if (calibration->is_brief) {
        target.advice.machine = speeds_nominal(speeds->machine.threads).machine;
    }
    describe_assumptions(&target, calibration, given, nodes);
    return target;
}
