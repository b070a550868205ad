/* The parts of a query's join. join.c says how they work together. */
#pragma once

#include "mpi/query/operators/exchange.h"
#include "mpi/query/operators/join_output.h"

typedef struct Prober Prober;

typedef struct {
    VectorStream stream; /* its input is the probe side, as it arrives */
    size_t number;
    JoinColumns *columns;
    Table tables[SIDES]; /* for the planner */
    JoinSpec spec;
    const Plan *plan;
    Budget *budget;
    Side build_side, probe_side;
    ExchangeSpec exchanges[SIDES];
    Bloom filter;
    ThreadCount *keyed_rows, *null_rows;

    VectorStream *build_input;   /* as it arrives; NULL once it is no longer needed */
    VectorBuffer *keyed_buffers; /* for its rows, if some have NULL keys */
    /* What a pass has built. A prediction has a table for each node, unless all would be alike. */
    BuildTable *built;
    uint32_t built_count;
    BuildShare *shares;
    uint64_t *held_bytes;  /* in a prediction, per node */
    StoredRows *null_keys; /* the output for the build side's NULL keys, as it is made */
    VectorStream *null_output;
    uint64_t *present_keys; /* a bit for each hot key, if copied probe rows may be emitted alone */

    Prober *probers; /* one for each thread */
    Push push;
} JoinOperator;

/* join_plan.c: plans a join from its inputs' tables. */

JoinOperator *join_new(QueryExecution *run, size_t number);

/* Takes `tables`, and sets the plan, the budget, the sides and the output's layout. It may be
 * called again. False if the run has failed. Collective. */
bool join_plan(JoinOperator *join, const RowLayout layouts[SIDES]);

/* Sets the passes of its stream from those of the probe input. False if they are too many, which
 * fails the run. Collective. */
bool join_count_passes(JoinOperator *join, uint32_t probe_passes);

/* Counts the join's table against the memory that later joins plan with, or with -1 stops. */
void join_claim_room(const JoinOperator *join, int sign);

/* join_build.c: the tables of one pass. */

/* Collective. */
void join_build(JoinOperator *join, PushPurpose purpose);
void join_drop_tables(JoinOperator *join);

static inline BuildTable *join_table(const JoinOperator *join, uint32_t node) {
    return &join->built[join->built_count > 1 ? node : 0];
}

/* Adds the threads' counts to the node's rows of this side, if the push counts. */
void join_count_rows(const JoinOperator *join, Side side, const Push *push);

/* Any one of the rows that a lookup has found. */
static inline uint64_t join_first_row(const BuildTable *table, uint64_t entry) {
    return entry & ENTRY_RUN ? table->hashed.runs[run_start(entry)] : entry;
}

/* join_probe.c: streams a node's probe rows past its table. */

void join_probers_open(JoinOperator *join);
void join_probe(JoinOperator *join, Push push);

/* join_unmatched.c: the rows that an outer, semi or anti join emits without a partner.
 *
 * A row that was joined on one node is decided there. A copied row cannot be, because each copy met
 * only part of the other side. For those the ranks OR a bitmap, with a bit per hot key, or per row
 * if the whole side is copied. One of the copies, chosen by the row's id, is then emitted. */

/* Sets `present_keys`, once the tables are built. Collective. */
void join_find_present_keys(JoinOperator *join);

/* Corrects the decisions on those of a node's probe rows that are copies. */
void join_decide_copies(const JoinOperator *join, Vectors vectors, const uint64_t *keys,
                        const uint64_t *entries, bool *is_emitted);

/* Pushes the build rows that are emitted alone, for all the rank's nodes. Collective. */
void join_push_build_rows(JoinOperator *join, Push push);

/* Which of the rank's nodes emits a row that every node has. Not below `node_count` if another rank
 * does. */
static inline uint32_t join_owner(const QueryExecution *run, Word id) {
    return node_of_id((uint64_t)id, run->nodes) - (uint32_t)run->cluster->rank;
}
