/* Each round is one call of a plug-in's exchange. */
#include "kernels/base/hash.h"
#include "mpi/comm/communicator.h"
#include "mpi/exec/transfer.h"
#include "mpi/plan/registry.h"

/* Summed over all ranks, it is the same for what was sent and for what arrived. */
static uint64_t checksum_of(const Cluster *cluster, Messages messages, bool are_sent) {
    uint64_t sum = 0, own = (uint64_t)cluster->rank;
    for (uint64_t peer = 0; peer < (uint64_t)cluster->size; peer++) {
        const uint64_t *words = messages.items;
        uint64_t place = are_sent ? hash_seeded(own, peer) : hash_seeded(peer, own);
        for (int i = 0; i < messages.counts[peer]; i++) {
            sum += hash_mix(words[messages.offsets[peer] + i] ^ hash_mix(place++));
        }
    }
    return sum;
}

static Arrivals move(Transfer *transfer) {
    const Cluster *cluster = transfer->cluster;
    const RoundMessages *round = &transfer->current;
    bool checks = cluster->traffic->checks_messages || cluster->traffic->saw_bad_message;
    uint64_t difference = 0;
    if (checks) { /* rows of an earlier round must not pass for this one's */
        memset(round->arrivals.next, 0, (size_t)(round->arrivals.end - round->arrivals.next));
        difference = checksum_of(cluster, round->send, true);
    }
    cluster_exchange(cluster, registry_exchange(cluster->registry, transfer->shape.transport),
                     round->send, round->receive,
                     exchange_message_bytes(transfer->shape) / sizeof(uint64_t));
    if (checks) {
        difference -= checksum_of(cluster, round->receive, false);
        cluster_sum(cluster, &difference, 1);
    }
    if (difference) { /* the engine trusts the lengths and keys in what arrives */
        cluster->traffic->saw_bad_message = true;
        cluster_all_to_all(cluster, round->send, round->receive, sizeof(uint64_t));
    }
    return round->arrivals;
}

const TransportFunctions transport_plugin = {.announce = transfer_swap_headers, .move = move};
