/* What the micro-benchmarks work on. */
#pragma once

#include "harness/suite/kernel_bench.h"
#include "kernels/join/sink.h"
#include "mpi/exec/exchange.h"

/* Far more than a core's cache, so that rows stream from memory as in a join. */
enum { FIXTURE_ROWS_PER_THREAD = 1 << 21 };

/* How often each key of a skewed `table` comes, and the nodes that rows are routed to. */
enum { FIXTURE_REPEATS = 8, FIXTURE_NODES = 96 };

/* A thread's input, and what its latest run left. */
typedef struct {
    _Alignas(64) Partition foreign, unique;
    Partition built; /* the last rows that `table` was built from */
    void *space;
    HashTable table;
    uint64_t sum;
    Answer answer;
} ThreadLoad;

struct Fixture {
    const KernelBench *kernel;
    const Cluster *cluster;
    const Machine *machine;
    size_t keys;     /* a cache-sized table's worth */
    Rows foreign;    /* of all threads; row i has key number fixture_foreign_key(i) */
    Rows unique;     /* as many; row i has key number i */
    HashTable table; /* of `keys` rows; row i has key number i % table_keys */
    size_t table_keys;
    Bloom bloom;
    Plan on_ranks, on_nodes;
    ThreadLoad *threads;
    Arena lasting;
    PageArena pages;
    Partitioner partitioner;
};

static inline uint64_t fixture_key(uint64_t number) {
    return hash_seeded(1, number);
}

static inline uint64_t fixture_foreign_key(const Fixture *fixture, uint64_t row) {
    return hash_mix(row) % fixture->keys;
}

Fixture *fixture_open(const KernelBench *kernel, const Cluster *cluster, const Machine *machine);
void fixture_close(Fixture *fixture);

/* kernel_loads.c: the micro-benchmarks: each runs one kernel on the fixture, and has plain code
 * check the outcome.
 */

/* Ends with one that has no name. */
extern const KernelBench kernel_benches[];
