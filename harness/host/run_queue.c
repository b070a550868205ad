/* Detects whether other processes disturbed a measurement. */
#include "harness/host/system_file.h"

#include <stdlib.h>
#include <string.h>

double run_queue_longest_wait(void) {
    static _Thread_local double so_far;
    double longest = 0;
#pragma omp parallel reduction(max : longest)
    {
        /* The nanoseconds on a core, those in its queue, and the number of turns. */
        SystemLine line = system_file_line("/proc/thread-self/schedstat", "");
        double now = strtod(line.text + strcspn(line.text, " "), NULL) / 1e9;
        longest = now > so_far ? now - so_far : 0;
        so_far = now;
    }
    return longest;
}
