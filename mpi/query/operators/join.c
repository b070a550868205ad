/* A join materialises both its inputs, samples them, and plans on their actual contents, as a
 * join of two tables does. Its output streams to the parent operator. */
#include "mpi/query/operators/join.h"

#include "mpi/exec/hash_join.h"
#include "mpi/plan/memory/budget.h"
#include "mpi/plan/strategy.h"
#include "mpi/query/heavy_values.h"

static Relation *keep_input(const JoinColumns *columns, Side side) {
    QueryExecution *run = columns->run;
    size_t input = run->query->operators[columns->number].inputs[side];
    const Packing *packing = &columns->packings[side];
    Relation *stored = run->prepared->operators[input].stored;
    if (stored && !run->hooks->finds_heavy_values) {
        return stored;
    }
    VectorStream *stream = heavy_values_sample(operator_open(run, input), columns->number, side,
                                               packing->keys, packing->key_count);
    if (stored) {
        stream_drain(stream, VECTORS_IGNORED);
        return stored;
    }
    if (side == RIGHT && join_needs_distinct_right(columns->join)) {
        stream = aggregate_drop_repeats(stream, packing->id != NO_PLACE);
    }
    return relation_collect(stream, packing, false);
}

void join_close(JoinOperator *join) {
    relation_free(join->inputs[LEFT], join->stream.run);
    relation_free(join->inputs[RIGHT], join->stream.run);
}

static void push_joined(VectorStream *stream, uint32_t node, VectorConsumer consumer) {
    JoinOperator *join = (JoinOperator *)stream;
    QueryExecution *run = stream->run;
    join->columns->consumer = consumer;
    join->budget.semantics = join_checked_semantics(join->columns->join, join->budget.semantics);
    Work work = hash_join_run(&(HashJoin){run->cluster, join->tables, join->plan, &join->budget,
                                          join->spec.seed, &run->prepared->pages, &run->meter,
                                          join_columns_consumer(join->columns)});
    Work *recorded = &query_work(run->result, join->columns->number, node)->work;
    work.peak_bytes = recorded->peak_bytes;
    *recorded = work;
    run->working_bytes = join->budget.plan_bytes;
    join_close(join);
}

static void make_plan(JoinOperator *join, Plan *plan) {
    QueryExecution *run = join->stream.run;
    join->spec.type = join->columns->join->type;
    /* One node has nothing to plan, and its rows have no ids to be sampled by. */
    join->spec.strategy = run->nodes == 1 ? &strategy_redistribute : run->spec.strategy;
    *plan = strategy_plan(run->cluster, join->tables, &join->spec, &run->meter);
    join->plan = plan;
    if (plan_check(plan, join->spec.strategy->name, run->error) != STATUS_OK) {
        return;
    }
    join->budget = budget_of(&join->spec, plan);
    if (!join->budget.fits) {
        execution_exceed_arena(run, needed_limit(run->cluster, join->tables, join->spec));
    }
    if (run->hooks->show_plan) {
        run->hooks->show_plan(run->hooks->plan_context, join->columns->number, &join->spec, plan,
                              &join->budget);
    }
}

JoinOperator *join_plan(JoinColumns *columns, Relation *const inputs[SIDES]) {
    QueryExecution *run = columns->run;
    JoinOperator *join = execution_take(run, sizeof *join);
    *join = (JoinOperator){{run, push_joined, .width = columns->width},
                           columns,
                           {inputs[LEFT], inputs[RIGHT]},
                           {inputs[LEFT]->table, inputs[RIGHT]->table},
                           .spec = run->spec};
    const RowLayout layouts[SIDES] = {inputs[LEFT]->layout, inputs[RIGHT]->layout};
    JoinKeying keying = {columns->join, columns->packings[LEFT].hash, run->salt};
    layout_meet(layouts, keying, join->tables);
    make_plan(join, &run->plans[columns->number][0]);
    if (run->faults.needed_bytes || run->error->status != STATUS_OK) {
        execution_can_continue(run);
        return NULL;
    }
    const Semantics *semantics = &join->budget.semantics;
    for (Side side = LEFT; side < SIDES; side++) {
        if (plan_copies_all(join->plan, side) && match_bits_words(join->plan, semantics, side)) {
            relation_number_rows(inputs[side], run->cluster);
        }
    }
    OperatorFacts *facts = &run->result->facts[columns->number];
    facts->input_rows = inputs[LEFT]->table.total_rows + inputs[RIGHT]->table.total_rows;
    facts->hot_key_count = plan_hot_count(join->plan);
    facts->build_side = join->budget.build_side;
    join->stream.layout = layout_after_join(layouts, keying, join->plan, semantics);
    return join;
}

/* The input to materialise first, which on a single node may be the only one. */
static Side smaller_input(const QueryExecution *run, const Operator *op) {
    const PreparedOperator *operators = run->prepared->operators;
    return !join_needs_distinct_right(&op->join) && operators[op->inputs[LEFT]].expected_rows <
                                                        operators[op->inputs[RIGHT]].expected_rows
               ? LEFT
               : RIGHT;
}

VectorStream *join_open(QueryExecution *run, size_t number) {
    JoinColumns *columns = join_columns_open(run, number);
    Side first = smaller_input(run, &run->query->operators[number]);
    Relation *inputs[SIDES];
    inputs[first] = keep_input(columns, first);
    if (!execution_can_continue(run)) {
        return stream_empty(run, columns->width);
    }
    VectorStream *streamed = run->nodes == 1 ? join_in_stream(columns, inputs[first], first) : NULL;
    if (streamed) {
        return streamed;
    }
    inputs[other_side(first)] = keep_input(columns, other_side(first));
    JoinOperator *join = execution_can_continue(run) ? join_plan(columns, inputs) : NULL;
    if (!join) {
        return stream_empty(run, columns->width);
    }
    return run->predicts ? join_predict(join) : &join->stream;
}
