/* Plans a query's join, as a join of two tables is planned, for a run and for any prediction. */
#include "kernels/base/numbers.h"
#include "mpi/plan/strategy.h"
#include "mpi/query/operators/join.h"

JoinOperator *join_new(QueryExecution *run, size_t number) {
    JoinOperator *join = execution_take(run, sizeof *join);
    JoinColumns *columns = join_columns_open(run, number);
    *join = (JoinOperator){{run, .width = columns->width},
                           number,
                           columns,
                           .spec = run->spec,
                           .budget = &run->budgets[number]};
    for (Side side = LEFT; side < SIDES && (run->hashed_joins >> number & 1); side++) {
        columns->pipeline.shapes[side].key_range = 0;
    }
    join->spec.type = columns->join->type;
    join->spec.pipeline = &columns->pipeline;
    /* One node has nothing to plan, and its rows have no ids to be spread by. */
    join->spec.strategy = run->nodes == 1 ? &strategy_redistribute : run->spec.strategy;
    return join;
}

bool join_plan(JoinOperator *join, const RowLayout layouts[SIDES]) {
    QueryExecution *run = join->stream.run;
    JoinColumns *columns = join->columns;
    JoinKeying keying = {columns->join,
                         columns->keys[LEFT].hash,
                         run->salt,
                         {columns->keys[LEFT].null_parts, columns->keys[RIGHT].null_parts}};
    layout_meet(layouts, keying, join->tables);
    columns->pipeline.room = execution_room(run);

    Plan *plan = &run->plans[join->number][0];
    plan_free(plan);
    *plan = strategy_plan(run->cluster, join->tables, &join->spec, &run->meter);
    join->plan = plan;
    execution_note_transient(run, plan_bytes(plan));
    strategy_check(run->cluster, plan, join->spec.strategy, run->error);
    if (!execution_can_continue(run)) {
        return false;
    }
    *join->budget = budget_of(&join->spec, plan);
    join->build_side = join->budget->build_side;
    join->probe_side = other_side(join->build_side);
    join->stream.layout = layout_after_join(layouts, keying, plan, &join->budget->semantics);

    OperatorFacts *facts = &run->result->facts[join->number];
    facts->hot_key_count = plan_hot_key_count(plan);
    facts->uses_array = join->budget->table.key_range > 0;
    if (run->hooks->show_plan) {
        run->hooks->show_plan(run->hooks->plan_context, join->number, &join->spec, plan,
                              join->budget);
    }
    return true;
}

/* Passes multiply along a pipeline, and past this many a query would seem to hang. */
bool join_count_passes(JoinOperator *join, uint32_t probe_passes) {
    enum { MOST_PASSES = 256 };
    QueryExecution *run = join->stream.run;
    uint64_t passes = (uint64_t)join->budget->passes * max_u64(probe_passes, 1);
    join->stream.passes = (uint32_t)passes;
    if (passes > MOST_PASSES) {
        run->faults.has_too_many_passes = true;
        run->faults.needed_bytes = run->predicts ? 0 : 2 * run->limit;
    }
    return passes <= MOST_PASSES || execution_can_continue(run);
}

void join_claim_room(const JoinOperator *join, int sign) {
    const Budget *budget = join->budget;
    join->stream.run->planned_bytes +=
        (uint64_t)sign * pipeline_budget_peak(budget, budget->pass_rows * budget->passes);
}
