/* A strategy that makes each call of the public interface: rightly, or with one mistake. */
#include <skewbench.h>
#include <stdlib.h>

enum { BUCKETS, BROADCAST, FILTER, SPREAD, GRID };
enum { NODE_TWICE = GRID + 1, NO_SUCH_NODE, NO_SUCH_KEY, KEY_TWICE, NO_SUCH_SIDE, BY_RANK, LATER };

static void reverse_buckets(skewbench_plan *plan, skewbench_summary tables) {
    uint32_t *nodes = calloc(tables.buckets, sizeof *nodes);
    for (uint32_t bucket = 0; nodes && bucket < tables.buckets; bucket++) {
        nodes[bucket] = (tables.buckets - bucket) % tables.nodes;
    }
    skewbench_plan_buckets(plan, nodes);
    free(nodes);
}

enum { MOVE_ALL = LATER + 1 };

static void plan_trial(skewbench_plan *plan, const skewbench_statistics *statistics,
                       const skewbench_spec *spec) {
    skewbench_summary tables = skewbench_summarize(statistics);
    int call = (int)skewbench_parameter_value(spec, "call");
    static int calls;
    if (call == LATER) {
        call = calls++ < 3 ? GRID : NO_SUCH_NODE;
    }
    int rank = 0;
    if (call == BY_RANK) {
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    }
    if (call == MOVE_ALL) {
        skewbench_plan_grid(plan, statistics, 0, 1, 1, &(uint32_t){0});
        call = BUCKETS;
    }
    if (call == BUCKETS) {
        reverse_buckets(plan, tables);
    } else if (call == BROADCAST || rank > 0) {
        skewbench_plan_broadcast(plan, SKEWBENCH_LEFT);
    } else if (call == FILTER) {
        skewbench_plan_filter(plan, spec, SKEWBENCH_LEFT, 0.5);
    } else if (call == NO_SUCH_SIDE) {
        skewbench_plan_nulls(plan, (skewbench_side)2, SKEWBENCH_NULLS_STAY);
    }
    for (size_t i = 0; i < tables.keys && call >= SPREAD; i++) {
        uint32_t nodes[] = {tables.nodes - (call != NO_SUCH_NODE), 0};
        nodes[1] = call == NODE_TWICE ? nodes[0] : 0;
        if (call == SPREAD || call == KEY_TWICE) {
            skewbench_plan_spread(plan, statistics, i, i % 3 ? SKEWBENCH_LEFT : SKEWBENCH_RIGHT,
                                  i % 2);
            skewbench_plan_nulls(plan, SKEWBENCH_LEFT, SKEWBENCH_NULLS_SPREAD);
        }
        if (call != SPREAD && call != BY_RANK) {
            skewbench_plan_grid(plan, statistics, i + (call == NO_SUCH_KEY), 1, 2, nodes);
        }
    }
}

static const skewbench_strategy trial = {
    "trial", SKEWBENCH_SAMPLE, plan_trial, {{"call", NULL, BUCKETS, BUCKETS, MOVE_ALL, true}}};

/* Gives each bucket to the node that has the fewest left rows so far. */
static void plan_greedy(skewbench_plan *plan, const skewbench_statistics *statistics,
                        const skewbench_spec *spec) {
    (void)spec;
    skewbench_summary tables = skewbench_summarize(statistics);
    uint32_t *nodes = calloc(tables.buckets, sizeof *nodes);
    double *rows = calloc(tables.nodes, sizeof *rows);
    for (uint32_t bucket = 0; nodes && rows && bucket < tables.buckets; bucket++) {
        for (uint32_t node = 0; node < tables.nodes; node++) {
            nodes[bucket] = rows[node] < rows[nodes[bucket]] ? node : nodes[bucket];
        }
        rows[nodes[bucket]] += skewbench_bucket_rows(statistics, SKEWBENCH_LEFT, bucket);
    }
    skewbench_plan_buckets(plan, nodes);
    free(rows);
    free(nodes);
}

static const skewbench_strategy greedy = {"greedy", SKEWBENCH_BUCKETS, .plan = plan_greedy};

SKEWBENCH_PLUGIN(registry) {
    skewbench_register_strategy(registry, &greedy);
    skewbench_register_strategy(registry, &trial);
}
