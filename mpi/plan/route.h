/* Applies a plan to rows. The exchange, the memory check and predictions all route with this, so
 * they agree exactly. A row's way depends on the data, the plan and the seed alone. */
#pragma once

#include "kernels/join/bloom.h"
#include "kernels/simd/loops.h"
#include "mpi/plan/plan.h"

/* The way of one side's keyed or NULL-key rows, from the node `home`. */
typedef struct {
    const Plan *plan;
    Side side;
    uint32_t home;
    uint32_t first_node, node_count; /* cold rows are hashed over these */
    const uint32_t *bucket_nodes;    /* or by this map */
    bool broadcasts;                 /* whatever stays at home also goes to every other node */
    bool has_hot_keys;
    bool has_null_keys;
    bool is_local;       /* no row leaves its node, on any node */
    const Bloom *filter; /* optional */
    uint32_t pass, passes;
    uint64_t salt;
    uint64_t *hot_seen; /* optional: gets the number of each hot key that is met */
} Route;

/* A hot row that goes to every node of a line. */
typedef struct {
    uint32_t index, line;
    const HotKey *hot;
} CopiedRow;

/* Where a batch of rows goes. Copied rows, and those that the filter stops, have NO_NODE. */
typedef struct {
    Piece piece; /* the rows of this pass */
    uint32_t nodes[BATCH_ROWS], hashes[BATCH_ROWS];
    CopiedRow copied[BATCH_ROWS];
    size_t copied_count;
    Row of_this_pass[BATCH_ROWS];
} Routed;

/* `filter` is used if the plan filters this side. Both start as a single pass. */
Route route_keyed(const Plan *plan, Side side, uint32_t home, const Bloom *filter, uint64_t seed);
Route route_nulls(const Plan *plan, Side side, uint32_t home);

Route route_for_pass(Route route, uint32_t pass, uint32_t passes);

/* Whether the route leaves every row exactly where and as it is. */
bool route_is_idle(const Route *route);

void route_rows(const Route *route, Piece piece, Routed *routed);

/* The hash range has SLICES slices, and each pass takes an even run of them. */
static inline uint32_t route_slice(uint32_t hash) {
    return hash % SLICES;
}

static inline uint32_t route_pass_of(uint32_t slice, uint32_t passes) {
    return slice * passes / SLICES;
}

/* The line that a hot row picks. Multiples of the golden ratio deal consecutive ids as evenly as
 * round robin, and need no counter that would depend on threads. */
static inline uint32_t route_line(const Route *route, const HotKey *hot, uint64_t id) {
    uint32_t dealt = hash_pick((id + route->salt) * 0x9e3779b97f4a7c15U, hot->lines[route->side]);
    return hot->stays[route->side] ? route->home : dealt;
}

/* The filter of the keys that this rank's shards hold, in `words`, which are zeroed. */
Bloom route_build_filter(const Plan *plan, const Table tables[SIDES], uint64_t *words);
