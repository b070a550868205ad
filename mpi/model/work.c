#include "mpi/model/work.h"

#include "kernels/base/numbers.h"

#include <math.h>

/* The cost of each step for a row, as a part of Speeds.row_seconds. */
static const double SCAN_COST = 0.1, SEND_COST = 0.25, PARTITION_COST = 0.35, BUILD_COST = 0.55,
                    PROBE_COST = 0.4, OUTPUT_COST = 0.05, HOT_LOOKUP_COST = 0.35, FILTER_COST = 0.6;

/* The same for each 16 bytes of a tuple that is copied, or read for an output row. */
static const double TUPLE_COST = 0.2;

static const double MESSAGE_SECONDS = 2e-6;

void work_complete(Work *work, const Budget *budget, uint64_t stored_rows) {
    Intake built = work->keyed[budget->build_side];
    uint64_t blocks =
        divide_up(built.rows * BUILD_ROW_BYTES + built.tuple_bytes, budget->build_room + 1);
    size_t slot_bytes = max_u64(budget->keyed[LEFT].slot_bytes, budget->keyed[RIGHT].slot_bytes);
    work->passes = max_u64(budget->passes, blocks);
    work->scanned_rows = stored_rows * work->passes;
    work->traffic.messages =
        divide_up(work->traffic.bytes_sent, slot_bytes * (size_t)budget->holds[LEFT].threads + 1);
    work->peak_bytes =
        budget_peak(budget, budget->build_side, work->keyed, work->largest_partition);
}

/* What a node does to its stored rows of a side before they travel. */
static double routing_cost(const Plan *plan, Side side) {
    const Movement *input = &plan->inputs[side];
    double passing = input->filter_words ? input->filter_passes : 1;
    return (double)input->table.largest_shard *
           ((plan_filter_words(plan) ? FILTER_COST : 0) +
            (plan_keeps_local(plan, side)
                 ? 0
                 : passing * (SEND_COST + plan_routes_hot(plan, side) * HOT_LOOKUP_COST)));
}

double work_seconds(const Work *work, const Plan *plan, const Budget *budget, Speeds speeds) {
    Side held = budget->build_side;
    double cost = (double)work->scanned_rows * SCAN_COST + (double)work->output_rows * OUTPUT_COST +
                  (double)work->keyed[held].rows * (PARTITION_COST + BUILD_COST) +
                  (double)work->keyed[other_side(held)].rows *
                      (PROBE_COST + (budget->partitions > 1) * PARTITION_COST);
    for (Side side = LEFT; side < SIDES; side++) {
        const TableFacts *table = &plan->inputs[side].table;
        double read =
            format_is_wide(table->format) ? (double)work->output_rows * table->row_bytes : 0;
        cost += routing_cost(plan, side) +
                (read + 2 * (double)work->keyed[side].tuple_bytes) / sizeof(Row) * TUPLE_COST;
    }
    double bytes = (double)max_u64(work->traffic.bytes_sent, work->traffic.bytes_received);
    return cost * speeds.row_seconds + bytes * speeds.byte_seconds +
           (double)work->traffic.messages * MESSAGE_SECONDS;
}

double work_load_ratio(const Work *works, uint32_t nodes, uint64_t table_rows) {
    double total = (double)table_rows;
    uint64_t busiest = 0;
    for (uint32_t node = 0; node < nodes; node++) {
        const Work *work = &works[node];
        total += (double)work->output_rows;
        busiest = max_u64(busiest, work->rows[LEFT] + work->rows[RIGHT] + work->output_rows);
    }
    return total > 0 ? (double)busiest * nodes / total : 1;
}
