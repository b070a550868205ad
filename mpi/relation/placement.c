#include "mpi/relation/placement.h"

#include "kernels/simd/loops.h"

static void place_by_hash(const PlacementFunction *function, Batch batch, uint32_t nodes,
                          uint32_t *places) {
    (void)function;
    loops->place(batch, nodes, places);
}

const PlacementFunction placement_hash = {place_by_hash};
const PlacementFunction placement_observed = {NULL};

void placement_place(const Placement *placement, Batch batch, uint32_t *places) {
    const uint32_t *bucket_nodes = placement->bucket_nodes;
    placement->function->place(placement->function, batch,
                               placement->nodes * (bucket_nodes ? BUCKETS_PER_NODE : 1), places);
    for (size_t i = 0; bucket_nodes && i < batch.count; i++) {
        places[i] = bucket_nodes[places[i]];
    }
}

uint32_t placement_node(const Placement *placement, uint64_t key) {
    Placement known = *placement;
    known.function = known.function->place ? known.function : &placement_hash;
    uint32_t node = 0;
    placement_place(&known, batch_of(&(Row){key, 1}, 1), &node);
    return node;
}

bool distribution_satisfies(const Distribution *actual, const Distribution *wanted) {
    if (wanted->placement.nodes == 1 || wanted->is_replicated || actual->is_replicated) {
        return wanted->placement.nodes == 1 || wanted->is_replicated == actual->is_replicated;
    }
    if (wanted->exceptions) {
        return false;
    }
    return wanted->columns == BY_NO_COLUMN ||
           (actual->columns == wanted->columns && !actual->exceptions &&
            actual->placement.function == wanted->placement.function &&
            actual->placement.bucket_nodes == wanted->placement.bucket_nodes);
}
