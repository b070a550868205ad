#include "harness/commands.h"
#include "harness/format.h"
#include "harness/messages.h"
#include "kernels/memory.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    Command *run;
    const char *summary;
} commands[] = {
    {NULL, NULL, NULL},
};

static void print_usage(void) {
    puts("Usage: skewbench COMMAND [options]\n\n"
         "Benchmarks distributed hash joins under data skew. MPI ranks are the datanodes.\n");
    for (size_t i = 0; commands[i].name; i++) {
        printf("  %-10s %s\n", commands[i].name, commands[i].summary);
    }
    puts("\n'skewbench COMMAND --help' lists a command's options.");
}

static Status dispatch(const Cluster *cluster, int argc, char **argv, Error *error) {
    if (argc < 2) {
        return error_set(error, STATUS_BAD_INPUT, "name a command; 'skewbench --help' lists them");
    }
    for (size_t i = 0; commands[i].name; i++) {
        if (strcmp(argv[1], commands[i].name) == 0) {
            return commands[i].run(cluster, argc - 1, argv + 1, error);
        }
    }
    if (strcmp(argv[1], "--help") != 0 && strcmp(argv[1], "-h") != 0) {
        return error_set(error, STATUS_BAD_INPUT,
                         "unknown command '%s'; 'skewbench --help' lists them", argv[1]);
    }
    if (cluster->rank == 0) {
        print_usage();
    }
    return STATUS_OK;
}

static void end_job_for_memory(size_t bytes) {
    fprintf(stderr, "skewbench: out of memory: could not allocate %s\n", format_bytes(bytes).text);
    cluster_abort(STATUS_NO_MEMORY);
}

int main(int argc, char **argv) {
    Cluster world = cluster_start(&argc, &argv);
    memory_on_exhaustion(end_job_for_memory);
    messages_start(world.rank == 0);
    Error error = {0};
    Status status = dispatch(&world, argc, argv, &error);
    progress_done();
    fflush(stdout);
    if (world.rank == 0 && error.message[0]) {
        fprintf(stderr, "skewbench: %s\n", error.message);
    }
    cluster_stop(&world);
    return (int)status;
}
