#include "mpi/plan/cost/work.h"

#include "kernels/base/numbers.h"

void work_complete(Work *work, const Budget *budget, uint64_t stored_rows) {
    RowVolume built = work->keyed[budget->build_side];
    uint64_t blocks =
        divide_up(built.rows * BUILD_ROW_BYTES + built.tuple_bytes, budget->build_room + 1);
    work->passes = max_u64(budget->passes, blocks);
    work->scanned_rows = stored_rows * work->passes;
    work->peak_bytes =
        budget_peak(budget, budget->build_side, work->keyed, work->largest_partition);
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
