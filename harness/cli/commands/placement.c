#include "harness/cli/commands.h"
#include "harness/host/pinning.h"
#include "harness/options/options.h"
#include "kernels/base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char USAGE[] = "Usage: skewbench placement [--threads N]\n\n"
                            "Shows the core on which each thread of each rank would run a join.\n";

typedef struct {
    char host[256];
    int rank, thread, core, cpu, numa;
} ThreadPlacement;

/* Collective. */
static void print_placements(const Cluster *cluster, const Pinning *pinning) {
    size_t threads = (size_t)pinning->machine.threads;
    ThreadPlacement *own = memory_new(threads, sizeof *own);
    for (int thread = 0; thread < pinning->machine.threads; thread++) {
        hwloc_obj_t core = cores_holding(pinning->topology, pinning->cpus[thread]);
        own[thread] = (ThreadPlacement){"",
                                        cluster->rank,
                                        thread,
                                        (int)core->logical_index,
                                        pinning->cpus[thread],
                                        cores_numa_node(pinning->topology, pinning->cpus[thread])};
        gethostname(own[thread].host, sizeof own->host - 1);
    }
    Bytes all = cluster_gather_all(cluster, own, threads * sizeof *own);
    if (cluster->rank == 0) {
        printf("%-24s %6s %6s %6s %6s %6s\n", "host", "rank", "thread", "core", "cpu", "numa");
        for (size_t i = 0; i < all.size / sizeof(ThreadPlacement); i++) {
            const ThreadPlacement *placed = (const ThreadPlacement *)all.data + i;
            printf("%-24s %6d %6d %6d %6d %6d\n", placed->host, placed->rank, placed->thread,
                   placed->core, placed->cpu, placed->numa);
        }
    }
    free(all.data);
    free(own);
}

Status command_placement(const Cluster *cluster, int argc, char **argv, Error *error) {
    uint64_t threads = 0;
    Options options = {.usage = USAGE};
    Option option = {
        "threads",         "N",      "threads per rank (default: its share of the cores)",
        OPTION_COUNT,      &threads, 1,
        .max = MAX_THREADS};
    options_add(&options, TOPIC_COMMON, &option, 1);
    if (options_parse(&options, argc, argv, cluster->rank == 0, error) != STATUS_OK ||
        options.help_wanted) {
        return error->status;
    }
    if (options.operand_count) {
        return error_set(error, STATUS_BAD_INPUT, "unexpected '%s'", options.operands[0]);
    }
    Pinning pinning = pinning_open();
    pinning_apply(&pinning, cluster, (int)threads);
    print_placements(cluster, &pinning);
    pinning_close(&pinning);
    return STATUS_OK;
}
