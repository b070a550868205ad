#include "datasets/values/vocabulary.h"
#include "harness/cli/commands.h"
#include "harness/cli/safe_output.h"
#include "harness/host/host_memory.h"
#include "harness/host/whole_file.h"
#include "harness/options/plugins.h"
#include "harness/results/context.h"
#include "kernels/base/format.h"
#include "kernels/base/memory.h"
#include "kernels/base/messages.h"
#include "kernels/base/numbers.h"
#include "kernels/simd/loops.h"
#include "mpi/comm/cluster.h"
#include "mpi/comm/launcher.h"

#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STALL_VARIABLE "SKEWBENCH_STALL_SECONDS"

static Command print_usage, print_version;

typedef struct {
    const char *name;
    Command *run;
    bool uses_all_ranks;
    const char *summary;
} CommandEntry;

static const CommandEntry commands[] = {
    {"join", command_join, true, "run a join under each strategy, and compare them"},
    {"query", command_query, true, "run a query of joins and aggregates, built in or from SQL"},
    {"predict", command_predict, false,
     "work out the load and time of a join or a query on any number of nodes"},
    {"calibrate", command_calibrate, true, "measure cores and links, for predicted times"},
    {"inspect", command_inspect, false, "find storage skew in tables, and a better key"},
    {"generate", command_generate, true, "write the tables of a workload or a query as CSV"},
    {"suite", command_suite, true, "run a named set of benchmarks"},
    {"compare", command_compare, false, "find regressions between result files"},
    {"history", command_history, false, "find steps and drifts in a folder of result files"},
    {"report", command_report, false, "turn result files into an HTML page or CSV"},
    {"placement", command_placement, true, "show the host and core of each rank's threads"},
    {"--version", print_version, false, NULL},
    {"--help", print_usage, false, NULL},
    {"-h", print_usage, false, NULL},
    {"help", print_usage, false, NULL},
};

static Status print_usage(const Cluster *cluster, int argc, char **argv, Error *error) {
    (void)cluster, (void)argc, (void)argv;
    puts("Usage: skewbench COMMAND [options]\n\n"
         "Benchmarks distributed hash joins under data skew. MPI ranks are the datanodes.\n");
    for (size_t i = 0; commands[i].summary; i++) {
        printf("  %-10s %s\n", commands[i].name, commands[i].summary);
    }
    puts("\n'skewbench COMMAND --help' lists a command's options.\n"
         "Exit status: 0 success; 1 a wrong result or a regression; 2 bad usage or input;\n"
         "3 does not fit in memory; 4 other ranks stopped answering; 5 compare or history cannot "
         "tell.");
    return error->status;
}

static Status print_version(const Cluster *cluster, int argc, char **argv, Error *error) {
    (void)cluster, (void)argc, (void)argv;
    BuildRecord build = context_of_build();
    printf("skewbench %s\ncommit %s\n%s\n%s\n", build.version, build.commit, build.compiler,
           build.mpi);
    schema_free(&build_schema, &build);
    return error->status;
}

static const CommandEntry *command_named(const char *name) {
    for (size_t i = 0; name && i < LENGTH(commands); i++) {
        if (strcmp(name, commands[i].name) == 0) {
            return &commands[i];
        }
    }
    return NULL;
}

/* MPI is slow to start, and in a shell under srun it may not start at all. */
static bool needs_ranks(const CommandEntry *command, int argc, char **argv) {
    for (int i = 2; i < argc && strcmp(argv[i], "--") != 0; i++) {
        if (options_is_help(argv[i])) {
            return false;
        }
    }
    bool only_lists = argc == 3 && strcmp(argv[2], "--list") == 0;
    return command && command->uses_all_ranks && !only_lists;
}

static Status dispatch(const Cluster *world, int argc, char **argv, Error *error) {
    if (argc < 2) {
        return error_set(error, STATUS_BAD_INPUT, "name a command; 'skewbench --help' lists them");
    }
    const CommandEntry *command = command_named(argv[1]);
    if (!command) {
        return error_set(error, STATUS_BAD_INPUT,
                         "unknown command '%s'; 'skewbench --help' lists them", argv[1]);
    }
    return command->run(world, argc - 1, argv + 1, error);
}

static void end_job_for_memory(size_t bytes) {
    fprintf(stderr, "skewbench: out of memory: a rank could not get %s\n",
            format_bytes(bytes).text);
    whole_file_discard_all();
    cluster_abort(STATUS_NO_MEMORY);
}

static void end_job_for_stall(unsigned seconds) {
    fprintf(stderr,
            "skewbench: no answer from the other ranks for %u s: a host or a link may be down. If "
            "they are only slow, raise " STALL_VARIABLE "\n",
            seconds);
    whole_file_discard_all();
    _Exit(STATUS_STALLED);
}

/* The first rank's setting counts, since launchers do not pass variables to other hosts. */
static void start_watchdog(const Cluster *world) {
    const char *setting = getenv(STALL_VARIABLE);
    unsigned seconds = setting ? (unsigned)strtoul(setting, NULL, 10) : 600;
    cluster_broadcast(world, &seconds, sizeof seconds, 0);
    if (seconds > 0 && world->size > 1) {
        watchdog_start(seconds, end_job_for_stall);
    }
}

/* This comes before MPI starts, as the launcher may end the job at any moment. */
static void warn_of_dropped_input(int argc, char **argv) {
    bool reads_input = false;
    for (int i = 2; i < argc; i++) {
        reads_input |= span_matches_any(span_of(argv[i]), "--left=-|--right=-") ||
                       (strcmp(argv[i], "-") == 0 && strcmp(argv[i - 1], "--json") != 0);
    }
    if (reads_input && launcher_is_first() && launcher_drops_input()) {
        fputs(
            "skewbench: MPICH's mpirun ends a job that is sent over 64 KiB on standard input; for "
            "a larger table, name a file or a named pipe, or use run.sh\n",
            stderr);
    }
}

int main(int argc, char **argv) {
    setlocale(LC_CTYPE, "C.UTF-8");
    signal(SIGXFSZ, SIG_IGN); /* a file over quota then fails like a full disk, with a message */
    host_memory_start();
    context_remember_command(argc, argv);
    safe_output_start();
    warn_of_dropped_input(argc, argv);
    bool on_ranks = needs_ranks(command_named(argv[1]), argc, argv);
    if (!on_ranks && !launcher_is_first()) {
        return STATUS_OK;
    }
    Cluster world = on_ranks ? cluster_start(&argc, &argv) : cluster_alone();
    world.registry = plugins_registry();
    memory_on_exhaustion(end_job_for_memory);
    messages_start(world.rank == 0);
    start_watchdog(&world);
    loops_select(NULL);
    Error error = {0};
    if (!on_ranks || (launcher_check(world.size, &error) == STATUS_OK &&
                      cluster_check_threads(&world, &error) == STATUS_OK)) {
        dispatch(&world, argc, argv, &error);
    }
    progress_done();
    if (fflush(stdout) != 0 || ferror(stdout)) {
        error_set(&error, STATUS_BAD_INPUT, "cannot write standard output: %s", strerror(errno));
    }
    if (world.rank == 0 && error.message[0]) {
        fprintf(stderr, "skewbench: %s\n", error.message);
    }
    cluster_stop(&world);
    /* One failing rank is enough for the launcher, and it might kill the first before it has
     * spoken. */
    return world.rank == 0 ? (int)error.status : STATUS_OK;
}
