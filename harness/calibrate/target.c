#include "harness/calibrate/target.h"

#include "harness/calibrate/fabric.h"
#include "kernels/base/numbers.h"
#include "kernels/base/text.h"
#include "mpi/relation/table.h"

#include <math.h>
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

static uint32_t host_count(const Speeds *speeds, uint32_t nodes) {
    return (uint32_t)divide_up(nodes, speeds->ranks_per_host);
}

/* More cores than were measured may draw more from memory. */
static bool has_measured_bandwidth(const Calibration *calibration, const Speeds *speeds,
                                   uint32_t nodes) {
    return speeds_host_cores(speeds, nodes) <= calibration->bandwidth_cores;
}

static void describe_network(Text *text, const Speeds *speeds, const Calibration *calibration,
                             const TargetOptions *given, uint32_t hosts) {
    bool lacks_network = !calibration_spans_hosts(calibration);
    if (lacks_network && !given->ranks_per_host) {
        text_printf(text, "; a host for each node");
    }
    if (lacks_network && given->gigabits < 0) {
        text_printf(text, "; links of %g Gbit/s", link_gigabits(&speeds->network));
    }
    if (lacks_network && given->microseconds < 0) {
        text_printf(text, "; a latency of %g microseconds", 1e6 * speeds->network.latency);
    }
    if (hosts > calibration_hosts(calibration) && given->oversubscription == 0 &&
        speeds->congestion > 1) {
        text_printf(text, "; a fabric that slows an all-to-all by a factor of %.2g",
                    speeds->congestion);
    }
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
    /* A few cores cannot use up the assumed bandwidth. */
    enum { FEW_CORES = 8 };
    if (given->memory_bandwidth == 0 && !has_measured_bandwidth(calibration, speeds, nodes) &&
        speeds_host_cores(speeds, nodes) > FEW_CORES) {
        text_printf(&text, "; a memory bandwidth of %.0f GB/s a host",
                    1e-9 * speeds->memory_bandwidth);
    }
    if (nodes > speeds->ranks_per_host) {
        describe_network(&text, speeds, calibration, given, host_count(speeds, nodes));
    }
    if (speeds->ranks_per_host > 1 && nodes > 1 && !calibration->knows_memory) {
        text_printf(&text, "; %g Gbit/s within a host", link_gigabits(&speeds->memory));
    }
    snprintf(target->assumed, sizeof target->assumed, "%s", text.data ? text.data + 2 : "");
    free(text.data);
}

static void take_given(Speeds *speeds, const TargetOptions *given) {
    if (given->gigabits > 0) {
        speeds->network.byte_seconds = 8e-9 / given->gigabits;
    }
    if (given->microseconds >= 0) {
        speeds->network.latency = 1e-6 * given->microseconds;
    }
    if (given->oversubscription > 0) {
        speeds->congestion = given->oversubscription;
    }
    if (given->memory_bandwidth > 0) {
        speeds->memory_bandwidth = 1e9 * given->memory_bandwidth;
    }
}

static Speeds nominal_speeds(const Machine *machine, const TargetOptions *given) {
    Speeds speeds = speeds_nominal(machine->threads);
    speeds.machine = *machine;
    speeds.ranks_per_host = given->ranks_per_host ? (uint32_t)given->ranks_per_host : 1;
    take_given(&speeds, given);
    return speeds;
}

static Uncertainty uncertainty_of(const Calibration *calibration, const TargetOptions *given,
                                  const Speeds *speeds, uint32_t nodes) {
    /* The first is an error of 30% either way. */
    static const double MEASURED_CORES = 1.7, OTHER_CORES = 2.5;
    bool are_measured = !calibration->is_brief && !calibration->is_for_other_cores &&
                        speeds_host_cores(speeds, nodes) <=
                            speeds_host_cores(&calibration->speeds, calibration->ranks);
    return (Uncertainty){are_measured ? MEASURED_CORES : OTHER_CORES,
                         given->gigabits > 0
                             ? UNMEASURED_NETWORK
                             : fabric_uncertainty(calibration, host_count(speeds, nodes))};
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
    if (!has_measured_bandwidth(calibration, speeds, nodes)) {
        speeds->memory_bandwidth =
            fmax(speeds->memory_bandwidth, speeds_nominal(1).memory_bandwidth);
    }
    speeds->congestion = fabric_congestion(calibration, host_count(speeds, nodes));
    speeds->uncertainty = uncertainty_of(calibration, given, speeds, nodes);
    take_given(speeds, given);
    target.repeatable = target.advice = *speeds;
    if (calibration->is_brief) {
        target.repeatable = target.advice = nominal_speeds(&speeds->machine, given);
        target.repeatable.congestion = speeds->congestion;
        target.advice.machine = speeds_nominal(speeds->machine.threads).machine;
    }
    describe_assumptions(&target, calibration, given, nodes);
    return target;
}
