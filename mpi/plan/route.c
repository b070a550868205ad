#include "mpi/plan/route.h"

#include "kernels/base/bits.h"
#include "kernels/base/numbers.h"

static Route route_open(const Plan *plan, Side side, uint32_t home) {
    return (Route){
        .plan = plan, .side = side, .home = home, .first_node = home, .node_count = 1, .passes = 1};
}

Route route_keyed(const Plan *plan, Side side, uint32_t home, const Bloom *filter, uint64_t seed) {
    Route route = route_open(plan, side, home);
    route.filter = plan_filters(plan, side) ? filter : NULL;
    route.salt = hash_seeded(seed, side);
    route.is_local = plan_keeps_local(plan, side);
    route.has_hot_keys = plan_routes_hot(plan, side);
    route.broadcasts = !route.is_local && plan->moves[side] == MOVE_BROADCAST;
    if (plan->moves[side] == MOVE_HASH && !route.is_local) {
        route.first_node = 0;
        route.bucket_nodes = plan->bucket_nodes;
        route.node_count = plan->nodes * (plan->bucket_nodes ? BUCKETS_PER_NODE : 1);
    }
    return route;
}

Route route_nulls(const Plan *plan, Side side, uint32_t home) {
    Route route = route_open(plan, side, home);
    NullMove move = plan->null_moves[side];
    route.has_null_keys = true;
    route.is_local = move == NULLS_STAY || plan->nodes == 1 || plan->tables[side].null_rows == 0;
    if (!route.is_local) {
        route.first_node = move == NULLS_HASH ? node_of_null(plan->nodes) : 0;
        route.node_count = move == NULLS_HASH ? 1 : plan->nodes;
    }
    return route;
}

Route route_for_pass(Route route, uint32_t pass, uint32_t passes) {
    /* NULL keys that stay take no memory, so the first pass can have them all. */
    route.pass = pass;
    route.passes = route.has_null_keys && route.is_local ? 1 : passes;
    return route;
}

bool route_is_idle(const Route *route) {
    return route->is_local && !route->filter && !route->has_hot_keys && route->passes == 1;
}

static void keep_this_pass(const Route *route, Routed *routed) {
    size_t count = 0;
    for (size_t i = 0; i < routed->piece.count; i++) {
        uint32_t hash = routed->hashes[i];
        routed->of_this_pass[count] = routed->piece.rows[i];
        routed->nodes[count] = routed->nodes[i];
        routed->hashes[count] = hash;
        count += route_pass_of(route_slice(hash), route->passes) == route->pass;
    }
    routed->piece = (Piece){routed->of_this_pass, count, routed->of_this_pass};
}

static void apply_filter(const Route *route, Routed *routed) {
    bool passes[BATCH_ROWS];
    size_t count = routed->piece.count;
    bloom_test(route->filter, routed->piece, passes);
    for (size_t i = 0; i < count; i++) {
        routed->nodes[i] |= (uint32_t)passes[i] - 1; /* NO_NODE is all ones */
    }
}

/* Lists the rows that may be hot without a branch, as on skewed data a branch would be a coin toss.
 */
static size_t list_suspects(const Plan *plan, const Routed *routed, uint32_t *suspects) {
    const uint8_t *hints = plan->hot_hints;
    uint32_t mask = plan->hint_mask;
    size_t count = 0;
    for (uint32_t i = 0; i < routed->piece.count; i++) {
        __builtin_prefetch(routed->piece.ahead + i);
        suspects[count] = i;
        count += hints[routed->hashes[i] & mask];
    }
    return count;
}

static void route_hot_rows(const Route *shared_route, Routed *routed) {
    /* Copies stay in registers, where the originals might alias the stores below. */
    const Route route = *shared_route;
    const KeyIndex index = route.plan->hot_index;
    const HotKey *hot_keys = route.plan->hot_keys;
    uint32_t nodes = route.plan->nodes;
    uint32_t suspects[BATCH_ROWS];
    size_t count = list_suspects(route.plan, routed, suspects);
    const Row *rows = routed->piece.rows;
    for (size_t at = 0; at < count; at++) {
        uint32_t i = suspects[at];
        size_t number = key_index_slot(&index, rows[i].key, routed->hashes[i])->number_plus_one - 1;
        if (number == KEY_ABSENT) {
            continue;
        }
        const HotKey *hot = &hot_keys[number];
        if (route.hot_seen) {
            bits_add(route.hot_seen, number);
        }
        if (hot->stays[route.side]) {
            routed->nodes[i] = route.home;
        } else if (hot_key_copies(hot, route.side) == 1) {
            uint32_t node = hot->first_node + route_line(&route, hot, rows[i].id);
            routed->nodes[i] = node < nodes ? node : node - nodes;
        } else {
            routed->nodes[i] = NO_NODE;
            routed->copied[routed->copied_count++] =
                (CopiedRow){i, route_line(&route, hot, rows[i].id), hot};
        }
    }
}

void route_rows(const Route *route, Piece piece, Routed *routed) {
    routed->piece = piece;
    routed->copied_count = 0;
    loops->hash(piece.rows, piece.count, route->first_node, route->node_count, routed->nodes,
                routed->hashes);
    if (route->passes > 1) {
        keep_this_pass(route, routed);
    }
    const uint32_t *bucket_nodes = route->bucket_nodes;
    for (size_t i = 0, count = routed->piece.count; bucket_nodes && i < count; i++) {
        routed->nodes[i] = bucket_nodes[routed->nodes[i]];
    }
    if (route->filter) {
        apply_filter(route, routed);
    }
    if (route->has_hot_keys) {
        route_hot_rows(route, routed);
    }
}

Bloom route_build_filter(const Plan *plan, const Table tables[SIDES], uint64_t *words) {
    Bloom bloom = {words, plan->filter_words};
    const Table *source = &tables[other_side(plan->filtered)];
#pragma omp parallel
    for (uint32_t shard = 0; bloom.word_count && shard < source->shard_count; shard++) {
        const Rows *keyed = &source->shards[shard].keyed;
        Partition rows = partition_in_place(keyed->rows, keyed->count);
#pragma omp for nowait
        for (size_t index = 0; index < rows.pieces; index++) {
            bloom_add(&bloom, partition_piece(&rows, index));
        }
    }
    return bloom;
}
