/* Applies a plan to rows. Runs and predictions both route with this, so they agree exactly. A row's
 * way depends on the data, the plan and the seed alone. */
#pragma once

#include "kernels/join/bloom.h"
#include "mpi/plan/plan.h"

typedef enum {
    WAY_HOME,
    WAY_BY_KEY,
    WAY_BY_ID,
    WAY_TO_ALL, /* they are placed at home, and go to every other node as well */
} Way;

/* The way of one input's keyed or NULL-key rows, from the node `home`. */
typedef struct {
    const Plan *plan;
    Side side;
    RowFormat format;
    uint32_t home;
    Way way; /* of rows that are not hot */
    bool has_hot_keys;
    bool is_local;       /* no row leaves its node, on any node */
    const Bloom *filter; /* optional */
    uint32_t pass, passes;
    uint64_t salt;
    uint64_t *hot_seen; /* optional: gets the number of each hot key that is met */
} Route;

/* `filter` is used if the plan filters this side. Both start as a single pass. */
Route route_keyed(const Plan *plan, Side side, uint32_t home, const Bloom *filter, uint64_t seed);
Route route_nulls(const Plan *plan, Side side, uint32_t home);

/* The rows of the route's pass that its filter lets through; they may be put in `space`, which has
 * BATCH_ROOM. `stopped`, which is optional, takes those that the filter does not. */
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
