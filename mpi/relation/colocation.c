/* Each row reports its node to the rank that owns its key, which compares it with the first node
 * that was reported for the key. The keys are taken a slice at a time if they would not fit in
 * memory. */
#include "mpi/relation/store.h"

#include "kernels/base/key_index.h"
#include "kernels/base/list.h"
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "kernels/rows/key_hash.h"

#include <stdlib.h>

enum { REPORTS_AT_A_TIME = 1 << 15, BYTES_PER_KEY = 112 };

typedef struct {
    uint64_t key, node;
} KeyNode;

typedef struct {
    const Cluster *cluster;
    Picker slices;
    uint32_t slice;
    KeyIndex keys;
    LIST(uint32_t) nodes; /* by key number */
} KeyNodeMap;

/* Returns whether all agree with what was known. */
static bool remember(KeyNodeMap *map, const KeyNode *key_nodes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        size_t known = map->keys.count;
        size_t number = key_index_add(&map->keys, key_nodes[i].key);
        if (number == known) {
            LIST_ADD(&map->nodes, (uint32_t)key_nodes[i].node);
        }
        if (map->nodes.items[number] != key_nodes[i].node) {
            return false;
        }
    }
    return true;
}

static bool report_rows(KeyNodeMap *map, const Row *rows, size_t count, uint32_t node) {
    const Cluster *cluster = map->cluster;
    KeyNode *key_nodes = memory_resize(NULL, count, sizeof *key_nodes);
    uint32_t *ranks = memory_resize(NULL, count, sizeof *ranks);
    size_t listed = 0;
    for (size_t i = 0; i < count; i++) {
        key_nodes[listed] = (KeyNode){rows[i].key, node};
        ranks[listed] = node_of_key(rows[i].key, (uint32_t)cluster->size);
        listed += key_pick(map->slices, rows[i].key) == map->slice;
    }
    Bytes heard = cluster_send_to_ranks(cluster, key_nodes, sizeof *key_nodes, listed, ranks);
    uint64_t agree = remember(map, heard.data, heard.size / sizeof *key_nodes);
    cluster_min(cluster, &agree, 1);
    free(heard.data);
    free(ranks);
    free(key_nodes);
    return agree;
}

static bool report_table(KeyNodeMap *map, const Table *table) {
    bool agree = true;
    for (uint32_t shard = 0; agree && shard < table->shard_count; shard++) {
        const Rows *rows = &table->shards[shard].keyed;
        uint64_t longest = rows->count;
        cluster_max(map->cluster, &longest, 1);
        for (size_t done = 0; agree && done < longest; done += REPORTS_AT_A_TIME) {
            size_t count = min_u64(rows->count - min_u64(done, rows->count), REPORTS_AT_A_TIME);
            agree = report_rows(map, count ? rows->rows + done : NULL, count,
                                table->first_node + shard);
        }
    }
    return agree;
}

void colocation_observe(const Cluster *cluster, Table tables[SIDES], uint64_t memory) {
    uint64_t rows = 0;
    for (Side side = LEFT; side < SIDES; side++) {
        for (uint32_t shard = 0; shard < tables[side].shard_count; shard++) {
            rows += tables[side].shards[shard].keyed.count;
        }
    }
    cluster_sum(cluster, &rows, 1);
    uint64_t slices =
        clamp_u64(divide_up(rows / (uint64_t)cluster->size * BYTES_PER_KEY, memory + 1), 1, 256);
    cluster_max(cluster, &slices, 1);
    bool agree = true;
    for (uint32_t slice = 0; agree && slice < slices; slice++) {
        KeyNodeMap map = {cluster, {PASS_FACTOR, (uint32_t)slices}, .slice = slice};
        agree = report_table(&map, &tables[LEFT]) && report_table(&map, &tables[RIGHT]);
        key_index_free(&map.keys);
        free(map.nodes.items);
    }
    for (Side side = LEFT; agree && side < SIDES; side++) {
        tables[side].distribution.columns = BY_KEY;
        tables[side].distribution.placement.function = &placement_observed;
    }
}
