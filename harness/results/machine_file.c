#include "harness/results/machine_file.h"

#include "harness/results/json.h"
#include "kernels/base/numbers.h"
#include "kernels/base/text.h"
#include "mpi/relation/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    double gigabits, duplex, latency_microseconds, hop_latencies, call_latencies,
        slack_microseconds, message_microseconds;
    bool has_message_microseconds;
} LinkRecord;

typedef struct {
    char *step;
    double nanoseconds;
} RateRecord;

typedef struct {
    uint64_t ranks, ranks_per_host, threads, private_cache, shared_cache, trial_rows;
    double threads_per_core, misfit, memory_bandwidth;
    LinkRecord network, shared_memory;
    bool has_network, has_shared_memory;
    char *exchange;
    LIST(RateRecord) rates;
    LIST(FabricPoint) fabric;
} MachineRecord;

/* The bounds are far from any machine, and keep every time finite. */
static bool is_within(double value, double least) {
    return value >= least && value <= 1e9;
}

static const char *link_damage(const void *loaded) {
    const LinkRecord *link = loaded;
    return !is_within(link->gigabits, 1e-9)            ? "gigabits"
           : !is_within(link->duplex, 0)               ? "duplex"
           : !is_within(link->latency_microseconds, 0) ? "latency_microseconds"
           : !is_within(link->hop_latencies, 0)        ? "hop_latencies"
           : !is_within(link->call_latencies, 0)       ? "call_latencies"
           : !is_within(link->slack_microseconds, 0)   ? "slack_microseconds"
           : !is_within(link->message_microseconds, 0) ? "message_microseconds"
                                                       : NULL;
}

static const char *rate_damage(const void *rate) {
    return is_within(((const RateRecord *)rate)->nanoseconds, 0) ? NULL : "nanoseconds";
}

static bool counts_up_to(uint64_t count, uint64_t most) {
    return count >= 1 && count <= most;
}

static bool is_fabric_sound(const MachineRecord *machine) {
    const FabricPoint *points = machine->fabric.items;
    bool is_sound = machine->fabric.count <= (machine->has_network ? MOST_FABRIC_POINTS : 0);
    for (size_t i = 0; i < machine->fabric.count; i++) {
        is_sound &=
            points[i].hosts > (i ? points[i - 1].hosts : 1) && is_within(points[i].congestion, 1);
    }
    return is_sound;
}

static const char *machine_damage(const void *loaded) {
    const MachineRecord *machine = loaded;
    return !counts_up_to(machine->ranks, INT32_MAX)                             ? "ranks"
           : !counts_up_to(machine->ranks_per_host, machine->ranks)             ? "ranks_per_host"
           : !counts_up_to(machine->threads, MAX_THREADS)                       ? "threads"
           : !counts_up_to(machine->private_cache / KIB, MIB)                   ? "private_cache"
           : machine->shared_cache > KIB * GIB                                  ? "shared_cache"
           : !is_within(machine->threads_per_core, 1)                           ? "threads_per_core"
           : machine->has_network != (machine->ranks > machine->ranks_per_host) ? "network"
           : !is_fabric_sound(machine)                                          ? "fabric"
           : machine->memory_bandwidth != 0 && !is_within(machine->memory_bandwidth, 1e-9)
               ? "memory_bandwidth"
               : NULL;
}

// clang-format off
static const Schema LINK = {STRUCT_OF(LinkRecord,
    {FIELD(LinkRecord, gigabits)},
    {FIELD(LinkRecord, duplex)},
    {FIELD(LinkRecord, latency_microseconds)},
    {FIELD(LinkRecord, hop_latencies)},
    {FIELD(LinkRecord, call_latencies)},
    {FIELD(LinkRecord, slack_microseconds)},
    {FIELD(LinkRecord, message_microseconds), FLAGGED_BY(LinkRecord, has_message_microseconds)}),
    .fault = link_damage};

static const Schema FABRIC_POINT = {STRUCT_OF(FabricPoint,
    {FIELD(FabricPoint, hosts)},
    {FIELD(FabricPoint, congestion)})};

static const Schema RATE = {STRUCT_OF(RateRecord,
    {FIELD(RateRecord, step)},
    {FIELD(RateRecord, nanoseconds)}), .fault = rate_damage};

static const Schema MACHINE = {STRUCT_OF(MachineRecord,
    {FIELD(MachineRecord, ranks)},
    {FIELD(MachineRecord, ranks_per_host)},
    {FIELD(MachineRecord, threads)},
    {FIELD(MachineRecord, threads_per_core)},
    {FIELD(MachineRecord, private_cache)},
    {FIELD(MachineRecord, shared_cache)},
    {FIELD(MachineRecord, memory_bandwidth), OPTIONAL},
    {FIELD_AS(MachineRecord, network, &LINK), FLAGGED_BY(MachineRecord, has_network)},
    {FIELD_AS(MachineRecord, fabric, LIST_OF(&FABRIC_POINT)), OPTIONAL},
    {FIELD_AS(MachineRecord, shared_memory, &LINK), FLAGGED_BY(MachineRecord, has_shared_memory)},
    {FIELD(MachineRecord, exchange), ADDED},
    {FIELD(MachineRecord, trial_rows), ADDED},
    {FIELD(MachineRecord, misfit), ADDED},
    {FIELD_AS(MachineRecord, rates, LIST_OF(&RATE))}), .fault = machine_damage};
// clang-format on

static LinkRecord record_of_link(const Link *link) {
    return (LinkRecord){link_gigabits(link), link->duplex,      1e6 * link->latency, link->hop,
                        link->call,          1e6 * link->slack, 1e6 * link->message, true};
}

/* Earlier files give no cost for a message. It is then the nominal one, within the latency. */
static Link link_of(const LinkRecord *record, const Link *nominal) {
    double latency = 1e-6 * record->latency_microseconds;
    return (Link){8e-9 / record->gigabits,
                  record->duplex,
                  latency,
                  record->hop_latencies,
                  record->call_latencies,
                  1e-6 * record->slack_microseconds,
                  record->has_message_microseconds ? 1e-6 * record->message_microseconds
                                                   : fmin(nominal->message, latency)};
}

Status machine_file_write(const Calibration *calibration, const Context *context, const char *path,
                          Error *error) {
    const Speeds *speeds = &calibration->speeds;
    MachineRecord record = {
        .ranks = calibration->ranks,
        .ranks_per_host = speeds->ranks_per_host,
        .threads = (uint64_t)speeds->machine.threads,
        .private_cache = speeds->machine.private_cache,
        .shared_cache = speeds->machine.shared_cache,
        .trial_rows = calibration->trial_rows,
        .threads_per_core = speeds->threads_per_core,
        .misfit = calibration->misfit,
        .memory_bandwidth = calibration->bandwidth_cores > 0 ? 1e-9 * speeds->memory_bandwidth : 0,
        .exchange = text_copy(calibration->exchange),
        .network = record_of_link(&speeds->network),
        .shared_memory = record_of_link(&speeds->memory),
        .has_network = calibration_spans_hosts(calibration),
        .has_shared_memory = calibration->knows_memory};
    for (Step step = 0; step < STEPS; step++) {
        LIST_ADD(&record.rates,
                 (RateRecord){text_copy(step_names[step]), 1e9 * speeds->step_seconds[step]});
    }
    for (size_t i = 0; i < calibration->fabric_points; i++) {
        LIST_ADD(&record.fabric, calibration->fabric[i]);
    }
    json_t *document = json_store(&MACHINE, &record);
    json_object_set_new(document, "context", json_store(&context_schema, context));
    schema_free(&MACHINE, &record);
    return json_write(document, path, error);
}

/* Releases differ in their steps. One that the file lacks keeps its nominal proportion to those
 * that it has. Returns false if it has none. */
static bool take_rates(const MachineRecord *record, double step_seconds[STEPS]) {
    bool is_given[STEPS] = {false};
    double given = 0;
    double nominal = 0;
    for (Step step = 0; step < STEPS; step++) {
        for (size_t i = 0; i < record->rates.count && !is_given[step]; i++) {
            is_given[step] = strcmp(record->rates.items[i].step, step_names[step]) == 0;
            if (is_given[step]) {
                nominal += step_seconds[step];
                given += step_seconds[step] = 1e-9 * record->rates.items[i].nanoseconds;
            }
        }
    }
    for (Step step = 0; given > 0 && step < STEPS; step++) {
        step_seconds[step] *= is_given[step] ? 1 : given / nominal;
    }
    return given > 0;
}

static bool take_record(const MachineRecord *record, Calibration *calibration) {
    *calibration = (Calibration){speeds_nominal(1), (uint32_t)record->ranks,
                                 .knows_memory = record->has_shared_memory,
                                 .trial_rows = record->trial_rows, .misfit = record->misfit};
    Speeds *speeds = &calibration->speeds;
    speeds->machine = (Machine){(int)record->threads, record->private_cache, record->shared_cache};
    speeds->threads_per_core = record->threads_per_core;
    speeds->ranks_per_host = (uint32_t)record->ranks_per_host;
    speeds->network =
        record->has_network ? link_of(&record->network, &speeds->network) : speeds->network;
    speeds->memory = record->has_shared_memory ? link_of(&record->shared_memory, &speeds->memory)
                                               : speeds->memory;
    if (record->memory_bandwidth > 0) {
        speeds->memory_bandwidth = 1e9 * record->memory_bandwidth;
        calibration->bandwidth_cores = speeds_host_cores(speeds, calibration->ranks);
    }
    for (size_t i = 0; i < record->fabric.count; i++) {
        calibration->fabric[calibration->fabric_points++] = record->fabric.items[i];
    }
    return take_rates(record, speeds->step_seconds);
}

static void load(const json_t *document, const char *path, Calibration *calibration, Error *error) {
    MachineRecord record = {0};
    JsonFault fault = {0};
    if (!json_object_get(document, "rates")) {
        error_set(error, STATUS_BAD_INPUT, "%s is not a file that calibrate wrote", path);
    } else if (!json_load(&MACHINE, document, &record, &fault)) {
        json_report_fault(&fault, path, error);
    } else if (!take_record(&record, calibration)) {
        json_report_fault(&(JsonFault){.member = "rates"}, path, error);
    }
    schema_free(&MACHINE, &record);
}

Status machine_file_read(const Cluster *cluster, const char *path, Calibration *calibration,
                         Error *error) {
    json_t *document = cluster->rank == 0 ? json_read(path, error) : NULL;
    if (document) {
        load(document, path, calibration, error);
        json_decref(document);
    }
    cluster_broadcast(cluster, calibration, sizeof *calibration, 0);
    return cluster_agree(cluster, error);
}
