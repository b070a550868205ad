/* Reads facts from the small text files of /proc and /sys. */
#pragma once

#include <stdint.h>

typedef struct {
    char text[256];
} SystemLine;

/* The rest of the first line that starts with `label`, without the blanks and colon before it.
 * Empty if there is no such file or line. */
SystemLine system_file_line(const char *path, const char *label);

/* The number that such a line has in folder/name, or `otherwise`, as for "max" or -1. */
uint64_t system_file_number(const char *folder, const char *name, const char *label,
                            uint64_t otherwise);

/* cgroup.c: the limits that Linux's control groups put on this process. A limit may be on any group
 * above the process's own: Slurm puts it on the job. `root` goes before /proc and /sys, and is ""
 * outside tests. Both return a huge number where there is no limit. */

/* The bytes that it can take before it is throttled or killed. */
uint64_t cgroup_memory_room(const char *root);

/* The whole processors that its quota of CPU time keeps busy, and at least one. */
uint64_t cgroup_processors(const char *root);

/* run_queue.c: detects whether other processes disturbed a measurement. */

/* The longest that one of this rank's OpenMP threads has, since the last call, been ready to run
 * while its core ran something else. Zero if the kernel keeps no such account. */
double run_queue_longest_wait(void);
