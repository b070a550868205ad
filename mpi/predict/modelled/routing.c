/* A key entry goes where the real router sends its key. The keys of a class are not known, so
 * they are distributed over the nodes at random, as a hash would distribute them. */
#include "mpi/predict/modelled/routing.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

#include <stdlib.h>

typedef struct {
    Prediction *prediction;
    const ModelledTable *model;
    Route route;
    BulkRouter bulk;
    ModelledFilter filter;
    const HotKey *split; /* the grid of the part of a class that is being routed, or NULL */
} Router;

/* The keys of a split bucket fall in different groups of partitions, so each is added apart. */
static void group_split_rows(const Router *router, const HotKey *split, const KeyEntry *entry) {
    Side side = router->route.side;
    uint64_t each = hot_key_copies(split, side) == 1 ? entry->rows / split->lines[side] : 0;
    for (uint32_t cell = 0; each && cell < split->lines[side]; cell++) {
        prediction_add_to_group(router->prediction, side,
                                hot_key_cell_node(split, cell, router->route.plan->nodes),
                                entry->key, each);
    }
}

static void route_entry(Router *router, const KeyEntry *entry, bool is_stopped, uint32_t node) {
    Prediction *prediction = router->prediction;
    const Plan *plan = prediction->plan;
    Side side = router->route.side;
    RowSet set = {
        entry->rows,
        entry->rows * entry->row_bytes,
        prediction_brings_pairs(prediction, side, entry->key) ? entry->rows * entry->partners : 0,
        prediction_emits_alone(prediction, side, entry->partners) ? entry->rows : 0,
        entry->home,
        .even_rows = router->model->is_ordered ? entry->rows - entry->rows % plan->nodes : 0};
    const HotKey *hot = plan_routes_hot(plan, side) ? plan_hot_key(plan, entry->key) : NULL;
    if (plan_copies_all(plan, side)) {
        prediction_add_to_group(prediction, side, plan->nodes, entry->key, set.rows);
        bulk_route_to_all(&router->bulk, set);
    } else if (is_stopped) {
        bulk_route_filtered(&router->bulk, set);
    } else if (hot ? hot->stays[side] : router->route.way == ROUTE_LOCAL) {
        bool is_unplaced = entry->home == ANY_NODE;
        prediction_add_to_group(prediction, side, is_unplaced ? plan->nodes : entry->home,
                                entry->key, is_unplaced ? set.rows / plan->nodes : set.rows);
        bulk_route_stay(&router->bulk, set);
    } else if (hot) {
        if (plan->splits_buckets) {
            group_split_rows(router, hot, entry);
        }
        bulk_route_to_grid(&router->bulk, set, hot);
    } else {
        prediction_add_to_group(prediction, side, node, entry->key, set.rows);
        bulk_route_to_node(&router->bulk, set, node);
    }
}

static void route_entries(Router *router, const KeyEntry *entries, size_t count) {
    LINE_ALIGNED Row rows[BATCH_ROOM];
    LINE_ALIGNED uint64_t lacking[BATCH_ROOM];
    for (size_t i = 0; i < count; i++) {
        rows[i] = (Row){entries[i].key, 1};
    }
    modelled_filter_test(&router->filter, entries, batch_of(rows, count), lacking);
    Routed routed;
    route_place(&router->route, batch_of(rows, count), &routed);
    for (size_t i = 0; i < count; i++) {
        if (entries[i].rows) {
            route_entry(router, &entries[i], lacking[i], routed.nodes[i]);
        }
    }
}

/* How many buckets each node has, and how many of those it had under the table's placement. */
typedef struct {
    uint64_t *all, *kept;
    bool is_alike; /* the table is stored by the same buckets */
} NodeBuckets;

static NodeBuckets count_buckets(const Router *router) {
    const Placement *placement = &router->prediction->plan->placement;
    const Table *table = &router->prediction->tables[router->route.side];
    uint64_t *counts = memory_new(2 * (size_t)placement->nodes, sizeof *counts);
    NodeBuckets buckets = {counts, .kept = counts + placement->nodes};
    bool is_hashed = router->route.way == ROUTE_BY_KEY;
    buckets.is_alike =
        table->storage == STORED_BY_KEY &&
        (!is_hashed || table->distribution.placement.function == placement->function);
    if (!is_hashed || (!placement->bucket_nodes &&
                       table->distribution.placement.function == placement->function)) {
        for (uint32_t node = 0; node < placement->nodes; node++) {
            buckets.all[node] = router->model->key_shares[node];
            buckets.kept[node] = buckets.is_alike ? buckets.all[node] : 0;
        }
        return buckets;
    }
    for (uint32_t bucket = 0; bucket < placement->nodes * BUCKETS_PER_NODE; bucket++) {
        uint32_t first = bucket / BUCKETS_PER_NODE;
        uint32_t node = placement->bucket_nodes ? placement->bucket_nodes[bucket] : first;
        buckets.all[node]++;
        buckets.kept[node] += buckets.is_alike && node == first;
    }
    return buckets;
}

static void route_set(Router *router, RowSet set, bool is_stopped, uint32_t node) {
    if (plan_copies_all(router->prediction->plan, router->route.side)) {
        bulk_route_to_all(&router->bulk, set);
    } else if (is_stopped) {
        bulk_route_filtered(&router->bulk, set);
    } else if (router->split) {
        bulk_route_to_grid(&router->bulk, set, router->split);
    } else if (router->route.way == ROUTE_LOCAL) {
        bulk_route_stay(&router->bulk, set);
    } else {
        bulk_route_to_node(&router->bulk, set, node);
    }
}

/* Routes the rows of a class that hash to `node`: first those that it stores, and then the
 * unplaced ones. */
static void route_class_rows(Router *router, const NodeBuckets *buckets, uint32_t node, RowSet set,
                             bool is_stopped) {
    BulkRouter *bulk = &router->bulk;
    uint64_t row_bytes = format_widest(router->route.format);
    uint64_t stored = min_u64(
        rng_scale(&bulk->rng, set.rows, buckets->kept[node], buckets->all[node]), bulk->room[node]);
    if (stored) {
        RowSet own = {stored, stored * row_bytes,
                      rng_scale(&bulk->rng, set.pairs, stored, set.rows), set.alone ? stored : 0,
                      .home = node};
        bulk->room[node] -= stored;
        route_set(router, own, is_stopped, node);
        set = (RowSet){set.rows - stored, .pairs = set.pairs - own.pairs,
                       .alone = set.alone - own.alone};
    }
    set.bytes = set.rows * row_bytes;
    set.home = ANY_NODE;
    set.all_move = buckets->is_alike && !plan_copies_all(router->route.plan, router->route.side);
    route_set(router, set, is_stopped, node);
}

/* `class` is the part of a class that hashes to `node`. */
static void route_class(Router *router, const NodeBuckets *buckets, uint32_t node, KeyClass class) {
    const Prediction *prediction = router->prediction;
    Side side = router->route.side;
    Rng *rng = &router->bulk.rng;
    uint64_t pairs = rng_scale(rng, class.rows[LEFT], class.rows[RIGHT], class.keys);
    double present = key_class_presence(&class, other_side(side)) * (double)class.keys;
    uint64_t matched = rng_scale(rng, class.rows[side], (uint64_t)(present + 0.5), class.keys);
    matched = clamp_u64(matched, pairs > 0, pairs);
    uint64_t false_positives =
        rng_binomial(rng, class.rows[side] - matched, router->filter.false_positives);
    uint64_t stopped = class.rows[side] - matched - false_positives;
    bool keeps_unmatched = prediction_emits_alone(prediction, side, 0);
    bool brings_pairs = prediction_side_brings_pairs(prediction, side, router->split);
    route_class_rows(router, buckets, node,
                     (RowSet){matched, .pairs = brings_pairs ? pairs : 0,
                              .alone = prediction_emits_alone(prediction, side, 1) ? matched : 0},
                     false);
    route_class_rows(router, buckets, node,
                     (RowSet){false_positives, .alone = keeps_unmatched ? false_positives : 0},
                     false);
    route_class_rows(router, buckets, node,
                     (RowSet){stopped, .alone = keeps_unmatched ? stopped : 0}, true);
}

/* Routes what a node's part of a class has in split buckets, and returns the rest. */
static KeyClass route_split_buckets(Router *router, const NodeBuckets *buckets, uint32_t node,
                                    size_t number, KeyClass rest) {
    const Plan *plan = router->prediction->plan;
    uint64_t keys[2], rows[SIDES][2];
    uint64_t sizes[2] = {1, BUCKETS_PER_NODE};
    for (uint32_t bucket = node * BUCKETS_PER_NODE; bucket < (node + 1) * BUCKETS_PER_NODE;
         bucket++) {
        size_t grid = key_index_find(&plan->hot_index, bucket);
        if (grid == KEY_ABSENT) {
            continue;
        }
        sizes[1]--;
        KeyClassParts parts = {keys, {rows[LEFT], rows[RIGHT]}};
        key_class_hash(&rest, 0, hash_seeded(router->model->seed + number, bucket),
                       (BinSizes){sizes, 2}, &parts);
        router->split = &plan->hot_keys[grid];
        route_class(router, buckets, node, key_class_part(rest, &parts, 0));
        router->split = NULL;
        rest = key_class_part(rest, &parts, 1);
    }
    return rest;
}

/* The nodes' shares of the classes under a plan that assigns buckets by their counted rows. Such
 * a plan moves whole buckets, which leaves a node's load off by up to half a bucket. If any
 * buckets have moved, their counts already include that error. */
static uint64_t *offset_shares(Router *router, const NodeBuckets *buckets) {
    enum { STEPS_PER_BUCKET = 1024 };
    const Placement *placement = &router->prediction->plan->placement;
    uint64_t *shares = memory_new(placement->nodes, sizeof *shares);
    for (uint32_t node = 0; node < placement->nodes; node++) {
        shares[node] = buckets->all[node] * STEPS_PER_BUCKET;
        if (!placement->bucket_nodes) {
            shares[node] += hash_pick(hash_seeded(router->model->seed, node), STEPS_PER_BUCKET);
        }
    }
    return shares;
}

static void route_classes(Router *router) {
    const ModelledTable *model = router->model;
    uint32_t nodes = router->prediction->plan->nodes;
    NodeBuckets buckets = count_buckets(router);
    KeyClassParts parts = key_class_parts_new(nodes);
    bool is_offset = router->prediction->plan->packs_by_counts && router->route.way == ROUTE_BY_KEY;
    uint64_t *shares = is_offset ? offset_shares(router, &buckets) : NULL;
    for (size_t number = 0; number < model->class_count; number++) {
        if (is_offset) {
            key_class_spread(model->classes, number, (BinSizes){shares, nodes}, &parts);
        } else {
            key_class_hash(model->classes, number, model->seed, (BinSizes){buckets.all, nodes},
                           &parts);
        }
        for (uint32_t node = 0; node < nodes; node++) {
            KeyClass part = key_class_part(model->classes[number], &parts, node);
            if (router->prediction->plan->splits_buckets) {
                part = route_split_buckets(router, &buckets, node, number, part);
            }
            if (part.rows[model->side]) {
                route_class(router, &buckets, node, part);
            }
        }
    }
    key_class_parts_free(&parts);
    free(shares);
    free(buckets.all);
}

static void add_nulls(NodeCounts *node, Side side, uint64_t rows, uint64_t received_bytes) {
    node->nulls[side] += rows;
    node->output_rows += rows;
    node->null_bytes_received += received_bytes;
}

/* A node's NULL-key rows. Of a replicated table, each node owns an even share. */
static RowsAndBytes stored_nulls(const Table *table, uint32_t node) {
    const Rows *nulls = &table->shards[node % table->shard_count].nulls;
    uint64_t rows = nulls->count;
    if (table->distribution.is_replicated) {
        rows = share_start(rows, node + 1, table->nodes) - share_start(rows, node, table->nodes);
    }
    return (RowsAndBytes){
        rows, rows * (sizeof(Row) + nulls->payload_bytes / max_u64(nulls->count, 1)), 0};
}

/* Rows that are hashed by id keep 1/nodes at home, and the rest arrive at the other nodes. */
static void spread_null_rows(Prediction *prediction, Side side, Rng *rng) {
    uint32_t nodes = prediction->plan->nodes;
    uint64_t *from_others = memory_new(2 * (size_t)nodes, sizeof *from_others);
    uint64_t *arriving = from_others + nodes;
    RowsAndBytes sent = {0};
    for (uint32_t home = 0; home < nodes; home++) {
        RowsAndBytes stored = stored_nulls(&prediction->tables[side], home);
        uint64_t staying = rng_binomial(rng, stored.rows, 1.0 / nodes);
        uint64_t bytes = stored.bytes / max_u64(stored.rows, 1) * (stored.rows - staying);
        add_nulls(&prediction->nodes[home], side, staying, 0);
        prediction->nodes[home].bytes_sent += bytes;
        from_others[home] = stored.rows - staying;
        sent = (RowsAndBytes){sent.rows + from_others[home], sent.bytes + bytes, 0};
    }
    for (uint32_t node = 0; node < nodes; node++) {
        from_others[node] = sent.rows - from_others[node];
    }
    rng_multinomial(rng, sent.rows, (BinSizes){from_others, nodes}, arriving);
    for (uint32_t node = 0; node < nodes; node++) {
        add_nulls(&prediction->nodes[node], side, arriving[node],
                  rng_scale(rng, sent.bytes, arriving[node], sent.rows));
    }
    free(from_others);
}

/* Wholly NULL keys hash to one node, and the others by their remaining parts. Every row is counted
 * as sent, and those that were on their node already are then taken back. */
static void hash_null_rows(Prediction *prediction, Side side, Rng *rng) {
    const Table *table = &prediction->tables[side];
    const ModelledTable *model = modelled_table_of(table);
    const Placement *placement = &prediction->plan->placement;
    NodeCounts *null_node = &prediction->nodes[placement_node(placement, NULL_KEY)];
    for (uint32_t home = 0; home < table->nodes; home++) {
        RowsAndBytes stored = stored_nulls(table, home);
        uint64_t rows = stored.rows - table->shards[home % table->shard_count].partly_null_rows;
        uint64_t bytes = stored.bytes / max_u64(stored.rows, 1) * rows;
        bool stays = &prediction->nodes[home] == null_node;
        add_nulls(null_node, side, rows, stays ? 0 : bytes);
        prediction->nodes[home].bytes_sent += stored.bytes - (stays ? bytes : 0);
    }
    for (size_t i = 0; i < model->partly_null.count; i++) {
        const KeyEntry *entry = &model->partly_null.items[i];
        uint32_t node = placement_node(placement, entry->key);
        uint64_t staying = entry->home == ANY_NODE ? rng_scale(rng, entry->rows, 1, table->nodes)
                           : entry->home == node   ? entry->rows
                                                   : 0;
        NodeCounts *counts = &prediction->nodes[node];
        add_nulls(counts, side, entry->rows, (entry->rows - staying) * entry->row_bytes);
        counts->bytes_sent -= min_u64(counts->bytes_sent, staying * entry->row_bytes);
    }
}

static void route_null_rows(Prediction *prediction, Side side, Rng *rng) {
    Route route = route_nulls(prediction->plan, side, 0);
    if (route.way == ROUTE_BY_ID) {
        spread_null_rows(prediction, side, rng);
    } else if (route.way == ROUTE_BY_KEY) {
        hash_null_rows(prediction, side, rng);
    } else {
        for (uint32_t home = 0; home < prediction->plan->nodes; home++) {
            add_nulls(&prediction->nodes[home], side,
                      stored_nulls(&prediction->tables[side], home).rows, 0);
        }
    }
}

static void route_side(Prediction *prediction, Side side, Rng *rng) {
    Router router = {prediction, modelled_table_of(&prediction->tables[side]),
                     .route = route_keyed(prediction->plan, side, 0, NULL, prediction->seed),
                     .bulk = bulk_route_open(prediction, side, *rng)};
    router.route.has_hot_keys = false; /* an entry's rows have many ids, and so many destinations */
    router.filter = modelled_filter_of(&prediction->tables[other_side(side)],
                                       prediction->plan->inputs[side].filter_words);
    for (size_t done = 0; done < router.model->count; done += BATCH_ROWS) {
        route_entries(&router, router.model->items + done,
                      min_u64(router.model->count - done, BATCH_ROWS));
    }
    route_classes(&router);
    bulk_route_close(&router.bulk);
    *rng = router.bulk.rng;
    if (prediction->budget.semantics.keeps_nulls[side]) {
        route_null_rows(prediction, side, rng);
    }
    free(router.filter.bloom.words);
}

/* Build rows whose keys are not known are assigned to the groups of partitions at random. */
static void fill_groups(const Prediction *prediction, Rng *rng) {
    uint32_t nodes = prediction->plan->nodes;
    Side side = prediction->budget.build_side;
    uint64_t sizes[PARTITION_GROUPS];
    for (size_t group = 0; group < PARTITION_GROUPS; group++) {
        sizes[group] =
            (prediction->budget.partitions + PARTITION_GROUPS - 1 - group) / PARTITION_GROUPS;
    }
    for (uint32_t node = 0; node < nodes; node++) {
        const NodeCounts *own = &prediction->nodes[node], *everywhere = &prediction->nodes[nodes];
        uint64_t rows = own->keyed[side] - own->ungrouped_rows + everywhere->keyed[side] -
                        everywhere->ungrouped_rows;
        for (size_t group = 0; group < PARTITION_GROUPS; group++) {
            rows -=
                min_u64(rows, prediction->groups[node][group] + prediction->groups[nodes][group]);
        }
        uint64_t parts[PARTITION_GROUPS];
        rng_multinomial(rng, rows, (BinSizes){sizes, PARTITION_GROUPS}, parts);
        for (size_t group = 0; group < PARTITION_GROUPS; group++) {
            prediction->groups[node][group] += parts[group];
        }
    }
}

void modelled_route_all(Prediction *prediction) {
    Rng rng = rng_open(prediction->seed, RNG_FOR_ROUTING);
    route_side(prediction, LEFT, &rng);
    route_side(prediction, RIGHT, &rng);
    prediction_add_copies(prediction);
    fill_groups(prediction, &rng);
}
