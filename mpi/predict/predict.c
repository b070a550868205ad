/* An exact prediction sends every row through the real router. A row that goes to one node adds
 * its output there: as many pairs as the other side has rows with its key. Copied rows are only
 * counted per line of their grid, and the grids are added up at the end. */
#include "mpi/predict/predict.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "kernels/simd/loops.h"
#include "mpi/plan/strategy.h"
#include "mpi/predict/modelled/routing.h"

#include <stdlib.h>

/* The round that a node is filling. It ends when the message for one peer is full. */
typedef struct {
    uint64_t *messages; /* per node */
    uint64_t bytes, largest;
} OpenRound;

typedef struct {
    const Prediction *prediction;
    const KeyCounts *counts;
    Bloom filter;
    OpenRound *round; /* the thread's own */
} RowCounter;

static void end_round(OpenRound *round, const Route *route, NodeCounts *nodes) {
    if (round->bytes) {
        uint32_t count = route->plan->nodes;
        nodes[route->home].unfilled_bytes += round->largest * (count - 1) - round->bytes;
        memset(round->messages, 0, count * sizeof *round->messages);
        round->bytes = round->largest = 0;
    }
}

static void add_to_round(const RowCounter *counter, const Route *route, uint32_t node,
                         uint64_t bytes, NodeCounts *nodes) {
    const ExchangeShape *shape = &counter->prediction->budget.keyed[route->side];
    OpenRound *round = counter->round;
    bytes = node == route->home || bytes > shape->slot_bytes ? 0 : bytes;
    if (round->messages[node] + bytes > shape->slot_bytes) {
        end_round(round, route, nodes);
    }
    round->bytes += bytes;
    round->largest = max_u64(round->largest, round->messages[node] += bytes);
}

static bool line_crosses(const HotKey *hot, Side side, uint32_t line, uint32_t node,
                         uint32_t nodes) {
    uint32_t cell = hot_key_node_cell(hot, node, nodes);
    return cell < hot_key_cells(hot) && hot_key_line(hot, side, cell) == line;
}

/* Every node that joins a copy is later charged for receiving it, so the row's own node is
 * credited here. */
static void send_copies(const Route *route, RowsAndBytes amount, uint32_t copies, bool one_stays,
                        NodeCounts *nodes) {
    nodes[route->home].bytes_sent += copies * amount.bytes;
    nodes[route->home].unsent_bytes[route->side] += one_stays ? amount.bytes : 0;
    nodes[route->home].own_tuple_bytes[route->side] += one_stays ? amount.small_bytes : 0;
}

static void count_copied(const Prediction *prediction, const Route *route, CopiedRow row,
                         RowsAndBytes amount, NodeCounts *nodes) {
    const Plan *plan = prediction->plan;
    RowsAndBytes *line = prediction_line(prediction, row.hot, route->side, row.line);
    __atomic_fetch_add(&line->rows, amount.rows, __ATOMIC_RELAXED);
    __atomic_fetch_add(&line->bytes, amount.bytes, __ATOMIC_RELAXED);
    send_copies(route, amount, hot_key_copies(row.hot, route->side),
                line_crosses(row.hot, route->side, row.line, route->home, plan->nodes), nodes);
}

static RowsAndBytes amount_of(const Route *route, const Row *row) {
    uint64_t bytes = format_row_bytes(route->format, *row);
    return (RowsAndBytes){1, bytes, bytes <= SMALL_TUPLE_BYTES ? bytes : 0};
}

static void count_arrival(const Prediction *prediction, const Route *route, uint32_t node,
                          uint64_t key, RowsAndBytes amount, NodeCounts *nodes) {
    uint64_t bytes = node == route->home ? 0 : amount.bytes;
    nodes[node].keyed[route->side] += amount.rows;
    nodes[node].keyed_bytes_received[route->side] += bytes;
    nodes[node].own_tuple_bytes[route->side] += node == route->home ? amount.small_bytes : 0;
    nodes[route->home].bytes_sent += bytes;
    prediction_add_to_group(prediction, route->side, node, key, amount.rows);
}

static void count_keyed(const RowCounter *counter, const Route *route, Batch batch,
                        NodeCounts *nodes) {
    const Prediction *prediction = counter->prediction;
    const Plan *plan = prediction->plan;
    Side side = route->side;
    Routed routed;
    uint64_t partners[BATCH_ROWS];
    uint64_t stopped[BATCH_ROOM] = {0};
    if (route->filter) {
        bloom_test(route->filter, batch, stopped);
    }
    route_place(route, batch, &routed);
    key_counts_partners(counter->counts, side, batch, partners);
    for (size_t i = 0; i < batch.count; i++) {
        RowsAndBytes amount = amount_of(route, &batch.rows[i]);
        uint64_t output = prediction_emits_alone(prediction, side, partners[i]);
        uint32_t node = table_owner(&prediction->tables[side], batch.rows[i], route->home);
        if (plan_copies_all(plan, side)) {
            prediction_add_to_group(prediction, side, plan->nodes, batch.rows[i].key, amount.rows);
            send_copies(route, route->is_local ? (RowsAndBytes){0} : amount, plan->nodes, true,
                        nodes);
            nodes[plan->nodes].own_tuple_bytes[side] += route->is_local ? amount.small_bytes : 0;
        } else if (!stopped[i] && routed.nodes[i] < plan->nodes) {
            node = routed.nodes[i];
            count_arrival(prediction, route, node, batch.rows[i].key, amount, nodes);
            add_to_round(counter, route, node, amount.bytes, nodes);
            output +=
                prediction_brings_pairs(prediction, side, batch.rows[i].key) ? partners[i] : 0;
        }
        nodes[node].output_rows += output;
    }
    for (size_t i = 0; i < routed.copied_count; i++) {
        CopiedRow row = routed.copied[i];
        if (!stopped[row.index]) {
            count_copied(prediction, route, row, amount_of(route, &batch.rows[row.index]), nodes);
        }
    }
}

static void count_nulls(const RowCounter *counter, const Route *route, Batch batch,
                        NodeCounts *nodes) {
    const Prediction *prediction = counter->prediction;
    Routed routed;
    route_place(route, batch, &routed);
    for (size_t i = 0; i < batch.count; i++) {
        RowsAndBytes amount = amount_of(route, &batch.rows[i]);
        uint32_t node =
            table_owner(&prediction->tables[route->side], batch.rows[i], routed.nodes[i]);
        uint64_t bytes = routed.nodes[i] == route->home ? 0 : amount.bytes;
        add_to_round(counter, route, routed.nodes[i], bytes, nodes);
        nodes[node].nulls[route->side] += amount.rows;
        nodes[node].output_rows += amount.rows;
        nodes[node].null_bytes_received += bytes;
        nodes[route->home].bytes_sent += bytes;
    }
}

static ScanOrder order_for(const ExchangeShape *shape, const Partition *rows) {
    return route_scan_order(0, shape->scans_in_stripes ? rows->batches : 0);
}

/* Called by every thread of a parallel region. */
static void count_shard(const RowCounter *counter, Side side, uint32_t home, NodeCounts *nodes) {
    const Prediction *prediction = counter->prediction;
    const Shard *shard = &prediction->tables[side].shards[home];
    Route keyed_route =
        route_keyed(prediction->plan, side, home, &counter->filter, prediction->seed);
    Partition keyed = rows_in_batches(&shard->keyed);
    ScanOrder order = order_for(&prediction->budget.keyed[side], &keyed);
#pragma omp for nowait
    for (size_t index = 0; index < keyed.batches; index++) {
        count_keyed(counter, &keyed_route, route_scan(&order, &keyed, index), nodes);
    }
    end_round(counter->round, &keyed_route, nodes);
    Route null_route = route_nulls(prediction->plan, side, home);
    Partition nulls = prediction->budget.semantics.keeps_nulls[side]
                          ? rows_in_batches(&shard->nulls)
                          : (Partition){0};
    order = order_for(&prediction->budget.nulls[side], &nulls);
#pragma omp for nowait
    for (size_t index = 0; index < nulls.batches; index++) {
        count_nulls(counter, &null_route, route_scan(&order, &nulls, index), nodes);
    }
    end_round(counter->round, &null_route, nodes);
}

static void count_all_rows(const Prediction *prediction, const KeyCounts *counts) {
    uint64_t *filter_words = memory_new(plan_filter_words(prediction->plan), sizeof(uint64_t));
    RowCounter counter = {prediction, counts,
                          route_build_filter(prediction->plan, prediction->tables, filter_words),
                          NULL};
    NodeCounts *nodes = prediction->nodes;
    size_t count = prediction->plan->nodes + (size_t)1;
    size_t words = count * sizeof *nodes / sizeof(uint64_t);
#pragma omp parallel firstprivate(counter)
    {
        counter.round = &(OpenRound){.messages = memory_new(count, sizeof(uint64_t))};
        NodeCounts *own = memory_new(count, sizeof *own);
        for (Side side = LEFT; side < SIDES; side++) {
            for (uint32_t home = 0; home < prediction->tables[side].shard_count; home++) {
                count_shard(&counter, side, home, own);
            }
        }
#pragma omp critical
        for (size_t i = 0; i < words; i++) {
            ((uint64_t *)nodes)[i] += ((const uint64_t *)own)[i];
        }
        free(counter.round->messages);
        free(own);
    }
    free(filter_words);
    prediction_add_copies(prediction);
}

Status predict_check(const Table tables[SIDES], const JoinSpec *spec, const Plan *plan,
                     Error *error) {
    const char *objection = tables[LEFT].model ? modelled_objection(tables, plan) : NULL;
    return objection ? error_set(error, STATUS_BAD_INPUT,
                                 "the plan of %s for %u nodes cannot be modelled: %s. Use --method "
                                 "exact, with fewer rows if need be",
                                 spec->strategy->name, plan->nodes, objection)
                     : STATUS_OK;
}

Work *predict_work(const Table tables[SIDES], const KeyCounts *counts, const JoinSpec *spec,
                   const Plan *plan) {
    Prediction prediction = prediction_open(tables, spec, plan);
    if (semantics_emit_nothing(&prediction.budget.semantics)) {
        return prediction_close(&prediction);
    }
    if (tables[LEFT].model) {
        modelled_route_all(&prediction);
    } else {
        count_all_rows(&prediction, counts);
    }
    return prediction_close(&prediction);
}
