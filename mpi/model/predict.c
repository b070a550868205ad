/* Every row goes through the real router. A row that goes to one node brings there its own output:
 * as many pairs as the other side has rows with its key. Copied rows are only counted per line of
 * their grid, and the grids are added up at the end. */
#include "mpi/model/predict.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "mpi/exec/settle.h"

#include <stdlib.h>

static size_t rows_held(const Table *table) {
    size_t count = 0;
    for (uint32_t shard = 0; shard < table->shard_count; shard++) {
        count += table->shards[shard].keyed.count;
    }
    return count;
}

static void count_side(KeyCounts *counts, const Table *table, Side side, bool adds_keys) {
    enum { ROWS_AHEAD = 16 };
    for (uint32_t shard = 0; shard < table->shard_count; shard++) {
        const Rows *rows = &table->shards[shard].keyed;
        for (size_t i = 0; i < rows->count; i++) {
            key_index_prefetch(&counts->index,
                               rows->rows[min_u64(i + ROWS_AHEAD, rows->count - 1)].key);
            uint64_t key = rows->rows[i].key;
            size_t number = adds_keys ? key_index_add(&counts->index, key)
                                      : key_index_find(&counts->index, key);
            if (number != KEY_ABSENT) {
                counts->rows[number][side] += rows_weight(rows, i);
            }
        }
    }
}

uint64_t predict_counts_bytes(const Table tables[SIDES]) {
    uint64_t keys = min_u64(rows_held(&tables[LEFT]), rows_held(&tables[RIGHT]));
    return keys * SIDES * sizeof(uint64_t) + (sizeof(KeySlot) << bits_for(2 * keys));
}

KeyCounts predict_count_keys(const Table tables[SIDES]) {
    Side smaller = rows_held(&tables[LEFT]) < rows_held(&tables[RIGHT]) ? LEFT : RIGHT;
    KeyCounts counts = {.rows = memory_new(rows_held(&tables[smaller]), sizeof *counts.rows)};
    key_index_reserve(&counts.index, rows_held(&tables[smaller]));
    count_side(&counts, &tables[smaller], smaller, true);
    count_side(&counts, &tables[other_side(smaller)], other_side(smaller), false);
    for (size_t number = 0; number < counts.index.count; number++) {
        counts.pairs += (double)counts.rows[number][LEFT] * (double)counts.rows[number][RIGHT];
    }
    return counts;
}

void predict_free_counts(KeyCounts *counts) {
    key_index_free(&counts->index);
    free(counts->rows);
}

typedef struct {
    NodeLoad load;
    uint64_t nulls[SIDES]; /* these are in `load.rows` too */
} NodeCounts;

typedef struct {
    const Table *tables;
    const KeyCounts *counts;
    const Plan *plan;
    uint64_t seed;
    Semantics semantics;
    Bloom filter;
    size_t (*first_line)[SIDES]; /* per hot key, where its copied sides start in `line_rows` */
    uint64_t *line_rows;
} Forecast;

static void find_partners(const KeyCounts *counts, Side side, Piece piece, uint64_t *partners) {
    size_t numbers[BATCH_ROWS];
    for (size_t i = 0; i < piece.count; i++) {
        key_index_prefetch(&counts->index, piece.rows[i].key);
    }
    for (size_t i = 0; i < piece.count; i++) {
        numbers[i] = key_index_find(&counts->index, piece.rows[i].key);
    }
    for (size_t i = 0; i < piece.count; i++) {
        partners[i] = numbers[i] == KEY_ABSENT ? 0 : counts->rows[numbers[i]][other_side(side)];
    }
}

static bool comes_out_alone(const Forecast *forecast, Side side, uint64_t partners) {
    return forecast->semantics.lone_rows[side] == (partners ? REPORT_MATCHED : REPORT_UNMATCHED);
}

/* Pairs are counted with the left row, unless that is the one that was copied. */
static bool brings_pairs(const Forecast *forecast, Side side, uint64_t key) {
    const Plan *plan = forecast->plan;
    if (!forecast->semantics.emits_pairs || side == LEFT || plan_copies_all(plan, LEFT)) {
        return forecast->semantics.emits_pairs;
    }
    size_t number = key_index_find(&plan->hot_index, key);
    return number != KEY_ABSENT && hot_key_copies(&plan->hot_keys[number], LEFT) > 1;
}

static bool line_crosses(const HotKey *hot, Side side, uint32_t line, uint32_t node,
                         uint32_t nodes) {
    uint32_t cell = (node + nodes - hot->first_node) % nodes;
    uint32_t lines[SIDES] = {cell / hot->lines[RIGHT], cell % hot->lines[RIGHT]};
    return lines[LEFT] < hot->lines[LEFT] && lines[side] == line;
}

static void count_copied(const Forecast *forecast, const Route *route, CopiedRow row,
                         uint64_t weight, NodeCounts *nodes) {
    size_t line = forecast->first_line[row.hot - forecast->plan->hot_keys][route->side] + row.line;
    __atomic_fetch_add(&forecast->line_rows[line], weight, __ATOMIC_RELAXED);
    uint64_t sent =
        hot_key_copies(row.hot, route->side) -
        line_crosses(row.hot, route->side, row.line, route->home, forecast->plan->nodes);
    nodes[route->home].load.bytes_sent += sent * weight * sizeof(Row);
}

static void count_arrival(NodeCounts *nodes, const Route *route, uint32_t node, uint64_t weight) {
    nodes[node].load.rows[route->side] += weight;
    nodes[route->home].load.bytes_sent += node == route->home ? 0 : weight * sizeof(Row);
}

/* The node that emits a row which was not sent to any one node. */
static uint32_t owner_of(const Forecast *forecast, const Route *route, Row row) {
    bool replicated = forecast->plan->moves[route->side] == MOVE_REPLICATED;
    return replicated ? node_of_id(row.id, forecast->plan->nodes) : route->home;
}

static void count_keyed(const Forecast *forecast, const Route *route, const Rows *rows, Piece piece,
                        NodeCounts *nodes) {
    Side side = route->side;
    size_t first = (size_t)(piece.rows - rows->rows);
    Routed routed;
    uint64_t partners[BATCH_ROWS];
    route_rows(route, piece, &routed);
    find_partners(forecast->counts, side, piece, partners);
    for (size_t i = 0; i < piece.count; i++) {
        uint64_t weight = rows_weight(rows, first + i);
        uint64_t output = comes_out_alone(forecast, side, partners[i]);
        uint32_t node = routed.nodes[i];
        if (node == NO_NODE || plan_copies_all(forecast->plan, side)) {
            node = owner_of(forecast, route, piece.rows[i]);
            nodes[node].load.bytes_sent +=
                route->broadcasts * weight * sizeof(Row) * (forecast->plan->nodes - 1);
        } else {
            count_arrival(nodes, route, node, weight);
            output += brings_pairs(forecast, side, piece.rows[i].key) ? partners[i] : 0;
        }
        nodes[node].load.output_rows += output * weight;
    }
    for (size_t i = 0; i < routed.copied_count; i++) {
        count_copied(forecast, route, routed.copied[i],
                     rows_weight(rows, first + routed.copied[i].index), nodes);
    }
}

static void count_nulls(const Forecast *forecast, const Route *route, const Rows *rows, Piece piece,
                        NodeCounts *nodes) {
    Routed routed;
    route_rows(route, piece, &routed);
    for (size_t i = 0; i < piece.count; i++) {
        uint64_t weight = rows_weight(rows, (size_t)(piece.rows - rows->rows) + i);
        uint32_t node =
            route->is_local ? owner_of(forecast, route, piece.rows[i]) : routed.nodes[i];
        nodes[node].load.rows[route->side] += weight;
        nodes[node].nulls[route->side] += weight;
        nodes[node].load.output_rows += weight;
        nodes[route->home].load.bytes_sent +=
            route->is_local || node == route->home ? 0 : weight * sizeof(Row);
    }
}

/* Called by every thread of a parallel region. */
static void count_shard(const Forecast *forecast, Side side, uint32_t home, NodeCounts *nodes) {
    const Shard *shard = &forecast->tables[side].shards[home];
    Route keyed_route = route_keyed(forecast->plan, side, home, &forecast->filter, forecast->seed);
    Partition keyed = partition_in_place(shard->keyed.rows, shard->keyed.count);
#pragma omp for nowait
    for (size_t index = 0; index < keyed.pieces; index++) {
        count_keyed(forecast, &keyed_route, &shard->keyed, partition_piece(&keyed, index), nodes);
    }
    Route null_route = route_nulls(forecast->plan, side, home);
    Partition nulls = partition_in_place(
        shard->nulls.rows, forecast->semantics.keeps_nulls[side] ? shard->nulls.count : 0);
#pragma omp for nowait
    for (size_t index = 0; index < nulls.pieces; index++) {
        count_nulls(forecast, &null_route, &shard->nulls, partition_piece(&nulls, index), nodes);
    }
}

static void count_all_rows(const Forecast *forecast, NodeCounts *nodes) {
    size_t words = forecast->plan->nodes * sizeof *nodes / sizeof(uint64_t);
#pragma omp parallel
    {
        NodeCounts *own = memory_new(forecast->plan->nodes, sizeof *own);
        for (Side side = LEFT; side < SIDES; side++) {
            for (uint32_t home = 0; home < forecast->tables[side].shard_count; home++) {
                count_shard(forecast, side, home, own);
            }
        }
#pragma omp critical
        for (size_t i = 0; i < words; i++) {
            ((uint64_t *)nodes)[i] += ((const uint64_t *)own)[i];
        }
        free(own);
    }
}

static void make_room_for_lines(Forecast *forecast) {
    const Plan *plan = forecast->plan;
    forecast->first_line = memory_new(plan_hot_count(plan), sizeof *forecast->first_line);
    size_t lines = 0;
    for (size_t i = 0; i < plan_hot_count(plan); i++) {
        for (Side side = LEFT; side < SIDES; side++) {
            forecast->first_line[i][side] = lines;
            lines +=
                hot_key_copies(&plan->hot_keys[i], side) > 1 ? plan->hot_keys[i].lines[side] : 0;
        }
    }
    forecast->line_rows = memory_new(lines, sizeof(uint64_t));
}

/* Rows that go to every node are added to `everywhere` instead. */
static void add_grid(const Forecast *forecast, size_t number, NodeCounts *nodes,
                     uint64_t everywhere[SIDES]) {
    const HotKey *hot = &forecast->plan->hot_keys[number];
    uint32_t node_count = forecast->plan->nodes;
    const uint64_t *lines[SIDES];
    for (Side side = LEFT; side < SIDES; side++) {
        lines[side] = hot_key_copies(hot, side) > 1
                          ? forecast->line_rows + forecast->first_line[number][side]
                          : NULL;
        if (lines[side] && hot_key_copies(hot, side) == node_count) {
            everywhere[side] += lines[side][0];
            return;
        }
    }
    for (uint32_t cell = 0; cell < hot->lines[LEFT] * hot->lines[RIGHT]; cell++) {
        NodeLoad *load = &nodes[(hot->first_node + cell) % node_count].load;
        uint64_t left = lines[LEFT] ? lines[LEFT][cell / hot->lines[RIGHT]] : 0;
        uint64_t right = lines[RIGHT] ? lines[RIGHT][cell % hot->lines[RIGHT]] : 0;
        load->rows[LEFT] += left;
        load->rows[RIGHT] += right;
        load->output_rows += forecast->semantics.emits_pairs ? left * right : 0;
    }
}

static void forecast_nodes(Forecast *forecast, NodeCounts *nodes) {
    const Plan *plan = forecast->plan;
    forecast->filter = route_build_filter(plan, forecast->tables,
                                          memory_new(plan->filter_words, sizeof(uint64_t)));
    make_room_for_lines(forecast);
    count_all_rows(forecast, nodes);
    uint64_t everywhere[SIDES];
    for (Side side = LEFT; side < SIDES; side++) {
        everywhere[side] = plan_copies_all(plan, side) ? plan->tables[side].keyed_rows : 0;
    }
    for (size_t number = 0; number < plan_hot_count(plan); number++) {
        add_grid(forecast, number, nodes, everywhere);
    }
    uint64_t merging = settle_merge_traffic(plan, &forecast->semantics);
    for (uint32_t node = 0; node < plan->nodes; node++) {
        nodes[node].load.rows[LEFT] += everywhere[LEFT];
        nodes[node].load.rows[RIGHT] += everywhere[RIGHT];
        nodes[node].load.bytes_sent += merging;
    }
    free(forecast->filter.words);
    free(forecast->first_line);
    free(forecast->line_rows);
}

NodeLoad *predict_loads(const Table tables[SIDES], const KeyCounts *counts, const JoinSpec *spec,
                        const Plan *plan) {
    Forecast forecast = {.tables = tables,
                         .counts = counts,
                         .plan = plan,
                         .seed = spec->seed,
                         .semantics = semantics_of(spec->type, plan->tables)};
    NodeCounts *nodes = memory_new(plan->nodes, sizeof *nodes);
    if (!semantics_emit_nothing(&forecast.semantics)) {
        forecast_nodes(&forecast, nodes);
    }
    Footprint footprint = sizing_footprint(spec, plan, 1);
    NodeLoad *loads = memory_new(plan->nodes, sizeof *loads);
    for (uint32_t node = 0; node < plan->nodes; node++) {
        loads[node] = nodes[node].load;
        Intake intake = {0};
        for (Side side = LEFT; side < SIDES; side++) {
            intake.nulls[side] = nodes[node].nulls[side];
            intake.keyed[side] = loads[node].rows[side] - intake.nulls[side];
        }
        loads[node].peak_bytes = sizing_bytes(&footprint, &intake);
    }
    free(nodes);
    return loads;
}
