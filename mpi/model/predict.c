/* Every row goes through the real router. A row that goes to one node brings there its own output:
 * as many pairs as the other side has rows with its key. Copied rows are only counted per line of
 * their grid, and the grids are added up at the end. */
#include "mpi/model/predict.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "kernels/simd/loops.h"
#include "mpi/exec/settle.h"

#include <stdlib.h>

/* The build side's partitions are counted in this many groups, which bounds the largest. */
enum { GROUPS = 64 };

/* Some rows, their size when they travel, and what a hold copies of them if they do not. */
typedef struct {
    uint64_t rows, bytes, small_bytes;
} Amount;

typedef struct {
    uint64_t keyed[SIDES], nulls[SIDES], output_rows;
    uint64_t bytes_sent, keyed_bytes_received[SIDES], null_bytes_received;
    uint64_t own_tuple_bytes[SIDES];
} NodeCounts;

typedef struct {
    const Table *tables;
    const KeyCounts *counts;
    const Plan *plan;
    uint64_t seed;
    Budget budget;
    SpotConsumer spots; /* optional */
    Bloom filter;
    size_t (*first_line)[SIDES]; /* per hot key, where its copied sides start in `lines` */
    Amount *lines;
    uint64_t (*groups)[GROUPS]; /* per node; the one past the last is for rows on every node */
} Prediction;

static void add_to_group(const Prediction *prediction, Side side, uint32_t node, uint64_t key,
                         uint64_t rows) {
    if (side == prediction->budget.build_side) {
        uint32_t partition = key_pick(partition_picker(prediction->budget.partitions), key);
        __atomic_fetch_add(&prediction->groups[node][partition % GROUPS], rows, __ATOMIC_RELAXED);
    }
}

static void tell_spot(const Prediction *prediction, Side side, const Row *row, RowSpot spot) {
    if (prediction->spots.take) {
        prediction->spots.take(prediction->spots.context, side, row, spot);
    }
}

static bool comes_out_alone(const Prediction *prediction, Side side, uint64_t partners) {
    return prediction->budget.semantics.lone_rows[side] ==
           (partners ? REPORT_MATCHED : REPORT_UNMATCHED);
}

/* Pairs are counted with the left row, unless that is the one that was copied. */
static bool brings_pairs(const Prediction *prediction, Side side, uint64_t key) {
    const Plan *plan = prediction->plan;
    if (!prediction->budget.semantics.emits_pairs || side == LEFT || plan_copies_all(plan, LEFT)) {
        return prediction->budget.semantics.emits_pairs;
    }
    const HotKey *hot = plan_hot_key(plan, key);
    return hot && hot_key_copies(hot, LEFT) > 1;
}

static bool line_crosses(const HotKey *hot, Side side, uint32_t line, uint32_t node,
                         uint32_t nodes) {
    uint32_t cell = (node + nodes - hot->first_node) % nodes;
    uint32_t lines[SIDES] = {cell / hot->lines[RIGHT], cell % hot->lines[RIGHT]};
    return lines[LEFT] < hot->lines[LEFT] && lines[side] == line;
}

/* All the nodes that get copies are later said to receive them, which home does not. */
static void send_copies(const Route *route, Amount amount, uint32_t copies, bool one_stays,
                        NodeCounts *nodes) {
    nodes[route->home].bytes_sent += (copies - one_stays) * amount.bytes;
    nodes[route->home].keyed_bytes_received[route->side] -= one_stays ? amount.bytes : 0;
    nodes[route->home].own_tuple_bytes[route->side] += one_stays ? amount.small_bytes : 0;
}

static void count_copied(const Prediction *prediction, const Route *route, CopiedRow row,
                         Amount amount, NodeCounts *nodes) {
    const Plan *plan = prediction->plan;
    Amount *line =
        &prediction
             ->lines[prediction->first_line[row.hot - plan->hot_keys][route->side] + row.line];
    __atomic_fetch_add(&line->rows, amount.rows, __ATOMIC_RELAXED);
    __atomic_fetch_add(&line->bytes, amount.bytes, __ATOMIC_RELAXED);
    send_copies(route, amount, hot_key_copies(row.hot, route->side),
                line_crosses(row.hot, route->side, row.line, route->home, plan->nodes), nodes);
}

static Amount amount_of(const Route *route, const Rows *rows, const Row *row) {
    uint64_t weight = rows_weight(rows, (size_t)(row - rows->rows));
    uint64_t bytes = format_row_bytes(route->format, *row);
    return (Amount){weight, weight * bytes, bytes <= SMALL_TUPLE_BYTES ? weight * bytes : 0};
}

static void count_arrival(const Prediction *prediction, const Route *route, uint32_t node,
                          uint64_t key, Amount amount, NodeCounts *nodes) {
    uint64_t bytes = node == route->home ? 0 : amount.bytes;
    nodes[node].keyed[route->side] += amount.rows;
    nodes[node].keyed_bytes_received[route->side] += bytes;
    nodes[node].own_tuple_bytes[route->side] += node == route->home ? amount.small_bytes : 0;
    nodes[route->home].bytes_sent += bytes;
    add_to_group(prediction, route->side, node, key, amount.rows);
}

static void count_keyed(const Prediction *prediction, const Route *route, const Rows *rows,
                        Batch batch, NodeCounts *nodes) {
    const Plan *plan = prediction->plan;
    Side side = route->side;
    Routed routed;
    uint64_t partners[BATCH_ROWS];
    uint64_t stopped[BATCH_ROOM] = {0};
    if (route->filter) {
        bloom_test(route->filter, batch, stopped);
    }
    route_place(route, batch, &routed);
    key_counts_partners(prediction->counts, side, batch, partners);
    for (size_t i = 0; i < batch.count; i++) {
        Amount amount = amount_of(route, rows, &batch.rows[i]);
        uint64_t output = comes_out_alone(prediction, side, partners[i]);
        uint32_t node = table_owner(&prediction->tables[side], batch.rows[i], route->home);
        if (plan_copies_all(plan, side)) {
            add_to_group(prediction, side, plan->nodes, batch.rows[i].key, amount.rows);
            send_copies(route, route->is_local ? (Amount){0} : amount, plan->nodes, true, nodes);
            nodes[plan->nodes].own_tuple_bytes[side] += route->is_local ? amount.small_bytes : 0;
        } else if (!stopped[i] && routed.nodes[i] < plan->nodes) {
            node = routed.nodes[i];
            count_arrival(prediction, route, node, batch.rows[i].key, amount, nodes);
            output += brings_pairs(prediction, side, batch.rows[i].key) ? partners[i] : 0;
        }
        nodes[node].output_rows += output * amount.rows;
        tell_spot(prediction, side, &batch.rows[i],
                  (RowSpot){plan_copies_all(plan, side) ? plan->nodes : node, 0, node});
    }
    for (size_t i = 0; i < routed.copied_count; i++) {
        CopiedRow row = routed.copied[i];
        if (!stopped[row.index]) {
            const Row *copied = &batch.rows[row.index];
            tell_spot(prediction, side, copied,
                      (RowSpot){plan->nodes, row.line,
                                table_owner(&prediction->tables[side], *copied, route->home)});
            count_copied(prediction, route, row, amount_of(route, rows, copied), nodes);
        }
    }
}

static void count_nulls(const Prediction *prediction, const Route *route, const Rows *rows,
                        Batch batch, NodeCounts *nodes) {
    Routed routed;
    route_place(route, batch, &routed);
    for (size_t i = 0; i < batch.count; i++) {
        Amount amount = amount_of(route, rows, &batch.rows[i]);
        uint32_t node =
            table_owner(&prediction->tables[route->side], batch.rows[i], routed.nodes[i]);
        uint64_t bytes = routed.nodes[i] == route->home ? 0 : amount.bytes;
        tell_spot(prediction, route->side, &batch.rows[i], (RowSpot){node, 0, node});
        nodes[node].nulls[route->side] += amount.rows;
        nodes[node].output_rows += amount.rows;
        nodes[node].null_bytes_received += bytes;
        nodes[route->home].bytes_sent += bytes;
    }
}

/* Called by every thread of a parallel region. */
static void count_shard(const Prediction *prediction, Side side, uint32_t home, NodeCounts *nodes) {
    const Shard *shard = &prediction->tables[side].shards[home];
    Route keyed_route =
        route_keyed(prediction->plan, side, home, &prediction->filter, prediction->seed);
    Partition keyed = rows_in_batches(&shard->keyed);
#pragma omp for nowait
    for (size_t index = 0; index < keyed.batches; index++) {
        count_keyed(prediction, &keyed_route, &shard->keyed, partition_batch(&keyed, index), nodes);
    }
    Route null_route = route_nulls(prediction->plan, side, home);
    Partition nulls = prediction->budget.semantics.keeps_nulls[side]
                          ? rows_in_batches(&shard->nulls)
                          : (Partition){0};
#pragma omp for nowait
    for (size_t index = 0; index < nulls.batches; index++) {
        count_nulls(prediction, &null_route, &shard->nulls, partition_batch(&nulls, index), nodes);
    }
}

static void count_all_rows(const Prediction *prediction, NodeCounts *nodes) {
    size_t count = prediction->plan->nodes + (size_t)1;
    size_t words = count * sizeof *nodes / sizeof(uint64_t);
#pragma omp parallel
    {
        NodeCounts *own = memory_new(count, sizeof *own);
        for (Side side = LEFT; side < SIDES; side++) {
            for (uint32_t home = 0; home < prediction->tables[side].shard_count; home++) {
                count_shard(prediction, side, home, own);
            }
        }
#pragma omp critical
        for (size_t i = 0; i < words; i++) {
            ((uint64_t *)nodes)[i] += ((const uint64_t *)own)[i];
        }
        free(own);
    }
}

static void make_room_for_lines(Prediction *prediction) {
    const Plan *plan = prediction->plan;
    prediction->first_line = memory_new(plan_hot_count(plan), sizeof *prediction->first_line);
    size_t lines = 0;
    for (size_t i = 0; i < plan_hot_count(plan); i++) {
        for (Side side = LEFT; side < SIDES; side++) {
            prediction->first_line[i][side] = lines;
            lines +=
                hot_key_copies(&plan->hot_keys[i], side) > 1 ? plan->hot_keys[i].lines[side] : 0;
        }
    }
    prediction->lines = memory_new(lines, sizeof(Amount));
}

static void receive_copies(const Prediction *prediction, Side side, uint32_t node, uint64_t key,
                           Amount amount, NodeCounts *nodes) {
    nodes[node].keyed[side] += amount.rows;
    nodes[node].keyed_bytes_received[side] += amount.bytes;
    add_to_group(prediction, side, node, key, amount.rows);
}

static void add_grid(const Prediction *prediction, size_t number, NodeCounts *nodes) {
    const HotKey *hot = &prediction->plan->hot_keys[number];
    uint32_t node_count = prediction->plan->nodes;
    const Amount *lines[SIDES];
    for (Side side = LEFT; side < SIDES; side++) {
        lines[side] = hot_key_copies(hot, side) > 1
                          ? prediction->lines + prediction->first_line[number][side]
                          : NULL;
        if (lines[side] && hot_key_copies(hot, side) == node_count) {
            receive_copies(prediction, side, node_count, hot->key, lines[side][0], nodes);
            return;
        }
    }
    for (uint32_t cell = 0; cell < hot->lines[LEFT] * hot->lines[RIGHT]; cell++) {
        uint32_t node = (hot->first_node + cell) % node_count;
        Amount left = lines[LEFT] ? lines[LEFT][cell / hot->lines[RIGHT]] : (Amount){0};
        Amount right = lines[RIGHT] ? lines[RIGHT][cell % hot->lines[RIGHT]] : (Amount){0};
        receive_copies(prediction, LEFT, node, hot->key, left, nodes);
        receive_copies(prediction, RIGHT, node, hot->key, right, nodes);
        nodes[node].output_rows +=
            prediction->budget.semantics.emits_pairs ? left.rows * right.rows : 0;
    }
}

/* The counts past the last node's are those that every node has as well. */
static void count_nodes(Prediction *prediction, NodeCounts *nodes) {
    const Plan *plan = prediction->plan;
    NodeCounts *everywhere = &nodes[plan->nodes];
    prediction->filter = route_build_filter(plan, prediction->tables,
                                            memory_new(plan_filter_words(plan), sizeof(uint64_t)));
    make_room_for_lines(prediction);
    count_all_rows(prediction, nodes);
    for (Side side = LEFT; side < SIDES; side++) {
        const TableFacts *table = &plan->inputs[side].table;
        if (plan_copies_all(plan, side)) {
            everywhere->keyed[side] = table->keyed_rows;
            everywhere->keyed_bytes_received[side] =
                plan_keeps_local(plan, side) ? 0 : table->keyed_bytes;
        }
    }
    for (size_t number = 0; number < plan_hot_count(plan); number++) {
        add_grid(prediction, number, nodes);
    }
    everywhere->bytes_sent = everywhere->null_bytes_received =
        settle_merge_traffic(plan, &prediction->budget.semantics);
    free(prediction->filter.words);
    free(prediction->first_line);
    free(prediction->lines);
}

static Work work_of(const Prediction *prediction, const NodeCounts *nodes, uint32_t node) {
    const NodeCounts *own = &nodes[node];
    const NodeCounts *everywhere = &nodes[prediction->plan->nodes];
    Work work = {.output_rows = own->output_rows,
                 .traffic = {own->bytes_sent + everywhere->bytes_sent,
                             own->null_bytes_received + everywhere->null_bytes_received, 0}};
    uint64_t stored_rows = 0;
    for (Side side = LEFT; side < SIDES; side++) {
        const Table *table = &prediction->tables[side];
        uint64_t received =
            own->keyed_bytes_received[side] + everywhere->keyed_bytes_received[side];
        work.keyed[side] =
            (Intake){own->keyed[side] + everywhere->keyed[side],
                     format_is_wide(table->format)
                         ? received + own->own_tuple_bytes[side] + everywhere->own_tuple_bytes[side]
                         : 0};
        work.rows[side] = work.keyed[side].rows + own->nulls[side];
        work.traffic.bytes_received += received;
        stored_rows += table->distribution.is_replicated ? table->total_rows
                                                         : rows_total(&table->shards[node].keyed);
    }
    for (size_t group = 0; group < GROUPS; group++) {
        work.largest_partition =
            max_u64(work.largest_partition, prediction->groups[node][group] +
                                                prediction->groups[prediction->plan->nodes][group]);
    }
    work_complete(&work, &prediction->budget, stored_rows);
    return work;
}

static void allow_for_second_sweep(const Budget *budget, Work *works, uint32_t nodes) {
    bool may_reverse = false;
    for (uint32_t node = 0; node < nodes; node++) {
        may_reverse |= budget_may_reverse(budget, works[node].keyed[budget->build_side]);
    }
    Side held = other_side(budget->build_side);
    for (Work *work = works; may_reverse && work < works + nodes; work++) {
        work->peak_bytes = max_u64(work->peak_bytes,
                                   budget_peak(budget, held, work->keyed, work->keyed[held].rows));
    }
}

Work *predict_work(const Table tables[SIDES], const KeyCounts *counts, const JoinSpec *spec,
                   const Plan *plan) {
    return predict_work_and_spots(tables, counts, spec, plan, (SpotConsumer){0});
}

Work *predict_work_and_spots(const Table tables[SIDES], const KeyCounts *counts,
                             const JoinSpec *spec, const Plan *plan, SpotConsumer spots) {
    Prediction prediction = {tables,
                             counts,
                             plan,
                             spec->seed,
                             budget_of(spec, plan),
                             spots,
                             .groups =
                                 memory_new(plan->nodes + (size_t)1, sizeof *prediction.groups)};
    NodeCounts *nodes = memory_new(plan->nodes + (size_t)1, sizeof *nodes);
    if (!semantics_emit_nothing(&prediction.budget.semantics)) {
        count_nodes(&prediction, nodes);
    }
    Work *works = memory_new(plan->nodes, sizeof *works);
    for (uint32_t node = 0; node < plan->nodes; node++) {
        works[node] = work_of(&prediction, nodes, node);
    }
    allow_for_second_sweep(&prediction.budget, works, plan->nodes);
    free(prediction.groups);
    free(nodes);
    return works;
}
