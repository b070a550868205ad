/* The parameters of the cost model: the speed of a cluster's cores and links. They come from
 * `calibrate`, from a machine file or from speeds_nominal. All times are in seconds.
 *
 *   CPU time of a step    = count * step_seconds[step] / threads
 *   transfer time         = (max(sent, received) + duplex * min(sent, received)) * byte_seconds
 *   one small collective  = 2 * ceil(log2(nodes)) * hop * latency
 *   one MPI_Alltoallv     = call * latency, in addition to its transfer time
 *   one message           = message * congestion * max(ranks of a host / 32, 1) */
#pragma once

#include "kernels/base/machine.h"
#include "kernels/base/meter.h"
#include "kernels/base/numbers.h"

#include <stdbool.h>
#include <stdint.h>

/* The elementary steps. Each has its name in a machine file, its usual phase, and its nominal
 * cost in nanoseconds on one thread, which is a calibration's first guess. Most names end in the
 * unit that is counted. A FAR step is the extra cost of a miss in the core's private cache, and
 * a REMOTE step that of a miss in the shared cache. A RUN is the list of a repeated key's rows
 * in a hash table.
 *
 * The order matters. The steps up to STEP_PLAN are serial, those up to STEP_RECOUNT count as
 * planning, and those from STEP_OUTPUT on as output. */
#define EACH_STEP(X)                                                                               \
    X(STEP_START, "start_operator", PHASE_DETECT, 5000)                                            \
    X(STEP_SAMPLE, "sample_row", PHASE_DETECT, 35)                                                 \
    X(STEP_PLAN, "plan_item", PHASE_PLAN, 50)                                                      \
    X(STEP_DRAW_WORD, "sample_vector_word", PHASE_DETECT, 12)                                      \
    X(STEP_RECOUNT, "survey_row", PHASE_DETECT, 1.9)                                               \
    X(STEP_FILTER_ADD, "filter_add_row", PHASE_FILTER, 2.7)                                        \
    X(STEP_FILTER_TEST, "filter_test_row", PHASE_PARTITION, 2)                                     \
    X(STEP_FILTER_FAR, "filter_far_row", PHASE_PARTITION, 1)                                       \
    X(STEP_SCAN, "scan_row", PHASE_PARTITION, 0.8)                                                 \
    X(STEP_PASS, "pick_pass_row", PHASE_PARTITION, 1.3)                                            \
    X(STEP_ROUTE, "route_row", PHASE_PARTITION, 1.5)                                               \
    X(STEP_FAN_OUT, "route_fan_out", PHASE_PARTITION, 1.2)                                         \
    X(STEP_FIND_HOT, "find_hot_row", PHASE_PARTITION, 2.7)                                         \
    X(STEP_SPREAD_HOT, "spread_hot_row", PHASE_PARTITION, 2.5)                                     \
    X(STEP_SEND_TUPLE, "send_tuple", PHASE_PARTITION, 4.5)                                         \
    X(STEP_SEND_BYTE, "send_tuple_byte", PHASE_PARTITION, 0.12)                                    \
    X(STEP_PARTITION, "hold_row", PHASE_PARTITION, 1.8)                                            \
    X(STEP_PARTITION_CLUSTERED, "hold_clustered_row", PHASE_PARTITION, 1.1)                        \
    X(STEP_PARTITION_TUPLE, "hold_tuple", PHASE_PARTITION, 11)                                     \
    X(STEP_PARTITION_BYTE, "hold_tuple_byte", PHASE_PARTITION, 0.06)                               \
    X(STEP_PARTITION_FIXED, "hold_fixed_payload_byte", PHASE_PARTITION, 0.12)                      \
    X(STEP_BUILD, "build_row", PHASE_BUILD, 3.4)                                                   \
    X(STEP_BUILD_FAR, "build_far_row", PHASE_BUILD, 4)                                             \
    X(STEP_BUILD_RUN, "build_repeated_row", PHASE_BUILD, 7.5)                                      \
    X(STEP_PROBE_LISTED, "probe_listed_row", PHASE_PROBE, 3.5)                                     \
    X(STEP_PROBE_RUN, "probe_repeated_row", PHASE_PROBE, 90)                                       \
    X(STEP_PROBE_MISS, "probe_unmatched_row", PHASE_PROBE, 1.8)                                    \
    X(STEP_PROBE, "probe_row", PHASE_PROBE, 2.2)                                                   \
    X(STEP_PROBE_WHOLE, "probe_streamed_row", PHASE_PROBE, 1)                                      \
    X(STEP_TABLE_FAR, "table_far_row", PHASE_PROBE, 0.6)                                           \
    X(STEP_TABLE_REMOTE, "table_remote_row", PHASE_PROBE, 14)                                      \
    X(STEP_REPORT_MATCH, "judge_row", PHASE_PROBE, 0.5)                                            \
    X(STEP_ROUTE_VECTOR, "route_vector_row", PHASE_PARTITION, 2.5)                                 \
    X(STEP_KEEP_WORD, "keep_word", PHASE_PARTITION, 2.6)                                           \
    X(STEP_EXCHANGE_WORD, "exchange_word", PHASE_PARTITION, 2)                                     \
    X(STEP_BUILD_ARRAY, "build_array_word", PHASE_BUILD, 1)                                        \
    X(STEP_PROBE_ARRAY, "probe_array_row", PHASE_PROBE, 0.6)                                       \
    X(STEP_PROBE_VECTOR, "probe_vector_row", PHASE_PROBE, 2.5)                                     \
    X(STEP_VECTOR_REMOTE, "probe_vector_remote_row", PHASE_PROBE, 5)                               \
    X(STEP_DENSE_WORD, "dense_group_word", PHASE_BUILD, 1)                                         \
    X(STEP_DENSE_FAR, "dense_group_far_row", PHASE_BUILD, 2)                                       \
    X(STEP_GROUP_WORD, "hashed_group_word", PHASE_BUILD, 2.2)                                      \
    X(STEP_SPILL_WORD, "spilled_group_word", PHASE_BUILD, 2.2)                                     \
    X(STEP_OUTPUT, "output_row", PHASE_PROBE, 0.5)                                                 \
    X(STEP_OUTPUT_RUN, "output_repeated_row", PHASE_PROBE, 0.36)                                   \
    X(STEP_OUTPUT_TUPLE, "output_tuple", PHASE_PROBE, 0.7)                                         \
    X(STEP_OUTPUT_BYTE, "output_tuple_byte", PHASE_PROBE, 0.06)                                    \
    X(STEP_OUTPUT_RUN_BYTE, "output_repeated_byte", PHASE_PROBE, 0.03)                             \
    X(STEP_OUTPUT_NULL, "output_null_row", PHASE_SETTLE, 1.5)                                      \
    X(STEP_OUTPUT_WORD, "output_word", PHASE_PROBE, 0.4)                                           \
    X(STEP_OUTPUT_GROUP, "output_group_word", PHASE_BUILD, 3.5)

#define NUMBER_STEP(step, name, phase, nanoseconds) step,
typedef enum { EACH_STEP(NUMBER_STEP) STEPS } Step;

extern const char *const step_names[STEPS];
extern const Phase step_phases[STEPS];

/* The least bytes that a step reads from main memory and writes to it, beyond the caches. */
extern const double step_memory_bytes[STEPS];

/* A rank's main thread samples and plans alone, so more threads do not speed these steps up. */
static inline bool step_is_serial(Step step) {
    return step <= STEP_PLAN;
}

typedef struct {
    double byte_seconds; /* seconds per byte in one direction */
    /* the cost of a byte in the less busy direction: 0 is full duplex, 1 half */
    double duplex;
    double latency; /* seconds for a small message, one way */
    /* In units of `latency`: one level of a collective's tree, and the fixed cost of one
     * MPI_Alltoallv. */
    double hop, call;
    /* The depth of the link's token bucket, in seconds of traffic. Socket buffers and a shaper's
     * burst let the link make up for a pause of up to this length. */
    double slack;
    double message; /* seconds for which one small message of many occupies a rank */
} Link;

/* How well some speeds are known: the ratio of the longest likely time to the shortest. */
typedef struct {
    double cores, network;
} Uncertainty;

typedef struct {
    double step_seconds[STEPS]; /* for a thread that has a core to itself */
    Machine machine;            /* of a rank */
    double threads_per_core;    /* above 1 if the cores are oversubscribed */
    Link network;               /* between hosts; a host's ranks share its bandwidth */
    Link memory;                /* between the ranks of a host */
    uint32_t ranks_per_host;
    /* The factor by which the fabric slows traffic that all hosts send at once; 1 or more. */
    double congestion;
    double memory_bandwidth; /* of a host, in bytes per second */
    Uncertainty uncertainty;
} Speeds;

/* Fixed speeds that are the same on every machine: one rank per host, links of 10 Gbit/s, and a
 * fabric of full bisection. */
Speeds speeds_nominal(int threads);

/* The link whose latency an exchange between this many nodes has. */
static inline const Link *speeds_link(const Speeds *speeds, uint32_t nodes) {
    return nodes > speeds->ranks_per_host ? &speeds->network : &speeds->memory;
}

/* The cores that this many nodes use on their fullest host. */
static inline double speeds_host_cores(const Speeds *speeds, uint32_t nodes) {
    return (double)min_u64(speeds->ranks_per_host, nodes) * speeds->machine.threads /
           speeds->threads_per_core;
}

/* The seconds for a rank to route, partition and join one narrow row. */
double speeds_row_seconds(const Speeds *speeds);

/* A collective is a barrier followed by a reduction or a gather of a few words. Each of the two
 * takes ceil(log2(nodes)) levels of a tree. */
static inline double collective_hops(uint32_t nodes) {
    return 2.0 * bits_for(nodes);
}

/* The announcement before each round of an exchange is a collective without the barrier. */
static const double ANNOUNCEMENT_COLLECTIVES = 0.5;

static inline double link_collective_seconds(const Link *link, uint32_t nodes) {
    return collective_hops(nodes) * link->hop * link->latency;
}

/* A host's ranks share its adapter, which handles the messages of about this many at full rate. */
static inline double adapter_contention(uint32_t ranks_per_host) {
    enum { RANKS_AT_FULL_RATE = 32 };
    return (double)max_u64(ranks_per_host, RANKS_AT_FULL_RATE) / RANKS_AT_FULL_RATE;
}

/* The seconds per byte when as much is received as is sent. */
static inline double link_two_way_seconds(const Link *link) {
    return link->byte_seconds * (1 + link->duplex);
}

static inline double link_gigabits(const Link *link) {
    return 8e-9 / link->byte_seconds;
}
