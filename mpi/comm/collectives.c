/* The collective operations of cluster.h. Each counts the bytes that it sends. */
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "mpi/comm/group.h"

#include <assert.h>
#include <limits.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

/* MPI counts are ints, and its reductions allocate a buffer as large as the message. */
enum { CALL_BYTES = 1 << 20 };

/* Comes before each collective call. MPI_THREAD_FUNNELED allows those on the main thread alone. */
static void enter(const Cluster *cluster) {
    assert(cluster->size > 0 && cluster->rank < cluster->size);
    assert(!cluster->group || omp_get_thread_num() == 0);
    if (cluster->checkpoint) {
        cluster->checkpoint();
    }
}

void group_meet(const Cluster *cluster) {
    enter(cluster);
    if (cluster->group && cluster->size > 1) {
        waiting_barrier(cluster->group->comm);
    }
}

static void count_sent(const Cluster *cluster, uint64_t bytes) {
    if (cluster->traffic) {
        cluster->traffic->wire_bytes += bytes;
    }
}

static void count_for_each_other(const Cluster *cluster, size_t bytes) {
    count_sent(cluster, bytes * (uint64_t)(cluster->size - 1));
}

static void count_reduction(const Cluster *cluster, size_t bytes) {
    count_sent(cluster, 2 * bytes * (uint64_t)(cluster->size - 1) / (uint64_t)cluster->size);
}

Status cluster_agree(const Cluster *cluster, Error *error) {
    uint64_t first = (uint64_t)(error->status == STATUS_OK ? cluster->size : cluster->rank);
    cluster_min(cluster, &first, 1);
    if (first < (uint64_t)cluster->size) {
        cluster_broadcast(cluster, error, sizeof *error, (int)first);
    }
    return error->status;
}

void cluster_barrier(const Cluster *cluster) {
    TOGETHER(cluster, MPI_Barrier(cluster->group->comm));
}

void cluster_sleeping_barrier(const Cluster *cluster) {
    enter(cluster);
    if (cluster->group && cluster->size > 1) {
        waiting_sleeping_barrier(cluster->group->comm);
    }
}

void cluster_broadcast(const Cluster *cluster, void *data, size_t size, int root) {
    assert(root >= 0 && root < cluster->size);
    assert(data || size == 0);
    count_for_each_other(cluster, cluster->rank == root ? size : 0);
    group_meet(cluster);
    for (size_t done = 0; done < size; done += CALL_BYTES) {
        int part = (int)min_u64(size - done, CALL_BYTES);
        WATCHED(cluster,
                MPI_Bcast((char *)data + done, part, MPI_BYTE, root, cluster->group->comm));
    }
}

/* `values` are of a `type` of 8 bytes. */
static void reduce(const Cluster *cluster, void *values, size_t count, MPI_Datatype type,
                   MPI_Op operation) {
    assert(values || count == 0);
    size_t size = count * sizeof(uint64_t);
    count_reduction(cluster, size);
    group_meet(cluster);
    for (size_t done = 0; done < size; done += CALL_BYTES) {
        int part = (int)(min_u64(size - done, CALL_BYTES) / sizeof(uint64_t));
        WATCHED(cluster, MPI_Allreduce(MPI_IN_PLACE, (char *)values + done, part, type, operation,
                                       cluster->group->comm));
    }
}

void cluster_sum(const Cluster *cluster, uint64_t *values, size_t count) {
    reduce(cluster, values, count, MPI_UINT64_T, MPI_SUM);
    for (size_t i = 0; !cluster->group && i < count; i++) {
        values[i] *= (uint64_t)cluster->size;
    }
}

static void flip_top_bits(uint64_t *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        values[i] ^= (uint64_t)1 << 63;
    }
}

/* MPICH 4.0 compares unsigned words as if they had a sign. With the top bit flipped, their signed
 * order is the right one under every MPI. */
static void reduce_by_order(const Cluster *cluster, uint64_t *values, size_t count,
                            MPI_Op operation) {
    flip_top_bits(values, count);
    reduce(cluster, values, count, MPI_INT64_T, operation);
    flip_top_bits(values, count);
}

void cluster_min(const Cluster *cluster, uint64_t *values, size_t count) {
    reduce_by_order(cluster, values, count, MPI_MIN);
}

void cluster_max(const Cluster *cluster, uint64_t *values, size_t count) {
    reduce_by_order(cluster, values, count, MPI_MAX);
}

void cluster_or(const Cluster *cluster, uint64_t *values, size_t count) {
    reduce(cluster, values, count, MPI_UINT64_T, MPI_BOR);
}

bool cluster_all_equal(const Cluster *cluster, uint64_t value) {
    uint64_t least[] = {value, ~value};
    cluster_min(cluster, least, 2);
    return least[0] == ~least[1];
}

double cluster_slowest(const Cluster *cluster, double seconds) {
    reduce(cluster, &seconds, 1, MPI_DOUBLE, MPI_MAX);
    return seconds;
}

/* Lays out messages of the given counts end to end, and returns the total. */
static size_t messages_lay_out(Messages *messages, const size_t *counts, int ranks) {
    messages->counts = memory_new(2 * (size_t)ranks, sizeof(int));
    messages->offsets = messages->counts + ranks;
    size_t total = 0;
    for (int rank = 0; rank < ranks; rank++) {
        messages->counts[rank] = (int)counts[rank];
        messages->offsets[rank] = (int)total;
        total += counts[rank];
    }
    if (total > INT_MAX) {
        memory_exhausted(total);
    }
    return total;
}

/* Without MPI, copies a rank's own part as the collective would. */
static void keep_own(const Cluster *cluster, void *to, const void *from, size_t size) {
    if (!cluster->group && size) {
        memcpy(to, from, size);
    }
}

Bytes cluster_gather_all(const Cluster *cluster, const void *data, size_t size) {
    assert(data || size == 0);
    count_for_each_other(cluster, sizeof size + size);
    size_t *sizes = memory_new((size_t)cluster->size, sizeof *sizes);
    keep_own(cluster, sizes, &size, sizeof size);
    TOGETHER(cluster, MPI_Allgather(&size, sizeof size, MPI_BYTE, sizes, sizeof size, MPI_BYTE,
                                    cluster->group->comm));
    Messages all = {0};
    size_t total = messages_lay_out(&all, sizes, cluster->size);
    all.items = memory_new(total, 1);
    keep_own(cluster, all.items, data, size);
    enter(cluster);
    WATCHED(cluster, MPI_Allgatherv(data, (int)size, MPI_BYTE, all.items, all.counts, all.offsets,
                                    MPI_BYTE, cluster->group->comm));
    free(all.counts);
    free(sizes);
    return (Bytes){all.items, total};
}

uint64_t cluster_take_range(const Cluster *cluster, uint64_t length, uint64_t *end) {
    Bytes lengths = cluster_gather_all(cluster, &length, sizeof length);
    uint64_t start = 0;
    /* A mirrored cluster gives only its own. */
    for (size_t rank = 0; rank < lengths.size / sizeof length; rank++) {
        start = rank == (size_t)cluster->rank ? *end : start;
        *end += ((const uint64_t *)lengths.data)[rank];
    }
    free(lengths.data);
    return start;
}

/* The analyser cannot see that waiting_for waits. */
// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker)
void cluster_transpose(const Cluster *cluster, const void *send, void *receive, size_t size) {
    enter(cluster);
    assert(size <= INT_MAX && send != receive);
    count_for_each_other(cluster, size);
    keep_own(cluster, receive, send, size * (size_t)cluster->size);
    if (cluster->group) {
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Ialltoall(send, (int)size, MPI_BYTE, receive, (int)size, MPI_BYTE, cluster->group->comm,
                      &request);
        waiting_for(&request, cluster->group->comm);
    }
}

unsigned cluster_or_flags(const Cluster *cluster, unsigned flags) {
    enter(cluster);
    count_reduction(cluster, sizeof flags);
    if (cluster->group) {
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Iallreduce(MPI_IN_PLACE, &flags, 1, MPI_UNSIGNED, MPI_BOR, cluster->group->comm,
                       &request);
        waiting_for(&request, cluster->group->comm);
    }
    return flags;
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

/* Counts an all-to-all's bytes, or without MPI copies its messages. Returns whether MPI is to send
 * them. */
static bool prepare_all_to_all(const Cluster *cluster, Messages send, Messages receive,
                               size_t item_size) {
    enter(cluster);
    assert(item_size > 0 && item_size <= INT_MAX);
    assert(send.counts[cluster->rank] == receive.counts[cluster->rank]);
    for (int rank = 0; rank < cluster->size; rank++) {
        size_t bytes = (size_t)send.counts[rank] * item_size;
        if (cluster->group) {
            count_sent(cluster, rank == cluster->rank ? 0 : bytes);
        } else if (bytes) { /* without items there may be no array to point into */
            memcpy((char *)receive.items + (size_t)receive.offsets[rank] * item_size,
                   (char *)send.items + (size_t)send.offsets[rank] * item_size, bytes);
        }
    }
    return cluster->group;
}

void cluster_all_to_all(const Cluster *cluster, Messages send, Messages receive, size_t item_size) {
    if (prepare_all_to_all(cluster, send, receive, item_size)) {
        MPI_Datatype item = MPI_DATATYPE_NULL;
        MPI_Type_contiguous((int)item_size, MPI_BYTE, &item);
        MPI_Type_commit(&item);
        WATCHED(cluster,
                MPI_Alltoallv(send.items, send.counts, send.offsets, item, receive.items,
                              receive.counts, receive.offsets, item, cluster->group->comm));
        MPI_Type_free(&item);
    }
}

void cluster_exchange(const Cluster *cluster, const skewbench_exchange *exchange, Messages send,
                      Messages receive, size_t most_words) {
    Communicator *group = cluster->group;
    if (prepare_all_to_all(cluster, send, receive, sizeof(uint64_t))) {
        if (group->exchange != exchange) {
            group_close_exchange(group);
            group->exchange = exchange;
        }
        skewbench_round round = {group->comm,   send.items,     send.counts,     send.offsets,
                                 receive.items, receive.counts, receive.offsets, most_words};
        WATCHED(cluster, exchange->move(&round, &group->exchange_state));
    }
}

_Static_assert(sizeof(MPI_Request) <= sizeof(uint64_t), "a PendingCall has no room for a request");

static PendingCall pending_call(MPI_Request request) {
    PendingCall call = {.is_active = request != MPI_REQUEST_NULL};
    memcpy(&call.request, &request, sizeof(MPI_Request));
    return call;
}

static MPI_Request request_of(const PendingCall *call) {
    MPI_Request request = MPI_REQUEST_NULL;
    memcpy(&request, &call->request, sizeof(MPI_Request));
    return request;
}

PendingCall cluster_start_all_to_all(const Cluster *cluster, Messages send, Messages receive) {
    MPI_Request request = MPI_REQUEST_NULL;
    if (prepare_all_to_all(cluster, send, receive, sizeof(uint64_t))) {
        MPI_Ialltoallv(send.items, send.counts, send.offsets, MPI_UINT64_T, receive.items,
                       receive.counts, receive.offsets, MPI_UINT64_T, cluster->group->background,
                       &request);
    }
    return pending_call(request);
}

void cluster_advance(PendingCall *call) {
    if (call->is_active) {
        MPI_Request request = request_of(call);
        MPI_Test(&request, &(int){0}, MPI_STATUS_IGNORE);
        *call = pending_call(request);
    }
}

void cluster_finish(const Cluster *cluster, PendingCall *call) {
    if (call->is_active) {
        MPI_Request request = request_of(call);
        waiting_for(&request, cluster->group->comm);
        *call = (PendingCall){0};
    }
}

Bytes cluster_shuffle(const Cluster *cluster, const void *items, size_t item_size,
                      const size_t *counts, size_t *counts_from) {
    size_t *arriving = memory_new((size_t)cluster->size, sizeof *arriving);
    cluster_transpose(cluster, counts, arriving, sizeof *counts);
    Messages send = {.items = (void *)items};
    Messages receive = {0};
    messages_lay_out(&send, counts, cluster->size);
    size_t total = messages_lay_out(&receive, arriving, cluster->size);
    receive.items = memory_resize(NULL, total, item_size);
    cluster_all_to_all(cluster, send, receive, item_size);
    if (counts_from) {
        memcpy(counts_from, arriving, (size_t)cluster->size * sizeof *arriving);
    }
    free(send.counts);
    free(receive.counts);
    free(arriving);
    return (Bytes){receive.items, total * item_size};
}

Bytes cluster_send_to_ranks(const Cluster *cluster, const void *items, size_t item_size,
                            size_t count, const uint32_t *ranks) {
    size_t *counts = memory_new(2 * (size_t)cluster->size, sizeof *counts);
    size_t *next = counts + cluster->size;
    for (size_t i = 0; i < count; i++) {
        assert(ranks[i] < (uint32_t)cluster->size);
        counts[ranks[i]]++;
    }
    for (int rank = 1; rank < cluster->size; rank++) {
        next[rank] = next[rank - 1] + counts[rank - 1];
    }
    char *ordered = memory_resize(NULL, count, item_size);
    for (size_t i = 0; i < count; i++) {
        memcpy(ordered + next[ranks[i]]++ * item_size, (const char *)items + i * item_size,
               item_size);
    }
    Bytes arrived = cluster_shuffle(cluster, ordered, item_size, counts, NULL);
    free(ordered);
    free(counts);
    return arrived;
}
