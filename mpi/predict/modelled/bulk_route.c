#include "mpi/predict/modelled/bulk_route.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "mpi/predict/modelled/storage.h"

#include <stdlib.h>

typedef enum { LEAVING, STAYING, ARRIVING, DOINGS } Doing;

/* What some rows add to the node that they fall on. */
typedef struct Pooled {
    uint64_t rows, even_rows, bytes, sent_bytes, output_rows;
} Pooled;

/* Rows share a pool if their copies and their output are alike within a factor of two. */
enum { COPY_LEVELS = 18, OUTPUT_LEVELS = 49, POOLS_PER_DOING = COPY_LEVELS * OUTPUT_LEVELS };

Lots lots_open(Prediction *prediction, Side side, Luck luck) {
    size_t nodes = prediction->plan->nodes;
    uint64_t *counts = memory_new(4 * nodes + 1, sizeof *counts);
    memcpy(counts, piles_of(&prediction->tables[side])->room, nodes * sizeof *counts);
    return (Lots){prediction,
                  side,
                  luck,
                  .room = counts,
                  .own_bytes = counts + nodes,
                  .parts = counts + 2 * nodes,
                  .loose_bytes = counts + 3 * nodes,
                  .pools = memory_new((size_t)DOINGS * POOLS_PER_DOING, sizeof(Pooled)),
                  .hot_lots = memory_new(plan_hot_count(prediction->plan), sizeof(Lot))};
}

/* A hold copies a node's own tuples only if they are small. */
static uint64_t copied_bytes(const Lots *lots, uint64_t bytes) {
    return lots->prediction->plan->inputs[lots->side].table.row_bytes <= SMALL_TUPLE_BYTES ? bytes
                                                                                           : 0;
}

static void add_to_node(Lots *lots, Doing doing, Pooled part, uint32_t node) {
    NodeCounts *counts = &lots->prediction->nodes[node];
    counts->bytes_sent += part.sent_bytes;
    counts->output_rows += part.output_rows;
    counts->keyed[lots->side] += doing == LEAVING ? 0 : part.rows;
    counts->keyed_bytes_received[lots->side] += doing == ARRIVING ? part.bytes : 0;
    counts->own_tuple_bytes[lots->side] += doing == STAYING ? copied_bytes(lots, part.bytes) : 0;
}

static void add_lot(Lots *lots, Doing doing, Lot lot, uint32_t copies, uint32_t node) {
    Pooled part = {lot.rows, lot.even_rows, lot.bytes, copies * lot.bytes, lot.pairs + lot.alone};
    if (node != ANY_NODE) {
        add_to_node(lots, doing, part, node);
    } else if (lot.rows) {
        uint64_t level = min_u64(bits_for(part.output_rows / lot.rows + 1), OUTPUT_LEVELS - 1);
        Pooled *pool = &lots->pools[(size_t)doing * POOLS_PER_DOING + level * COPY_LEVELS +
                                    bits_for(copies + 1)];
        *pool = (Pooled){pool->rows + part.rows, pool->even_rows + part.even_rows,
                         pool->bytes + part.bytes, pool->sent_bytes + part.sent_bytes,
                         pool->output_rows + part.output_rows};
    }
}

static Lot without_output(Lot lot) {
    lot.pairs = lot.alone = 0;
    return lot;
}

/* `node` is one past the last for all of them. */
static void note_own_bytes(Lots *lots, Lot lot, uint32_t node) {
    if (lot.home == ANY_NODE) {
        lots->loose_bytes[node] += lot.bytes;
    } else if (lot.home == node || node == lots->prediction->plan->nodes) {
        lots->own_bytes[lot.home] += lot.bytes;
    }
}

void lots_send(Lots *lots, Lot lot, uint32_t node) {
    add_lot(lots, LEAVING, without_output(lot), 1, lot.home);
    add_lot(lots, ARRIVING, lot, 0, node);
    note_own_bytes(lots, lot, node);
}

void lots_send_to_all(Lots *lots, Lot lot) {
    const Plan *plan = lots->prediction->plan;
    bool is_there = plan_keeps_local(plan, lots->side);
    lot.pairs = 0;
    add_lot(lots, LEAVING, lot, is_there ? 0 : plan->nodes, lot.home);
    if (is_there) {
        lots->prediction->nodes[plan->nodes].own_tuple_bytes[lots->side] +=
            copied_bytes(lots, lot.bytes);
    } else {
        note_own_bytes(lots, lot, plan->nodes);
    }
}

void lots_send_to_grid(Lots *lots, Lot lot, const HotKey *hot) {
    const Plan *plan = lots->prediction->plan;
    uint32_t copies = hot_key_copies(hot, lots->side);
    Lot leaving = without_output(lot);
    leaving.alone = copies > 1 ? lot.alone : 0;
    add_lot(lots, LEAVING, leaving, copies, lot.home);
    Lot *all = &lots->hot_lots[hot - plan->hot_keys];
    *all = (Lot){all->rows + lot.rows, all->bytes + lot.bytes, all->pairs + lot.pairs,
                 all->alone + lot.alone, .home = lot.home};
    uint32_t lines = hot->lines[lots->side];
    if (lot.home != ANY_NODE &&
        (lot.home + plan->nodes - hot->first_node) % plan->nodes < lines * copies) {
        lots->own_bytes[lot.home] += luck_part(&lots->luck, lot.bytes, 1, lines);
    }
}

void lots_keep(Lots *lots, Lot lot) {
    add_lot(lots, STAYING, lot, 0, lot.home);
}

void lots_stop(Lots *lots, Lot lot) {
    add_lot(lots, LEAVING, lot, 0, lot.home);
}

/* Takes out `rows` of the rows, with their share of the rest. */
static Pooled take_part(Luck *luck, Pooled *pool, uint64_t rows) {
    Pooled part = {rows, .bytes = luck_part(luck, pool->bytes, rows, pool->rows),
                   .sent_bytes = luck_part(luck, pool->sent_bytes, rows, pool->rows),
                   .output_rows = luck_part(luck, pool->output_rows, rows, pool->rows)};
    *pool = (Pooled){pool->rows - rows, 0, pool->bytes - part.bytes,
                     pool->sent_bytes - part.sent_bytes, pool->output_rows - part.output_rows};
    return part;
}

/* The rows of a hot key that the router deals to `lines` with nothing left to chance. */
static uint64_t evenly_dealt(const Lots *lots, const HotKey *hot, uint64_t rows) {
    uint32_t lines = hot->lines[lots->side];
    if (piles_of(&lots->prediction->tables[lots->side])->is_ordered) {
        return rows - rows % lines;
    }
    /* A line varies by as much as the rows that it gets by chance. */
    uint32_t slots =
        rankings_get(&lots->prediction->plan->rankings, hot->ranking, lots->side).slots;
    double each = (double)rows / lines - ranking_variance((double)rows, lines, slots);
    return slots > 1 ? min_u64((uint64_t)(each + 0.5), rows / lines) * lines : 0;
}

static void deal_to_grid(Lots *lots, const HotKey *hot, Lot lot) {
    Prediction *prediction = lots->prediction;
    Side side = lots->side;
    uint32_t nodes = prediction->plan->nodes;
    uint32_t lines = hot->lines[side];
    uint32_t copies = hot_key_copies(hot, side);
    lot.even_rows = evenly_dealt(lots, hot, lot.rows);
    uint64_t loose_bytes = lot.home == ANY_NODE ? lot.bytes / lines : 0;
    lots->loose_bytes[nodes] += lines * copies == nodes ? loose_bytes : 0;
    for (uint32_t cell = 0; lines * copies < nodes && cell < lines * copies; cell++) {
        lots->loose_bytes[(hot->first_node + cell) % nodes] += loose_bytes;
    }
    if (lines == nodes) {
        prediction_add_to_group(prediction, side, nodes, hot->key, lot.rows / nodes);
        add_lot(lots, ARRIVING, lot, 0, ANY_NODE);
        return;
    }
    piles_scatter(&lots->luck, lot.rows, lot.even_rows, NULL, lines, lots->parts);
    Pooled left = {lot.rows, 0, lot.bytes, 0, lot.pairs + lot.alone};
    for (uint32_t line = 0; line < lines; line++) {
        Pooled part = take_part(&lots->luck, &left, lots->parts[line]);
        if (copies > 1) {
            *prediction_line(prediction, hot, side, line) = (Amount){part.rows, part.bytes, 0};
        } else {
            uint32_t node = hot_key_node(hot, side, line, 0, nodes);
            prediction_add_to_group(prediction, side, node, hot->key, part.rows);
            add_to_node(lots, ARRIVING, part, node);
        }
    }
}

static void deal_pool(Lots *lots, Doing doing, Pooled pool) {
    uint32_t nodes = lots->prediction->plan->nodes;
    piles_scatter(&lots->luck, pool.rows, pool.even_rows, doing == ARRIVING ? NULL : lots->room,
                  nodes, lots->parts);
    for (uint32_t node = 0; node < nodes; node++) {
        add_to_node(lots, doing, take_part(&lots->luck, &pool, lots->parts[node]), node);
    }
}

/* The even rows of all pools go first, while the nodes still have equal room for them. */
static void deal_pools(Lots *lots) {
    const size_t count = (size_t)DOINGS * POOLS_PER_DOING;
    for (size_t i = 0; i < count; i++) {
        if (lots->pools[i].even_rows) {
            Pooled even = take_part(&lots->luck, &lots->pools[i], lots->pools[i].even_rows);
            even.even_rows = even.rows;
            deal_pool(lots, (Doing)(i / POOLS_PER_DOING), even);
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (lots->pools[i].rows) {
            deal_pool(lots, (Doing)(i / POOLS_PER_DOING), lots->pools[i]);
        }
    }
}

/* Of the loose rows that a node gets, it stores the same share as of all loose rows. */
static void take_back_own_bytes(Lots *lots) {
    uint32_t nodes = lots->prediction->plan->nodes;
    const uint64_t *room = piles_of(&lots->prediction->tables[lots->side])->room;
    uint64_t all_room = 0;
    for (uint32_t node = 0; node < nodes; node++) {
        all_room += room[node];
    }
    for (uint32_t node = 0; node < nodes; node++) {
        NodeCounts *counts = &lots->prediction->nodes[node];
        uint64_t loose = lots->loose_bytes[node] + lots->loose_bytes[nodes];
        uint64_t own = lots->own_bytes[node] + luck_part(&lots->luck, loose, room[node], all_room);
        counts->unsent_bytes[lots->side] = own;
        counts->own_tuple_bytes[lots->side] += copied_bytes(lots, own);
    }
}

void lots_close(Lots *lots) {
    const Plan *plan = lots->prediction->plan;
    for (size_t i = 0; i < plan_hot_count(plan); i++) {
        if (lots->hot_lots[i].rows) {
            deal_to_grid(lots, &plan->hot_keys[i], lots->hot_lots[i]);
        }
    }
    deal_pools(lots);
    take_back_own_bytes(lots);
    free(lots->room);
    free(lots->pools);
    free(lots->hot_lots);
}
