/* Applies a plan to rows. Runs and exact predictions share this router, so they agree exactly. A
 * row's destination depends only on the data, the plan and the seed. */
#pragma once

#include "kernels/join/bloom.h"
#include "mpi/plan/plan.h"

typedef enum {
    ROUTE_LOCAL,
    ROUTE_BY_KEY,
    ROUTE_BY_ID,
    ROUTE_BROADCAST, /* broadcast: they are joined on their own node and on every other */
} RouteKind;

/* How one input's keyed rows, or its NULL-key rows, are routed from the node `home`. */
typedef struct {
    const Plan *plan;
    Side side;
    RowFormat format;
    size_t fixed_bytes; /* of every row as it travels, if they are alike; otherwise 0 */
    uint32_t home;
    RouteKind way; /* of rows that are not hot */
    bool has_hot_keys;
    bool is_local;       /* no row leaves its node, on any node */
    const Bloom *filter; /* optional */
    uint32_t pass, passes;
    uint64_t salt;
    uint64_t *hot_seen; /* optional: a bitmap of the hot keys that occur */
} Route;

/* Whether its rows are the short tuples of one size that the kernels have loops for. */
static inline bool route_has_short_tuples(const Route *route) {
    return route->format.has_tuples && is_short_fixed_size(route->fixed_bytes);
}

/* `filter` is used if the plan filters this side. Both start as a single pass. */
Route route_keyed(const Plan *plan, Side side, uint32_t home, const Bloom *filter, uint64_t seed);
Route route_nulls(const Plan *plan, Side side, uint32_t home);

/* The order in which a range of a table's batches is routed. In a sorted table, neighbouring rows
 * go to the same node, so a round would fill one message and leave the other links idle. The range
 * is therefore read in short stripes, from all over it. Zeroed, this is the stored order. */
typedef struct {
    size_t first, stripes, stride;
} ScanOrder;

ScanOrder route_scan_order(size_t first, size_t end);

/* The batch of contiguous rows that is read in place of number `index`. */
Batch route_scan(const ScanOrder *order, const Partition *rows, size_t index);

/* Returns the rows that belong to the route's pass and pass its filter. They may be copied to
 * `space`, which has BATCH_ROOM. The optional `stopped` receives the rows that the filter
 * rejects. */
Batch route_select(const Route *route, Batch batch, Row *space, RowConsumer stopped);

/* A hot row that goes to every node of a line. */
typedef struct {
    uint32_t index, line;
    const HotKey *hot;
} CopiedRow;

/* Where a batch of rows goes. A copied row's node is one past the last. */
typedef struct {
    uint32_t nodes[BATCH_ROWS];
    CopiedRow copied[BATCH_ROWS];
    size_t copied_count;
} Routed;

void route_place(const Route *route, Batch batch, Routed *routed);

/* The filter of the keys that this rank's shards hold, in `words`, which are zeroed. */
Bloom route_build_filter(const Plan *plan, const Table tables[SIDES], uint64_t *words);
