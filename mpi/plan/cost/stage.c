#include "mpi/plan/cost/stage.h"

#include "kernels/base/numbers.h"
#include "mpi/plan/memory/match_bits.h"
#include "mpi/plan/sample.h"

#include <string.h>

void comm_cost_add_planning(CommCost *comm, const Plan *plan) {
    enum { FOR_SIZES = 2, FOR_SAMPLE = 5, FOR_SCAN = 3 };
    comm->collectives[PHASE_DETECT] += FOR_SIZES + (plan->sampled_rows ? FOR_SAMPLE : 0) +
                                       FOR_SCAN * ((plan->recount.rows > 0) + plan->knows_overlap);
    /* A hot key's draws travel as one. */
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
    }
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
    return (Stage){speeds, .nodes = nodes};
}

static Bottleneck bound_of(Step step) {
    return step <= STEP_SURVEY   ? BOTTLENECK_PLANNING
           : step >= STEP_OUTPUT ? BOTTLENECK_OUTPUT
                                 : BOTTLENECK_ROWS;
}

static double sum_of(const double seconds[BOTTLENECKS]) {
    double sum = 0;
    for (Bottleneck bound = 0; bound < BOTTLENECKS; bound++) {
        sum += seconds[bound];
    }
    return sum;
}

static void add_step_counts(Stage *stage, const StepCounts *counts) {
    const Speeds *speeds = stage->speeds;
    double own[PHASES][BOTTLENECKS] = {{0}};
    double timings[STEP_TIMINGS] = {0};
    for (const StepCount *task = counts->tasks; task < counts->tasks + counts->count; task++) {
        double seconds =
            step_count_per_thread(task, speeds->machine.threads) * speeds->step_seconds[task->step];
        own[task->phase][bound_of(task->step)] += seconds;
        timings[task->timing] += seconds;
    }
    for (Phase phase = 0; phase < PHASES; phase++) {
        stage->sums[phase] += sum_of(own[phase]);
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

/* Of a rank's bytes, the share that stays on its host. */
static double near_share(const Stage *stage) {
    return (neighbours(stage) - 1) / fmax(stage->nodes - 1, 1);
}

/* The time of the latest host's link, for the ranks of it that have been added. */
static double host_seconds(const Stage *stage, double scale) {
    return scale * (1 - near_share(stage)) *
           link_seconds(&stage->speeds->network, stage->host_sent, stage->host_received);
}

static double peer_count(const Stage *stage) {
    return fmax(stage->nodes - 1, 1);
}

static void add_send_volume(Stage *stage, Traffic traffic) {
    double sent = (double)traffic.bytes_sent;
    SendVolume volume = {sent, (sent + (double)traffic.unfilled_bytes) / peer_count(stage)};
    if (volume.sent - volume.messages > stage->densest.sent - stage->densest.messages) {
        stage->densest = volume;
    }
    if (volume.messages > stage->longest_sending.messages) {
        stage->longest_sending = volume;
    }
}

/* Sorted rows fill one peer's parcel at a time. Their sender gets little into the long rounds of
 * those who fill all, and goes on when they have finished. */
static double stretch_by_order(const Stage *stage) {
    SendVolume last = stage->longest_sending;
    double after =
        last.messages > 0 ? last.sent * (1 - stage->densest.messages / last.messages) : 0;
    return fmax((stage->densest.sent + after) / fmax(stage->node_bytes, 1), 1);
}

void stage_add_node(Stage *stage, const StepCounts *counts, Traffic traffic) {
    double sent = (double)traffic.bytes_sent;
    double received = (double)traffic.bytes_received;
    add_step_counts(stage, counts);
    add_send_volume(stage, traffic);
    if (stage->added++ % neighbours(stage) == 0) {
        stage->host_sent = stage->host_received = 0;
    }
    stage->host_sent += sent;
    stage->host_received += received;
    stage->host_seconds = fmax(stage->host_seconds, host_seconds(stage, 1));
    stage->node_bytes = fmax(stage->node_bytes, fmax(sent, received));
    stage->node_seconds =
        fmax(stage->node_seconds,
             near_share(stage) * link_seconds(&stage->speeds->memory, sent, received));
}

static void charge(Forecast *forecast, Phase phase, Bottleneck bound, double seconds) {
    forecast->seconds += seconds;
    forecast->phase_seconds[phase] += seconds;
    forecast->bound_seconds[bound] += seconds;
}

/* Where threads outnumber cores, the slowest node shares its own with ordinary ones. */
static void charge_cores(Forecast *forecast, const Stage *stage) {
    for (Phase phase = 0; phase < PHASES; phase++) {
        double slowest = sum_of(stage->slowest[phase]);
        double usual =
            stage->added > 1 ? (stage->sums[phase] - slowest) / (stage->added - 1) : slowest;
        double stretch =
            slowest > 0 ? 1 + (stage->speeds->threads_per_core - 1) * usual / slowest : 1;
        for (Bottleneck bound = 0; bound < BOTTLENECKS; bound++) {
            charge(forecast, phase, bound, stage->slowest[phase][bound] * stretch);
        }
    }
}

static double collective_seconds(const Stage *stage) {
    return link_collective_seconds(speeds_link(stage->speeds, stage->nodes), stage->nodes);
}

/* For all ranks to send this much at once. */
static double even_seconds(const Stage *stage, double bytes) {
    Stage even = stage_open(stage->speeds, stage->nodes);
    even.host_sent = even.host_received = bytes;
    return fmax(host_seconds(&even, neighbours(stage)),
                near_share(stage) * link_seconds(&stage->speeds->memory, bytes, bytes));
}

/* The cores' work is charged in full, so the exchange is what the links add to that. They go on
 * through a short pause between rounds, and while a rank's other threads take what has arrived. */
static void charge_exchange(Forecast *forecast, const Stage *stage, const CommCost *comm,
                            double rest) {
    const Speeds *speeds = stage->speeds;
    const Link *link = speeds_link(speeds, stage->nodes);
    double hosted = fmin(stage->added, neighbours(stage));
    double wire = stretch_by_order(stage) *
                  fmax(stage->host_seconds * neighbours(stage) / hosted, stage->node_seconds);
    double peers = peer_count(stage);
    double messages = fmax(stage->node_bytes / peers, stage->longest_sending.messages);
    double rounds = comm->exchanges > 0 ? ceil(messages / comm->peer_bytes) : 0;
    double calls = comm->exchanges > 0 ? ceil(peers / comm->peers_per_call) : 0;
    double waits = (rounds + comm->exchanges) * collective_seconds(stage) +
                   rounds * calls * link->call * link->latency;
    double arriving = stage->longest[WHILE_RECEIVING] * speeds->threads_per_core;
    double beside = fmin(arriving, wire * (speeds->machine.threads - 1) / speeds->machine.threads);
    double pauses =
        waits + stage->longest[WHILE_SENDING] * speeds->threads_per_core + arriving - beside;
    double hidden = fmin(beside + fmin(pauses, rounds * link->slack), wire);
    wire -= fmin(rest, wire - hidden);
    charge(forecast, PHASE_EXCHANGE, BOTTLENECK_LATENCY, waits);
    charge(forecast, PHASE_EXCHANGE, BOTTLENECK_LINK, wire - hidden);
    /* Quicker cores would not win that time back, so it is the link's. */
    for (Bottleneck bound = BOTTLENECK_LATENCY; bound <= BOTTLENECK_OUTPUT; bound++) {
        double part =
            fmin(hidden, bound == BOTTLENECK_LATENCY ? waits : forecast->bound_seconds[bound]);
        forecast->bound_seconds[bound] -= part;
        forecast->bound_seconds[BOTTLENECK_LINK] += part;
        hidden -= part;
    }
}

Forecast stage_forecast(const Stage *stage, const CommCost *comm) {
    Forecast forecast = {0};
    charge_cores(&forecast, stage);
    double idle = stage->longest[OUTSIDE_EXCHANGE] * stage->speeds->threads_per_core;
    for (Phase phase = 0; phase < PHASES; phase++) {
        double seconds = comm->collectives[phase] * collective_seconds(stage);
        charge(&forecast, phase, BOTTLENECK_LATENCY, seconds);
        idle += seconds;
    }
    /* A link starts rested from the time outside exchanges, which is one more pause. */
    double rest = fmin(idle, speeds_link(stage->speeds, stage->nodes)->slack);
    double sampling = even_seconds(stage, comm->sample_bytes);
    charge(&forecast, PHASE_DETECT, BOTTLENECK_LINK, fmax(sampling - rest, 0));
    charge_exchange(&forecast, stage, comm, fmax(rest - sampling, 0));
    return forecast;
}
