/* Validates a plan, so that a strategy's mistake gives a message before the executor runs. */
#include "mpi/plan/plan.h"

#include "kernels/base/bits.h"
#include "kernels/base/memory.h"

#include <stdlib.h>

static const char *fault_of_moves(const Plan *plan) {
    for (Side side = LEFT; side < SIDES; side++) {
        const Movement *input = &plan->inputs[side];
        if ((input->move == MOVE_REPLICATED) != input->table.distribution.is_replicated) {
            return "a table is replicated only if it is stored so";
        }
        if (input->move == MOVE_STAY && !plan_copies_all(plan, other_side(side))) {
            return "one side stays, but the other is not on every node";
        }
        if (input->filter_words && (plan_copies_all(plan, side) || plan_has_replica(plan) ||
                                    plan->inputs[other_side(side)].filter_words)) {
            return "a filter takes one side that is not on every node, and no replicated table";
        }
        bool hashes = input->move == MOVE_HASH || input->null_move == NULLS_HASH;
        if (hashes && !plan->placement.function->place && !plan_keeps_cold_rows(plan, side)) {
            return "it hashes by a function that is not known";
        }
    }
    if (plan_copies_all(plan, LEFT) && plan_copies_all(plan, RIGHT)) {
        return "both sides are on every node";
    }
    const uint32_t *bucket_nodes = plan->placement.bucket_nodes;
    for (size_t bucket = 0; bucket_nodes && bucket < (size_t)plan->nodes * BUCKETS_PER_NODE;
         bucket++) {
        if (bucket_nodes[bucket] >= plan->nodes) {
            return "a bucket is on a node that the cluster does not have";
        }
    }
    return NULL;
}

/* Two cells on one node would pool their rows, and so repeat pairs. */
static const char *fault_of_nodes(const Plan *plan, const HotKey *hot) {
    uint64_t *taken = memory_new(bits_words(plan->nodes), sizeof *taken);
    const char *fault = NULL;
    for (uint32_t cell = 0; !fault && cell < hot_key_cells(hot); cell++) {
        if (hot->nodes[cell] >= plan->nodes) {
            fault = "a hot key's grid has a node that the cluster does not have";
        } else if (bits_has(taken, hot->nodes[cell])) {
            fault = "a hot key's grid has a node twice";
        } else {
            bits_add(taken, hot->nodes[cell]);
        }
    }
    free(taken);
    return fault;
}

static const char *fault_of_grid(const Plan *plan, const HotKey *hot) {
    uint64_t cells = (uint64_t)hot->lines[LEFT] * hot->lines[RIGHT];
    if (cells == 0 || cells > plan->nodes) {
        return cells ? "a hot key's grid is larger than the cluster" : "a hot key's grid is empty";
    }
    if (hot->first_node >= plan->nodes) {
        return "a hot key's grid starts on a node that the cluster does not have";
    }
    for (Side side = LEFT; side < SIDES; side++) {
        if (hot->stays[side] && (hot->lines[side] != plan->nodes || hot->first_node != 0)) {
            return "a hot key's rows stay, but not every node is a line of its grid";
        }
        if (plan_copies_all(plan, side) && hot->lines[side] > 1) {
            return "a hot key's rows are copied although their partners are on every node";
        }
    }
    return hot->nodes ? fault_of_nodes(plan, hot) : NULL;
}

Status plan_check(const Plan *plan, const char *strategy, Error *error) {
    const char *fault = plan->fault ? plan->fault : fault_of_moves(plan);
    for (size_t i = 0; !fault && i < plan_hot_count(plan); i++) {
        fault = fault_of_grid(plan, &plan->hot_keys[i]);
    }
    return fault ? error_set(error, STATUS_WRONG, "%s made an invalid plan for %u node(s): %s",
                             strategy, plan->nodes, fault)
                 : STATUS_OK;
}
