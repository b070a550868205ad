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
    BuildRecord build;
    char *date, *suite, *emulated_cluster; /* the last two may be NULL */
    Strings command;
    uint64_t ranks;
    LIST(HostRecord) hosts; /* at least one */

    /* Google Benchmark adds these to the file, so only a loaded context has them. */
    uint64_t num_cpus;
    LIST(CacheRecord) caches;
} Context;

extern const Schema build_schema, context_schema;

/* Keeps the program's command line for context_describe. */
void context_remember_command(int argc, char **argv);

/* Returns the description on the first rank, and an empty one on the others. Collective. */
Context context_describe(const Cluster *cluster, const Pinning *pinning);

BuildRecord context_of_build(void);

/* Seconds since 1970 of an ISO 8601 date, whose time and zone are optional. NAN for other text. */
double date_seconds(const char *date);
