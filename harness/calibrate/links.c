#include "harness/calibrate/links.h"

#include "harness/results/samples.h"
#include "kernels/base/numbers.h"
#include "mpi/exec/transfer.h"

#include <math.h>
#include <string.h>
#include <time.h>

/* Does one step, and returns the seconds of it that do not count. */
typedef double Timed(void *context);

static double time_batch(const Cluster *cluster, Timed *step, void *context, uint64_t count) {
    double start = cluster_clock();
    for (uint64_t i = 0; i < count; i++) {
        start += step(context);
    }
    return cluster_slowest(cluster, cluster_clock() - start) / (double)count;
}

/* The median of some batches, after steps that open connections and use up any burst. */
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
        samples_add(&samples, time_batch(cluster, step, context, count));
    }
    return fmax(samples_take_median(&samples), 1e-9);
}

typedef struct {
    const Pattern *pattern;
    Transfer transfer;
    size_t sent_bytes;
    void *inbox;
} Rounds;

/* The bytes are written anew, as in a join, so that none is in its receiver's cache. */
static double run_round(void *context) {
    Rounds *rounds = context;
    double pause = rounds->pattern->pause;
    double start = cluster_clock();
    memset(rounds->transfer.send.items, 1, rounds->sent_bytes);
    if (pause > 0) {
        nanosleep(&(struct timespec){(time_t)pause, (long)(fmod(pause, 1) * 1e9)}, NULL);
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
    size_t bytes = 0;
    for (int peer = 0; peer < cluster->size; peer++) {
        bytes += pattern_bytes(pattern, cluster->rank, peer) +
                 pattern_bytes(pattern, peer, cluster->rank);
    }
    Arena arena;
    arena_open(&arena,
               round_up(bytes + 1, ARENA_ALIGNMENT) + transfer_bytes((uint32_t)cluster->size));
    Rounds rounds = {
        pattern, .transfer = transfer_open(cluster, (int)pattern->schedule.peers_per_call, &arena)};
    Parcels *send = &rounds.transfer.send;
    for (int peer = 0; peer < cluster->size; peer++) {
        send->offsets[peer] = (int)(rounds.sent_bytes / sizeof(uint64_t));
        send->counts[peer] = (int)(pattern_bytes(pattern, cluster->rank, peer) / sizeof(uint64_t));
        rounds.sent_bytes += pattern_bytes(pattern, cluster->rank, peer);
    }
    send->items = arena_take(&arena, bytes + 1, 1);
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

Link link_measure(const Cluster *cluster, uint32_t sharers, Schedule schedule, double seconds) {
    uint32_t nodes = (uint32_t)cluster->size;
    size_t word = sizeof(uint64_t);
    size_t slot = round_up(divide_up(schedule.round_bytes, nodes - 1), word);
    double collective = time_steps(cluster, sum_a_word, (void *)cluster, seconds / 16);
    double empty = pattern_time(&(Pattern){cluster, schedule, to_all, &word, 0}, seconds / 16);
    double even = pattern_time(&(Pattern){cluster, schedule, to_all, &slot, 0}, seconds / 4);
    double gather = pattern_time(&(Pattern){cluster, schedule, to_first, &slot, 0}, seconds / 4);
    double rested = pattern_time(&(Pattern){cluster, schedule, to_all, &slot, even}, seconds / 8);

    /* An empty round is a collective, and a latency for each call. */
    double calls = (double)divide_up(nodes - 1, schedule.peers_per_call);
    double hop = collective / collective_hops(nodes);
    double latency = fmax((empty - collective) / calls, hop / 2);
    /* A link that makes up for a pause has made up for the round's own waits as well. */
    double regained = fmax(even - rested, 0);
    double waits = fmin(fmax(empty - regained, 0), fmin(even, gather) / 2);
    double bytes = (double)slot * (nodes - sharers);
    double both_ways = (even - waits) / bytes / sharers;
    double one_way = fmin((gather - waits) / bytes, both_ways);
    return (Link){one_way, both_ways / one_way - 1, latency, hop / latency,
                  regained + fmin(empty, regained)};
}
