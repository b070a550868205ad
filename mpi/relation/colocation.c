/* Each key's rows report their node to the rank that answers for the key, which remembers the first
 * node that it hears of. The keys are taken a slice at a time if they would not fit. */
#include "mpi/relation/colocation.h"

#include "kernels/base/key_index.h"
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "kernels/rows/key_hash.h"

#include <stdlib.h>

enum { REPORTS_AT_A_TIME = 1 << 15, BYTES_PER_KEY = 112 };

typedef struct {
    uint64_t key, node;
} Sighting;

typedef struct {
    const Cluster *cluster;
    Picker slices;
    uint32_t slice;
    KeyIndex keys;
    uint32_t *nodes;
    size_t capacity;
} Witness;

/* Returns whether all agree with what was known. */
static bool remember(Witness *witness, const Sighting *sightings, size_t count) {
    for (size_t i = 0; i < count; i++) {
        size_t known = witness->keys.count;
        size_t number = key_index_add(&witness->keys, sightings[i].key);
        if (number == known) {
            witness->nodes =
                memory_grow(witness->nodes, &witness->capacity, known + 1, sizeof(uint32_t));
            witness->nodes[number] = (uint32_t)sightings[i].node;
        }
        if (witness->nodes[number] != sightings[i].node) {
            return false;
        }
    }
    return true;
}

static bool report_rows(Witness *witness, const Row *rows, size_t count, uint32_t node) {
    const Cluster *cluster = witness->cluster;
    Sighting *sightings = memory_resize(NULL, count, sizeof *sightings);
    uint32_t *ranks = memory_resize(NULL, count, sizeof *ranks);
    size_t listed = 0;
    for (size_t i = 0; i < count; i++) {
        sightings[listed] = (Sighting){rows[i].key, node};
        ranks[listed] = node_of_key(rows[i].key, (uint32_t)cluster->size);
        listed += key_pick(witness->slices, rows[i].key) == witness->slice;
    }
    Bytes heard = cluster_deal(cluster, sightings, sizeof *sightings, listed, ranks);
    uint64_t agree = remember(witness, heard.data, heard.size / sizeof *sightings);
    cluster_min(cluster, &agree, 1);
    free(heard.data);
    free(ranks);
    free(sightings);
    return agree;
}

static bool report_table(Witness *witness, const Table *table) {
    bool agree = true;
    for (uint32_t shard = 0; agree && shard < table->shard_count; shard++) {
        const Rows *rows = &table->shards[shard].keyed;
        uint64_t longest = rows->count;
        cluster_max(witness->cluster, &longest, 1);
        for (size_t done = 0; agree && done < longest; done += REPORTS_AT_A_TIME) {
            size_t count = min_u64(rows->count - min_u64(done, rows->count), REPORTS_AT_A_TIME);
            agree = report_rows(witness, count ? rows->rows + done : NULL, count,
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
        Witness witness = {cluster, {PASS_FACTOR, (uint32_t)slices}, .slice = slice};
        agree = report_table(&witness, &tables[LEFT]) && report_table(&witness, &tables[RIGHT]);
        key_index_free(&witness.keys);
        free(witness.nodes);
    }
    for (Side side = LEFT; agree && side < SIDES; side++) {
        tables[side].distribution.columns = BY_KEY;
        tables[side].distribution.placement.function = &placement_observed;
    }
}
