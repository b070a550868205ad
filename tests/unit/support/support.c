#include "tests/unit/support/support.h"

#include "kernels/base/hash.h"
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

Cluster support_start_ranks(int *argc, char ***argv) {
    Cluster world = cluster_start(argc, argv);
    if (world.rank > 0 && !(freopen("/dev/null", "w", stdout))) {
        abort();
    }
    return world;
}

char *support_make_folder(void) {
    const char *parent = getenv("TMPDIR");
    char *folder = memory_printf("%s/skewbench-test-XXXXXX", parent ? parent : "/tmp");
    assert_non_null(mkdtemp(folder));
    return folder;
}

char *support_write_file(const char *folder, const char *name, const char *bytes, size_t length) {
    char *path = memory_printf("%s/%s", folder, name);
    for (char *slash = strchr(path + strlen(folder) + 1, '/'); slash;
         slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, length, file), length);
    fclose(file);
    return path;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

void support_remove_folder(char *folder) {
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(folder);
}

uint64_t case_count(uint64_t usual) {
    const char *factor = getenv("PROPERTY_FACTOR");
    return (uint64_t)((double)usual * (factor ? strtod(factor, NULL) : 1));
}

void support_invent_hosts(Cluster *cluster, uint64_t seed) {
    int firsts[] = {-1, -1, -1};
    for (int rank = 0; cluster->link_of && rank < cluster->size; rank++) {
        int *first = &firsts[hash_seeded(seed, (uint64_t)rank) % LENGTH(firsts)];
        cluster->link_of[rank] = *first = *first < 0 ? rank : *first;
    }
}
