/* The prediction routes every row, which gives the node on which it is joined. The next operator
 * needs the output too, so all rows are joined here in one process, and each pair is assigned to
 * the node on which its two rows would have met. */
#include "kernels/base/numbers.h"
#include "mpi/exec/hash_join.h"
#include "mpi/plan/strategy.h"
#include "mpi/predict/predict.h"
#include "mpi/query/operators/join.h"

#include <stdlib.h>

typedef struct {
    VectorStream stream;
    JoinOperator *join;
    RowLocation *locations[SIDES]; /* one for each of the relation's rows */
    uint64_t *refs[SIDES];         /* the output, node by node */
    uint64_t *starts, *ends;       /* per node */
    size_t output_bytes;
} PredictedJoin;

static uint64_t row_count(const Relation *relation) {
    return relation->keyed_rows + relation->null_rows;
}

static void note_location(void *context, Side side, const Row *row, RowLocation location) {
    const PredictedJoin *predicted = context;
    predicted->locations[side][row - predicted->join->inputs[side]->rows] = location;
}

/* References here are places in the relations, from 1. */
static uint32_t node_of_pair(const PredictedJoin *predicted, uint64_t left, uint64_t right) {
    const Plan *plan = predicted->join->plan;
    if (!left || !right) {
        return (left ? predicted->locations[LEFT][left - 1]
                     : predicted->locations[RIGHT][right - 1])
            .alone;
    }
    RowLocation locations[SIDES] = {predicted->locations[LEFT][left - 1],
                                    predicted->locations[RIGHT][right - 1]};
    uint32_t node = (uint32_t)min_u64(locations[LEFT].joined, locations[RIGHT].joined);
    if (node < plan->nodes) {
        return node;
    }
    const HotKey *hot = plan_hot_key(plan, predicted->join->inputs[LEFT]->rows[left - 1].key);
    return hot_key_node(hot, LEFT, locations[LEFT].line, locations[RIGHT].line, plan->nodes);
}

static void assign_pairs(void *context, Pairs pairs) {
    const PredictedJoin *predicted = context;
    const JoinOperator *join = predicted->join;
    uint64_t refs[SIDES][MOST_PAIRS];
    for (Side side = LEFT; side < SIDES; side++) {
        for (size_t i = 0; i < pairs.count; i++) {
            uint64_t place = pairs.refs[side][i];
            refs[side][i] = place ? join->inputs[side]->rows[place - 1].ref : NO_ROW;
        }
    }
    if (!join->budget.semantics.emits_pairs && pairs.refs[RIGHT][0] != NO_ROW) {
        /* These are only to be checked. */
        join_columns_push(join->columns, (JoinSide[]){{refs[LEFT], NULL}, {refs[RIGHT], NULL}},
                          pairs.count);
        return;
    }
    for (size_t i = 0; i < pairs.count; i++) {
        uint32_t node = node_of_pair(predicted, pairs.refs[LEFT][i], pairs.refs[RIGHT][i]);
        uint64_t place = __atomic_fetch_add(&predicted->ends[node], 1, __ATOMIC_RELAXED);
        predicted->refs[LEFT][place] = refs[LEFT][i];
        predicted->refs[RIGHT][place] = refs[RIGHT][i];
    }
}

/* All the relation's rows on one node. */
static Table table_of_places(const Relation *relation, Row *rows, Shard *shard) {
#pragma omp parallel for
    for (size_t i = 0; i < row_count(relation); i++) {
        rows[i] = (Row){relation->rows[i].key, i + 1};
    }
    *shard = (Shard){.keyed = {rows, .count = relation->keyed_rows},
                     .nulls = {rows + relation->keyed_rows, .count = relation->null_rows}};
    return (Table){.distribution.placement = {&placement_hash, 1, NULL},
                   .nodes = 1,
                   .shard_count = 1,
                   .shards = shard,
                   .total_rows = row_count(relation)};
}

static void join_in_one_place(PredictedJoin *predicted, Row *const rows[SIDES]) {
    const JoinOperator *join = predicted->join;
    QueryExecution *run = join->stream.run;
    Shard shards[SIDES];
    Table tables[SIDES] = {table_of_places(join->inputs[LEFT], rows[LEFT], &shards[LEFT]),
                           table_of_places(join->inputs[RIGHT], rows[RIGHT], &shards[RIGHT])};
    JoinSpec spec = join->spec;
    spec.strategy = &strategy_redistribute;
    spec.memory_limit = run->prepared->pages.arena.capacity;
    Plan plan = strategy_plan(run->cluster, tables, &spec, &run->meter);
    Budget budget = budget_of(&spec, &plan);
    budget.semantics = join_checked_semantics(join->columns->join, budget.semantics);
    if (budget.fits) {
        hash_join_run(&(HashJoin){run->cluster,
                                  tables,
                                  &plan,
                                  &budget,
                                  spec.seed,
                                  &run->prepared->pages,
                                  &run->meter,
                                  {assign_pairs, predicted}});
    } else {
        execution_need_arena(run, budget.needed_bytes);
    }
    plan_free(&plan);
}

void join_record_predicted(const JoinOperator *join, uint32_t node, Work work) {
    const QueryExecution *run = join->stream.run;
    Work *recorded = &query_work(run->result, join->columns->number, node)->work;
    uint64_t bytes = join->budget.fits ? work.peak_bytes : join->budget.needed_bytes;
    work.passes = join->budget.fits ? work.passes : 1;
    work.peak_bytes = recorded->peak_bytes;
    *recorded = work;
    execution_predict_memory(run, node, 0, bytes);
}

/* Records each node's work, and returns the rows of the output. */
static uint64_t predict_nodes(PredictedJoin *predicted) {
    const JoinOperator *join = predicted->join;
    QueryExecution *run = join->stream.run;
    KeyCounts counts = key_counts_take(join->tables);
    Work *works = predict_work_and_locations(join->tables, &counts, &join->spec, join->plan,
                                             (LocationConsumer){note_location, predicted});
    uint64_t rows = 0;
    for (uint32_t node = 0; node < run->nodes; node++) {
        predicted->starts[node] = predicted->ends[node] = rows;
        rows += works[node].output_rows;
        works[node].output_rows = 0; /* they are counted as they are pushed */
        join_record_predicted(join, node, works[node]);
    }
    free(works);
    key_counts_free(&counts);
    return counts.pairs > 0x1p56 && join->budget.semantics.emits_pairs ? (uint64_t)1 << 56 : rows;
}

static void push_node(VectorStream *stream, uint32_t node, VectorConsumer consumer) {
    PredictedJoin *predicted = (PredictedJoin *)stream;
    JoinColumns *columns = predicted->join->columns;
    uint64_t end = predicted->ends[node];
    columns->consumer = consumer;
#pragma omp parallel for schedule(dynamic, 16)
    for (uint64_t first = predicted->starts[node]; first < end; first += VECTOR_ROWS) {
        const JoinSide halves[] = {{predicted->refs[LEFT] + first, NULL},
                                   {predicted->refs[RIGHT] + first, NULL}};
        join_columns_push(columns, halves, min_u64(end - first, VECTOR_ROWS));
    }
    if (execution_is_last(stream->run, node)) {
        join_close(predicted->join);
        pool_give(stream->run->pool, predicted->refs[LEFT], predicted->output_bytes);
    }
}

VectorStream *join_predict(JoinOperator *join) {
    QueryExecution *run = join->stream.run;
    PredictedJoin *predicted = execution_take(run, sizeof *predicted);
    *predicted = (PredictedJoin){join->stream, join,
                                 .starts = execution_take(run, run->nodes * sizeof(uint64_t)),
                                 .ends = execution_take(run, run->nodes * sizeof(uint64_t))};
    predicted->stream.push = push_node;
    uint64_t left = row_count(join->inputs[LEFT]);
    uint64_t both = left + row_count(join->inputs[RIGHT]);
    /* The counts are on the heap, so the same amount of the pool is set aside. */
    size_t bytes = both * (sizeof(Row) + sizeof(RowLocation)) + key_counts_bytes(join->tables);
    Row *rows = pool_take(run->pool, bytes);
    if (rows) {
        predicted->locations[LEFT] = (RowLocation *)(rows + both);
        predicted->locations[RIGHT] = predicted->locations[LEFT] + left;
        uint64_t output_rows = predict_nodes(predicted);
        predicted->output_bytes = SIDES * output_rows * sizeof(uint64_t);
        predicted->refs[LEFT] = pool_take(run->pool, predicted->output_bytes);
        if (predicted->refs[LEFT]) {
            predicted->refs[RIGHT] = predicted->refs[LEFT] + output_rows;
            join_in_one_place(predicted, (Row *const[]){rows, rows + left});
        }
    }
    pool_give(run->pool, rows, bytes);

    return execution_can_continue(run) ? &predicted->stream : stream_empty(run, join->stream.width);
}
