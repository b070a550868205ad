#include "harness/run/timing.h"

#include "harness/host/system_file.h"

typedef struct {
    const Cluster *cluster;
    BenchmarkBody *body;
    void *context;
    Timing *timing;
    bool watches_queue;
} Repetitions;

static double repeat(const Repetitions *repetitions) {
    run_queue_longest_wait();
    double seconds = repetitions->body(repetitions->context);
    double queued = run_queue_longest_wait();
    LIST_ADD(&repetitions->timing->seconds, seconds);
    if (repetitions->watches_queue) {
        LIST_ADD(&repetitions->timing->queued_seconds,
                 cluster_slowest(repetitions->cluster, queued));
    }
    return seconds;
}

static bool call_ranks(const Cluster *cluster, bool again) {
    cluster_broadcast(cluster, &again, sizeof again, 0);
    return again;
}

static double lead(void *context) {
    const Repetitions *repetitions = context;
    call_ranks(repetitions->cluster, true);
    return repeat(repetitions);
}

char *timing_repeat(const Cluster *cluster, const Pinning *pinning, Benchmark *benchmark,
                    int repetitions, BenchmarkBody *body, void *context) {
    /* Threads that outnumber the cores queue behind each other, which says nothing of other work.
     */
    uint64_t is_crowded = pinning->shares_processors;
    cluster_max(cluster, &is_crowded, 1);
    Repetitions all = {cluster, body, context, &benchmark->timing, !is_crowded};
    if (cluster->rank > 0) {
        while (call_ranks(cluster, false)) {
            repeat(&all);
        }
        return NULL;
    }
    char *report = benchmark_shim_run(benchmark->name, repetitions, lead, &all);
    call_ranks(cluster, false);
    return report;
}
