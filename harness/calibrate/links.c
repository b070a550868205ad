#include "harness/calibrate/links.h"

#include "harness/results/samples.h"
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "mpi/exec/channel.h"
#include "mpi/exec/transfer.h"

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
    size_t sent_bytes;
    void *inbox;
} Rounds;

/* Every cache line is written first, as in a join, so that none is in its receiver's cache. */
static double run_round(void *context) {
    enum { LINE = 64 };
    Rounds *rounds = context;
    double pause = rounds->pattern->pause;
    double start = cluster_clock();
    for (size_t at = 0; at < rounds->sent_bytes; at += LINE) {
        ((char *)rounds->transfer.send.items)[at]++;
    }
    if (pause > 0) {
        cluster_sleep(pause);
    }
    double idle = cluster_clock() - start;
    transfer_announce(&rounds->transfer, RANK_IS_BUSY);
    transfer_rows(&rounds->transfer, rounds->inbox);
    return idle;
}

static size_t pattern_bytes(const Pattern *pattern, int from, int to) {
    return from == to ? 0 : pattern->bytes(pattern->context, from, to);
}

double pattern_time(const Pattern *pattern, double seconds) {
    const Cluster *cluster = pattern->cluster;
    Arena arena;
    arena_open(&arena, exchange_transfer_bytes((uint32_t)cluster->size));
    Rounds rounds = {
        pattern, .transfer = transfer_open(cluster, (int)pattern->schedule.peers_per_call, &arena)};
    Messages *send = &rounds.transfer.send;
    for (int peer = 0; peer < cluster->size; peer++) {
        send->offsets[peer] = (int)(rounds.sent_bytes / sizeof(uint64_t));
        send->counts[peer] = (int)(pattern_bytes(pattern, cluster->rank, peer) / sizeof(uint64_t));
        rounds.sent_bytes += pattern_bytes(pattern, cluster->rank, peer);
    }
    send->items = pattern->space;
    rounds.inbox = (char *)send->items + rounds.sent_bytes;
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

/* The seconds of one collective, and of five kinds of round: one word to each peer (`empty`); a
 * full message to each (`even`); a full message to rank 0 alone (`gather`); LONG_MESSAGES times
 * as much to each (`long_even`); and a full message to each after a pause. */
typedef struct {
    double collective, empty, even, gather, long_even, after_pause;
} Timings;

enum { LONG_MESSAGES = 3 };

static Timings time_rounds(const Cluster *cluster, Schedule schedule, size_t message,
                           double seconds) {
    void *space = memory_new((size_t)cluster->size * 2 * LONG_MESSAGES, message);
    size_t bytes = sizeof(uint64_t);
    Pattern pattern = {cluster, schedule, space, to_all, .context = &bytes};
    Timings timings = {.collective =
                           time_steps(cluster, sum_a_word, (void *)cluster, seconds / 16)};
    timings.empty = pattern_time(&pattern, seconds / 16);
    bytes = LONG_MESSAGES * message;
    timings.long_even = pattern_time(&pattern, seconds / 4);
    bytes = message;
    timings.even = pattern_time(&pattern, seconds / 4);
    pattern.pause = timings.even;
    timings.after_pause = pattern_time(&pattern, seconds / 8);
    timings.gather =
        pattern_time(&(Pattern){cluster, schedule, space, to_first, &message, 0}, seconds / 4);
    free(space);
    return timings;
}

Link link_measure(const Cluster *cluster, uint32_t sharers, Schedule schedule, double seconds) {
    uint32_t nodes = (uint32_t)cluster->size;
    size_t message = round_up(divide_up(schedule.round_bytes, nodes - 1), sizeof(uint64_t));
    Timings took = time_rounds(cluster, schedule, message, seconds);

    /* An empty round takes one collective, plus one latency for each call. */
    double calls = (double)divide_up(nodes - 1, schedule.peers_per_call);
    double hop = took.collective / collective_hops(nodes);
    double latency = fmax((took.empty - took.collective) / calls, hop / 2);
    /* The fixed cost of a full round is the intercept of the line through `even` and
     * `long_even`, less what the token bucket makes up for. */
    double regained = fmax(took.even - took.after_pause, 0);
    double fixed = took.even - (took.long_even - took.even) / (LONG_MESSAGES - 1);
    double waits =
        fmin(fmax(fmax(fixed, took.empty) - regained, 0), fmin(took.even, took.gather) / 2);
    double bytes = (double)message * (nodes - sharers);
    double both_ways = (took.even - waits) / bytes / sharers;
    double one_way = fmin((took.gather - waits) / bytes, both_ways);
    return (Link){.byte_seconds = one_way,
                  .duplex = both_ways / one_way - 1,
                  .latency = latency,
                  .hop = hop / latency,
                  .call = 1 + fmax(waits - took.empty, 0) / calls / latency,
                  .slack = regained + fmin(took.empty, regained)};
}
