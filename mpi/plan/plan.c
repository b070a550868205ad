#include "mpi/plan/plan.h"

#include "kernels/base/bits.h"
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "kernels/join/bloom.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* A filter past this size costs more to merge than any exchange it could spare. */
static const uint64_t LARGEST_FILTER = 256 * MIB;

/* These few extra words make the filter of a small table nearly exact. */
enum { SPARE_FILTER_WORDS = 256 };

/* Uses the database's hash function if it is known or if both sides are already placed by it,
 * and otherwise our own. */
static Placement common_placement(const Statistics *statistics) {
    const Distribution *left = &statistics->tables[LEFT].distribution;
    bool alike = left->columns == BY_KEY && !left->placement.bucket_nodes &&
                 distribution_satisfies(&statistics->tables[RIGHT].distribution, left);
    return (Placement){alike || (left->placement.function && left->placement.function->place)
                           ? left->placement.function
                           : &placement_hash,
                       statistics->nodes, NULL};
}

Plan plan_open(const Statistics *statistics) {
    Plan plan = {.nodes = statistics->nodes,
                 .inputs = {{statistics->tables[LEFT], .filter_passes = 1},
                            {statistics->tables[RIGHT], .filter_passes = 1}},
                 .placement = common_placement(statistics),
                 .sampled_rows = statistics->sampled_rows,
                 .recount = statistics->recount,
                 .statistics_bytes = statistics->bytes};
    for (Side side = LEFT; side < SIDES; side++) {
        if (statistics->tables[side].distribution.is_replicated) {
            plan_broadcast(&plan, side);
            plan.inputs[side].move = MOVE_REPLICATED;
        }
    }
    return plan;
}

void plan_free(Plan *plan) {
    free(plan->placement.bucket_nodes);
    free(plan->hot_keys);
    region_free(&plan->node_lists);
    rankings_free(&plan->rankings);
    hash_table_free(&plan->hot_table);
    key_index_free(&plan->hot_index);
    *plan = (Plan){0};
}

void plan_broadcast(Plan *plan, Side side) {
    if (!plan_has_replica(plan)) {
        plan->inputs[side].move = MOVE_BROADCAST;
        plan->inputs[other_side(side)].move = MOVE_STAY;
        plan->inputs[LEFT].null_move = plan->inputs[RIGHT].null_move = NULLS_STAY;
    }
}

void plan_move_nulls(Plan *plan, Side side, NullMove move) {
    plan->inputs[side].null_move = plan->inputs[side].move == MOVE_REPLICATED ? NULLS_STAY : move;
}

void plan_assign_buckets(Plan *plan, uint32_t *bucket_nodes) {
    free(plan->placement.bucket_nodes);
    plan->placement = (Placement){&placement_hash, plan->nodes, bucket_nodes};
}

void plan_filter(Plan *plan, Side filtered, double keys, double matching, uint64_t memory_limit) {
    /* The keys of rows that are not stored would take a second run of their pipeline. */
    if (!plan_has_replica(plan) && !plan->inputs[other_side(filtered)].table.is_produced) {
        uint64_t most_words = min_u64(memory_limit / 4, LARGEST_FILTER) / sizeof(uint64_t);
        Movement *input = &plan->inputs[filtered];
        input->filter_words = (uint32_t)min_u64(
            (uint64_t)keys / BLOOM_KEYS_PER_WORD + SPARE_FILTER_WORDS, most_words);
        input->filter_passes =
            matching + (1 - matching) * bloom_false_share(keys, input->filter_words);
    }
}

static HotKey *add_hot_key(Plan *plan, const KeyFacts *key, uint32_t first_node,
                           const uint32_t lines[SIDES], Side staying) {
    for (Side side = LEFT; side < SIDES; side++) {
        bool *all_stay = &plan->inputs[side].hot_rows_stay;
        *all_stay = side == staying && (*all_stay || plan_hot_count(plan) == 0);
    }
    size_t number = key_index_add(&plan->hot_index, key->key);
    plan->hot_keys = memory_grow(plan->hot_keys, &plan->hot_capacity, number + 1, sizeof(HotKey));
    plan->hot_keys[number] = (HotKey){.key = key->key,
                                      .first_node = first_node,
                                      .lines = {lines[LEFT], lines[RIGHT]},
                                      .stays = {staying == LEFT, staying == RIGHT},
                                      .ranking = key->ranking,
                                      .rows = {key->rows[LEFT], key->rows[RIGHT]}};
    return &plan->hot_keys[number];
}

static HotKey *add_grid(Plan *plan, const KeyFacts *key, uint32_t first_node,
                        const uint32_t lines[SIDES]) {
    HotKey *hot = add_hot_key(plan, key, first_node, lines, SIDES);
    for (Side side = LEFT; side < SIDES; side++) {
        /* Every cell holds all of a replicated or an empty side, so the other side must not be
         * copied. */
        if (plan->inputs[side].move == MOVE_REPLICATED || (plan->splits_groups && side == RIGHT)) {
            hot->lines[other_side(side)] =
                (uint32_t)min_u64((uint64_t)hot->lines[LEFT] * hot->lines[RIGHT], UINT32_MAX);
            hot->lines[side] = 1;
        }
    }
    return hot;
}

void plan_add_grid(Plan *plan, const KeyFacts *key, uint32_t first_node,
                   const uint32_t lines[SIDES]) {
    add_grid(plan, key, first_node, lines);
}

static uint32_t *new_node_list(Plan *plan, size_t count) {
    plan->listed_nodes += count;
    return region_new(&plan->node_lists, count * sizeof(uint32_t));
}

void plan_add_grid_on(Plan *plan, const KeyFacts *key, const uint32_t *nodes,
                      const uint32_t lines[SIDES]) {
    /* plan_check refuses a larger grid before it reads the nodes. */
    size_t cells = min_u64((uint64_t)lines[LEFT] * lines[RIGHT], plan->nodes);
    add_grid(plan, key, 0, lines)->nodes =
        memcpy(new_node_list(plan, cells), nodes, cells * sizeof *nodes);
}

uint32_t hot_key_node_cell(const HotKey *hot, uint32_t node, uint32_t nodes) {
    if (!hot->nodes) {
        return (node + nodes - hot->first_node) % nodes;
    }
    uint32_t cell = 0;
    while (cell < hot_key_cells(hot) && hot->nodes[cell] != node) {
        cell++;
    }
    return cell;
}

void plan_add_spread(Plan *plan, const KeyFacts *key, Side side, bool stays) {
    if (plan->inputs[side].move == MOVE_REPLICATED) {
        return;
    }
    uint32_t lines[SIDES] = {1, 1};
    lines[side] = plan->nodes;
    add_hot_key(plan, key, 0, lines, stays && !plan->splits_groups ? side : SIDES);
}

void plan_add_salts(Plan *plan, const KeyFacts *key, Side side, uint32_t salts) {
    if (plan->inputs[side].move == MOVE_REPLICATED) {
        return;
    }
    uint64_t *is_salted = memory_new(bits_words(plan->nodes), sizeof *is_salted);
    uint32_t *nodes = new_node_list(plan, salts);
    uint32_t lines[SIDES] = {1, 1};
    uint32_t distinct = 0, repeats = 0;
    for (uint32_t salt = 0; salt < salts; salt++) {
        uint32_t node = node_of_key(hash_seeded(key->key, salt), plan->nodes);
        nodes[bits_has(is_salted, node) ? salts - ++repeats : distinct++] = node;
        bits_add(is_salted, node);
    }
    free(is_salted);
    lines[side] = distinct;
    HotKey *hot = add_hot_key(plan, key, 0, lines, SIDES);
    hot->nodes = nodes;
    hot->repeats = repeats;
}

void plan_split_bucket(Plan *plan, const KeyFacts *bucket, Side side, uint32_t first_node,
                       uint32_t pieces) {
    assert(!plan_hot_key_count(plan) && !plan_has_replica(plan));
    plan_assign_buckets(plan, NULL);
    plan->splits_buckets = true;
    uint32_t lines[SIDES] = {1, 1};
    lines[side] = pieces;
    add_hot_key(plan, bucket, first_node, lines, SIDES);
}

void plan_close(Plan *plan) {
    size_t count = plan_hot_count(plan);
    if (count) {
        uint64_t *keys = memory_new(count, sizeof *keys);
        for (size_t i = 0; i < count; i++) {
            keys[i] = plan->hot_keys[i].key;
        }
        plan->hot_table = hash_table_of_keys(keys, count);
        free(keys);
    }
}

size_t plan_bytes(const Plan *plan) {
    size_t count = plan_hot_count(plan);
    size_t buckets = plan->placement.bucket_nodes ? (size_t)plan->nodes * BUCKETS_PER_NODE : 0;
    return plan->hot_capacity * sizeof(HotKey) + (plan->hot_index.mask + 1) * sizeof(KeySlot) +
           (count ? hash_table_bytes(count) : 0) + plan->statistics_bytes +
           (buckets + plan->listed_nodes) * sizeof(uint32_t);
}

/* The distribution that the plan requires of a side's cold rows. */
static Distribution wanted_distribution(const Plan *plan, Side side) {
    return (Distribution){plan->inputs[side].move == MOVE_HASH ? BY_KEY : BY_NO_COLUMN,
                          plan->placement, .is_replicated = plan_copies_all(plan, side)};
}

bool plan_keeps_cold_rows(const Plan *plan, Side side) {
    Distribution wanted = wanted_distribution(plan, side);
    return distribution_satisfies(&plan->inputs[side].table.distribution, &wanted);
}

bool plan_keeps_local(const Plan *plan, Side side) {
    Distribution wanted = wanted_distribution(plan, side);
    wanted.exceptions = plan->inputs[side].hot_rows_stay ? 0 : plan_hot_count(plan);
    return distribution_satisfies(&plan->inputs[side].table.distribution, &wanted);
}

/* A few repeats are enough for a second pass. If the rows stay in place, a key's repeats are
 * divided among the nodes. */
double plan_repeated_share(const Plan *plan, Side side) {
    enum { PER_REPEAT = 3 };
    const TableFacts *table = &plan->inputs[side].table;
    bool is_scattered =
        plan->inputs[side].move == MOVE_STAY && table->distribution.columns != BY_KEY;
    double repeats = (table->cold_repeats - 1) / (is_scattered ? plan->nodes : 1);
    double cold = table_facts_cold_share(table);
    return 1 - cold + cold * fmin(PER_REPEAT * repeats, 1);
}
