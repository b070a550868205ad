#include "mpi/query/operators/aggregate_exchange.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "mpi/exec/exchange.h"
#include "mpi/plan/strategy.h"
#include "mpi/query/operators/aggregate_states.h"

#include <omp.h>

typedef struct {
    VectorStream stream;
    GroupMove move;
    Relation *relation;
    Plan plan;
    VectorBuffer *buffers;
    VectorConsumer consumer;

    /* In a prediction: the rows, node by node as they arrive. */
    Row *arrived;
    uint64_t *starts;
} GroupExchange;

/* A split group's rows pick their node by id, so equal values meet. */
Packing group_move_packing(const QueryExecution *run, const GroupMove *move) {
    Packing packing = {.width = move->shape->width + move->may_split,
                       .key_count = move->group_keys,
                       .id = move->may_split ? (uint16_t)move->shape->width : NO_PLACE,
                       .hash = run->prepared->operators[move->number].hash};
    for (uint16_t key = 0; key < move->group_keys; key++) {
        packing.keys[key] = key;
    }
    packing_close(&packing);
    return packing;
}

static Relation *keep_partials(VectorStream *input, const GroupMove *move) {
    Packing packing = group_move_packing(input->run, move);
    return relation_collect(move->may_split ? stream_with_ids(input, move->shape) : input, &packing,
                            false);
}

/* The strategy plans the exchange as a semi join with an empty table, which has the same cost. */
Plan group_move_plan(QueryExecution *run, const GroupMove *move, const Table tables[SIDES]) {
    JoinSpec spec = run->spec;
    spec.type = JOIN_SEMI;
    spec.splits_groups = true;
    spec.detection = spec.detection == DETECT_GAUSSDB ? DETECT_SAMPLE : spec.detection;
    spec.strategy = move->may_split ? strategy_for_groups(spec.strategy) : &strategy_redistribute;
    Plan plan = strategy_plan(run->cluster, tables, &spec, &run->meter);
    const uint32_t *buckets = move->follows ? move->follows->placement.bucket_nodes : NULL;
    if (buckets) {
        size_t count = (size_t)plan.nodes * BUCKETS_PER_NODE;
        plan_assign_buckets(
            &plan, memcpy(memory_new(count, sizeof *buckets), buckets, count * sizeof *buckets));
    }
    return plan;
}

static void take_rows(void *context, Batch batch) {
    const GroupExchange *mover = context;
    VectorBuffer *buffer = &mover->buffers[omp_get_thread_num()];
    uint64_t refs[BATCH_ROWS];
    for (size_t i = 0; i < batch.count; i++) {
        refs[i] = batch.rows[i].ref;
    }
    for (size_t place = 0; place < mover->stream.width; place++) {
        tuples_read(refs, batch.count, mover->relation->packing.offsets[place],
                    buffer->vectors[place]);
        buffer->columns[place] = buffer->vectors[place];
    }
    vectors_push(mover->consumer, (Vectors){buffer->columns, batch.count});
}

static Route route_from(const GroupExchange *mover, uint32_t node) {
    return route_keyed(&mover->plan, LEFT, node, NULL, mover->stream.run->spec.seed);
}

static ExchangeShape shape_of(const GroupExchange *mover) {
    Route route = route_from(mover, 0);
    return exchange_shape(&mover->stream.run->spec, &route,
                          mover->plan.inputs[LEFT].table.largest_shard);
}

static void push_exchanged(VectorStream *stream, uint32_t node, VectorConsumer consumer) {
    GroupExchange *mover = (GroupExchange *)stream;
    QueryExecution *run = stream->run;
    Arena *arena = &run->prepared->pages.arena;
    ArenaMark mark = arena_mark(arena);
    Route route = route_from(mover, (uint32_t)run->cluster->rank);
    mover->consumer = consumer;
    exchange_run(exchange_open(run->cluster, arena, shape_of(mover),
                               &mover->relation->table.shards[0].keyed, &route, (RowConsumer){0}),
                 receiver_of((RowConsumer){take_rows, mover}, PHASE_PARTITION), &run->meter,
                 &(RowVolume){0}, &query_work(run->result, mover->move.number, node)->work.traffic);
    arena_rewind(arena, mark);
    run->working_bytes = plan_bytes(&mover->plan);
    relation_free(mover->relation, run);
}

static void push_predicted(VectorStream *stream, uint32_t node, VectorConsumer consumer) {
    GroupExchange *mover = (GroupExchange *)stream;
    Partition rows = partition_in_place(mover->arrived + mover->starts[node],
                                        mover->starts[node + 1] - mover->starts[node]);
    mover->consumer = consumer;
#pragma omp parallel for
    for (size_t index = 0; index < rows.batches; index++) {
        take_rows(mover, partition_batch(&rows, index));
    }
    if (execution_is_last(stream->run, node)) {
        pool_give(stream->run->pool, mover->arrived, mover->relation->keyed_rows * sizeof(Row));
        relation_free(mover->relation, stream->run);
    }
}

/* The first pass counts what arrives at each node, and the second puts it there. */
static void route_shard(GroupExchange *mover, uint32_t home, bool counts) {
    const QueryRun *result = mover->stream.run->result;
    size_t bytes = format_widest(mover->relation->table.format);
    Route route = route_from(mover, home);
    Partition rows = rows_in_batches(&mover->relation->table.shards[home].keyed);
    for (size_t index = 0; index < rows.batches; index++) {
        Batch batch = partition_batch(&rows, index);
        Routed routed;
        route_place(&route, batch, &routed);
        for (size_t i = 0; i < batch.count; i++) {
            uint32_t node = routed.nodes[i];
            if (!counts) {
                mover->arrived[mover->starts[node + 1]++] = batch.rows[i];
                continue;
            }
            size_t sent = node == home ? 0 : bytes;
            mover->starts[node + 2]++;
            query_work(result, mover->move.number, home)->work.traffic.bytes_sent += sent;
            query_work(result, mover->move.number, node)->work.traffic.bytes_received += sent;
        }
    }
}

static void predict_exchange(GroupExchange *mover) {
    QueryExecution *run = mover->stream.run;
    mover->stream.push = push_predicted;
    mover->starts = execution_take(run, (run->nodes + (size_t)2) * sizeof(uint64_t));
    mover->arrived = pool_take(run->pool, mover->relation->keyed_rows * sizeof(Row));
    for (uint32_t home = 0; mover->arrived && home < run->nodes; home++) {
        route_shard(mover, home, true);
    }
    for (uint32_t node = 0; node < run->nodes; node++) {
        mover->starts[node + 2] += mover->starts[node + 1];
    }
    for (uint32_t home = 0; mover->arrived && home < run->nodes; home++) {
        route_shard(mover, home, false);
    }
}

VectorStream *aggregate_exchange(VectorStream *input, GroupMove move, Plan *plan) {
    QueryExecution *run = input->run;
    GroupExchange *mover = execution_take(run, sizeof *mover);
    *mover = (GroupExchange){{run, push_exchanged, .width = input->width},
                             move,
                             keep_partials(input, &move),
                             .buffers = stream_buffers_open(run, input->width)};
    if (!execution_can_continue(run)) {
        return stream_empty(run, input->width);
    }
    Table tables[SIDES] = {mover->relation->table, mover->relation->table};
    tables[RIGHT].shard_count = 0;
    *plan = mover->plan = group_move_plan(run, &move, tables);
    mover->stream.expected_rows = mover->relation->table.total_rows;
    run->result->facts[move.number].input_rows += move.follows ? 0 : mover->stream.expected_rows;
    uint64_t bytes = exchange_bytes(shape_of(mover)) + plan_bytes(plan);
    if (bytes > run->spec.memory_limit) {
        bytes += bytes / 2; /* buffers grow with the limit */
        execution_exceed_arena(run, bytes);
    }
    if (run->predicts) {
        predict_exchange(mover);
    }
    return execution_can_continue(run) ? stream_counted(&mover->stream, move.number,
                                                        offsetof(Work, rows) + sizeof(uint64_t))
                                       : stream_empty(run, input->width);
}
