#include "mpi/plan/packing.h"

#include "kernels/base/memory.h"
#include "mpi/plan/plan.h"

#include <math.h>
#include <stdlib.h>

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
 * node. `heap` has the nodes. */
static void assign_to_lightest(WeightedItem *buckets, size_t count, WeightedItem *heap,
                               uint32_t nodes, uint32_t *bucket_nodes) {
    qsort(heap, nodes, sizeof *heap, compare_lightest_first);
    qsort(buckets, count, sizeof *buckets, compare_lightest_first);
    while (count--) {
        bucket_nodes[buckets[count].number] = heap[0].number;
        heap[0].weight += buckets[count].weight;
        sift_down(heap, nodes);
    }
}

/* Each node's buckets as a linked list, whose links are the buckets' numbers from 1. */
typedef struct {
    uint32_t *first, *next;
} BucketLists;

/* Swaps the two buckets that bring a heavy node and a light one closest together, if any do. */
static void swap_buckets(WeightedItem heavy, WeightedItem light, BucketLists lists,
                         const double *bucket_weights, uint32_t *bucket_nodes) {
    double gap = heavy.weight - light.weight, least = gap;
    uint32_t given = 0, taken = 0;
    for (uint32_t a = lists.first[heavy.number]; a; a = lists.next[a - 1]) {
        for (uint32_t b = lists.first[light.number]; b; b = lists.next[b - 1]) {
            double left = fabs(gap - 2 * (bucket_weights[a - 1] - bucket_weights[b - 1]));
            if (left < least) {
                least = left;
                given = a;
                taken = b;
            }
        }
    }
    if (given) {
        bucket_nodes[given - 1] = light.number;
        bucket_nodes[taken - 1] = heavy.number;
    }
}

/* Whole buckets leave the nodes up to a bucket apart, but two buckets differ by far less. So each
 * node above the ceiling swaps with one other: the heaviest with the lightest, and so on. */
static void even_out_by_swaps(WeightedItem *loads, uint32_t nodes, double ceiling,
                              const double *bucket_weights, uint32_t *bucket_nodes) {
    uint32_t buckets = nodes * BUCKETS_PER_NODE;
    uint32_t *links = memory_new((size_t)nodes + buckets, sizeof *links);
    BucketLists lists = {links, links + nodes};
    for (uint32_t bucket = 0; bucket < buckets; bucket++) {
        lists.next[bucket] = lists.first[bucket_nodes[bucket]];
        lists.first[bucket_nodes[bucket]] = bucket + 1;
    }
    qsort(loads, nodes, sizeof *loads, compare_lightest_first);
    for (uint32_t light = 0, heavy = nodes - 1; light < heavy && loads[heavy].weight > ceiling;
         light++, heavy--) {
        swap_buckets(loads[heavy], loads[light], lists, bucket_weights, bucket_nodes);
    }
    free(links);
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

uint32_t *packing_place_buckets(const double *node_weights, const double *bucket_weights,
                                uint32_t nodes, double tolerance) {
    size_t buckets = (size_t)nodes * BUCKETS_PER_NODE;
    double total = 0;
    for (size_t bucket = 0; bucket < buckets; bucket++) {
        total +=
            bucket_weights[bucket] + node_weights[bucket / BUCKETS_PER_NODE] / BUCKETS_PER_NODE;
    }
    double ceiling = (1 + tolerance) * total / nodes;
    WeightedItem *displaced = memory_new(buckets + nodes, sizeof *displaced);
    WeightedItem *loads = displaced + buckets;
    size_t count = 0;
    for (uint32_t node = 0; node < nodes; node++) {
        loads[node] = (WeightedItem){node_weights[node], node};
        count += keep_own(node, &loads[node].weight, bucket_weights, ceiling, displaced + count);
    }
    uint32_t *bucket_nodes = NULL;
    if (count) {
        bucket_nodes = memory_new(buckets, sizeof *bucket_nodes);
        for (uint32_t bucket = 0; bucket < buckets; bucket++) {
            bucket_nodes[bucket] = bucket / BUCKETS_PER_NODE;
        }
        assign_to_lightest(displaced, count, loads, nodes, bucket_nodes);
        even_out_by_swaps(loads, nodes, ceiling, bucket_weights, bucket_nodes);
    }
    free(displaced);
    return bucket_nodes;
}
