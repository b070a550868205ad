#include "mpi/predict/prediction.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "mpi/plan/memory/budget.h"

#include <math.h>
#include <stdlib.h>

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
    prediction->lines = memory_new(lines, sizeof(RowsAndBytes));
}

Prediction prediction_open(const Table tables[SIDES], const JoinSpec *spec, const Plan *plan) {
    size_t count = plan->nodes + (size_t)1;
    Prediction prediction = {tables,
                             plan,
                             spec->seed,
                             budget_of(spec, plan),
                             .nodes = memory_new(count, sizeof *prediction.nodes),
                             .groups = memory_new(count, sizeof *prediction.groups)};
    make_room_for_lines(&prediction);
    return prediction;
}

bool prediction_emits_alone(const Prediction *prediction, Side side, uint64_t partners) {
    return prediction->budget.semantics.reported_rows[side] ==
           (partners ? REPORT_MATCHED : REPORT_UNMATCHED);
}

bool prediction_side_brings_pairs(const Prediction *prediction, Side side, const HotKey *hot) {
    return prediction->budget.semantics.emits_pairs &&
           (side == LEFT || plan_copies_all(prediction->plan, LEFT) ||
            (hot && hot_key_copies(hot, LEFT) > 1));
}

bool prediction_brings_pairs(const Prediction *prediction, Side side, uint64_t key) {
    return prediction_side_brings_pairs(prediction, side,
                                        side == LEFT ? NULL : plan_hot_key(prediction->plan, key));
}

void prediction_add_to_group(const Prediction *prediction, Side side, uint32_t node, uint64_t key,
                             uint64_t rows) {
    if (side == prediction->budget.build_side) {
        uint32_t partition = key_pick(partition_picker(prediction->budget.partitions), key);
        __atomic_fetch_add(&prediction->groups[node][partition % PARTITION_GROUPS], rows,
                           __ATOMIC_RELAXED);
    }
}

static void receive_copies(const Prediction *prediction, Side side, uint32_t node, uint64_t key,
                           RowsAndBytes amount) {
    prediction->nodes[node].keyed[side] += amount.rows;
    prediction->nodes[node].keyed_bytes_received[side] += amount.bytes;
    if (!prediction->plan->splits_buckets) {
        prediction_add_to_group(prediction, side, node, key, amount.rows);
    } else if (side == prediction->budget.build_side) {
        prediction->nodes[node].ungrouped_rows += amount.rows;
    }
}

static void add_grid(const Prediction *prediction, size_t number) {
    const HotKey *hot = &prediction->plan->hot_keys[number];
    uint32_t node_count = prediction->plan->nodes;
    const RowsAndBytes *lines[SIDES];
    for (Side side = LEFT; side < SIDES; side++) {
        lines[side] = hot_key_copies(hot, side) > 1
                          ? prediction->lines + prediction->first_line[number][side]
                          : NULL;
        if (lines[side] && hot_key_copies(hot, side) == node_count) {
            receive_copies(prediction, side, node_count, hot->key, lines[side][0]);
            return;
        }
    }
    for (uint32_t cell = 0; cell < hot_key_cells(hot); cell++) {
        uint32_t node = hot_key_cell_node(hot, cell, node_count);
        RowsAndBytes left =
            lines[LEFT] ? lines[LEFT][hot_key_line(hot, LEFT, cell)] : (RowsAndBytes){0};
        RowsAndBytes right =
            lines[RIGHT] ? lines[RIGHT][hot_key_line(hot, RIGHT, cell)] : (RowsAndBytes){0};
        receive_copies(prediction, LEFT, node, hot->key, left);
        receive_copies(prediction, RIGHT, node, hot->key, right);
        prediction->nodes[node].output_rows +=
            prediction->budget.semantics.emits_pairs ? left.rows * right.rows : 0;
    }
}

void prediction_add_copies(const Prediction *prediction) {
    const Plan *plan = prediction->plan;
    NodeCounts *everywhere = &prediction->nodes[plan->nodes];
    for (Side side = LEFT; side < SIDES; side++) {
        const TableFacts *table = &plan->inputs[side].table;
        if (plan_copies_all(plan, side)) {
            everywhere->keyed[side] = table->keyed_rows;
            everywhere->keyed_bytes_received[side] =
                plan_keeps_local(plan, side) ? 0 : table->keyed_bytes;
        }
    }
    for (size_t number = 0; number < plan_hot_count(plan); number++) {
        add_grid(prediction, number);
    }
    everywhere->bytes_sent = everywhere->null_bytes_received =
        match_bits_traffic(plan, &prediction->budget.semantics);
}

static Work work_of(const Prediction *prediction, uint32_t node) {
    const NodeCounts *nodes = prediction->nodes;
    const NodeCounts *own = &nodes[node];
    const NodeCounts *everywhere = &nodes[prediction->plan->nodes];
    Work work = {.output_rows = own->output_rows,
                 .traffic = {own->bytes_sent + everywhere->bytes_sent,
                             own->null_bytes_received + everywhere->null_bytes_received,
                             own->unfilled_bytes}};
    uint64_t stored_rows = 0;
    for (Side side = LEFT; side < SIDES; side++) {
        const Table *table = &prediction->tables[side];
        uint64_t received =
            own->keyed_bytes_received[side] + everywhere->keyed_bytes_received[side];
        uint64_t unsent = min_u64(own->unsent_bytes[side], received);
        received -= unsent;
        work.traffic.bytes_sent -= min_u64(unsent, work.traffic.bytes_sent);
        work.keyed[side] =
            (RowVolume){own->keyed[side] + everywhere->keyed[side],
                        format_is_wide(table->format) ? received + own->own_tuple_bytes[side] +
                                                            everywhere->own_tuple_bytes[side]
                                                      : 0};
        work.rows[side] = work.keyed[side].rows + own->nulls[side];
        work.traffic.bytes_received += received;
        stored_rows += table->distribution.is_replicated ? table->total_rows
                                                         : rows_total(&table->shards[node].keyed);
    }
    for (size_t group = 0; group < PARTITION_GROUPS; group++) {
        work.largest_partition =
            max_u64(work.largest_partition, prediction->groups[node][group] +
                                                prediction->groups[prediction->plan->nodes][group]);
    }
    work.largest_partition += own->ungrouped_rows + everywhere->ungrouped_rows;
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

/* A limit this large means that none was given, even after a query has divided it. */
static const uint64_t UNLIMITED_BYTES = (uint64_t)1 << 60;

/* A side that is joined in blocks may use the whole limit. Without a limit, it uses one full
 * block. */
static uint64_t peak_of_a_block(const Budget *budget, Work work) {
    Side held = budget->build_side;
    RowVolume *built = &work.keyed[held];
    double part = fmin(0.99 * (double)budget->build_room /
                           (double)(built->rows * BUILD_ROW_BYTES + built->tuple_bytes + 1),
                       1);
    *built = (RowVolume){(uint64_t)(part * (double)built->rows),
                         (uint64_t)(part * (double)built->tuple_bytes)};
    return budget_peak(budget, held, work.keyed, built->rows);
}

Work *prediction_close(Prediction *prediction) {
    uint32_t nodes = prediction->plan->nodes;
    Work *works = memory_new(nodes, sizeof *works);
    for (uint32_t node = 0; node < nodes; node++) {
        works[node] = work_of(prediction, node);
    }
    allow_for_second_sweep(&prediction->budget, works, nodes);
    for (Work *work = works; work < works + nodes; work++) {
        if (work->peak_bytes >= UNLIMITED_BYTES) {
            work->peak_bytes = peak_of_a_block(&prediction->budget, *work);
        }
    }
    free(prediction->nodes);
    free(prediction->groups);
    free(prediction->first_line);
    free(prediction->lines);
    return works;
}
