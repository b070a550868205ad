#include "harness/host/host_memory.h"

#include "harness/host/system_file.h"
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The number after `label` in a file, or `otherwise`, as for a limit of "max". */
static uint64_t number_in(const char *folder, const char *name, const char *label,
                          uint64_t otherwise) {
    char *path = memory_printf("%s/%s", folder, name);
    SystemLine line = system_file_line(path, label);
    free(path);
    char *end = NULL;
    uint64_t number = strtoull(line.text, &end, 10);
    return end == line.text ? otherwise : number;
}

typedef struct {
    const char *controller; /* as /proc/self/cgroup has it */
    const char *mount, *limit, *usage, *reclaimable[2];
} CgroupVersion;

static const CgroupVersion VERSIONS[] = {
    {"0::", "", "memory.max", "memory.current", {"inactive_file", "active_file"}},
    {":memory:",
     "/memory",
     "memory.limit_in_bytes",
     "memory.usage_in_bytes",
     {"total_inactive_file", "total_active_file"}},
};

static uint64_t room_in(const char *folder, const CgroupVersion *version) {
    uint64_t limit = number_in(folder, version->limit, "", UINT64_MAX);
    uint64_t used = number_in(folder, version->usage, "", 0);
    for (size_t i = 0; i < LENGTH(version->reclaimable); i++) {
        used -= min_u64(used, number_in(folder, "memory.stat", version->reclaimable[i], 0));
    }
    return limit - min_u64(limit, used);
}

/* A limit may be on any group above the process's own: Slurm puts it on the job. */
static uint64_t room_in_cgroups(const char *root, const CgroupVersion *version, const char *group) {
    char *folder = memory_printf("%s/sys/fs/cgroup%s%s", root, version->mount, group);
    const char *top = folder + strlen(folder) - strlen(group);
    uint64_t room = room_in(folder, version);
    for (char *slash = strrchr(folder, '/'); slash && slash >= top; slash = strrchr(folder, '/')) {
        *slash = '\0';
        room = min_u64(room, room_in(folder, version));
    }
    free(folder);
    return room;
}

uint64_t host_memory_available(const char *root) {
    uint64_t room = number_in(root, "proc/meminfo", "MemAvailable:", UINT64_MAX / KIB) * KIB;
    char *path = memory_printf("%s/proc/self/cgroup", root);
    FILE *groups = fopen(path, "r");
    char line[4096];
    while (groups && fgets(line, sizeof line, groups)) {
        line[strcspn(line, "\n")] = '\0';
        for (size_t i = 0; i < LENGTH(VERSIONS); i++) {
            const char *found = strstr(line, VERSIONS[i].controller);
            if (found) {
                room = min_u64(room, room_in_cgroups(root, &VERSIONS[i],
                                                     found + strlen(VERSIONS[i].controller)));
            }
        }
    }
    if (groups) {
        fclose(groups);
    }
    free(path);
    return room;
}

uint64_t host_memory_share(const Cluster *cluster) {
    cluster_barrier(cluster);
    uint64_t share = host_memory_available("") / 10 * 9 / (uint64_t)cluster->host_size;
    cluster_min(cluster, &share, 1);
    return share;
}

uint64_t host_memory_reset_peak(void) {
    malloc_trim(0);
    FILE *control = fopen("/proc/self/clear_refs", "w");
    if (control) {
        fputs("5", control);
        fclose(control);
    }
    return number_in("/proc/self", "status", "VmRSS:", 0) * KIB;
}

uint64_t host_memory_peak(void) {
    return number_in("/proc/self", "status", "VmHWM:", 0) * KIB;
}
