#include "mpi/plan/cost/stage.h"

#include "kernels/base/numbers.h"
#include "mpi/plan/memory/budget.h"
#include "mpi/plan/sampling/sample.h"

#include <assert.h>
#include <string.h>

void comm_cost_add_planning(CommCost *comm, const Plan *plan) {
    /* The collectives that statistics_gather makes: always, for a sample, and for each scan. */
    enum { FOR_SIZES = 2, FOR_SAMPLE = 5, FOR_SCAN = 3 };
    comm->collectives[PHASE_DETECT] += FOR_SIZES + (plan->sampled_rows ? FOR_SAMPLE : 0) +
                                       FOR_SCAN * ((plan->recount.rows > 0) + plan->knows_overlap);
    /* The sampled rows of a hot key are merged before they are sent, so only the cold ones
     * count. */
    double cold = (table_facts_cold_share(&plan->inputs[LEFT].table) +
                   table_facts_cold_share(&plan->inputs[RIGHT].table)) /
                  2;
    comm->sample_bytes += cold * (double)plan->sampled_rows / plan->nodes * sizeof(Draw) +
                          (double)plan_hot_count(plan) * sizeof(KeyFacts) +
                          2 * (double)plan->recount.bytes;
}

void comm_cost_add_exchanges(CommCost *comm, ExchangeShape shape, double count) {
    if (shape.slots) {
        comm->exchanges += count;
        comm->peer_bytes = fmax(comm->peer_bytes, (double)shape.slot_bytes * shape.threads);
        comm->peers_per_call = shape.peers_per_call;
        comm->transport = shape.transport;
        comm->is_broadcast = shape.is_broadcast;
    }
}

double comm_cost_calls(Transport transport, uint32_t nodes, int peers_per_call) {
    return transport == TRANSPORT_BY_HOST ? 2 : ceil((nodes - 1.0) / peers_per_call);
}

void comm_cost_add_join(CommCost *comm, const Plan *plan, const Budget *budget) {
    comm_cost_add_planning(comm, plan);
    comm->collectives[PHASE_FILTER] += plan_filter_words(plan) > 0;
    comm->collectives[PHASE_WAIT] += 1 + (budget->may_overflow ? budget->passes : 0);
    for (Side side = LEFT; side < SIDES; side++) {
        comm_cost_add_exchanges(comm, budget->keyed[side], budget->passes);
        comm_cost_add_exchanges(comm, budget->nulls[side], budget->semantics.keeps_nulls[side]);
        comm->collectives[PHASE_SETTLE] += match_bits_words(plan, &budget->semantics, side) ? 2 : 0;
    }
}

Stage stage_open(const Speeds *speeds, uint32_t nodes) {
    assert(nodes > 0 && speeds->ranks_per_host > 0 && speeds->machine.threads > 0);
    assert(speeds->congestion >= 1 && speeds->memory_bandwidth > 0);
    return (Stage){speeds, .nodes = nodes};
}

static Bottleneck bottleneck_of(Step step) {
    return step <= STEP_RECOUNT  ? BOTTLENECK_PLANNING
           : step >= STEP_OUTPUT ? BOTTLENECK_OUTPUT
                                 : BOTTLENECK_ROWS;
}

static double sum_of(const double seconds[BOTTLENECKS]) {
    double sum = 0;
    for (Bottleneck resource = 0; resource < BOTTLENECKS; resource++) {
        sum += seconds[resource];
    }
    return sum;
}

static void add_step_counts(Stage *stage, const StepCounts *counts) {
    const Speeds *speeds = stage->speeds;
    double own[PHASES][BOTTLENECKS] = {{0}};
    double timings[STEP_TIMINGS] = {0};
    for (const StepCount *item = counts->items; item < counts->items + counts->count; item++) {
        double seconds =
            step_count_per_thread(item, speeds->machine.threads) * speeds->step_seconds[item->step];
        own[item->phase][bottleneck_of(item->step)] += seconds;
        timings[item->timing] += seconds;
        stage->host_memory_bytes[item->phase] += item->count * step_memory_bytes[item->step];
    }
    for (Phase phase = 0; phase < PHASES; phase++) {
        stage->sums[phase] += sum_of(own[phase]);
        stage->most_memory_bytes[phase] =
            fmax(stage->most_memory_bytes[phase], stage->host_memory_bytes[phase]);
        if (sum_of(own[phase]) > sum_of(stage->slowest[phase])) {
            memcpy(stage->slowest[phase], own[phase], sizeof own[phase]);
        }
    }
    for (StepTiming timing = 0; timing < STEP_TIMINGS; timing++) {
        stage->longest[timing] = fmax(stage->longest[timing], timings[timing]);
    }
}

static double link_seconds(const Link *link, double sent, double received) {
    return (fmax(sent, received) + link->duplex * fmin(sent, received)) * link->byte_seconds;
}

static uint32_t neighbours(const Stage *stage) {
    return (uint32_t)min_u64(stage->speeds->ranks_per_host, stage->nodes);
}

/* The fraction of a rank's traffic that goes to ranks on the same host. */
static double near_share(const Stage *stage) {
    return (neighbours(stage) - 1) / fmax(stage->nodes - 1, 1);
}

/* The transfer time of a host's network link, if its ranks send and receive this much in all. */
static double host_seconds(const Stage *stage, double sent, double received) {
    return (1 - near_share(stage)) * link_seconds(&stage->speeds->network, sent, received);
}

/* Scales a sum over a host's ranks, if only some of them have been added. */
static double whole_host(const Stage *stage, double sum) {
    return sum * neighbours(stage) / fmin(stage->added, neighbours(stage));
}

static double peer_count(const Stage *stage) {
    return fmax(stage->nodes - 1, 1);
}

static void add_send_volume(Stage *stage, Traffic traffic) {
    double sent = (double)traffic.bytes_sent;
    SendVolume volume = {sent, (sent + (double)traffic.unfilled_bytes) / peer_count(stage)};
    if (volume.sent - volume.message_bytes > stage->densest.sent - stage->densest.message_bytes) {
        stage->densest = volume;
    }
    if (volume.message_bytes > stage->longest_sending.message_bytes) {
        stage->longest_sending = volume;
    }
}

/* The factor, at least 1, by which sorted input lengthens the exchange. A node with sorted rows
 * fills one peer's message at a time, so it sends little per round. It shares its first rounds
 * with the nodes that fill every message, and sends the rest after they have finished. */
static double sorted_input_factor(const Stage *stage) {
    SendVolume last = stage->longest_sending;
    double after = last.message_bytes > 0
                       ? last.sent * (1 - stage->densest.message_bytes / last.message_bytes)
                       : 0;
    return fmax((stage->densest.sent + after) / fmax(stage->node_bytes, 1), 1);
}

void stage_add_node(Stage *stage, const StepCounts *counts, Traffic traffic) {
    assert(stage->added < stage->nodes);
    double sent = (double)traffic.bytes_sent;
    double received = (double)traffic.bytes_received;
    if (stage->added++ % neighbours(stage) == 0) {
        stage->host_sent = stage->host_received = 0;
        memset(stage->host_memory_bytes, 0, sizeof stage->host_memory_bytes);
    }
    add_step_counts(stage, counts);
    add_send_volume(stage, traffic);
    stage->host_sent += sent;
    stage->host_received += received;
    stage->mean_bytes += (sent - stage->mean_bytes) / stage->added;
    stage->host_seconds =
        fmax(stage->host_seconds, host_seconds(stage, stage->host_sent, stage->host_received));
    stage->node_bytes = fmax(stage->node_bytes, fmax(sent, received));
    stage->node_seconds =
        fmax(stage->node_seconds, link_seconds(&stage->speeds->memory, sent, received));
}

static void charge(Forecast *forecast, Phase phase, Bottleneck resource, double seconds) {
    forecast->seconds += seconds;
    forecast->phase_seconds[phase] += seconds;
    forecast->bound_seconds[resource] += seconds;
}

/* The time for the busiest host's memory to move the bytes that its caches cannot hold. */
static double memory_seconds(const Stage *stage, Phase phase) {
    const Speeds *speeds = stage->speeds;
    double cached = (double)speeds->machine.shared_cache * neighbours(stage);
    return (whole_host(stage, stage->most_memory_bytes[phase]) - cached) / speeds->memory_bandwidth;
}

/* Charges each phase the CPU time of its slowest node. With oversubscribed cores, that node also
 * waits for the work of the average nodes that share its cores. If memory takes longer, faster
 * cores would not help, so the whole phase is attributed to memory. */
static void charge_cores(Forecast *forecast, const Stage *stage) {
    for (Phase phase = 0; phase < PHASES; phase++) {
        double slowest = sum_of(stage->slowest[phase]);
        double usual =
            stage->added > 1 ? (stage->sums[phase] - slowest) / (stage->added - 1) : slowest;
        double slowdown =
            slowest > 0 ? 1 + (stage->speeds->threads_per_core - 1) * usual / slowest : 1;
        if (memory_seconds(stage, phase) > slowest * slowdown) {
            charge(forecast, phase, BOTTLENECK_MEMORY, memory_seconds(stage, phase));
            continue;
        }
        for (Bottleneck resource = 0; resource < BOTTLENECKS; resource++) {
            charge(forecast, phase, resource, stage->slowest[phase][resource] * slowdown);
        }
    }
}

static double collective_seconds(const Stage *stage) {
    return link_collective_seconds(speeds_link(stage->speeds, stage->nodes), stage->nodes);
}

/* All hosts share the fabric, so its congestion depends on their average traffic. Rows that go to
 * one hot host are held up by that host's link alone. */
static double fabric_seconds(const Stage *stage, double mean_bytes) {
    double of_host = mean_bytes * neighbours(stage);
    return host_seconds(stage, of_host, of_host) * stage->speeds->congestion;
}

/* The transfer time when every rank sends and receives `bytes` at once. */
static double even_seconds(const Stage *stage, double bytes) {
    return fmax(fabric_seconds(stage, bytes),
                near_share(stage) * link_seconds(&stage->speeds->memory, bytes, bytes));
}

/* The transfer time of the busiest link, of the fabric, or of shared memory. */
static double transfer_seconds(const Stage *stage, const CommCost *comm) {
    double network =
        fmax(whole_host(stage, stage->host_seconds), fabric_seconds(stage, stage->mean_bytes));
    if (comm->transport == TRANSPORT_BY_HOST) {
        return network / (comm->is_broadcast ? neighbours(stage) : 1) + stage->node_seconds;
    }
    return fmax(network, near_share(stage) * stage->node_seconds);
}

/* The time for a rank to handle this many messages, of which none is empty. */
static double message_seconds(const Stage *stage, double messages, double bytes) {
    const Speeds *speeds = stage->speeds;
    double each = stage->nodes > speeds->ranks_per_host
                      ? speeds->network.message * speeds->congestion *
                            adapter_contention(speeds->ranks_per_host)
                      : speeds->memory.message;
    return fmin(messages, bytes / sizeof(Row)) * each;
}

static double round_messages(const Stage *stage, const CommCost *comm) {
    double hosts = ceil((double)stage->nodes / neighbours(stage));
    return comm->transport == TRANSPORT_BY_HOST ? hosts - 1 + neighbours(stage) - 1
                                                : peer_count(stage);
}

static double round_waits(const Stage *stage, const CommCost *comm, double rounds) {
    const Link *link = speeds_link(stage->speeds, stage->nodes);
    const Link *memory = &stage->speeds->memory;
    double calls =
        rounds > 0 ? rounds * comm_cost_calls(comm->transport, stage->nodes, comm->peers_per_call)
                   : 0;
    double relaying = comm->transport == TRANSPORT_BY_HOST ? memory->call * memory->latency : 0;
    return (rounds + comm->exchanges) * ANNOUNCEMENT_COLLECTIVES * collective_seconds(stage) +
           fmax(calls * (link->call * link->latency + relaying),
                message_seconds(stage, rounds * round_messages(stage, comm), stage->node_bytes));
}

/* The CPU time that passes while a transfer goes on. */
static double parallel_seconds(const Stage *stage, const CommCost *comm, double transfer,
                               double rounds) {
    const Speeds *speeds = stage->speeds;
    double arriving = stage->longest[WHILE_RECEIVING] * speeds->threads_per_core;
    if (comm->transport != TRANSPORT_OVERLAPPED) {
        return fmin(arriving, transfer * (speeds->machine.threads - 1) / speeds->machine.threads);
    }
    /* In shared memory the cores do the copying themselves. */
    double between_hosts = stage->nodes > speeds->ranks_per_host ? transfer : 0;
    double sending = stage->longest[WHILE_SENDING] * speeds->threads_per_core;
    return fmin((sending + arriving) * fmax(1 - comm->exchanges / fmax(rounds, 1), 0),
                between_hosts);
}

/* CPU time has been charged in full, so the exchange adds only its latency and the transfer time
 * that is not overlapped. `credit` is what the token bucket holds at the start, in seconds. */
static void charge_exchange(Forecast *forecast, const Stage *stage, const CommCost *comm,
                            double credit) {
    const Speeds *speeds = stage->speeds;
    const Link *link = speeds_link(speeds, stage->nodes);
    double transfer = sorted_input_factor(stage) * transfer_seconds(stage, comm);
    double messages =
        fmax(stage->node_bytes / peer_count(stage), stage->longest_sending.message_bytes);
    double rounds = comm->exchanges > 0 ? ceil(messages / comm->peer_bytes) : 0;
    double waits = round_waits(stage, comm, rounds);
    double parallel = parallel_seconds(stage, comm, transfer, rounds);
    double pauses = waits - parallel +
                    (stage->longest[WHILE_SENDING] + stage->longest[WHILE_RECEIVING]) *
                        speeds->threads_per_core;
    double overlap = fmin(parallel + fmin(pauses, rounds * link->slack), transfer);
    transfer -= fmin(credit, transfer - overlap);
    charge(forecast, PHASE_EXCHANGE, BOTTLENECK_LATENCY, waits);
    charge(forecast, PHASE_EXCHANGE, BOTTLENECK_LINK, transfer - overlap);
    /* Faster cores would not shorten the overlapped time, so it is attributed to the link. */
    for (Bottleneck resource = BOTTLENECK_LATENCY; resource < BOTTLENECK_PLANNING; resource++) {
        double part = fmin(
            overlap, resource == BOTTLENECK_LATENCY ? waits : forecast->bound_seconds[resource]);
        forecast->bound_seconds[resource] -= part;
        forecast->bound_seconds[BOTTLENECK_LINK] += part;
        overlap -= part;
    }
}

/* Each resource's time may be off by the square root of its uncertainty, either way. But no link
 * runs above its nominal rate, so that part of the range moves upwards. */
static void set_range(Forecast *forecast, const Stage *stage) {
    const Speeds *speeds = stage->speeds;
    double busiest = whole_host(stage, stage->host_seconds);
    double at_nominal_rate =
        busiest > 0 ? busiest / fmax(busiest, fabric_seconds(stage, stage->mean_bytes)) /
                          (1 + speeds->network.duplex)
                    : 0;
    for (Bottleneck resource = 0; resource < BOTTLENECKS; resource++) {
        bool is_network = resource <= BOTTLENECK_LATENCY && stage->nodes > speeds->ranks_per_host;
        double ratio = is_network ? speeds->uncertainty.network : speeds->uncertainty.cores;
        double low = fmax(1 / sqrt(ratio), resource == BOTTLENECK_LINK ? at_nominal_rate : 0);
        forecast->low_seconds += forecast->bound_seconds[resource] * low;
        forecast->high_seconds += forecast->bound_seconds[resource] * low * ratio;
    }
}

Forecast stage_forecast(const Stage *stage, const CommCost *comm) {
    assert(stage->added > 0);
    Forecast forecast = {0};
    charge_cores(&forecast, stage);
    double idle = stage->longest[OUTSIDE_EXCHANGE] * stage->speeds->threads_per_core;
    for (Phase phase = 0; phase < PHASES; phase++) {
        double seconds = comm->collectives[phase] * collective_seconds(stage);
        charge(&forecast, phase, BOTTLENECK_LATENCY, seconds);
        idle += seconds;
    }
    /* The link is a token bucket. It refills while no exchange runs, by up to `slack` seconds of
     * traffic. The sample uses that credit first, and the exchange gets what is left. */
    double credit = fmin(idle, speeds_link(stage->speeds, stage->nodes)->slack);
    double sampling = even_seconds(stage, comm->sample_bytes);
    charge(&forecast, PHASE_DETECT, BOTTLENECK_LINK, fmax(sampling - credit, 0));
    charge(&forecast, PHASE_DETECT, BOTTLENECK_LATENCY,
           message_seconds(stage, peer_count(stage), comm->sample_bytes));
    charge_exchange(&forecast, stage, comm, fmax(credit - sampling, 0));
    set_range(&forecast, stage);
    return forecast;
}
