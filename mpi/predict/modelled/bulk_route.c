/* Routes whole sets of a modelled table's rows, and adds their work to the nodes that store them
 * and to those that receive them. */
#include "mpi/predict/modelled/routing.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "mpi/predict/modelled/storage.h"

#include <stdlib.h>

typedef enum { LEAVING, STAYING, ARRIVING, ROW_ACTIONS } RowAction;

/* What a set of rows adds to the node that receives it. */
typedef struct RowTotals {
    uint64_t rows, even_rows, bytes, sent_bytes, output_rows;
} RowTotals;

typedef struct GridRows {
    RowSet all;
    uint64_t unplaced_bytes;
} GridRows;

/* Row sets are pooled if their copies per row and their output per row agree within a factor of
 * two. */
enum { COPY_LEVELS = 18, OUTPUT_LEVELS = 49, TOTALS_PER_ACTION = COPY_LEVELS * OUTPUT_LEVELS };

BulkRouter bulk_route_open(Prediction *prediction, Side side, Rng rng) {
    size_t nodes = prediction->plan->nodes;
    uint64_t *counts = memory_new(4 * nodes + 1, sizeof *counts);
    memcpy(counts, modelled_table_of(&prediction->tables[side])->room, nodes * sizeof *counts);
    return (BulkRouter){prediction,
                        side,
                        rng,
                        .room = counts,
                        .own_bytes = counts + nodes,
                        .parts = counts + 2 * nodes,
                        .unplaced_bytes = counts + 3 * nodes,
                        .pools =
                            memory_new((size_t)ROW_ACTIONS * TOTALS_PER_ACTION, sizeof(RowTotals)),
                        .grids = memory_new(plan_hot_count(prediction->plan), sizeof(GridRows))};
}

/* A partitioner copies a node's own tuples only if they are small. */
static uint64_t copied_bytes(const BulkRouter *bulk, uint64_t bytes) {
    return bulk->prediction->plan->inputs[bulk->side].table.row_bytes <= SMALL_TUPLE_BYTES ? bytes
                                                                                           : 0;
}

static void add_to_node(BulkRouter *bulk, RowAction action, RowTotals part, uint32_t node) {
    NodeCounts *counts = &bulk->prediction->nodes[node];
    counts->bytes_sent += part.sent_bytes;
    counts->output_rows += part.output_rows;
    counts->keyed[bulk->side] += action == LEAVING ? 0 : part.rows;
    counts->keyed_bytes_received[bulk->side] += action == ARRIVING ? part.bytes : 0;
    counts->own_tuple_bytes[bulk->side] += action == STAYING ? copied_bytes(bulk, part.bytes) : 0;
}

static void add_set(BulkRouter *bulk, RowAction action, RowSet set, uint32_t copies,
                    uint32_t node) {
    RowTotals part = {set.rows, set.even_rows, set.bytes, copies * set.bytes,
                      set.pairs + set.alone};
    if (node != ANY_NODE) {
        add_to_node(bulk, action, part, node);
    } else if (set.rows) {
        uint64_t level = min_u64(bits_for(part.output_rows / set.rows + 1), OUTPUT_LEVELS - 1);
        RowTotals *pool = &bulk->pools[(size_t)action * TOTALS_PER_ACTION + level * COPY_LEVELS +
                                       bits_for(copies + 1)];
        *pool = (RowTotals){pool->rows + part.rows, pool->even_rows + part.even_rows,
                            pool->bytes + part.bytes, pool->sent_bytes + part.sent_bytes,
                            pool->output_rows + part.output_rows};
    }
}

static RowSet without_output(RowSet set) {
    set.pairs = set.alone = 0;
    return set;
}

/* A `node` of one past the last stands for all nodes. */
static void note_own_bytes(BulkRouter *bulk, RowSet set, uint32_t node) {
    if (set.home == ANY_NODE) {
        bulk->unplaced_bytes[node] += set.all_move ? 0 : set.bytes;
    } else if (set.home == node || node == bulk->prediction->plan->nodes) {
        bulk->own_bytes[set.home] += set.bytes;
    }
}

void bulk_route_to_node(BulkRouter *bulk, RowSet set, uint32_t node) {
    add_set(bulk, LEAVING, without_output(set), 1, set.home);
    add_set(bulk, ARRIVING, set, 0, node);
    note_own_bytes(bulk, set, node);
}

void bulk_route_to_all(BulkRouter *bulk, RowSet set) {
    const Plan *plan = bulk->prediction->plan;
    bool is_there = plan_keeps_local(plan, bulk->side);
    set.pairs = 0;
    add_set(bulk, LEAVING, set, is_there ? 0 : plan->nodes, set.home);
    if (is_there) {
        bulk->prediction->nodes[plan->nodes].own_tuple_bytes[bulk->side] +=
            copied_bytes(bulk, set.bytes);
    } else {
        note_own_bytes(bulk, set, plan->nodes);
    }
}

/* The lines that a row of this side picks among, with those that repeat a node. */
static uint32_t choices_of(const HotKey *hot, Side side) {
    return hot->lines[side] + (hot_key_copies(hot, side) == 1 ? hot->repeats : 0);
}

/* How many of those pass through a node. */
static uint32_t choices_through(const HotKey *hot, Side side, uint32_t node, uint32_t nodes) {
    uint32_t count = hot_key_node_cell(hot, node, nodes) < hot_key_cells(hot);
    for (uint32_t line = hot->lines[side]; line < choices_of(hot, side); line++) {
        count += hot->nodes[line] == node;
    }
    return count;
}

void bulk_route_to_grid(BulkRouter *bulk, RowSet set, const HotKey *hot) {
    const Plan *plan = bulk->prediction->plan;
    uint32_t copies = hot_key_copies(hot, bulk->side);
    RowSet leaving = without_output(set);
    leaving.alone = copies > 1 ? set.alone : 0;
    add_set(bulk, LEAVING, leaving, copies, set.home);
    GridRows *grid = &bulk->grids[hot - plan->hot_keys];
    grid->all =
        (RowSet){grid->all.rows + set.rows, grid->all.bytes + set.bytes,
                 grid->all.pairs + set.pairs, grid->all.alone + set.alone, .home = ANY_NODE};
    if (set.home == ANY_NODE) {
        grid->unplaced_bytes += set.bytes;
    } else {
        bulk->own_bytes[set.home] += rng_scale(
            &bulk->rng, set.bytes, choices_through(hot, bulk->side, set.home, plan->nodes),
            choices_of(hot, bulk->side));
    }
}

void bulk_route_stay(BulkRouter *bulk, RowSet set) {
    add_set(bulk, STAYING, set, 0, set.home);
}

void bulk_route_filtered(BulkRouter *bulk, RowSet set) {
    add_set(bulk, LEAVING, set, 0, set.home);
}

/* Removes `rows` rows from the set, with their proportion of its bytes and output. */
static RowTotals take_part(Rng *rng, RowTotals *pool, uint64_t rows) {
    RowTotals part = {rows, .bytes = rng_scale(rng, pool->bytes, rows, pool->rows),
                      .sent_bytes = rng_scale(rng, pool->sent_bytes, rows, pool->rows),
                      .output_rows = rng_scale(rng, pool->output_rows, rows, pool->rows)};
    *pool = (RowTotals){pool->rows - rows, 0, pool->bytes - part.bytes,
                        pool->sent_bytes - part.sent_bytes, pool->output_rows - part.output_rows};
    return part;
}

/* How many of a hot key's rows the router spreads over `lines` exactly evenly. */
static uint64_t evenly_spread_rows(const BulkRouter *bulk, const HotKey *hot, uint64_t rows,
                                   uint32_t lines) {
    if (modelled_table_of(&bulk->prediction->tables[bulk->side])->is_ordered) {
        return rows - rows % lines;
    }
    /* A line's variance equals the number of rows that it receives at random. */
    uint32_t slots =
        rankings_get(&bulk->prediction->plan->rankings, hot->ranking, bulk->side).slots;
    double each = (double)rows / lines - ranking_variance((double)rows, lines, slots);
    return slots > 1 ? min_u64((uint64_t)(each + 0.5), rows / lines) * lines : 0;
}

static void note_unplaced_bytes(BulkRouter *bulk, const HotKey *hot, uint64_t bytes) {
    uint32_t nodes = bulk->prediction->plan->nodes;
    uint32_t choices = choices_of(hot, bulk->side);
    uint32_t cells = choices * hot_key_copies(hot, bulk->side);
    if (cells == nodes && hot_key_cells(hot) == nodes) {
        bulk->unplaced_bytes[nodes] += bytes / choices;
        return;
    }
    for (uint32_t cell = 0; cell < cells; cell++) {
        bulk->unplaced_bytes[hot_key_cell_node(hot, cell, nodes)] += bytes / choices;
    }
}

static void distribute_to_grid(BulkRouter *bulk, const HotKey *hot, GridRows grid) {
    Prediction *prediction = bulk->prediction;
    Side side = bulk->side;
    uint32_t nodes = prediction->plan->nodes;
    uint32_t choices = choices_of(hot, side);
    uint32_t copies = hot_key_copies(hot, side);
    bool has_one_key = !prediction->plan->splits_buckets;
    RowSet set = grid.all;
    set.even_rows = evenly_spread_rows(bulk, hot, set.rows, choices);
    note_unplaced_bytes(bulk, hot, grid.unplaced_bytes);
    if (choices == nodes && hot->lines[side] == nodes) {
        prediction_add_to_group(prediction, side, nodes, hot->key,
                                has_one_key ? set.rows / nodes : 0);
        add_set(bulk, ARRIVING, set, 0, ANY_NODE);
        return;
    }
    uint64_t *parts = memory_new(choices, sizeof *parts);
    modelled_scatter_rows(&bulk->rng, set.rows, set.even_rows, NULL, choices, parts);
    RowTotals left = {set.rows, 0, set.bytes, 0, set.pairs + set.alone};
    for (uint32_t line = 0; line < choices; line++) {
        RowTotals part = take_part(&bulk->rng, &left, parts[line]);
        if (copies > 1) {
            *prediction_line(prediction, hot, side, line) =
                (RowsAndBytes){part.rows, part.bytes, 0};
        } else {
            uint32_t node = hot_key_node(hot, side, line, 0, nodes);
            prediction_add_to_group(prediction, side, node, hot->key, has_one_key ? part.rows : 0);
            add_to_node(bulk, ARRIVING, part, node);
        }
    }
    free(parts);
}

static void distribute_pool(BulkRouter *bulk, RowAction action, RowTotals pool) {
    uint32_t nodes = bulk->prediction->plan->nodes;
    modelled_scatter_rows(&bulk->rng, pool.rows, pool.even_rows,
                          action == ARRIVING ? NULL : bulk->room, nodes, bulk->parts);
    for (uint32_t node = 0; node < nodes; node++) {
        add_to_node(bulk, action, take_part(&bulk->rng, &pool, bulk->parts[node]), node);
    }
}

/* The evenly spread rows of all pools go first, while the nodes still have equal room for them. */
static void distribute_pools(BulkRouter *bulk) {
    const size_t count = (size_t)ROW_ACTIONS * TOTALS_PER_ACTION;
    for (size_t i = 0; i < count; i++) {
        if (bulk->pools[i].even_rows) {
            RowTotals even = take_part(&bulk->rng, &bulk->pools[i], bulk->pools[i].even_rows);
            even.even_rows = even.rows;
            distribute_pool(bulk, (RowAction)(i / TOTALS_PER_ACTION), even);
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (bulk->pools[i].rows) {
            distribute_pool(bulk, (RowAction)(i / TOTALS_PER_ACTION), bulk->pools[i]);
        }
    }
}

/* Of the unplaced rows that a node receives, it is assumed to store the same fraction as of all
 * unplaced rows. Those are not sent. */
static void take_back_own_bytes(BulkRouter *bulk) {
    uint32_t nodes = bulk->prediction->plan->nodes;
    const uint64_t *room = modelled_table_of(&bulk->prediction->tables[bulk->side])->room;
    uint64_t all_room = 0;
    for (uint32_t node = 0; node < nodes; node++) {
        all_room += room[node];
    }
    for (uint32_t node = 0; node < nodes; node++) {
        NodeCounts *counts = &bulk->prediction->nodes[node];
        uint64_t unplaced = bulk->unplaced_bytes[node] + bulk->unplaced_bytes[nodes];
        uint64_t own =
            bulk->own_bytes[node] + rng_scale(&bulk->rng, unplaced, room[node], all_room);
        counts->unsent_bytes[bulk->side] = own;
        counts->own_tuple_bytes[bulk->side] += copied_bytes(bulk, own);
    }
}

void bulk_route_close(BulkRouter *bulk) {
    const Plan *plan = bulk->prediction->plan;
    for (size_t i = 0; i < plan_hot_count(plan); i++) {
        if (bulk->grids[i].all.rows) {
            distribute_to_grid(bulk, &plan->hot_keys[i], bulk->grids[i]);
        }
    }
    distribute_pools(bulk);
    take_back_own_bytes(bulk);
    free(bulk->room);
    free(bulk->pools);
    free(bulk->grids);
}
