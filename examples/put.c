/* An exchange over MPI_Put. Each rank has a window with a slot for every sender.
 *
 *     mpicc -O2 -shared -fPIC put.c -o put.so $(pkg-config --cflags --libs skewbench)
 *     mpirun -n 2 skewbench join zipf --plugin put.so --exchange put */
#include <skewbench.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    MPI_Win window;
    uint64_t *slots;
    size_t slot_words;
} Inbox;

static void close_inbox(void *inbox) {
    MPI_Win_free(&((Inbox *)inbox)->window);
    free(inbox);
}

/* All ranks see the same `most_words`, so they make a larger window together. */
static Inbox *inbox_for(const skewbench_round *round, int ranks, Inbox *inbox) {
    if (inbox && inbox->slot_words >= round->most_words) {
        return inbox;
    }
    if (inbox) {
        close_inbox(inbox);
    }
    inbox = malloc(sizeof *inbox);
    if (!inbox) {
        MPI_Abort(round->comm, SKEWBENCH_NO_MEMORY);
        abort();
    }
    inbox->slot_words = round->most_words;
    MPI_Win_allocate((MPI_Aint)((size_t)ranks * inbox->slot_words * sizeof(uint64_t)),
                     sizeof(uint64_t), MPI_INFO_NULL, round->comm, &inbox->slots, &inbox->window);
    return inbox;
}

static void move_by_put(const skewbench_round *round, void **state) {
    int rank = 0;
    int ranks = 0;
    MPI_Comm_rank(round->comm, &rank);
    MPI_Comm_size(round->comm, &ranks);
    const Inbox *inbox = *state = inbox_for(round, ranks, *state);
    MPI_Win_fence(0, inbox->window);
    for (int step = 1; step < ranks; step++) {
        int to = (rank + step) % ranks;
        MPI_Put(round->send + round->send_offsets[to], round->send_counts[to], MPI_UINT64_T, to,
                (MPI_Aint)((size_t)rank * inbox->slot_words), round->send_counts[to], MPI_UINT64_T,
                inbox->window);
    }
    MPI_Win_fence(0, inbox->window);
    for (int from = 0; from < ranks; from++) {
        memcpy(round->receive + round->receive_offsets[from],
               inbox->slots + (size_t)from * inbox->slot_words,
               (size_t)round->receive_counts[from] * sizeof(uint64_t));
    }
}

static const skewbench_exchange put = {"put", move_by_put, close_inbox};

SKEWBENCH_PLUGIN(registry) {
    skewbench_register_exchange(registry, &put);
}
