#include "harness/calibrate/calibration.h"

#include "harness/calibrate/bandwidth.h"
#include "harness/calibrate/fabric.h"
#include "harness/calibrate/links.h"
#include "harness/calibrate/trials.h"
#include "harness/host/host_memory.h"
#include "harness/host/system_file.h"
#include "kernels/base/format.h"
#include "kernels/base/messages.h"
#include "kernels/base/numbers.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { REPETITIONS = 3 }; /* of each trial */

/* Bounds on the rows of a rank's trials. The upper one is per thread, and far exceeds any cache. */
static const uint64_t FEWEST_ROWS = 8 * KIB, BRIEF_ROWS = 256 * KIB, MOST_ROWS = 4 * MIB;

static Calibration describe_launch(const Cluster *cluster, const Pinning *pinning,
                                   Transport transport) {
    Calibration calibration = {speeds_nominal(1), .ranks = (uint32_t)cluster->size};
    uint64_t sharers = (uint64_t)cluster->link_sharers;
    cluster_max(cluster, &sharers, 1);
    calibration.speeds.machine = pinning->machine;
    calibration.speeds.threads_per_core = fmax(pinning->threads_per_core, 1);
    calibration.speeds.ranks_per_host = (uint32_t)sharers;
    calibration.transport = exchange_schedule((Schedule){.transport = transport}, calibration.ranks,
                                              cluster->shares_memory, &pinning->machine)
                                .transport;
    snprintf(calibration.exchange, sizeof calibration.exchange, "%s",
             registry_exchange_name(cluster->registry, calibration.transport));
    return calibration;
}

static Link measure_link(const Cluster *cluster, const Calibration *calibration, bool one_host,
                         uint64_t most_bytes, double seconds) {
    const Speeds *speeds = &calibration->speeds;
    uint32_t sharers = one_host ? 1 : speeds->ranks_per_host;
    Schedule schedule = exchange_schedule((Schedule){.transport = calibration->transport},
                                          (uint32_t)cluster->size, one_host, &speeds->machine);
    schedule.round_bytes = min_u64(schedule.round_bytes, most_bytes);
    return link_measure(cluster, sharers, schedule, seconds);
}

static void measure_links(Calibration *calibration, const Cluster *cluster, uint64_t most_bytes,
                          double seconds) {
    Speeds *speeds = &calibration->speeds;
    Cluster host = cluster_host(cluster);
    if (calibration_spans_hosts(calibration)) {
        speeds->network = measure_link(cluster, calibration, false, most_bytes, seconds);
    }
    /* Emulated hosts have no communicator of their own. */
    calibration->knows_memory = host.size > 1 && host.size == cluster->link_sharers;
    if (calibration->knows_memory) {
        speeds->memory = measure_link(&host, calibration, true, most_bytes, seconds / 4);
        speeds->memory.slack = 0; /* the cores do the copying, so no pause is made up for */
    }
    /* Hosts differ a little, and all ranks must plan alike. */
    cluster_broadcast(cluster, calibration, sizeof *calibration, 0);
}

/* Measures an even all-to-all on the first 2, 4, ... hosts, short of all. The others sleep. */
static void measure_fabric(Calibration *calibration, const Cluster *cluster, double seconds) {
    uint32_t all = calibration_hosts(calibration);
    double two_way_seconds[MOST_FABRIC_POINTS] = {0};
    for (uint32_t hosts = 2; hosts < all; hosts *= 2) {
        Cluster some;
        if (cluster_first_hosts(cluster, (int)hosts, &some)) {
            Link link = measure_link(&some, calibration, false, UINT64_MAX, seconds);
            two_way_seconds[calibration->fabric_points] = link_two_way_seconds(&link);
            cluster_close(&some);
        }
        cluster_sleeping_barrier(cluster);
        calibration->fabric[calibration->fabric_points++].hosts = hosts;
    }
    calibration->fabric[calibration->fabric_points++].hosts = all;
    cluster_broadcast(cluster, two_way_seconds, sizeof two_way_seconds, 0);
    fabric_fit(calibration, two_way_seconds);
}

/* The model's error over the trials and their phases, as a fraction of their total time. */
static double misfit(const Equations *equations, const double step_seconds[STEPS]) {
    double missed = 0;
    double total = 0;
    for (size_t i = 0; i < equations->count; i++) {
        const Equation *equation = &equations->items[i];
        missed += fabs(equation_seconds(equation, step_seconds) - equation->seconds);
        total += equation->seconds;
    }
    return total > 0 ? missed / total : 0;
}

/* Returns the seconds that it took. */
static double measure_cores(Calibration *calibration, TrialSet trials, bool with_queries) {
    double start = omp_get_wtime();
    /* Threads split work unevenly when they share a core or have little to do. The trials then
     * run on one thread. */
    int threads = trials.machine.threads;
    trials.machine.threads =
        calibration->speeds.threads_per_core > 1 || trials.is_brief ? 1 : threads;
    omp_set_num_threads(trials.machine.threads);
    trials_of_joins(&trials);
    if (with_queries) {
        trials_of_queries(&trials);
    }
    omp_set_num_threads(threads);
    Speeds fitted = speeds_nominal(1);
    fit_rates(&trials.equations, fitted.step_seconds);
    memcpy(calibration->speeds.step_seconds, fitted.step_seconds, sizeof fitted.step_seconds);
    calibration->misfit = misfit(&trials.equations, fitted.step_seconds);
    calibration->trial_rows = trials.rows;
    free(trials.equations.items);
    return cluster_slowest(trials.cluster, omp_get_wtime() - start);
}

/* The seconds of a full exchange round, by which measurements of a link are compared. */
static double round_seconds(const Link *link) {
    return link_two_way_seconds(link) * (double)(128 * KIB) + link->call * link->latency;
}

static Link middle_link(Link a, Link b, Link c) {
    bool a_is_quicker = round_seconds(&a) < round_seconds(&b);
    Link low = a_is_quicker ? a : b;
    Link high = a_is_quicker ? b : a;
    return round_seconds(&c) < round_seconds(&low)    ? low
           : round_seconds(&c) > round_seconds(&high) ? high
                                                      : c;
}

/* A trial touches at most TRIAL_ROW_BYTES per row, but reserves several times as much address
 * space. */
static uint64_t rows_that_fit(const Cluster *cluster) {
    uint64_t addresses = host_memory_address_room() / 2 / TRIAL_RESERVED_ROW_BYTES;
    cluster_min(cluster, &addresses, 1);
    return min_u64(host_memory_share(cluster) / 2 / TRIAL_ROW_BYTES, addresses);
}

Calibration calibrate_fully(const Cluster *cluster, const Pinning *pinning, Transport transport,
                            double seconds) {
    enum { TO_FIRST_TRY = 64, USUAL_SECONDS = 15, TO_LINKS = 24 };
    double start = omp_get_wtime();
    Calibration calibration = describe_launch(cluster, pinning, transport);
    Speeds *speeds = &calibration.speeds;
    progress("measuring the cores and links");
    run_queue_longest_wait();
    /* The links are measured at three separate times, so that a brief disturbance does not
     * affect the result. */
    measure_links(&calibration, cluster, UINT64_MAX, seconds / TO_LINKS);
    Speeds early = *speeds;
    double link_seconds = omp_get_wtime() - start;

    /* A small first run shows how many rows fit in the time. */
    uint64_t most = min_u64(MOST_ROWS * (uint64_t)pinning->machine.threads, rows_that_fit(cluster));
    uint64_t first = (uint64_t)((double)most / TO_FIRST_TRY * fmin(seconds / USUAL_SECONDS, 1));
    TrialSet trials = {cluster, pinning->machine, max_u64(first, FEWEST_ROWS),
                       .repetitions = REPETITIONS, .deadline = start + seconds - link_seconds};
    double taken = measure_cores(&calibration, trials, true);
    measure_links(&calibration, cluster, UINT64_MAX, seconds / TO_LINKS);
    Speeds later = *speeds;
    double left = -cluster_slowest(cluster, omp_get_wtime() - trials.deadline);
    double rows = fmin((double)trials.rows * left / taken, (double)most);
    if (rows > (double)trials.rows) {
        trials.rows = (uint64_t)rows;
        measure_cores(&calibration, trials, true);
    }
    measure_links(&calibration, cluster, UINT64_MAX, seconds / TO_LINKS);
    speeds->network = middle_link(early.network, later.network, speeds->network);
    speeds->memory = middle_link(early.memory, later.memory, speeds->memory);
    if (calibration_spans_hosts(&calibration)) {
        measure_fabric(&calibration, cluster, seconds / TO_LINKS);
    }
    speeds->memory_bandwidth =
        speeds->ranks_per_host *
        bandwidth_measure(cluster, &pinning->machine, rows_that_fit(cluster) * TRIAL_ROW_BYTES);
    calibration.bandwidth_cores = speeds_host_cores(speeds, calibration.ranks);
    calibration.queued_share =
        cluster_slowest(cluster, run_queue_longest_wait() / (omp_get_wtime() - start));
    return calibration;
}

Status calibration_check(const Calibration *calibration, Error *error) {
    /* Shared memory has a latency of about a microsecond, and the model fits undisturbed trials
     * to about 10%. */
    static const double LEAST_CORE_SHARE = 0.7, MOST_MEMORY_LATENCY = 200e-6, MOST_MISFIT = 0.5;
    const Speeds *speeds = &calibration->speeds;
    char *fault = NULL;
    /* Waiting for the launch's own threads on an oversubscribed core is expected. */
    if ((1 - calibration->queued_share) * ceil(speeds->threads_per_core) < LEAST_CORE_SHARE) {
        fault = memory_printf("a thread waited for its core for %.0f%% of the time",
                              100 * calibration->queued_share);
    } else if (calibration->knows_memory && speeds->memory.latency > MOST_MEMORY_LATENCY) {
        fault = memory_printf("a message through shared memory took %s",
                              format_seconds(speeds->memory.latency).text);
    } else if (!(calibration->misfit <= MOST_MISFIT)) {
        fault =
            memory_printf("the rates miss the trials' times by %.0f%%", 100 * calibration->misfit);
    }
    if (fault) {
        error_set(error, STATUS_WRONG,
                  "the calibration is not plausible, and is not stored: %s. Calibrate on idle "
                  "hosts, with a core for each thread",
                  fault);
    }
    free(fault);
    return error->status;
}

Calibration calibrate_briefly(const Cluster *cluster, const Pinning *pinning, Transport transport,
                              JobSize job) {
    static struct {
        Calibration calibration;
        bool has_query;
    } latest;
    uint64_t wanted =
        min_u64(min_u64(job.rows / (uint64_t)cluster->size / 8, rows_that_fit(cluster) / 2),
                job.memory_limit / 2 / TRIAL_ROW_BYTES);
    uint64_t rows = clamp_u64((uint64_t)1 << bits_for(wanted), FEWEST_ROWS, BRIEF_ROWS);
    Calibration calibration = describe_launch(cluster, pinning, transport);
    uint64_t is_known = latest.calibration.transport == calibration.transport &&
                        latest.calibration.trial_rows == rows &&
                        latest.has_query >= job.has_query &&
                        latest.calibration.ranks == (uint32_t)cluster->size &&
                        latest.calibration.speeds.machine.threads == pinning->machine.threads;
    cluster_min(cluster, &is_known, 1);
    if (!is_known) {
        calibration.is_brief = true;
        measure_cores(
            &calibration,
            (TrialSet){cluster, pinning->machine, rows, true, REPETITIONS, .deadline = INFINITY},
            job.has_query);
        measure_links(&calibration, cluster, rows * sizeof(Row),
                      0.1 * (double)rows / (double)BRIEF_ROWS);
        latest.calibration = calibration;
        latest.has_query = job.has_query;
    }
    return latest.calibration;
}
