/* How evenly rows lie on nodes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint32_t empty_nodes;
    uint32_t off_nodes;      /* more than 10% from the mean over all nodes, empty ones included */
    double skew_coefficient; /* Greenplum's: 100 x sample standard deviation / mean */
    double idle_fraction;    /* Greenplum's: 1 - mean / max */
    bool is_uneven;          /* some node is over 10% from its due, by more than chance explains */
} Evenness;

/* A node's due is its share of `partitions` dealt out in turn, so that a poor partition count is
 * not blamed on the key. Without partitions, pass `nodes` again. */
Evenness evenness_of(const uint64_t *node_rows, uint32_t nodes, uint32_t partitions);
