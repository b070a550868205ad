#include "mpi/plan/cost/speeds.h"

#define NAME_STEP(step, name, phase, nanoseconds) name,
#define PLACE_STEP(step, name, phase, nanoseconds) phase,
#define PRICE_STEP(step, name, phase, nanoseconds) (nanoseconds) * 1e-9,

const char *const step_names[STEPS] = {EACH_STEP(NAME_STEP)};
const Phase step_phases[STEPS] = {EACH_STEP(PLACE_STEP)};

const double step_memory_bytes[STEPS] = {
    [STEP_RECOUNT] = 16,        [STEP_FILTER_ADD] = 16,
    [STEP_SCAN] = 16,           [STEP_SEND_BYTE] = 1,
    [STEP_PARTITION] = 16,      [STEP_PARTITION_BYTE] = 2,
    [STEP_PARTITION_FIXED] = 2, [STEP_BUILD] = 16,
    [STEP_PROBE] = 16,          [STEP_TABLE_REMOTE] = 64,
    [STEP_KEEP_WORD] = 16,      [STEP_EXCHANGE_WORD] = 8,
    [STEP_BUILD_ARRAY] = 16,    [STEP_PROBE_ARRAY] = 8,
    [STEP_PROBE_VECTOR] = 8,    [STEP_VECTOR_REMOTE] = 64,
    [STEP_DENSE_WORD] = 4,      [STEP_GROUP_WORD] = 4,
    [STEP_SPILL_WORD] = 16,     [STEP_OUTPUT_BYTE] = 1,
    [STEP_OUTPUT_NULL] = 16,    [STEP_PARTITION_CLUSTERED] = 16};

/* Two hosts that send to each other get about 87% of their links' nominal rate. The bandwidth is
 * that of two sockets with eight channels of DDR4 each. */
Speeds speeds_nominal(int threads) {
    return (Speeds){.step_seconds = {EACH_STEP(PRICE_STEP)},
                    .machine = {threads, MIB, 32 * MIB},
                    .threads_per_core = 1,
                    .network = {8e-9 / 10, .duplex = 0.15, .latency = 10e-6, .hop = 1, .call = 3,
                                .message = 1e-6},
                    .memory = {8e-9 / 80, .duplex = 0.2, .latency = 1e-6, .hop = 1, .call = 3,
                               .message = 0.5e-6},
                    .ranks_per_host = 1,
                    .congestion = 1,
                    .memory_bandwidth = 300e9,
                    .uncertainty = {1, 1}};
}

double speeds_row_seconds(const Speeds *speeds) {
    const double *seconds = speeds->step_seconds;
    return (seconds[STEP_SCAN] + seconds[STEP_ROUTE] + seconds[STEP_FAN_OUT] +
            seconds[STEP_PARTITION] +
            (seconds[STEP_BUILD] + seconds[STEP_PROBE] + seconds[STEP_OUTPUT]) / 2) /
           speeds->machine.threads;
}
