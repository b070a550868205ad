/* Prices a query as the sum of its operators' stages, in seconds (mpi/plan/cost/stage.h). A join
 * has the step counts of a join of two tables, with producing columns in place of the checksum.
 * The steps of materialising its inputs, and of an aggregate's merges, are counted as they
 * happen, in a run and in a prediction alike. */
#include "mpi/query/pricing.h"

#include "kernels/base/numbers.h"
#include "mpi/plan/cost/stage.h"

#include <stdlib.h>

void pricing_note(const QueryExecution *run, uint32_t node, Step step, double count) {
    if (run->result) {
        query_work(run->result, run->charged, node)->steps[step] += count;
    }
}

/* What all nodes of an operator share. */
typedef struct {
    const QueryExecution *run;
    size_t number;
    const Plan *plans; /* one that was not made has no nodes */
    Budget budget;
    JoinCostInput input;
} OperatorCostInput;

static bool is_join(const OperatorCostInput *priced) {
    return priced->run->query->operators[priced->number].kind == OPERATOR_JOIN;
}

static void priced_open(OperatorCostInput *priced, const QueryExecution *run, size_t number) {
    *priced = (OperatorCostInput){run, number, .plans = run->plans[number]};
    if (is_join(priced) && priced->plans->nodes) {
        JoinSpec spec = run->spec;
        spec.type = run->query->operators[number].join.type;
        priced->budget = budget_of(&spec, priced->plans);
        priced->input = join_cost_input(priced->plans, &priced->budget, &run->spec.machine);
    }
}

static void count_streamed_join(StepCounts *counts, const OperatorCostInput *priced,
                                const Work *work) {
    Side side = priced->run->result->facts[priced->number].build_side;
    double built = (double)work->rows[side];
    double probed = (double)work->rows[other_side(side)];
    step_counts_add(counts, STEP_BUILD, built);
    step_counts_add(counts, STEP_PROBE_WHOLE, probed);
    step_counts_add(
        counts, STEP_TABLE_FAR,
        probed * cache_miss_share(built * sizeof(Row), priced->run->spec.machine.private_cache));
}

/* An operator's output is sampled by a scan. */
static void count_sampling_scans(StepCounts *counts, const OperatorCostInput *priced) {
    const Operator *op = &priced->run->query->operators[priced->number];
    for (const Plan *plan = priced->plans; plan < priced->plans + 2; plan++) {
        for (Side side = LEFT; plan->sampled_rows && side < operator_input_count(op); side++) {
            bool is_stored = priced->run->prepared->operators[op->inputs[side]].stored;
            step_counts_add(counts, STEP_RECOUNT,
                            is_stored ? 0 : (double)plan->inputs[side].table.largest_shard);
        }
    }
}

static void count_moved_groups(StepCounts *counts, const OperatorCostInput *priced,
                               const Work *work) {
    const Plan *plan = priced->plans;
    double row_bytes = plan->inputs[LEFT].table.row_bytes;
    double sent = (double)work->traffic.bytes_sent;
    double routed = sent / row_bytes * plan->nodes / fmax(plan->nodes - 1, 1);
    const StepCount items[] = {
        {STEP_ROUTE, PHASE_PARTITION, WHILE_SENDING, routed},
        {STEP_FIND_HOT, PHASE_PARTITION, WHILE_SENDING, routed * plan_routes_hot(plan, LEFT)},
        {STEP_SEND_TUPLE, PHASE_PARTITION, WHILE_SENDING, sent / row_bytes},
        {STEP_SEND_BYTE, PHASE_PARTITION, WHILE_SENDING, sent},
        {STEP_OUTPUT_WORD, PHASE_PARTITION, WHILE_RECEIVING,
         (double)work->rows[RIGHT] * row_bytes / sizeof(Word)}};
    for (size_t i = 0; i < LENGTH(items); i++) {
        step_counts_append(counts, items[i]);
    }
    step_counts_add_planning(counts, plan);
}

static void count_steps(StepCounts *counts, const OperatorCostInput *priced,
                        const OperatorWork *own) {
    const Work *work = &own->work;
    size_t columns = priced->run->prepared->operators[priced->number].made.count;
    for (Step step = 0; step < STEPS; step++) {
        step_counts_add(counts, step, own->steps[step]);
    }
    count_sampling_scans(counts, priced);
    step_counts_add(counts, is_join(priced) ? STEP_OUTPUT_WORD : STEP_OUTPUT_GROUP,
                    (double)work->output_rows * (double)columns);
    if (is_join(priced) && priced->plans->nodes) {
        step_counts_add_join(counts, work, &priced->input);
    } else if (is_join(priced)) {
        count_streamed_join(counts, priced, work);
    } else if (priced->plans->nodes) {
        count_moved_groups(counts, priced, work);
    }
}

void pricing_step_counts(StepCounts *counts, const QueryExecution *run, size_t number,
                         const OperatorWork *work) {
    OperatorCostInput priced;
    priced_open(&priced, run, number);
    count_steps(counts, &priced, work);
}

static CommCost comm_cost_of(const OperatorCostInput *priced) {
    enum { FOR_KEPT_INPUT = 2 };
    CommCost comm = {0};
    for (const Plan *plan = priced->plans; plan < priced->plans + 2 && plan->nodes; plan++) {
        comm.collectives[PHASE_WAIT] += FOR_KEPT_INPUT + 1;
        if (is_join(priced)) {
            comm_cost_add_join(&comm, plan, &priced->budget);
        } else {
            Route route = route_keyed(plan, LEFT, 0, NULL, 0);
            uint64_t rows = plan->inputs[LEFT].table.largest_shard;
            comm_cost_add_planning(&comm, plan);
            comm_cost_add_exchanges(&comm, exchange_shape(&priced->run->spec, &route, rows), 1);
        }
    }
    return comm;
}

Forecast pricing_forecast(const QueryExecution *run, size_t number, const Speeds *speeds) {
    OperatorCostInput priced;
    priced_open(&priced, run, number);
    Bytes all = cluster_gather_all(run->cluster, query_work(run->result, number, 0),
                                   run->node_count * sizeof(OperatorWork));
    const OperatorWork *works = all.data;
    Stage stage = stage_open(speeds, run->nodes);
    for (uint32_t node = 0; node < run->nodes; node++) {
        StepCounts counts = {0};
        count_steps(&counts, &priced, &works[node]);
        stage_add_node(&stage, &counts, works[node].work.traffic);
    }
    free(all.data);
    CommCost comm = comm_cost_of(&priced);
    return stage_forecast(&stage, &comm);
}
