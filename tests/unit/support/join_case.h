/* Runs a join on tables that every rank knows whole, and checks it against a nested loop, the
 * verifier, the memory limit, the prediction and a second run. */
#pragma once

#include "mpi/plan/strategy.h"
#include "mpi/relation/store.h"

typedef struct {
    NewRow *rows; /* ids from 1 in order; `node` counts under STORED_BY_COLUMN */
    size_t count;
    Storage storage;
    size_t most_payload; /* 0 for narrow rows; otherwise each has its own length, up to this */
    bool is_fixed;       /* or all have that length */
} TestTable;

typedef struct {
    TestTable tables[SIDES];
    JoinSpec spec; /* its schedule as the user would give it */
    int ranks;
    uint64_t host_seed;     /* if not 0, the ranks are taken to be on random hosts */
    int granted_threads;    /* if not 0, OpenMP gives this many, whatever the machine has */
    bool raises_limit;      /* to what a refusal would ask for */
    bool skips_nested_loop; /* for large tables: the verifier alone is the judge */
    bool runs_twice;        /* and must then do the same work */
    bool swaps_payloads;    /* of the first two left rows on a rank, once the answer is known */
} JoinCase;

typedef struct {
    char problem[160]; /* empty if all is well */
    bool had_blocks;
    uint32_t passes, partitions;
    uint64_t bytes_sent, peak_bytes;
    uint64_t rows;
    size_t hot_keys;
} CaseOutcome;

/* Keys equal to `null_key` become NULL. Rows start on the node `id % ranks`. */
TestTable test_table(const uint64_t *keys, size_t count, uint64_t null_key, int ranks);

JoinSpec test_spec(JoinType type, const Strategy *strategy);

/* Returns the same on every rank. Collective. */
CaseOutcome join_case_check(const Cluster *world, const JoinCase *test);
void join_case_free(JoinCase *test);
