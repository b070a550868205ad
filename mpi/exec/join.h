/* One timed run of a join, from its statistics to its checksum. */
#pragma once

#include "kernels/rows/checksum.h"
#include "mpi/exec/hash_join.h"

typedef struct {
    Answer answer;  /* over all ranks */
    double seconds; /* from a barrier until the slowest rank ends */
    Work work;
    uint64_t wire_bytes; /* all that this rank handed MPI for other ranks */
    double phase_seconds[PHASES];
} JoinRun;

/* Optional ways to watch a run. */
typedef struct {
    PairConsumer writer; /* gets the rows' ids */
    PhaseHook *hook;
    void *hook_context;
} JoinHooks;

/* Detects, plans, exchanges, builds and probes. The plan's budget must fit. A plug-in
 * may plan differently in each run, so each is checked. `memory` starts zeroed and keeps its pages
 * from one run to the next, until page_arena_close. Collective. */
JoinRun join_run(const Cluster *cluster, const Table tables[SIDES], const JoinSpec *spec,
                 PageArena *memory, const JoinHooks *hooks, Error *error);
