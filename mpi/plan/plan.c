#include "mpi/plan/plan.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "kernels/join/bloom.h"

#include <stdlib.h>

/* A filter past this size costs more to merge than any exchange it could spare. */
static const uint64_t LARGEST_FILTER = 256 * MIB;

Plan plan_open(const Statistics *statistics) {
    Plan plan = {.nodes = statistics->nodes,
                 .tables = {statistics->tables[LEFT], statistics->tables[RIGHT]},
                 .sampled_rows = statistics->sampled_rows,
                 .statistics_bytes = statistics->bytes,
                 .filter_passes = 1};
    for (Side side = LEFT; side < SIDES; side++) {
        if (plan.tables[side].storage == STORED_REPLICATED) {
            plan_broadcast(&plan, side);
            plan.moves[side] = MOVE_REPLICATED;
        }
    }
    return plan;
}

void plan_free(Plan *plan) {
    free(plan->bucket_nodes);
    free(plan->hot_keys);
    free(plan->hot_hints);
    key_index_free(&plan->hot_index);
    *plan = (Plan){0};
}

void plan_broadcast(Plan *plan, Side side) {
    if (!plan_has_replica(plan)) {
        plan->moves[side] = MOVE_BROADCAST;
        plan->moves[other_side(side)] = MOVE_STAY;
        plan->null_moves[LEFT] = plan->null_moves[RIGHT] = NULLS_STAY;
    }
}

void plan_move_nulls(Plan *plan, Side side, NullMove move) {
    plan->null_moves[side] = plan->moves[side] == MOVE_REPLICATED ? NULLS_STAY : move;
}

void plan_filter(Plan *plan, Side filtered, double keys, uint64_t memory_limit) {
    if (!plan_has_replica(plan)) {
        uint64_t most_words = min_u64(memory_limit / 4, LARGEST_FILTER) / sizeof(uint64_t);
        plan->filter_words =
            (uint32_t)min_u64((uint64_t)keys / BLOOM_KEYS_PER_WORD + 64, most_words);
        plan->filtered = filtered;
    }
}

static HotKey *add_hot_key(Plan *plan, const KeyFacts *key, uint32_t first_node,
                           const uint32_t lines[SIDES]) {
    size_t number = key_index_add(&plan->hot_index, key->key);
    plan->hot_keys = memory_grow(plan->hot_keys, &plan->hot_capacity, number + 1, sizeof(HotKey));
    plan->hot_keys[number] = (HotKey){.key = key->key,
                                      .first_node = first_node,
                                      .lines = {lines[LEFT], lines[RIGHT]},
                                      .rows = {key->rows[LEFT], key->rows[RIGHT]}};
    return &plan->hot_keys[number];
}

void plan_add_grid(Plan *plan, const KeyFacts *key, uint32_t first_node,
                   const uint32_t lines[SIDES]) {
    HotKey *hot = add_hot_key(plan, key, first_node, lines);
    for (Side side = LEFT; side < SIDES; side++) {
        /* Every cell holds all of a replicated side, so the other side must not be copied. */
        if (plan->moves[side] == MOVE_REPLICATED) {
            hot->lines[other_side(side)] *= hot->lines[side];
            hot->lines[side] = 1;
        }
    }
}

void plan_add_spread(Plan *plan, const KeyFacts *key, Side side, bool stays) {
    if (plan->moves[side] == MOVE_REPLICATED) {
        return;
    }
    uint32_t lines[SIDES] = {1, 1};
    lines[side] = plan->nodes;
    add_hot_key(plan, key, 0, lines)->stays[side] = stays;
}

void plan_close(Plan *plan) {
    size_t count = plan_hot_count(plan);
    /* Sparse tables keep false hints and second looks rare, and their branches predictable. */
    key_index_reserve(&plan->hot_index, 4 * count);
    plan->hint_mask =
        (uint32_t)(((uint64_t)1 << bits_for(clamp_u64(64 * count, 1024, 16 * MIB))) - 1);
    plan->hot_hints = memory_new(plan->hint_mask + (size_t)1, 1);
    for (size_t i = 0; i < count; i++) {
        plan->hot_hints[hash_mix(plan->hot_keys[i].key) & plan->hint_mask] = 1;
    }
}

size_t plan_bytes(const Plan *plan) {
    size_t buckets = plan->bucket_nodes ? (size_t)plan->nodes * BUCKETS_PER_NODE : 0;
    return plan->hot_capacity * sizeof(HotKey) + (plan->hot_index.mask + 1) * sizeof(KeySlot) +
           plan->statistics_bytes + plan->hint_mask + 1 + buckets * sizeof(uint32_t);
}

bool plan_keeps_local(const Plan *plan, Side side) {
    if (plan->nodes == 1 || plan->moves[side] == MOVE_REPLICATED) {
        return true;
    }
    bool local = plan_is_prehashed(plan, side) || plan->moves[side] == MOVE_STAY;
    for (size_t i = 0; local && i < plan_hot_count(plan); i++) {
        local = plan->hot_keys[i].stays[side];
    }
    return local;
}

uint64_t plan_rows_per_node(const Plan *plan, Side side) {
    const TableFacts *table = &plan->tables[side];
    if (plan->moves[side] != MOVE_HASH) {
        return plan_copies_all(plan, side) ? table->keyed_rows : table->largest_shard;
    }
    double stopped = plan_filters(plan, side) ? table->cold_rows * (1 - plan->filter_passes) : 0;
    return (uint64_t)((double)table->keyed_rows - stopped) / plan->nodes;
}

Side plan_build_side(const Plan *plan) {
    return plan_rows_per_node(plan, LEFT) < plan_rows_per_node(plan, RIGHT) ? LEFT : RIGHT;
}
