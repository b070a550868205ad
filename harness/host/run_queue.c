#include "harness/host/run_queue.h"

#include "harness/host/system_file.h"

#include <stdlib.h>
#include <string.h>

double run_queue_seconds(void) {
    double nanoseconds = 0;
#pragma omp parallel reduction(+ : nanoseconds)
    {
        /* The time on a core, the time in its queue, and the number of turns. */
        SystemLine line = system_file_line("/proc/thread-self/schedstat", "");
        nanoseconds += strtod(line.text + strcspn(line.text, " "), NULL);
    }
    return nanoseconds / 1e9;
}
