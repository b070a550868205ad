#include "harness/host/host_memory.h"

#include "harness/host/system_file.h"
#include "kernels/base/numbers.h"

#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/resource.h>
#include <time.h>

static uint64_t own_bytes(const char *label) {
    return system_file_number("/proc/self", "status", label, 0) * KIB;
}

static uint64_t room_under_rlimit(unsigned resource, const char *usage_label) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) {
        return UINT64_MAX;
    }
    return limit.rlim_cur - min_u64(limit.rlim_cur, own_bytes(usage_label));
}

uint64_t host_memory_address_room(void) {
    return min_u64(room_under_rlimit(RLIMIT_AS, "VmSize:"),
                   room_under_rlimit(RLIMIT_DATA, "VmData:"));
}

void host_memory_start(void) {
    /* glibc reserves 64 MiB of addresses for each thread that allocates. */
    if (host_memory_address_room() != UINT64_MAX) {
        mallopt(M_ARENA_MAX, 1);
    }
}

static uint64_t free_on_host(const char *root) {
    uint64_t free_kib = system_file_number(root, "proc/meminfo", "MemAvailable:", UINT64_MAX / KIB);
    return min_u64(free_kib * KIB, cgroup_memory_room(root));
}

uint64_t host_memory_available(const char *root) {
    return min_u64(free_on_host(root), host_memory_address_room());
}

/* The ranks of a host share its memory, but each has its own address space. */
static uint64_t least_share(const Cluster *cluster, uint64_t tenths_of_addresses) {
    cluster_barrier(cluster);
    uint64_t share = min_u64(free_on_host("") / 10 * 9 / (uint64_t)cluster->host_size,
                             host_memory_address_room() / 10 * tenths_of_addresses);
    cluster_min(cluster, &share, 1);
    return share;
}

uint64_t host_memory_share(const Cluster *cluster) {
    return least_share(cluster, 9);
}

uint64_t host_memory_to_reserve(const Cluster *cluster) {
    return least_share(cluster, 6);
}

/* The kernel's high-water mark is also read by /usr/bin/time and Slurm, so it is never reset. It
 * gives any peak that exceeds all earlier ones, and a sampling thread finds the lower peaks. */
static struct {
    pthread_t thread;
    bool is_sampling;
    sem_t stop;
    uint64_t earlier_mark, highest;
} peak;

/* The sampling interval grows with time, since later repetitions use the same memory as the
 * first. */
static void *sample(void *unused) {
    enum { SECOND = 1000000000 };
    struct timespec due;
    long gap = SECOND / 1000;
    do {
        peak.highest = max_u64(peak.highest, own_bytes("VmRSS:"));
        clock_gettime(CLOCK_REALTIME, &due);
        due = (struct timespec){due.tv_sec + (due.tv_nsec + gap) / SECOND,
                                (due.tv_nsec + gap) % SECOND};
        gap += gap < SECOND / 10 ? gap / 16 : 0;
    } while (sem_timedwait(&peak.stop, &due) != 0);
    return unused;
}

static void stop_sampling(void) {
    if (peak.is_sampling) {
        sem_post(&peak.stop);
        pthread_join(peak.thread, NULL);
        sem_destroy(&peak.stop);
        peak.is_sampling = false;
    }
}

uint64_t host_memory_reset_peak(void) {
    stop_sampling();
    malloc_trim(0);
    uint64_t resident = peak.highest = own_bytes("VmRSS:");
    peak.earlier_mark = own_bytes("VmHWM:");
    sem_init(&peak.stop, 0, 0);
    peak.is_sampling = pthread_create(&peak.thread, NULL, sample, NULL) == 0;
    return resident;
}

uint64_t host_memory_peak(void) {
    stop_sampling();
    uint64_t mark = own_bytes("VmHWM:");
    return max_u64(peak.highest, mark > peak.earlier_mark ? mark : own_bytes("VmRSS:"));
}
