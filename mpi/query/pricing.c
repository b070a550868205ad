/* Prices a query as the sum of its operators' stages, in seconds (mpi/plan/cost/stage.h). A join's
 * steps follow from its Work (mpi/plan/cost/pipeline_steps.c). Those of storing rows, and of an
 * aggregate's merges, are counted as they happen, in a run and in a prediction alike. */
#include "mpi/query/pricing.h"

#include "kernels/base/numbers.h"
#include "mpi/plan/cost/stage.h"

#include <stdlib.h>

void pricing_note(const QueryExecution *run, uint32_t node, Step step, double count) {
    query_work(run->result, run->charged, node)->steps[step] += count;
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
    *priced = (OperatorCostInput){run, number, run->plans[number], .budget = run->budgets[number]};
    if (is_join(priced)) {
        priced->budget.table.key_range *= run->result->facts[number].uses_array;
        priced->input = join_cost_input(priced->plans, &priced->budget, &run->spec.machine);
    }
}

/* Only the rows of the first push were counted, and only the first pass's scan. */
static Work work_of_all_pushes(const OperatorCostInput *priced, Work work) {
    uint64_t pushes = max_u64(priced->run->result->facts[priced->number].pushes, 1);
    work.output_rows *= pushes;
    work.scanned_rows *= pushes * max_u64(work.passes, 1);
    work.keyed[other_side(priced->budget.build_side)].rows *= pushes;
    work.keyed[priced->budget.build_side].rows *= work.passes > 1 ? pushes : 1;
    return work;
}

/* The words that a join writes for an output row. A vector whose rows all find one partner keeps
 * its columns, and only the table's are added. */
static double words_written(const OperatorCostInput *priced, const Work *work, double columns) {
    double probed = (double)work->keyed[other_side(priced->budget.build_side)].rows;
    double irregular = fabs((double)work->output_rows - probed) / fmax(probed, 1);
    double kept = fmax(columns - (double)priced->budget.table.array_width, 0);
    return columns - kept * exp(-VECTOR_ROWS * irregular);
}

static void count_steps(StepCounts *counts, const OperatorCostInput *priced,
                        const OperatorWork *own) {
    Work work = work_of_all_pushes(priced, own->work);
    double columns = (double)priced->run->prepared->operators[priced->number].handed.count;
    for (Step step = 0; step < STEPS; step++) {
        step_counts_add(counts, step, own->steps[step]);
    }
    if (is_join(priced)) {
        step_counts_add(counts, STEP_OUTPUT_WORD,
                        (double)work.output_rows * words_written(priced, &work, columns));
        step_counts_add_join(counts, &work, &priced->input);
        return;
    }
    step_counts_add(counts, STEP_OUTPUT_GROUP, (double)work.output_rows * columns);
    if (priced->plans->nodes) {
        step_counts_add_planning(counts, priced->plans);
        step_counts_add_pipeline_exchange(counts, priced->plans, LEFT, (double)work.scanned_rows,
                                          (double)work.traffic.bytes_sent);
    }
}

void pricing_step_counts(StepCounts *counts, const QueryExecution *run, size_t number,
                         const OperatorWork *work) {
    OperatorCostInput priced;
    priced_open(&priced, run, number);
    count_steps(counts, &priced, work);
}

static CommCost comm_cost_of(const OperatorCostInput *priced) {
    enum { FOR_SIZES_AND_FAULTS = 2 };
    CommCost comm = {0};
    for (const Plan *plan = priced->plans; plan < priced->plans + 2 && plan->nodes; plan++) {
        comm.collectives[PHASE_WAIT] += FOR_SIZES_AND_FAULTS;
        if (is_join(priced)) {
            comm_cost_add_join(&comm, plan, &priced->budget);
        } else {
            comm_cost_add_planning(&comm, plan);
            comm_cost_add_exchanges(
                &comm, pipeline_exchange_shape(&priced->run->spec, plan, LEFT, false), 1);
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
