/* The limits that Linux's control groups put on this process. */
#include "harness/host/system_file.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What one group's folder allows. */
typedef uint64_t Limit(const char *folder);

static uint64_t limit_in(const char *folder, const char *name) {
    return system_file_number(folder, name, "", UINT64_MAX);
}

/* The page cache can be reclaimed, so it counts as room. */
static uint64_t room_under(uint64_t limit, const char *folder, const char *usage,
                           const char *const cached[2]) {
    uint64_t used = system_file_number(folder, usage, "", 0);
    for (size_t i = 0; i < 2; i++) {
        used -= min_u64(used, system_file_number(folder, "memory.stat", cached[i], 0));
    }
    return limit - min_u64(limit, used);
}

static uint64_t memory_v1(const char *folder) {
    return room_under(limit_in(folder, "memory.limit_in_bytes"), folder, "memory.usage_in_bytes",
                      (const char *[]){"total_inactive_file", "total_active_file"});
}

static uint64_t memory_v2(const char *folder) {
    return room_under(min_u64(limit_in(folder, "memory.max"), limit_in(folder, "memory.high")),
                      folder, "memory.current", (const char *[]){"inactive_file", "active_file"});
}

static uint64_t processors_v1(const char *folder) {
    uint64_t period = system_file_number(folder, "cpu.cfs_period_us", "", 1);
    return limit_in(folder, "cpu.cfs_quota_us") / max_u64(period, 1);
}

/* The file has the quota, or "max", and then the period. */
static uint64_t processors_v2(const char *folder) {
    char *path = memory_printf("%s/cpu.max", folder);
    SystemLine line = system_file_line(path, "");
    free(path);
    char *rest = NULL;
    uint64_t quota = strtoull(line.text, &rest, 10);
    return quota ? quota / max_u64(strtoull(rest, NULL, 10), 1) : UINT64_MAX;
}

static uint64_t least_upwards(const char *root, const char *mount, const char *group,
                              Limit *limit) {
    char *folder = memory_printf("%s/sys/fs/cgroup/%s%s", root, mount, group);
    const char *top = folder + strlen(folder) - strlen(group);
    uint64_t least = limit(folder);
    for (char *slash = strrchr(folder, '/'); slash && slash >= top; slash = strrchr(folder, '/')) {
        *slash = '\0';
        least = min_u64(least, limit(folder));
    }
    free(folder);
    return least;
}

/* Each line of /proc/self/cgroup is NUMBER:CONTROLLERS:GROUP. Version 2 names no controllers. */
static uint64_t least_of(const char *root, const char *controller, Limit *v1, Limit *v2) {
    uint64_t least = UINT64_MAX;
    char *path = memory_printf("%s/proc/self/cgroup", root);
    FILE *groups = fopen(path, "r");
    char line[4096];
    while (groups && fgets(line, sizeof line, groups)) {
        line[strcspn(line, "\n")] = '\0';
        char *group = line;
        strsep(&group, ":");
        char *names = strsep(&group, ":");
        for (const char *name = NULL; group && (name = strsep(&names, ","));) {
            if (!*name || strcmp(name, controller) == 0) {
                least = min_u64(least, least_upwards(root, name, group, *name ? v1 : v2));
            }
        }
    }
    if (groups) {
        fclose(groups);
    }
    free(path);
    return least;
}

uint64_t cgroup_memory_room(const char *root) {
    return least_of(root, "memory", memory_v1, memory_v2);
}

uint64_t cgroup_processors(const char *root) {
    return max_u64(least_of(root, "cpu", processors_v1, processors_v2), 1);
}
