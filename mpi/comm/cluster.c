/* Starts MPI, and makes and frees clusters of its ranks. */
#include "mpi/comm/cluster.h"

#include "kernels/base/memory.h"
#include "mpi/comm/group.h"
#include "mpi/comm/launcher.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

/* All that a Cluster points to, as one block. */
typedef struct {
    Communicator group, host_group;
    ClusterTraffic traffic;
    int link_of[];
} ClusterBlock;

static void list_links(const Cluster *cluster) {
    int first = cluster->rank;
    WATCHED(cluster, MPI_Bcast(&first, 1, MPI_INT, 0, cluster->host_group->comm));
    WATCHED(cluster,
            MPI_Allgather(&first, 1, MPI_INT, cluster->link_of, 1, MPI_INT, cluster->group->comm));
}

static size_t block_bytes(MPI_Comm comm) {
    int size = 0;
    MPI_Comm_size(comm, &size);
    return sizeof(ClusterBlock) + (size_t)size * sizeof(int);
}

/* Takes a zeroed block of block_bytes. */
static Cluster cluster_open(MPI_Comm comm, ClusterBlock *block) {
    Cluster cluster = {.group = &block->group,
                       .host_group = &block->host_group,
                       .link_of = block->link_of,
                       .traffic = &block->traffic};
    MPI_Comm *host = &cluster.host_group->comm;
    cluster.group->comm = comm;
    MPI_Comm_rank(comm, &cluster.rank);
    MPI_Comm_size(comm, &cluster.size);
    WATCHED(&cluster, MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, host));
    MPI_Comm_size(*host, &cluster.host_size);
    cluster.link_sharers = cluster.host_size;
    cluster.shares_memory = cluster.host_size == cluster.size;
    list_links(&cluster);
    if (getenv(EMULATION_VARIABLE)) {
        MPI_Comm_free(host);
        WATCHED(&cluster, MPI_Comm_dup(comm, host));
        cluster.host_size = cluster.size;
    }
    MPI_Comm_rank(*host, &cluster.host_rank);
    WATCHED(&cluster, MPI_Comm_dup(comm, &cluster.group->background));
    WATCHED(&cluster, MPI_Comm_dup(*host, &cluster.host_group->background));
    return cluster;
}

Cluster cluster_start(int *argc, char ***argv) {
    /* Open MPI would spend 0.3 s on a daemon and on networks, which one process has no use for. */
    if (launcher_is_absent()) {
        setenv("OMPI_MCA_ess_singleton_isolated", "1", false);
        setenv("OMPI_MCA_pml", "ob1", false);
    }
    int provided = 0;
    MPI_Init_thread(argc, argv, MPI_THREAD_FUNNELED, &provided);
    return cluster_open(MPI_COMM_WORLD, memory_new(block_bytes(MPI_COMM_WORLD), 1));
}

static bool is_usable(MPI_Comm comm) {
    int has_started = 0;
    int has_ended = 0;
    int is_inter = 1;
    MPI_Initialized(&has_started);
    MPI_Finalized(&has_ended);
    return has_started && !has_ended && comm != MPI_COMM_NULL &&
           MPI_Comm_test_inter(comm, &is_inter) == MPI_SUCCESS && !is_inter;
}

Status cluster_duplicate(MPI_Comm comm, Status own, Cluster *cluster) {
    MPI_Comm copy = MPI_COMM_NULL;
    if (!is_usable(comm) || MPI_Comm_dup(comm, &copy) != MPI_SUCCESS) {
        return STATUS_BAD_INPUT;
    }
    /* No call here checks MPI's result, so an error that returned would become a wrong result. */
    MPI_Comm_set_errhandler(copy, MPI_ERRORS_ARE_FATAL);
    ClusterBlock *block = calloc(1, block_bytes(copy));
    int status = block ? (int)own : STATUS_NO_MEMORY;
    MPI_Allreduce(MPI_IN_PLACE, &status, 1, MPI_INT, MPI_MAX, copy);
    if (block && status == STATUS_OK) {
        *cluster = cluster_open(copy, block);
    } else {
        free(block);
        MPI_Comm_free(&copy);
    }
    return (Status)status;
}

bool cluster_allows_threads(void) {
    int provided = MPI_THREAD_SINGLE;
    MPI_Query_thread(&provided);
    return provided >= MPI_THREAD_FUNNELED;
}

Status cluster_check_threads(const Cluster *world, Error *error) {
    if (!cluster_allows_threads()) {
        error_set(error, STATUS_BAD_INPUT,
                  "%s provides only MPI_THREAD_SINGLE, and skewbench needs MPI_THREAD_FUNNELED. "
                  "Build it with an MPI that supports threads",
                  launcher_library().text);
    }
    return cluster_agree(world, error);
}

Cluster cluster_alone(void) {
    return cluster_mirrored(1);
}

Cluster cluster_mirrored(int size) {
    assert(size > 0);
    return (Cluster){.size = size, .host_size = 1, .link_sharers = 1, .shares_memory = true};
}

void group_close_exchange(Communicator *group) {
    if (group->exchange_state && group->exchange->close) {
        group->exchange->close(group->exchange_state);
    }
    group->exchange_state = NULL;
}

/* Frees all that cluster_open made. */
static void free_groups(Cluster *cluster) {
    group_close_exchange(cluster->group);
    group_close_exchange(cluster->host_group);
    MPI_Comm_free(&cluster->host_group->background);
    MPI_Comm_free(&cluster->host_group->comm);
    MPI_Comm_free(&cluster->group->background);
    free(cluster->group);
}

void cluster_stop(Cluster *world) {
    if (world->group) {
        free_groups(world);
        waiting_finalize();
    }
}

_Noreturn void cluster_abort(Status status) {
    int has_started = 0;
    MPI_Initialized(&has_started);
    if (has_started) {
        MPI_Abort(MPI_COMM_WORLD, (int)status);
    }
    _Exit((int)status);
}

static bool split(const Cluster *cluster, bool member, Cluster *subset) {
    MPI_Comm comm = MPI_COMM_NULL;
    TOGETHER(cluster, MPI_Comm_split(cluster->group->comm, member ? 0 : MPI_UNDEFINED,
                                     cluster->rank, &comm));
    if (member) {
        *subset =
            cluster->group ? cluster_open(comm, memory_new(block_bytes(comm), 1)) : cluster_alone();
        subset->registry = cluster->registry;
    }
    return member;
}

bool cluster_first_ranks(const Cluster *cluster, int size, Cluster *subset) {
    assert(size > 0 && size <= cluster->size);
    return split(cluster, cluster->rank < size, subset);
}

bool cluster_first_hosts(const Cluster *cluster, int hosts, Cluster *subset) {
    assert(hosts > 0 && cluster->link_of);
    int earlier = 0;
    for (int rank = 0; rank < cluster->link_of[cluster->rank]; rank++) {
        earlier += cluster->link_of[rank] == rank;
    }
    return split(cluster, earlier < hosts, subset);
}

void cluster_close(Cluster *cluster) {
    if (cluster->group) {
        MPI_Comm comm = cluster->group->comm;
        free_groups(cluster);
        MPI_Comm_free(&comm);
    }
}

Cluster cluster_host(const Cluster *cluster) {
    Cluster host = *cluster;
    host.group = cluster->host_group;
    host.rank = cluster->host_rank;
    host.size = cluster->host_size;
    host.link_of = NULL;
    return host;
}

double cluster_clock(void) {
    return MPI_Wtime();
}

void cluster_sleep(double seconds) {
    struct timespec length = {(time_t)seconds, (long)(fmod(seconds, 1) * 1e9)};
    nanosleep(&length, NULL);
}
