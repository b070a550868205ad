#include "mpi/comm/cluster.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "mpi/comm/watchdog.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* MPI counts are ints, and its reductions allocate a buffer as large as the message. */
enum { CALL_BYTES = 1 << 20 };

static Cluster cluster_open(MPI_Comm comm) {
    Cluster cluster = {.comm = comm};
    MPI_Comm_rank(comm, &cluster.rank);
    MPI_Comm_size(comm, &cluster.size);
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &cluster.host_comm);
    MPI_Comm_size(cluster.host_comm, &cluster.host_size);
    cluster.shares_memory = cluster.host_size == cluster.size;
    if (getenv(EMULATION_VARIABLE)) {
        MPI_Comm_free(&cluster.host_comm);
        MPI_Comm_dup(comm, &cluster.host_comm);
        cluster.host_size = cluster.size;
    }
    MPI_Comm_rank(cluster.host_comm, &cluster.host_rank);
    return cluster;
}

Cluster cluster_start(int *argc, char ***argv) {
    int provided = 0;
    MPI_Init_thread(argc, argv, MPI_THREAD_FUNNELED, &provided);
    return cluster_open(MPI_COMM_WORLD);
}

void cluster_stop(Cluster *world) {
    MPI_Comm_free(&world->host_comm);
    WATCHED(MPI_Finalize());
}

_Noreturn void cluster_abort(Status status) {
    MPI_Abort(MPI_COMM_WORLD, (int)status);
    _Exit((int)status);
}

bool cluster_first_ranks(const Cluster *cluster, int size, Cluster *subset) {
    bool member = cluster->rank < size;
    MPI_Comm comm = MPI_COMM_NULL;
    WATCHED(MPI_Comm_split(cluster->comm, member ? 0 : MPI_UNDEFINED, cluster->rank, &comm));
    if (member) {
        *subset = cluster_open(comm);
    }
    return member;
}

void cluster_close(Cluster *cluster) {
    MPI_Comm_free(&cluster->host_comm);
    MPI_Comm_free(&cluster->comm);
}

Cluster cluster_host(const Cluster *cluster) {
    Cluster host = *cluster;
    host.comm = cluster->host_comm;
    host.rank = cluster->host_rank;
    host.size = cluster->host_size;
    return host;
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
    WATCHED(MPI_Barrier(cluster->comm));
}

static void nap_until_all_are_here(const Cluster *cluster) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibarrier(cluster->comm, &request);
    int done = 0;
    double start = MPI_Wtime();
    while (MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done) {
        /* Naps grow with the wait, so they never add more than a few percent to it. */
        double nap = fmin((MPI_Wtime() - start) / 32, 0.01);
        nanosleep(&(struct timespec){.tv_nsec = (long)(nap * 1e9)}, NULL);
    }
}

void cluster_rest(const Cluster *cluster) {
    /* The first rank is always among those that work, so only its wait has a reason to be short. */
    if (cluster->rank == 0) {
        WATCHED(nap_until_all_are_here(cluster));
    } else {
        nap_until_all_are_here(cluster);
    }
}

void cluster_broadcast(const Cluster *cluster, void *data, size_t size, int root) {
    for (size_t done = 0; done < size; done += CALL_BYTES) {
        int part = (int)min_u64(size - done, CALL_BYTES);
        WATCHED(MPI_Bcast((char *)data + done, part, MPI_BYTE, root, cluster->comm));
    }
}

static void reduce(const Cluster *cluster, uint64_t *values, size_t count, MPI_Op operation) {
    size_t step = CALL_BYTES / sizeof *values;
    for (size_t done = 0; done < count; done += step) {
        int part = (int)min_u64(count - done, step);
        WATCHED(MPI_Allreduce(MPI_IN_PLACE, values + done, part, MPI_UINT64_T, operation,
                              cluster->comm));
    }
}

void cluster_sum(const Cluster *cluster, uint64_t *values, size_t count) {
    reduce(cluster, values, count, MPI_SUM);
}

void cluster_min(const Cluster *cluster, uint64_t *values, size_t count) {
    reduce(cluster, values, count, MPI_MIN);
}

void cluster_max(const Cluster *cluster, uint64_t *values, size_t count) {
    reduce(cluster, values, count, MPI_MAX);
}

void cluster_or(const Cluster *cluster, uint64_t *values, size_t count) {
    reduce(cluster, values, count, MPI_BOR);
}

double cluster_slowest(const Cluster *cluster, double seconds) {
    WATCHED(MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, cluster->comm));
    return seconds;
}

/* Lays parcels of the given counts end to end, and returns the total. */
static size_t parcels_lay_out(Parcels *parcels, const size_t *counts, int ranks) {
    parcels->counts = memory_new(2 * (size_t)ranks, sizeof(int));
    parcels->offsets = parcels->counts + ranks;
    size_t total = 0;
    for (int rank = 0; rank < ranks; rank++) {
        parcels->counts[rank] = (int)counts[rank];
        parcels->offsets[rank] = (int)total;
        total += counts[rank];
    }
    if (total > INT_MAX) {
        memory_exhausted(total);
    }
    return total;
}

Bytes cluster_gather_all(const Cluster *cluster, const void *data, size_t size) {
    size_t *sizes = memory_new((size_t)cluster->size, sizeof *sizes);
    WATCHED(
        MPI_Allgather(&size, sizeof size, MPI_BYTE, sizes, sizeof size, MPI_BYTE, cluster->comm));
    Parcels all = {0};
    size_t total = parcels_lay_out(&all, sizes, cluster->size);
    all.items = memory_new(total, 1);
    WATCHED(MPI_Allgatherv(data, (int)size, MPI_BYTE, all.items, all.counts, all.offsets, MPI_BYTE,
                           cluster->comm));
    free(all.counts);
    free(sizes);
    return (Bytes){all.items, total};
}

void cluster_transpose(const Cluster *cluster, const void *send, void *receive, size_t size) {
    WATCHED(MPI_Alltoall(send, (int)size, MPI_BYTE, receive, (int)size, MPI_BYTE, cluster->comm));
}

void cluster_all_to_all(const Cluster *cluster, Parcels send, Parcels receive, size_t item_size) {
    MPI_Datatype item = MPI_DATATYPE_NULL;
    MPI_Type_contiguous((int)item_size, MPI_BYTE, &item);
    MPI_Type_commit(&item);
    WATCHED(MPI_Alltoallv(send.items, send.counts, send.offsets, item, receive.items,
                          receive.counts, receive.offsets, item, cluster->comm));
    MPI_Type_free(&item);
}

Bytes cluster_shuffle(const Cluster *cluster, const void *items, size_t item_size,
                      const size_t *counts, size_t *counts_from) {
    size_t *arriving = memory_new((size_t)cluster->size, sizeof *arriving);
    cluster_transpose(cluster, counts, arriving, sizeof *counts);
    Parcels send = {.items = (void *)items};
    Parcels receive = {0};
    parcels_lay_out(&send, counts, cluster->size);
    size_t total = parcels_lay_out(&receive, arriving, cluster->size);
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

Bytes cluster_deal(const Cluster *cluster, const void *items, size_t item_size, size_t count,
                   const uint32_t *ranks) {
    size_t *counts = memory_new(2 * (size_t)cluster->size, sizeof *counts);
    size_t *next = counts + cluster->size;
    for (size_t i = 0; i < count; i++) {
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
