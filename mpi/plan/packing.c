#include "mpi/plan/packing.h"

#include "kernels/base/memory.h"
#include "mpi/plan/plan.h"

#include <stdlib.h>

/* Weights are estimates, so a node this little above the mean is left alone. */
static const double TOLERANCE = 1.015;

typedef struct {
    double weight;
    uint32_t number;
} WeightedItem;

/* Ties go by number, so that every rank and every C library sorts alike. */
static int compare_lightest_first(const void *a, const void *b) {
    const WeightedItem *first = a;
    const WeightedItem *second = b;
    if (first->weight != second->weight) {
        return first->weight < second->weight ? -1 : 1;
    }
    return (first->number > second->number) - (first->number < second->number);
}

static void sift_down(WeightedItem *heap, size_t count) {
    for (size_t at = 0, child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && heap[child + 1].weight < heap[child].weight;
        if (heap[at].weight <= heap[child].weight) {
            return;
        }
        WeightedItem lighter = heap[child];
        heap[child] = heap[at];
        heap[at] = lighter;
    }
}

/* Longest-processing-time scheduling: each bucket, heaviest first, goes to the least loaded
 * node. */
static void assign_to_lightest(WeightedItem *buckets, size_t count, const double *node_weights,
                               uint32_t nodes, uint32_t *bucket_nodes) {
    WeightedItem *heap = memory_new(nodes, sizeof *heap);
    for (uint32_t node = 0; node < nodes; node++) {
        heap[node] = (WeightedItem){node_weights[node], node};
    }
    qsort(heap, nodes, sizeof *heap, compare_lightest_first);
    qsort(buckets, count, sizeof *buckets, compare_lightest_first);
    while (count--) {
        bucket_nodes[buckets[count].number] = heap[0].number;
        heap[0].weight += buckets[count].weight;
        sift_down(heap, nodes);
    }
    free(heap);
}

/* Gives a node those of its own buckets that fit under `ceiling`, heaviest first, so that light
 * ones are left to even out the rest. Appends the others to `displaced`, and returns how many. */
static size_t keep_own(uint32_t node, double *node_weight, const double *bucket_weights,
                       double ceiling, WeightedItem *displaced) {
    WeightedItem own[BUCKETS_PER_NODE];
    for (uint32_t i = 0; i < BUCKETS_PER_NODE; i++) {
        uint32_t bucket = node * BUCKETS_PER_NODE + i;
        own[i] = (WeightedItem){bucket_weights[bucket], bucket};
    }
    qsort(own, BUCKETS_PER_NODE, sizeof *own, compare_lightest_first);
    size_t count = 0;
    for (size_t i = BUCKETS_PER_NODE; i-- > 0;) {
        if (*node_weight + own[i].weight <= ceiling) {
            *node_weight += own[i].weight;
        } else {
            displaced[count++] = own[i];
        }
    }
    return count;
}

uint32_t *packing_place_buckets(double *node_weights, const double *bucket_weights,
                                uint32_t nodes) {
    size_t buckets = (size_t)nodes * BUCKETS_PER_NODE;
    double total = 0;
    for (size_t bucket = 0; bucket < buckets; bucket++) {
        total +=
            bucket_weights[bucket] + node_weights[bucket / BUCKETS_PER_NODE] / BUCKETS_PER_NODE;
    }
    WeightedItem *displaced = memory_new(buckets, sizeof *displaced);
    size_t count = 0;
    for (uint32_t node = 0; node < nodes; node++) {
        count += keep_own(node, &node_weights[node], bucket_weights, TOLERANCE * total / nodes,
                          displaced + count);
    }
    uint32_t *bucket_nodes = NULL;
    if (count) {
        bucket_nodes = memory_new(buckets, sizeof *bucket_nodes);
        for (uint32_t bucket = 0; bucket < buckets; bucket++) {
            bucket_nodes[bucket] = bucket / BUCKETS_PER_NODE;
        }
        assign_to_lightest(displaced, count, node_weights, nodes, bucket_nodes);
    }
    free(displaced);
    return bucket_nodes;
}
