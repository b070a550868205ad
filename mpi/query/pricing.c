/* A join is priced as one of two tables is, with columns in place of the checksum. Keeping its
 * inputs, and an aggregate's merges, are noted as they happen, in a run and a prediction alike. */
#include "mpi/query/pricing.h"

#include "kernels/base/numbers.h"
#include "mpi/plan/cost/stage.h"

#include <stdlib.h>

void pricing_note(const Execution *run, uint32_t node, Step step, double count) {
    if (run->result) {
        query_work(run->result, run->charged, node)->steps[step] += count;
    }
}

/* What all nodes of an operator share. */
typedef struct {
    const Execution *run;
    size_t number;
    const Plan *plans; /* one that was not made has no nodes */
    Budget budget;
    JoinTerms terms;
} Priced;

static bool is_join(const Priced *priced) {
    return priced->run->query->operators[priced->number].kind == OPERATOR_JOIN;
}

static void priced_open(Priced *priced, const Execution *run, size_t number) {
    *priced = (Priced){run, number, .plans = run->plans[number]};
    if (is_join(priced) && priced->plans->nodes) {
        JoinSpec spec = run->spec;
        spec.type = run->query->operators[number].join.type;
        priced->budget = budget_of(&spec, priced->plans);
        priced->terms = join_terms(priced->plans, &priced->budget, &run->spec.machine);
    }
}

static void count_streamed_join(Effort *effort, const Priced *priced, const Work *work) {
    Side side = priced->run->result->facts[priced->number].build_side;
    double built = (double)work->rows[side];
    double probed = (double)work->rows[other_side(side)];
    effort_add(effort, STEP_BUILD, built);
    effort_add(effort, STEP_PROBE_WHOLE, probed);
    effort_add(effort, STEP_TABLE_FAR,
               probed * far_share(built * sizeof(Row), priced->run->spec.machine.private_cache));
}

/* An operator's output is sampled by a scan. */
static void count_surveys(Effort *effort, const Priced *priced) {
    const Operator *op = &priced->run->query->operators[priced->number];
    for (const Plan *plan = priced->plans; plan < priced->plans + 2; plan++) {
        for (Side side = LEFT; plan->sampled_rows && side < operator_input_count(op); side++) {
            bool is_stored = priced->run->prepared->operators[op->inputs[side]].stored;
            effort_add(effort, STEP_SURVEY,
                       is_stored ? 0 : (double)plan->inputs[side].table.largest_shard);
        }
    }
}

static void count_moved_groups(Effort *effort, const Priced *priced, const Work *work) {
    const Plan *plan = priced->plans;
    double row_bytes = plan->inputs[LEFT].table.row_bytes;
    double sent = (double)work->traffic.bytes_sent;
    double routed = sent / row_bytes * plan->nodes / fmax(plan->nodes - 1, 1);
    const Task tasks[] = {
        {STEP_ROUTE, PHASE_PARTITION, DONE_SENDING, routed},
        {STEP_FIND_HOT, PHASE_PARTITION, DONE_SENDING, routed * plan_routes_hot(plan, LEFT)},
        {STEP_SEND_TUPLE, PHASE_PARTITION, DONE_SENDING, sent / row_bytes},
        {STEP_SEND_BYTE, PHASE_PARTITION, DONE_SENDING, sent},
        {STEP_OUTPUT_WORD, PHASE_PARTITION, DONE_ON_ARRIVAL,
         (double)work->rows[RIGHT] * row_bytes / sizeof(Word)}};
    for (size_t i = 0; i < LENGTH(tasks); i++) {
        effort_add_task(effort, tasks[i]);
    }
    effort_of_planning(effort, plan);
}

static void count_effort(Effort *effort, const Priced *priced, const OperatorWork *own) {
    const Work *work = &own->work;
    size_t columns = priced->run->prepared->operators[priced->number].made.count;
    for (Step step = 0; step < STEPS; step++) {
        effort_add(effort, step, own->steps[step]);
    }
    count_surveys(effort, priced);
    effort_add(effort, is_join(priced) ? STEP_OUTPUT_WORD : STEP_OUTPUT_GROUP,
               (double)work->output_rows * (double)columns);
    if (is_join(priced) && priced->plans->nodes) {
        effort_of_join(effort, work, &priced->terms);
    } else if (is_join(priced)) {
        count_streamed_join(effort, priced, work);
    } else if (priced->plans->nodes) {
        count_moved_groups(effort, priced, work);
    }
}

void pricing_effort(Effort *effort, const Execution *run, size_t number, const OperatorWork *work) {
    Priced priced;
    priced_open(&priced, run, number);
    count_effort(effort, &priced, work);
}

static Talk talk_of(const Priced *priced) {
    enum { FOR_KEPT_INPUT = 2 };
    Talk talk = {0};
    for (const Plan *plan = priced->plans; plan < priced->plans + 2 && plan->nodes; plan++) {
        talk.collectives[PHASE_WAIT] += FOR_KEPT_INPUT + 1;
        if (is_join(priced)) {
            talk_add_join(&talk, plan, &priced->budget);
        } else {
            Route route = route_keyed(plan, LEFT, 0, NULL, 0);
            uint64_t rows = plan->inputs[LEFT].table.largest_shard;
            talk_add_planning(&talk, plan);
            talk_add_exchanges(&talk, exchange_shape(&priced->run->spec, &route, rows), 1);
        }
    }
    return talk;
}

Forecast pricing_forecast(const Execution *run, size_t number, const Speeds *speeds) {
    Priced priced;
    priced_open(&priced, run, number);
    Bytes all = cluster_gather_all(run->cluster, query_work(run->result, number, 0),
                                   run->node_count * sizeof(OperatorWork));
    const OperatorWork *works = all.data;
    Stage stage = stage_open(speeds, run->nodes);
    for (uint32_t node = 0; node < run->nodes; node++) {
        Effort effort = {0};
        count_effort(&effort, &priced, &works[node]);
        stage_add_node(&stage, &effort, works[node].work.traffic);
    }
    free(all.data);
    Talk talk = talk_of(&priced);
    return stage_forecast(&stage, &talk);
}
