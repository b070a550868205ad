/* A thread counts the ticks for which the main thread has waited without a sign of progress.
 * Such a sign is the end of the wait, or a heartbeat: an empty message from a rank that is still
 * working. A rank sends heartbeats only after a whole tick without a collective, so a usual run
 * has none. */
#include "mpi/comm/cluster.h"

#include "kernels/base/heartbeat.h"
#include "kernels/base/memory.h"
#include "mpi/comm/waiting.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

enum { TICKS_TO_STALL = 8 };

static struct {
    unsigned limit; /* in seconds; 0 while there is no watchdog */
    void (*on_stall)(unsigned seconds);
    atomic_ulong events; /* odd during a wait */
    atomic_bool all_have_met;
    MPI_Comm comm; /* for heartbeats */
    int rank, size;
    MPI_Request *heartbeats; /* the latest to each rank */
} watchdog;

static void *watch(void *unused) {
    unsigned long last = 0;
    for (unsigned silent = 0; silent < TICKS_TO_STALL;) {
        cluster_sleep((double)watchdog.limit / TICKS_TO_STALL);
        unsigned long events = watchdog.events;
        silent = events == last && events % 2 == 1 ? silent + 1 : 0;
        last = events;
        heartbeat_is_due = !atomic_exchange(&watchdog.all_have_met, false);
    }
    watchdog.on_stall(watchdog.limit);
    return unused;
}

static bool is_done(MPI_Request *request) {
    int done = 0;
    MPI_Test(request, &done, MPI_STATUS_IGNORE);
    return done;
}

/* The sends are synchronous, so heartbeats do not accumulate at a rank that is not receiving
 * them. */
static void send_heartbeats(void) {
    for (int rank = 0; rank < watchdog.size; rank++) {
        if (rank != watchdog.rank && is_done(&watchdog.heartbeats[rank])) {
            MPI_Issend(NULL, 0, MPI_BYTE, rank, 0, watchdog.comm, &watchdog.heartbeats[rank]);
        }
    }
}

static void receive_heartbeat(void) {
    int has_come = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, 0, watchdog.comm, &has_come, &status);
    if (has_come) {
        MPI_Recv(NULL, 0, MPI_BYTE, status.MPI_SOURCE, 0, watchdog.comm, MPI_STATUS_IGNORE);
        watchdog.events += 2;
    }
}

void watchdog_start(unsigned seconds, void (*on_stall)(unsigned seconds)) {
    MPI_Comm_dup(MPI_COMM_WORLD, &watchdog.comm);
    MPI_Comm_rank(watchdog.comm, &watchdog.rank);
    MPI_Comm_size(watchdog.comm, &watchdog.size);
    watchdog.heartbeats = memory_new((size_t)watchdog.size, sizeof(MPI_Request));
    for (int rank = 0; rank < watchdog.size; rank++) {
        watchdog.heartbeats[rank] = MPI_REQUEST_NULL;
    }
    watchdog.limit = seconds;
    watchdog.on_stall = on_stall;
    heartbeat_answer_with(send_heartbeats);
    pthread_t thread;
    if (pthread_create(&thread, NULL, watch, NULL) == 0) {
        pthread_detach(thread);
    }
}

void waiting_begin(void) {
    if (watchdog.limit) {
        watchdog.events++;
    }
}

void waiting_end(MPI_Comm comm) {
    if (!watchdog.limit) {
        return;
    }
    int size = 0;
    MPI_Comm_size(comm, &size);
    watchdog.events++;
    if (size == watchdog.size) {
        watchdog.all_have_met = true;
    } else {
        heartbeat(); /* for the ranks that are left out */
    }
}

static void listen_until(MPI_Request *request, bool sleeps) {
    static const double SHORT_WAIT = 1e-3;
    for (double start = MPI_Wtime(); !is_done(request);) {
        double waited = MPI_Wtime() - start;
        if (watchdog.limit && waited > SHORT_WAIT) {
            receive_heartbeat();
        }
        if (sleeps) { /* the sleeps grow with the wait, and add a few percent to it */
            cluster_sleep(fmin(waited / 32, 0.01));
        } else if (waited > SHORT_WAIT) { /* the rank that is late may need this core */
            sched_yield();
        }
    }
}

static void meet(MPI_Comm comm, bool sleeps) {
    MPI_Request request = MPI_REQUEST_NULL;
    waiting_begin();
    MPI_Ibarrier(comm, &request);
    listen_until(&request, sleeps);
    waiting_end(comm);
}

void waiting_for(MPI_Request *request, MPI_Comm comm) {
    waiting_begin();
    if (watchdog.limit) {
        listen_until(request, false);
    } else {
        MPI_Wait(request, MPI_STATUS_IGNORE);
    }
    waiting_end(comm);
}

void waiting_barrier(MPI_Comm comm) {
    if (watchdog.limit) {
        meet(comm, false);
    }
}

void waiting_sleeping_barrier(MPI_Comm comm) {
    meet(comm, true);
}

void waiting_finalize(void) {
    if (watchdog.limit) {
        heartbeat_answer_with(NULL);
        waiting_begin();
        for (int rank = 0; rank < watchdog.size; rank++) {
            listen_until(&watchdog.heartbeats[rank], true);
        }
        waiting_end(watchdog.comm);
        meet(watchdog.comm, true);
        MPI_Comm_free(&watchdog.comm);
        free(watchdog.heartbeats);
    }
    waiting_begin();
    MPI_Finalize();
}
