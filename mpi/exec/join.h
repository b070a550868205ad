/* The executor: runs any strategy's plan, for any join type. */
#pragma once

#include "mpi/model/sizing.h"

/* What one node does in a join. These figures repeat exactly. */
typedef struct {
    uint64_t rows[SIDES]; /* joined after the exchange, copies included */
    uint64_t output_rows;
    uint64_t bytes_sent;
    uint64_t peak_bytes;
} NodeLoad;

typedef struct {
    Answer answer;  /* over all ranks */
    double seconds; /* from a barrier until the slowest rank ends */
    NodeLoad load;
    double phase_seconds[PHASES];
} JoinRun;

/* Optional ways to watch a run. */
typedef struct {
    RowWriter *write;
    void *write_context;
    PhaseHook *hook;
    void *hook_context;
} JoinTaps;

/* What is kept from one run of a join to the next: its pages, and the number of passes that keeps
 * it within the memory limit. */
typedef struct {
    Depot depot;
    uint32_t passes;
} JoinMemory;

void join_memory_open(JoinMemory *memory, const Sizing *sizing);
void join_memory_close(JoinMemory *memory);

/* One whole run: detection, planning, exchange, build and probe. Collective. */
JoinRun join_run(const Cluster *cluster, const Table tables[SIDES], const JoinSpec *spec,
                 JoinMemory *memory, const JoinTaps *taps);

/* The busiest node's rows, in and out, over an even share of the tables' rows and the output. */
double join_load_ratio(const NodeLoad *loads, uint32_t nodes, const Table tables[SIDES]);
