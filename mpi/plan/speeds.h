/* What work is priced with: the rates of a cluster's cores and links. */
#pragma once

#include "kernels/base/meter.h"

#include <stdint.h>

/* The kinds of work that have a rate of their own: its name in a machine's file, its phase, and the
 * nanoseconds that one thread is taken to need where nothing has been measured. */
#define EACH_STEP(X)                                                                               \
    X(STEP_SAMPLE, "sample_row", PHASE_DETECT, 20)                                                 \
    X(STEP_PLAN, "plan_item", PHASE_PLAN, 50)                                                      \
    X(STEP_FILTER_ADD, "filter_add_row", PHASE_FILTER, 3)                                          \
    X(STEP_FILTER_TEST, "filter_test_row", PHASE_PARTITION, 2)                                     \
    X(STEP_SCAN, "scan_row", PHASE_PARTITION, 0.5)                                                 \
    X(STEP_ROUTE, "route_row", PHASE_PARTITION, 1)                                                 \
    X(STEP_ROUTE_HOT, "route_hot_row", PHASE_PARTITION, 1.2)                                       \
    X(STEP_SEND_BYTE, "send_tuple_byte", PHASE_PARTITION, 0.1)                                     \
    X(STEP_HOLD, "hold_row", PHASE_PARTITION, 1.5)                                                 \
    X(STEP_HOLD_BYTE, "hold_tuple_byte", PHASE_PARTITION, 0.1)                                     \
    X(STEP_BUILD, "build_row", PHASE_BUILD, 2.5)                                                   \
    X(STEP_PROBE, "probe_row", PHASE_PROBE, 1.5)                                                   \
    X(STEP_OUTPUT, "output_row", PHASE_PROBE, 0.3)                                                 \
    X(STEP_OUTPUT_BYTE, "output_tuple_byte", PHASE_PROBE, 0.05)

#define NUMBER_STEP(step, name, phase, nanoseconds) step,
typedef enum { EACH_STEP(NUMBER_STEP) STEPS } Step;

extern const char *const step_names[STEPS];
extern const Phase step_phases[STEPS];

typedef struct {
    double byte_seconds; /* of one stream, one way */
    double duplex;       /* what a byte the other way adds, as a share of that */
    double latency;      /* of a small message, one way */
    double hop_seconds;  /* what a step of a collective takes besides */
} Link;

typedef struct {
    double step_seconds[STEPS]; /* for a thread that has a core to itself */
    int threads;                /* of a rank */
    double crowding;            /* threads to a core; at least 1 */
    Link network;               /* between hosts; a host's ranks share its rate */
    Link memory;                /* between the ranks of a host */
    uint32_t ranks_per_host;
} Speeds;

/* The same on every machine: a rank on each host, and links of 10 Gbit/s. */
Speeds speeds_nominal(int threads);

/* The link that sets the pace of an exchange between this many nodes. */
static inline const Link *speeds_link(const Speeds *speeds, uint32_t nodes) {
    return nodes > speeds->ranks_per_host ? &speeds->network : &speeds->memory;
}

/* For a rank to route, partition and join one narrow row. */
double speeds_row_seconds(const Speeds *speeds);

static inline double link_gigabits(const Link *link) {
    return 8e-9 / link->byte_seconds;
}
