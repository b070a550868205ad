/* The limits that Linux's control groups put on this process. A limit may be on any group above the
 * process's own: Slurm puts it on the job. `root` goes before /proc and /sys, and is "" outside
 * tests. Both return a huge number where there is no limit. */
#pragma once

#include <stdint.h>

/* The bytes that it can take before it is throttled or killed. */
uint64_t cgroup_memory_room(const char *root);

/* The whole processors that its quota of CPU time keeps busy, and at least one. */
uint64_t cgroup_processors(const char *root);
