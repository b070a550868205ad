/* What the micro-benchmarks work on. */
#pragma once

#include "harness/suite/kernel_bench.h"
#include "mpi/exec/exchange.h"

/* Far more than a core's cache, so that rows stream from memory as in a join. */
enum { FIXTURE_ROWS_PER_THREAD = 1 << 21 };

typedef struct {
    _Alignas(64) Partition rows; /* foreign keys of `build_rows` */
    void *space;                 /* for a table that is built and thrown away */
    uint64_t kept;               /* takes results, so that no work is optimised away */
} ThreadLoad;

struct Fixture {
    const Cluster *cluster;
    const Machine *machine;
    Rows rows;            /* of all threads */
    Rows spread;          /* as many, with unique keys */
    Partition build_rows; /* a cache-sized table's worth of unique keys */
    ChainedTable chained;
    SortedTable sorted, repeating;
    Bloom bloom;
    Plan hashing, with_hot_keys;
    ThreadLoad *threads;
    Sink *sinks;
    Arena lasting, scratch;
    Depot depot;
};

Fixture *fixture_open(const Cluster *cluster, const Machine *machine);
void fixture_close(Fixture *fixture);

/* Ends with one that has no name. */
extern const KernelBench kernel_benches[];
