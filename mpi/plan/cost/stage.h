/* The time of one bulk-synchronous stage, which is a join or an aggregate. The inputs are each
 * node's step counts and bytes, and the result is in seconds. With T threads per rank, and the
 * formulas of speeds.h:
 *
 *   seconds   = cpu + collectives + waits + transfer - overlap - credit
 *   cpu       = sum over phases of max(the slowest node's CPU time,
 *                                      the busiest host's bytes in memory / memory_bandwidth)
 *   transfer  = max(the transfer time of the busiest host's link,
 *                   that of the average host's link * congestion, that of shared memory)
 *   rounds    = ceil(the busiest node's bytes per peer / peer_bytes)
 *   waits     = (rounds + exchanges) * announcement
 *               + rounds * max(calls per round * call * latency, messages per round * message)
 *   overlap   = min(transfer, parallel + min(pauses, rounds * slack))
 *   credit    = what the link's token bucket holds at the start, up to transfer - overlap
 *
 * `parallel` is the CPU time that passes during transfers. Under a blocking transport, that is what
 * a rank's other threads spend on received rows, at most transfer * (T - 1) / T. Under `overlapped`
 * it is all the CPU time for sending and receiving, but for the first and the last round's.
 * `pauses` is the rest of the time between two rounds' transfers: the waits, and the remaining CPU
 * time. `by-host` adds a transfer through shared memory, and divides a broadcast's bytes on the
 * network by the ranks of a host. stage.c adds corrections for oversubscribed cores, for uneven
 * messages and for the sample's traffic. */
#pragma once

#include "mpi/plan/cost/forecast.h"
#include "mpi/plan/cost/step_counts.h"

/* The communication of a stage, apart from the bytes of its rows. Starts zeroed. */
typedef struct {
    double collectives[PHASES]; /* the number of small collectives in each phase */
    double sample_bytes;        /* that a node sends, and receives, to find the hot keys */
    double exchanges;           /* their number; each ends with an empty round */
    double peer_bytes;          /* the largest message to one peer in one round */
    int peers_per_call;
    Transport transport;
    bool is_broadcast; /* every peer gets the same rows */
} CommCost;

void comm_cost_add_planning(CommCost *comm, const Plan *plan);
void comm_cost_add_exchanges(CommCost *comm, ExchangeShape shape, double count);
void comm_cost_add_join(CommCost *comm, const Plan *plan, const Budget *budget);

/* The calls of MPI in a round, apart from those by which `by-host` relays within a host. The eager
 * pieces in which `overlapped` sends a message count as the one handshake that they replace. */
double comm_cost_calls(Transport transport, uint32_t nodes, int peers_per_call);

/* The bytes that a node sends, and the sum over its rounds of each round's largest message. The
 * second decides how many rounds it needs. */
typedef struct {
    double sent, message_bytes;
} SendVolume;

/* Maxima and sums over the nodes that have been added. Made by stage_open. */
typedef struct {
    const Speeds *speeds;
    uint32_t nodes, added;
    double slowest[PHASES][BOTTLENECKS], sums[PHASES];
    double longest[STEP_TIMINGS];
    /* The most bytes that one rank sends or receives, and their time in shared memory. */
    double node_bytes, node_seconds;
    SendVolume densest, longest_sending;
    double mean_bytes; /* that a node sends */
    /* Of the current host, and of the busiest one. */
    double host_sent, host_received, host_seconds;
    double host_memory_bytes[PHASES], most_memory_bytes[PHASES];
} Stage;

Stage stage_open(const Speeds *speeds, uint32_t nodes);

/* Add the nodes in order: consecutive ones share a host. Nodes that are not added are assumed to
 * be like those that are. */
void stage_add_node(Stage *stage, const StepCounts *counts, Traffic traffic);

Forecast stage_forecast(const Stage *stage, const CommCost *comm);
