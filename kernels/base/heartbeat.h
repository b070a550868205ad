/* Lets a busy rank tell the ranks that wait for it that it is still making progress. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

extern atomic_bool heartbeat_is_due;
void heartbeat_answer(void);

/* Marks progress, at the cost of one load. Call it from any loop that may run for a second, on
 * every thread. Only the main thread's calls reach other ranks, as it alone may use MPI, so that
 * thread must take part in long work. Never call it while only waiting. */
static inline void heartbeat(void) {
    if (atomic_load_explicit(&heartbeat_is_due, memory_order_relaxed)) {
        heartbeat_answer();
    }
}

/* From now on the calling thread runs `answer` at its first heartbeat after one has become due. */
void heartbeat_answer_with(void (*answer)(void));

/* For a library call that may take long and has no loop of ours. If this thread's heartbeats
 * reach other ranks, `call` runs on another thread while this one goes on sending them. */
void heartbeat_during(void *(*call)(void *argument), void *argument);
