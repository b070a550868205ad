/* A pile goes where the real router sends its key. A class has no keys to ask about, so it is dealt
 * to the nodes as a hash would deal it. */
#include "mpi/predict/modelled/routing.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "mpi/predict/modelled/bulk_route.h"
#include "mpi/predict/modelled/filter.h"

#include <stdlib.h>

typedef struct {
    Prediction *prediction;
    const Piles *piles;
    Route route;
    Lots lots;
    PileFilter filter;
} Router;

static void route_pile(Router *router, const Pile *pile, bool is_stopped, uint32_t node) {
    Prediction *prediction = router->prediction;
    const Plan *plan = prediction->plan;
    Side side = router->route.side;
    Lot lot = {pile->rows,
               pile->rows * pile->row_bytes,
               prediction_brings_pairs(prediction, side, pile->key) ? pile->rows * pile->partners
                                                                    : 0,
               prediction_emits_alone(prediction, side, pile->partners) ? pile->rows : 0,
               pile->home,
               router->piles->is_ordered ? pile->rows - pile->rows % plan->nodes : 0};
    const HotKey *hot = plan_routes_hot(plan, side) ? plan_hot_key(plan, pile->key) : NULL;
    if (plan_copies_all(plan, side)) {
        prediction_add_to_group(prediction, side, plan->nodes, pile->key, lot.rows);
        lots_send_to_all(&router->lots, lot);
    } else if (is_stopped) {
        lots_stop(&router->lots, lot);
    } else if (hot ? hot->stays[side] : router->route.way == WAY_HOME) {
        bool is_loose = pile->home == ANY_NODE;
        prediction_add_to_group(prediction, side, is_loose ? plan->nodes : pile->home, pile->key,
                                is_loose ? lot.rows / plan->nodes : lot.rows);
        lots_keep(&router->lots, lot);
    } else if (hot) {
        lots_send_to_grid(&router->lots, lot, hot);
    } else {
        prediction_add_to_group(prediction, side, node, pile->key, lot.rows);
        lots_send(&router->lots, lot, node);
    }
}

static void route_piles(Router *router, const Pile *piles, size_t count) {
    LINE_ALIGNED Row rows[BATCH_ROOM];
    LINE_ALIGNED uint64_t lacking[BATCH_ROOM];
    for (size_t i = 0; i < count; i++) {
        rows[i] = (Row){piles[i].key, 1};
    }
    pile_filter_test(&router->filter, piles, batch_of(rows, count), lacking);
    Routed routed;
    route_place(&router->route, batch_of(rows, count), &routed);
    for (size_t i = 0; i < count; i++) {
        if (piles[i].rows) {
            route_pile(router, &piles[i], lacking[i], routed.nodes[i]);
        }
    }
}

/* How many buckets each node has, and how many of those it had under the table's placement. */
typedef struct {
    uint64_t *all, *kept;
} Buckets;

static Buckets count_buckets(const Router *router) {
    const Placement *placement = &router->prediction->plan->placement;
    const Table *table = &router->prediction->tables[router->route.side];
    uint64_t *counts = memory_new(2 * (size_t)placement->nodes, sizeof *counts);
    Buckets buckets = {counts, counts + placement->nodes};
    bool is_hashed = router->route.way == WAY_BY_KEY;
    bool is_alike = table->storage == STORED_BY_KEY &&
                    (!is_hashed || table->distribution.placement.function == placement->function);
    if (!is_hashed || (!placement->bucket_nodes &&
                       table->distribution.placement.function == placement->function)) {
        for (uint32_t node = 0; node < placement->nodes; node++) {
            buckets.all[node] = router->piles->key_shares[node];
            buckets.kept[node] = is_alike ? buckets.all[node] : 0;
        }
        return buckets;
    }
    for (uint32_t bucket = 0; bucket < placement->nodes * BUCKETS_PER_NODE; bucket++) {
        uint32_t first = bucket / BUCKETS_PER_NODE;
        uint32_t node = placement->bucket_nodes ? placement->bucket_nodes[bucket] : first;
        buckets.all[node]++;
        buckets.kept[node] += is_alike && node == first;
    }
    return buckets;
}

static void route_lot(Router *router, Lot lot, bool is_stopped, uint32_t node) {
    if (plan_copies_all(router->prediction->plan, router->route.side)) {
        lots_send_to_all(&router->lots, lot);
    } else if (is_stopped) {
        lots_stop(&router->lots, lot);
    } else if (router->route.way == WAY_HOME) {
        lots_keep(&router->lots, lot);
    } else {
        lots_send(&router->lots, lot, node);
    }
}

/* Routes rows of a class that hash to `node`: those that it stores, and then the loose ones. */
static void route_class_rows(Router *router, const Buckets *buckets, uint32_t node, Lot lot,
                             bool is_stopped) {
    Lots *lots = &router->lots;
    uint64_t row_bytes = format_widest(router->route.format);
    uint64_t stored =
        min_u64(luck_part(&lots->luck, lot.rows, buckets->kept[node], buckets->all[node]),
                lots->room[node]);
    if (stored) {
        Lot own = {stored, stored * row_bytes, luck_part(&lots->luck, lot.pairs, stored, lot.rows),
                   lot.alone ? stored : 0, .home = node};
        lots->room[node] -= stored;
        route_lot(router, own, is_stopped, node);
        lot = (Lot){lot.rows - stored, .pairs = lot.pairs - own.pairs,
                    .alone = lot.alone - own.alone};
    }
    lot.bytes = lot.rows * row_bytes;
    lot.home = ANY_NODE;
    route_lot(router, lot, is_stopped, node);
}

/* `class` is the part of one that hashes to `node`. */
static void route_class(Router *router, const Buckets *buckets, uint32_t node, KeyClass class) {
    const Prediction *prediction = router->prediction;
    Side side = router->route.side;
    Luck *luck = &router->lots.luck;
    uint64_t pairs = luck_part(luck, class.rows[LEFT], class.rows[RIGHT], class.keys);
    double present = key_class_presence(&class, other_side(side)) * (double)class.keys;
    uint64_t matched = luck_part(luck, class.rows[side], (uint64_t)(present + 0.5), class.keys);
    matched = clamp_u64(matched, pairs > 0, pairs);
    uint64_t strays = luck_count(luck, class.rows[side] - matched, router->filter.strays);
    uint64_t stopped = class.rows[side] - matched - strays;
    bool keeps_unmatched = prediction_emits_alone(prediction, side, 0);
    bool brings_pairs = prediction->budget.semantics.emits_pairs &&
                        (side == LEFT || plan_copies_all(prediction->plan, LEFT));
    route_class_rows(router, buckets, node,
                     (Lot){matched, .pairs = brings_pairs ? pairs : 0,
                           .alone = prediction_emits_alone(prediction, side, 1) ? matched : 0},
                     false);
    route_class_rows(router, buckets, node, (Lot){strays, .alone = keeps_unmatched ? strays : 0},
                     false);
    route_class_rows(router, buckets, node, (Lot){stopped, .alone = keeps_unmatched ? stopped : 0},
                     true);
}

/* The nodes' shares of the classes under a plan that offsets their luck. It moves whole buckets,
 * and so leaves a node up to half of one off. If any have moved, that is in their counts already.
 */
static uint64_t *offset_shares(Router *router, const Buckets *buckets) {
    enum { STEPS_PER_BUCKET = 1024 };
    const Placement *placement = &router->prediction->plan->placement;
    uint64_t *shares = memory_new(placement->nodes, sizeof *shares);
    for (uint32_t node = 0; node < placement->nodes; node++) {
        shares[node] = buckets->all[node] * STEPS_PER_BUCKET;
        if (!placement->bucket_nodes) {
            shares[node] += hash_pick(hash_seeded(router->piles->seed, node), STEPS_PER_BUCKET);
        }
    }
    return shares;
}

static void route_classes(Router *router) {
    const Piles *piles = router->piles;
    uint32_t nodes = router->prediction->plan->nodes;
    Buckets buckets = count_buckets(router);
    ClassParts parts = class_parts_new(nodes);
    bool is_offset = router->prediction->plan->offsets_luck && router->route.way == WAY_BY_KEY;
    uint64_t *shares = is_offset ? offset_shares(router, &buckets) : NULL;
    for (size_t number = 0; number < piles->class_count; number++) {
        KeyClass part = piles->classes[number];
        if (is_offset) {
            key_class_spread(piles->classes, number, (Shares){shares, nodes}, &parts);
        } else {
            key_class_hash(piles->classes, number, piles->seed, (Shares){buckets.all, nodes},
                           &parts);
        }
        for (uint32_t node = 0; node < nodes; node++) {
            part.keys = parts.keys[node];
            part.rows[LEFT] = parts.rows[LEFT][node];
            part.rows[RIGHT] = parts.rows[RIGHT][node];
            if (part.rows[piles->side]) {
                route_class(router, &buckets, node, part);
            }
        }
    }
    class_parts_free(&parts);
    free(shares);
    free(buckets.all);
}

static void add_nulls(NodeCounts *node, Side side, uint64_t rows, uint64_t received_bytes) {
    node->nulls[side] += rows;
    node->output_rows += rows;
    node->null_bytes_received += received_bytes;
}

/* A node's NULL rows. Of a replicated table a node answers for a share. */
static Amount stored_nulls(const Table *table, uint32_t node) {
    const Rows *nulls = &table->shards[node % table->shard_count].nulls;
    uint64_t rows = nulls->count;
    if (table->distribution.is_replicated) {
        rows = share_start(rows, node + 1, table->nodes) - share_start(rows, node, table->nodes);
    }
    return (Amount){rows, rows * (sizeof(Row) + nulls->payload_bytes / max_u64(nulls->count, 1)),
                    0};
}

/* Rows that are hashed by id keep 1/nodes at home, and the rest arrive at the other nodes. */
static void spread_null_rows(Prediction *prediction, Side side, Luck *luck) {
    uint32_t nodes = prediction->plan->nodes;
    uint64_t *from_others = memory_new(2 * (size_t)nodes, sizeof *from_others);
    uint64_t *arriving = from_others + nodes;
    Amount sent = {0};
    for (uint32_t home = 0; home < nodes; home++) {
        Amount stored = stored_nulls(&prediction->tables[side], home);
        uint64_t staying = luck_count(luck, stored.rows, 1.0 / nodes);
        uint64_t bytes = stored.bytes / max_u64(stored.rows, 1) * (stored.rows - staying);
        add_nulls(&prediction->nodes[home], side, staying, 0);
        prediction->nodes[home].bytes_sent += bytes;
        from_others[home] = stored.rows - staying;
        sent = (Amount){sent.rows + from_others[home], sent.bytes + bytes, 0};
    }
    for (uint32_t node = 0; node < nodes; node++) {
        from_others[node] = sent.rows - from_others[node];
    }
    luck_deal(luck, sent.rows, (Shares){from_others, nodes}, arriving);
    for (uint32_t node = 0; node < nodes; node++) {
        add_nulls(&prediction->nodes[node], side, arriving[node],
                  luck_part(luck, sent.bytes, arriving[node], sent.rows));
    }
    free(from_others);
}

/* Wholly NULL keys hash to one node, and the others by their remaining parts. Every row is counted
 * as sent, and those that were on their node already are then taken back. */
static void hash_null_rows(Prediction *prediction, Side side, Luck *luck) {
    const Table *table = &prediction->tables[side];
    const Piles *piles = piles_of(table);
    const Placement *placement = &prediction->plan->placement;
    NodeCounts *null_node = &prediction->nodes[placement_node(placement, NULL_KEY)];
    for (uint32_t home = 0; home < table->nodes; home++) {
        Amount stored = stored_nulls(table, home);
        uint64_t rows = stored.rows - table->shards[home % table->shard_count].partly_null_rows;
        uint64_t bytes = stored.bytes / max_u64(stored.rows, 1) * rows;
        bool stays = &prediction->nodes[home] == null_node;
        add_nulls(null_node, side, rows, stays ? 0 : bytes);
        prediction->nodes[home].bytes_sent += stored.bytes - (stays ? bytes : 0);
    }
    for (size_t i = 0; i < piles->partly_null.count; i++) {
        const Pile *pile = &piles->partly_null.items[i];
        uint32_t node = placement_node(placement, pile->key);
        uint64_t staying = pile->home == ANY_NODE ? luck_part(luck, pile->rows, 1, table->nodes)
                           : pile->home == node   ? pile->rows
                                                  : 0;
        NodeCounts *counts = &prediction->nodes[node];
        add_nulls(counts, side, pile->rows, (pile->rows - staying) * pile->row_bytes);
        counts->bytes_sent -= min_u64(counts->bytes_sent, staying * pile->row_bytes);
    }
}

static void route_null_rows(Prediction *prediction, Side side, Luck *luck) {
    Route route = route_nulls(prediction->plan, side, 0);
    if (route.way == WAY_BY_ID) {
        spread_null_rows(prediction, side, luck);
    } else if (route.way == WAY_BY_KEY) {
        hash_null_rows(prediction, side, luck);
    } else {
        for (uint32_t home = 0; home < prediction->plan->nodes; home++) {
            add_nulls(&prediction->nodes[home], side,
                      stored_nulls(&prediction->tables[side], home).rows, 0);
        }
    }
}

static void route_side(Prediction *prediction, Side side, Luck *luck) {
    Router router = {prediction, piles_of(&prediction->tables[side]),
                     .route = route_keyed(prediction->plan, side, 0, NULL, prediction->seed),
                     .lots = lots_open(prediction, side, *luck)};
    router.route.has_hot_keys = false; /* a pile of them has many ids, and takes many ways */
    router.filter = pile_filter_of(&prediction->tables[other_side(side)],
                                   prediction->plan->inputs[side].filter_words);
    for (size_t done = 0; done < router.piles->count; done += BATCH_ROWS) {
        route_piles(&router, router.piles->items + done,
                    min_u64(router.piles->count - done, BATCH_ROWS));
    }
    route_classes(&router);
    lots_close(&router.lots);
    *luck = router.lots.luck;
    if (prediction->budget.semantics.keeps_nulls[side]) {
        route_null_rows(prediction, side, luck);
    }
    free(router.filter.bloom.words);
}

/* The build rows whose keys are not known fall on the groups of partitions by chance. */
static void fill_groups(const Prediction *prediction, Luck *luck) {
    uint32_t nodes = prediction->plan->nodes;
    Side side = prediction->budget.build_side;
    uint64_t sizes[PARTITION_GROUPS];
    for (size_t group = 0; group < PARTITION_GROUPS; group++) {
        sizes[group] =
            (prediction->budget.partitions + PARTITION_GROUPS - 1 - group) / PARTITION_GROUPS;
    }
    for (uint32_t node = 0; node < nodes; node++) {
        uint64_t rows = prediction->nodes[node].keyed[side] + prediction->nodes[nodes].keyed[side];
        for (size_t group = 0; group < PARTITION_GROUPS; group++) {
            rows -=
                min_u64(rows, prediction->groups[node][group] + prediction->groups[nodes][group]);
        }
        uint64_t parts[PARTITION_GROUPS];
        luck_deal(luck, rows, (Shares){sizes, PARTITION_GROUPS}, parts);
        for (size_t group = 0; group < PARTITION_GROUPS; group++) {
            prediction->groups[node][group] += parts[group];
        }
    }
}

void pile_routes_count(Prediction *prediction) {
    Luck luck = luck_open(prediction->seed, LUCK_OF_ROUTING);
    route_side(prediction, LEFT, &luck);
    route_side(prediction, RIGHT, &luck);
    prediction_add_copies(prediction);
    fill_groups(prediction, &luck);
}
