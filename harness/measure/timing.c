#include "harness/measure/timing.h"

#include <stdlib.h>

typedef struct {
    const Cluster *cluster;
    BenchmarkBody *body;
    void *context;
} Leader;

static bool call_ranks(const Cluster *cluster, bool again) {
    cluster_broadcast(cluster, &again, sizeof again, 0);
    return again;
}

static double lead(void *context) {
    const Leader *leader = context;
    call_ranks(leader->cluster, true);
    return leader->body(leader->context);
}

json_t *timing_repeat(const Cluster *cluster, const char *name, int repetitions,
                      BenchmarkBody *body, void *context) {
    if (cluster->rank > 0) {
        while (call_ranks(cluster, false)) {
            body(context);
        }
        return NULL;
    }
    char *text = benchmark_shim_run(name, repetitions, lead, &(Leader){cluster, body, context});
    call_ranks(cluster, false);
    json_t *report = json_loads(text, 0, NULL);
    free(text);
    return report;
}
