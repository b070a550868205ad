#include "mpi/comm/watchdog.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

static struct {
    atomic_ulong marks; /* odd during a wait */
    unsigned limit;
    void (*on_stall)(unsigned seconds);
} watchdog;

static void *watch(void *unused) {
    unsigned long last = 0;
    unsigned stalled = 0;
    while (stalled < watchdog.limit) {
        sleep(1);
        unsigned long marks = watchdog.marks;
        stalled = marks == last && marks % 2 == 1 ? stalled + 1 : 0;
        last = marks;
    }
    watchdog.on_stall(stalled);
    return unused;
}

void watchdog_start(unsigned seconds, void (*on_stall)(unsigned seconds)) {
    watchdog.limit = seconds;
    watchdog.on_stall = on_stall;
    pthread_t thread;
    if (pthread_create(&thread, NULL, watch, NULL) == 0) {
        pthread_detach(thread);
    }
}

void watchdog_mark(void) {
    watchdog.marks++;
}
