#include "kernels/base/heartbeat.h"

#include <pthread.h>
#include <time.h>

atomic_bool heartbeat_is_due;

static _Thread_local void (*own_answer)(void);

void heartbeat_answer(void) {
    if (own_answer) {
        heartbeat_is_due = false;
        own_answer();
    }
}

void heartbeat_answer_with(void (*answer)(void)) {
    own_answer = answer;
}

void heartbeat_during(void *(*call)(void *argument), void *argument) {
    enum { SECOND = 1000000000, BEAT = SECOND / 20 };
    pthread_t thread;
    if (!own_answer || pthread_create(&thread, NULL, call, argument) != 0) {
        call(argument);
        return;
    }
    struct timespec due;
    do {
        heartbeat();
        clock_gettime(CLOCK_REALTIME, &due);
        due = (struct timespec){due.tv_sec + (due.tv_nsec + BEAT) / SECOND,
                                (due.tv_nsec + BEAT) % SECOND};
    } while (pthread_timedjoin_np(thread, NULL, &due) != 0);
}
