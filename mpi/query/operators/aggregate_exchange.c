#include "mpi/query/operators/aggregate_exchange.h"

#include "kernels/aggregate/dense_groups.h"
#include "kernels/base/key_index.h"
#include "kernels/base/numbers.h"
#include "mpi/plan/strategy.h"
#include "mpi/query/operators/exchange.h"
#include "mpi/query/stream_table.h"

#include <math.h>
#include <stdlib.h>

/* Fewer rows than these on a node are cheap to merge, whatever that gains. */
enum { LEAST_UNMERGED_ROWS = 1 << 16 };

/* Merging removes at most one row for each pair with equal keys. It costs about what sending does,
 * so it must be able to remove a good part of the rows. A hot group has far more pairs than rows.
 */
static const double WORTHWHILE_PAIRS_PER_ROW = 0.25;

/* A split group's rows pick their node by their value in place of an id, so equal values meet. */
RowKey group_move_key(const QueryExecution *run, const GroupMove *move) {
    RowKey key = {.count = move->group_keys,
                  .id = move->may_split ? (uint16_t)move->value_word : NO_PLACE,
                  .hash = run->prepared->operators[move->number].hash,
                  .nodes = run->nodes};
    for (uint16_t place = 0; place < move->group_keys; place++) {
        key.places[place] = place;
    }
    return key;
}

/* The strategy plans the exchange as a semi join with an empty table, which has the same cost. */
Plan group_move_plan(QueryExecution *run, const GroupMove *move, const Table tables[SIDES]) {
    JoinSpec spec = run->spec;
    spec.type = JOIN_SEMI;
    spec.splits_groups = true;
    spec.detection = spec.detection == DETECT_GAUSSDB ? DETECT_SAMPLE : spec.detection;
    Strategy strategy =
        move->may_split ? strategy_for_groups(spec.strategy) : strategy_redistribute;
    spec.strategy = &strategy;
    Plan plan = strategy_plan(run->cluster, tables, &spec, &run->meter);
    if (strategy_check(run->cluster, &plan, &strategy, run->error) != STATUS_OK) {
        /* The query ends at its next check, and must route its rows until then. */
        plan_free(&plan);
        spec.strategy = &strategy_redistribute;
        plan = strategy_plan(run->cluster, tables, &spec, &run->meter);
    }
    const uint32_t *buckets = move->follows ? move->follows->placement.bucket_nodes : NULL;
    if (buckets) {
        size_t count = (size_t)plan.nodes * BUCKETS_PER_NODE;
        plan_assign_buckets(
            &plan, memcpy(memory_new(count, sizeof *buckets), buckets, count * sizeof *buckets));
    }
    return plan;
}

bool group_move_merges_first(const QueryExecution *run, const GroupShape *shape, double rows,
                             double equal_pairs) {
    return rows < LEAST_UNMERGED_ROWS || equal_pairs >= WORTHWHILE_PAIRS_PER_ROW * rows ||
           dense_groups_bytes(shape, run->spec.machine.threads, (uint64_t)rows) > 0;
}

typedef struct {
    const GroupShape *shape;
    KeyIndex index;
    Counts rows; /* of each key */
    uint64_t pairs;
} PairCounter;

static void count_pairs(void *context, Vectors vectors) {
    PairCounter *counter = context;
    uint64_t keys[VECTOR_ROWS];
    vectors_keys(vectors, NULL, counter->shape->keys, 0, keys);
#pragma omp critical(equal_pairs)
    for (size_t i = 0; i < vectors.count; i++) {
        size_t number = key_index_add(&counter->index, keys[i]);
        if (number == counter->rows.count) {
            LIST_ADD(&counter->rows, 0);
        }
        counter->pairs += counter->rows.items[number]++;
    }
}

/* Of n rows, a sample of 8 sqrt(n) shows 16 pairs at the threshold. */
double group_move_equal_pairs(VectorStream *input, const GroupShape *shape) {
    QueryExecution *run = input->run;
    double rows = (double)input->expected_rows / run->nodes;
    if (group_move_merges_first(run, shape, rows, 0)) {
        return 0;
    }
    uint64_t pairs = 0;
    Push push = {
        .purpose = PUSH_SAMPLE, .stride = (uint64_t)(sqrt(rows) / 8), .salt = run->spec.seed};
    meter_enter_all(&run->meter, PHASE_DETECT);
    for (push.node = 0; push.node < run->node_count; push.node++) {
        PairCounter counter = {.shape = shape};
        input->push(input, push_to(push, count_pairs, &counter));
        pairs += counter.pairs;
        key_index_free(&counter.index);
        free(counter.rows.items);
    }
    cluster_sum(run->cluster, &pairs, 1);
    return (double)pairs * (double)push.stride * (double)push.stride / run->nodes;
}

typedef struct {
    RowKey key;
    ExchangeSpec spec;
} GroupExchange;

VectorStream *aggregate_exchange(VectorStream *input, GroupMove move, Plan *plan) {
    QueryExecution *run = input->run;
    size_t width = move.shape->width;
    GroupExchange *exchange = execution_take(run, sizeof *exchange);
    exchange->key = group_move_key(run, &move);

    Table tables[SIDES] = {stream_table(input, &exchange->key, width, false),
                           stream_table_open(run, &exchange->key, width, false)};
    tables[RIGHT].shard_count = 0;
    *plan = group_move_plan(run, &move, tables);
    execution_note_transient(run, plan_bytes(plan));
    if (!execution_can_continue(run)) {
        stream_close(input);
        return stream_empty(run, width);
    }
    exchange->spec = (ExchangeSpec){move.number,
                                    plan,
                                    LEFT,
                                    &exchange->key,
                                    pipeline_exchange_shape(&run->spec, plan, LEFT, false),
                                    .passes = 1};
    if (!move.follows) {
        input = stream_counted(input, move.number, offsetof(Work, scanned_rows));
    }
    return stream_counted(exchange_stream(input, &exchange->spec), move.number,
                          offsetof(Work, rows[RIGHT]));
}
