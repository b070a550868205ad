#include "harness/cli/commands.h"
#include "harness/cli/options.h"
#include "harness/host/cores.h"
#include "harness/host/pinning.h"
#include "harness/results/json.h"

#include <stdio.h>
#include <unistd.h>

static const char USAGE[] = "Usage: skewbench placement [--threads N]\n\n"
                            "Shows the core on which each thread of each rank would run a join.\n";

static json_t *describe_threads(const Pinning *pinning) {
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    json_t *threads = json_array();
    for (int thread = 0; thread < pinning->machine.threads; thread++) {
        hwloc_obj_t core = cores_holding(pinning->topology, pinning->cpus[thread]);
        json_array_append_new(threads,
                              json_pack("{so si si si}", "host", json_text(host), "core",
                                        (int)core->logical_index, "cpu", pinning->cpus[thread],
                                        "numa", hwloc_bitmap_first(core->nodeset)));
    }
    return threads;
}

static void print_threads(const json_t *ranks) {
    printf("%-24s %6s %6s %6s %6s %6s\n", "host", "rank", "thread", "core", "cpu", "numa");
    for (size_t rank = 0; rank < json_array_size(ranks); rank++) {
        const json_t *threads = json_array_get(ranks, rank);
        for (size_t thread = 0; thread < json_array_size(threads); thread++) {
            const json_t *own = json_array_get(threads, thread);
            printf("%-24s %6zu %6zu %6.0f %6.0f %6.0f\n", text_at(own, "host"), rank, thread,
                   number_at(own, "core"), number_at(own, "cpu"), number_at(own, "numa"));
        }
    }
}

Status command_placement(const Cluster *cluster, int argc, char **argv, Error *error) {
    uint64_t threads = 0;
    Options options = {.usage = USAGE};
    Option option = {
        "threads",         "N",      "threads per rank (default: its share of the cores)",
        OPTION_COUNT,      &threads, 1,
        .max = MAX_THREADS};
    options_add(&options, "", &option, 1);
    if (options_parse(&options, argc, argv, cluster->rank == 0, error) != STATUS_OK ||
        options.help_wanted) {
        return error->status;
    }
    if (options.operand_count) {
        return error_set(error, STATUS_BAD_INPUT, "unexpected '%s'", options.operands[0]);
    }
    Pinning pinning = pinning_open();
    pinning_apply(&pinning, cluster, (int)threads);
    json_t *ranks = json_gather(cluster, describe_threads(&pinning));
    if (ranks) {
        print_threads(ranks);
    }
    json_decref(ranks);
    pinning_close(&pinning);
    return STATUS_OK;
}
