/* What is needed to repeat a result: the build, the hosts and the command. */
#pragma once

#include "harness/host/pinning.h"
#include "harness/results/schema.h"

typedef struct {
    char *version, *commit, *compiler, *flags, *mpi;
} BuildRecord;

typedef struct {
    uint64_t packages, numa_nodes, cores, processors;
} TopologyRecord;

typedef struct {
    uint64_t rank;
    char *allowed_cpus;
} BindingRecord;

typedef struct {
    char *host, *cpu, *kernel, *huge_pages;
    TopologyRecord topology;
    LIST(BindingRecord) ranks;
} HostRecord;

typedef struct {
    char *type;
    uint64_t level, size, num_sharing;
} CacheRecord;

typedef struct {
    char *name, *value;
} VariableRecord;

typedef LIST(VariableRecord) Variables;

typedef struct {
    BuildRecord build;
    char *date, *suite, *emulated_cluster; /* the last two may be NULL */
    Strings command;
    uint64_t ranks;
    LIST(HostRecord) hosts; /* at least one */
    Variables environment;  /* of the first rank: those of variables.c that are set */

    /* Google Benchmark adds these to the file, so only a loaded context has them. */
    uint64_t num_cpus;
    LIST(CacheRecord) caches;
} Context;

extern const Schema build_schema, context_schema;

/* Keeps the program's command line and environment for context_describe. Call it before MPI starts,
 * which sets variables of its own. */
void context_remember_command(int argc, char **argv);

/* Returns the description on the first rank, and an empty one on the others. Collective. */
Context context_describe(const Cluster *cluster, const Pinning *pinning);

BuildRecord context_of_build(void);

/* Seconds since 1970 of an ISO 8601 date, whose time and zone are optional. NAN for other text. */
double date_seconds(const char *date);

/* variables.c: the environment variables that change a launch's performance. */

/* Both lists end with NULL. The first choose a transport or tune it, and are part of the setting.
 * The second are set by launchers, and vary with the size of a launch. */
extern const char *const fabric_variables[], *const launch_variables[];

Variables context_read_variables(void);

/* NULL if it was not set. */
const char *context_variable(const Context *context, const char *name);

/* link.c: what lay between a launch's ranks. */

/* "shared memory", "network", or an emulated link's rate as it was given: "200mbit". */
const char *link_name(const Context *context);

/* In Gbit/s. Only an emulated link's is known; any other's is NAN. */
double link_rate(const Context *context);

/* differences.c: says how the circumstances of two launches differ. Their setting is the hardware,
 * the link, MPI with its transport, the compiler with its flags, and the rank count. */

/* A sentence for each difference. Free it with strings_free. */
Strings context_differences(const Context *old, const Context *new);

/* Adds the sentences for what may change within a setting, such as the host or its kernel. */
void context_add_incidents(Strings *sentences, const Context *old, const Context *new);

bool context_same_setting(const Context *a, const Context *b);

/* The parts of its setting in which any of the others differs, as "2 ranks, MPICH 4.0". Free it. */
char *context_setting_label(const Context *context, const Context *const *others, size_t count);
