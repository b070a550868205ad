/* Outer, semi and anti joins must know whether any copy of a row found a partner, so the ranks OR a
 * bitmap of matches (mpi/exec/match_tracker.h). */
#include "mpi/plan/memory/budget.h"

#include "kernels/base/bits.h"

size_t match_bits_words(const Plan *plan, const Semantics *semantics, Side side) {
    const TableFacts *table = &plan->inputs[side].table;
    if (semantics->reported_rows[side] == REPORT_NONE || plan->nodes == 1 ||
        plan->has_local_matches) {
        return 0;
    }
    if (plan_copies_all(plan, side)) {
        return bits_words(table->keyed_rows + table->null_rows + 1);
    }
    for (size_t i = 0; i < plan_hot_count(plan); i++) {
        if (hot_key_copies(&plan->hot_keys[i], side) > 1) {
            return bits_words(plan_hot_count(plan));
        }
    }
    return 0;
}

/* An OR over all nodes is a reduce-scatter and an all-gather. */
uint64_t match_bits_traffic(const Plan *plan, const Semantics *semantics) {
    uint64_t words = plan_filter_words(plan) + match_bits_words(plan, semantics, LEFT) +
                     match_bits_words(plan, semantics, RIGHT);
    return 2 * words * sizeof(uint64_t) * (plan->nodes - 1) / plan->nodes;
}
