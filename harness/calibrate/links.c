#include "harness/calibrate/links.h"

#include "harness/results/samples.h"
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "mpi/exec/transfer.h"
#include "mpi/plan/cost/stage.h"

#include <math.h>
#include <stdlib.h>

/* Runs one step, and returns the seconds that are to be excluded from its time. */
typedef double Timed(void *context);

static double time_batch(const Cluster *cluster, Timed *step, void *context, uint64_t count) {
    double start = cluster_clock();
    for (uint64_t i = 0; i < count; i++) {
        start += step(context);
    }
    return cluster_slowest(cluster, cluster_clock() - start) / (double)count;
}

/* Seconds per step: the median of a few batches, after warm-up steps that open connections and
 * use up any burst allowance. */
static double time_steps(const Cluster *cluster, Timed *step, void *context, double seconds) {
    enum { BATCHES = 3, MOST_STEPS = 2000 };
    time_batch(cluster, step, context, 1);
    double guess = fmax(time_batch(cluster, step, context, 2), 1e-7);
    if (guess > seconds / BATCHES) {
        return guess;
    }
    uint64_t count = (uint64_t)fmin(seconds / BATCHES / guess, MOST_STEPS);
    Samples samples = {0};
    for (int batch = 0; batch < BATCHES; batch++) {
        LIST_ADD(&samples, time_batch(cluster, step, context, count));
    }
    return fmax(samples_take_median(&samples), 1e-9);
}

typedef struct {
    const Pattern *pattern;
    Transfer transfer;
} Rounds;

/* Every cache line is written first, as in a join, so that none is in its receiver's cache. */
static void write_messages(const Pattern *pattern, Messages send) {
    enum { LINE = 64 };
    const Cluster *cluster = pattern->cluster;
    size_t total = 0;
    for (int peer = 0; peer < cluster->size; peer++) {
        size_t bytes =
            peer == cluster->rank ? 0 : pattern->bytes(pattern->context, cluster->rank, peer);
        send.offsets[peer] = (int)(total / sizeof(uint64_t));
        send.counts[peer] = (int)(bytes / sizeof(uint64_t));
        total += bytes;
    }
    for (size_t at = 0; at < total; at += LINE) {
        ((char *)send.items)[at]++;
    }
}

/* Each round is completed before the next, so that a pause leaves the link idle. */
static double run_round(void *context) {
    Rounds *rounds = context;
    Transfer *transfer = &rounds->transfer;
    double start = cluster_clock();
    write_messages(rounds->pattern, transfer->current.send);
    if (rounds->pattern->pause > 0) {
        cluster_sleep(rounds->pattern->pause);
    }
    /* The others' writing is not the link's time either. Between hosts, a barrier would hide the
     * end of the last round. */
    if (transfer->cluster->shares_memory) {
        cluster_barrier(transfer->cluster);
    }
    double idle = cluster_clock() - start;
    transfer_announce(transfer, RANK_IS_BUSY);
    transfer_rows(transfer, &(Traffic){0});
    transfer_finish(transfer->cluster);
    return idle;
}

ExchangeShape pattern_shape(Schedule schedule, uint32_t nodes, size_t message_bytes) {
    return (ExchangeShape){schedule.transport,
                           1,
                           (int)schedule.peers_per_call,
                           nodes,
                           nodes - 1,
                           .slot_bytes = message_bytes,
                           .inbox_bytes = (nodes - 1) * message_bytes};
}

double pattern_time(const Pattern *pattern, double seconds) {
    const Cluster *cluster = pattern->cluster;
    Arena arena;
    arena_open(&arena, exchange_transfer_bytes(pattern->shape.nodes));
    Rounds rounds = {pattern, transfer_open(cluster, pattern->shape, &arena, pattern->space)};
    double round = time_steps(cluster, run_round, &rounds, seconds);
    arena_close(&arena);
    return round;
}

static double sum_a_word(void *cluster) {
    cluster_sum(cluster, &(uint64_t){0}, 1);
    return 0;
}

static size_t to_all(const void *bytes, int from, int to) {
    (void)from, (void)to;
    return *(const size_t *)bytes;
}

static size_t to_first(const void *bytes, int from, int to) {
    return to == 0 ? to_all(bytes, from, to) : 0;
}

/* The seconds of one collective, and of six kinds of round: one word to each peer (`empty`); the
 * same in one MPI_Alltoallv (`one_call`); a full message to each (`even`); a full message to rank 0
 * alone (`gather`); LONG_MESSAGES times as much to each (`long_even`); and a full message to each
 * after a pause. */
typedef struct {
    double collective, empty, one_call, even, gather, long_even, after_pause;
} Timings;

enum { LONG_MESSAGES = 3 };

static double time_round(Pattern pattern, Schedule schedule, size_t message, double seconds) {
    pattern.shape = pattern_shape(schedule, (uint32_t)pattern.cluster->size, message);
    pattern.space = memory_new(exchange_buffer_bytes(pattern.shape), 1);
    pattern.context = &message;
    double round = pattern_time(&pattern, seconds);
    free(pattern.space);
    return round;
}

static Timings time_rounds(const Cluster *cluster, Schedule schedule, size_t message,
                           double seconds) {
    Pattern even = {cluster, .bytes = to_all};
    Timings timings = {.collective =
                           time_steps(cluster, sum_a_word, (void *)cluster, seconds / 16)};
    timings.empty = time_round(even, schedule, sizeof(uint64_t), seconds / 16);
    Schedule at_once = {.peers_per_call = (uint64_t)cluster->size,
                        .transport = TRANSPORT_ALLTOALLV};
    timings.one_call = time_round(even, at_once, sizeof(uint64_t), seconds / 16);
    timings.long_even = time_round(even, schedule, LONG_MESSAGES * message, seconds / 4);
    timings.even = time_round(even, schedule, message, seconds / 4);
    even.pause = timings.even;
    timings.after_pause = time_round(even, schedule, message, seconds / 8);
    timings.gather =
        time_round((Pattern){cluster, .bytes = to_first}, schedule, message, seconds / 4);
    return timings;
}

Link link_measure(const Cluster *cluster, uint32_t sharers, Schedule schedule, double seconds) {
    uint32_t nodes = (uint32_t)cluster->size;
    size_t message = round_up(divide_up(schedule.round_bytes, nodes - 1), sizeof(uint64_t));
    Timings took = time_rounds(cluster, schedule, message, seconds);

    /* An empty round takes its announcement, plus one latency for each call. */
    double calls = comm_cost_calls(schedule.transport, nodes, (int)schedule.peers_per_call);
    double hop = took.collective / collective_hops(nodes);
    double latency =
        fmax((took.empty - ANNOUNCEMENT_COLLECTIVES * took.collective) / calls, hop / 2);
    /* The fixed cost of a full round is the intercept of the line through `even` and
     * `long_even`, less what the token bucket makes up for. */
    double regained = fmax(took.even - took.after_pause, 0);
    double fixed = took.even - (took.long_even - took.even) / (LONG_MESSAGES - 1);
    double waits =
        fmin(fmax(fmax(fixed, took.empty) - regained, 0), fmin(took.even, took.gather) / 2);
    double messages = fmin(took.one_call, took.empty) - ANNOUNCEMENT_COLLECTIVES * took.collective;
    double bytes = (double)message * (nodes - sharers);
    double both_ways = (took.even - waits) / bytes / sharers;
    double one_way = fmin((took.gather - waits) / bytes, both_ways);
    return (Link){.byte_seconds = one_way,
                  .duplex = both_ways / one_way - 1,
                  .latency = latency,
                  .hop = hop / latency,
                  .call = 1 + fmax(waits - took.empty, 0) / calls / latency,
                  .slack = regained + fmin(took.empty, regained),
                  .message = fmax(messages, 0) / (nodes - 1) / adapter_contention(sharers)};
}
