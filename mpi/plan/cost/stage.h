/* The time of a join or an aggregate, in which all nodes keep step. Each phase takes as long as it
 * does on its slowest node, and the exchange as long as its busiest link needs. */
#pragma once

#include "mpi/plan/cost/forecast.h"
#include "mpi/plan/cost/step_counts.h"

/* How the ranks talk in a stage. Starts zeroed. */
typedef struct {
    double collectives[PHASES]; /* small ones */
    double sample_bytes;        /* that a node sends and receives while it detects */
    double exchanges;           /* each ends with a round that has no rows */
    double peer_bytes;          /* the most that a round has for one peer */
    int peers_per_call;
} CommCost;

void comm_cost_add_planning(CommCost *comm, const Plan *plan);
void comm_cost_add_exchanges(CommCost *comm, ExchangeShape shape, double count);
void comm_cost_add_join(CommCost *comm, const Plan *plan, const Budget *budget);

/* A sender's bytes, and the sum of its rounds' largest parcels, which says how many it needs. */
typedef struct {
    double sent, messages;
} SendVolume;

/* Made by stage_open. */
typedef struct {
    const Speeds *speeds;
    uint32_t nodes, added;
    double slowest[PHASES][BOTTLENECKS], sums[PHASES];
    double longest[STEP_TIMINGS];
    double node_bytes, node_seconds; /* the most on a rank, and within its host */
    SendVolume densest, longest_sending;
    double host_sent, host_received, host_seconds;
} Stage;

Stage stage_open(const Speeds *speeds, uint32_t nodes);

/* Nodes come in order, and those in a row share a host. Any that are left out do as the rest do. */
void stage_add_node(Stage *stage, const StepCounts *counts, Traffic traffic);

Forecast stage_forecast(const Stage *stage, const CommCost *comm);
