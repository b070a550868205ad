/* A join holds only its build side. It plans on samples of both inputs, sends the build side
 * through an exchange into a table on each node, and then becomes a step of the probe side's
 * pipeline:
 *
 *   probe input -> exchange -> probe -> parent operator
 *
 * An input that need not move has no exchange, and on a single node that is every input.
 *
 * The build side is read from a table or from stored rows, so the planner knows its size and may
 * scan it. If its table would not fit, each push joins the keys in several passes. */
#include "mpi/query/operators/join.h"

#include "kernels/base/numbers.h"
#include "mpi/query/heavy_values.h"
#include "mpi/query/operators/operators.h"
#include "mpi/query/stream_table.h"

/* Makes the rows of all the rank's nodes. */
static void push_passes(VectorStream *stream, Push push) {
    JoinOperator *join = (JoinOperator *)stream;
    uint32_t passes = join->budget->passes;
    for (uint32_t pass = 0; pass < passes && !stream->run->has_failed; pass++) {
        join->exchanges[LEFT].pass = join->exchanges[RIGHT].pass = pass;
        if (passes > 1) {
            join_build(join, push.purpose);
        }
        for (push.node = 0; push.node < stream->run->node_count; push.node++) {
            join_probe(join, push);
        }
        join_push_build_rows(join, push);
        if (passes > 1) {
            join_drop_tables(join);
        }
    }
}

static void store_passes(VectorStream *stream, Push push, StoredRows *stored) {
    push.consumer = stored_rows_consumer(stored);
    push_passes(stream, push);
}

static void push_probed(VectorStream *stream, Push push) {
    join_probe((JoinOperator *)stream, push);
}

static size_t filter_bytes(const JoinOperator *join) {
    return plan_filter_words(join->plan) * sizeof(uint64_t);
}

/* The plan is on the heap, so as much of the pool is set aside for it. */
static size_t filter_and_plan_bytes(const JoinOperator *join) {
    return filter_bytes(join) + join->budget->plan_bytes;
}

static void hold_filter_and_plan(JoinOperator *join) {
    QueryExecution *run = join->stream.run;
    uint64_t *words = execution_borrow(run, filter_and_plan_bytes(join));
    meter_enter_all(&run->meter, PHASE_FILTER);
    join->filter =
        route_build_filter(join->plan, join->tables, memset(words, 0, filter_bytes(join)));
    if (join->filter.word_count) {
        cluster_or(run->cluster, words, join->filter.word_count);
    }
    meter_enter_all(&run->meter, PHASE_BUILD);
    for (uint32_t node = 0; node < run->node_count; node++) {
        Work *work = &query_work(run->result, join->number, node)->work;
        work->passes = join->budget->passes;
        work->traffic.bytes_sent += match_bits_traffic(join->plan, &join->budget->semantics);
        work->traffic.bytes_received += match_bits_traffic(join->plan, &join->budget->semantics);
        execution_predict_held(run, node, (int64_t)filter_and_plan_bytes(join));
    }
}

static void close_join(VectorStream *stream) {
    JoinOperator *join = (JoinOperator *)stream;
    size_t bytes = filter_and_plan_bytes(join);
    join_drop_tables(join);
    stream_close(join->build_input);
    execution_return(stream->run, join->filter.words, bytes);
    for (uint32_t node = 0; node < stream->run->node_count; node++) {
        execution_predict_held(stream->run, node, -(int64_t)bytes);
    }
    join_claim_room(join, -1);
}

/* NOT IN depends on whether the right input has any row, and any NULL. */
static void describe_input(JoinOperator *join, VectorStream *input, Side side) {
    join->tables[side] = stream_table(input, &join->columns->keys[side], input->width,
                                      join->spec.type == JOIN_NOT_IN && side == RIGHT);
}

static void store_input(JoinOperator *join, VectorStream *inputs[SIDES], Side side) {
    inputs[side] = stream_stored(inputs[side]);
    describe_input(join, inputs[side], side);
}

static Side smaller_input(const JoinOperator *join) {
    uint64_t bytes[SIDES];
    for (Side side = LEFT; side < SIDES; side++) {
        bytes[side] = join->tables[side].total_rows * format_widest(join->tables[side].format);
    }
    return bytes[RIGHT] < bytes[LEFT] ? RIGHT : LEFT;
}

/* A sample can miss the few rows that make most of a join's output. So storing is given up if a
 * node's rows far exceed `likely_rows`, or exceed `room`. The input's size is then known. */
static void store_if_few(JoinOperator *join, VectorStream *inputs[SIDES], Side side,
                         uint64_t likely_rows, uint64_t room) {
    enum { MOST_SHARES = 4, SPARE_ROWS = 4096 };
    QueryExecution *run = join->stream.run;
    uint64_t *node_rows = execution_take(run, run->node_count * sizeof *node_rows);
    uint64_t most_rows = min_u64(MOST_SHARES * likely_rows / run->nodes + SPARE_ROWS, room);
    inputs[side] = stream_stored_if_few(inputs[side], most_rows, node_rows);
    if (!inputs[side]->stored_rows) {
        stream_table_correct(&join->tables[side], node_rows, inputs[side]->expected_rows);
    } else {
        describe_input(join, inputs[side], side);
    }
}

/* The output of one row that meets a hot key may all have one key here. If that could overload a
 * node, the input is stored, so that the sample is drawn from all its rows. Returns whether its
 * rows have been counted. */
static bool store_fanned_out(JoinOperator *join, VectorStream *inputs[SIDES], Side side) {
    enum { SHARE_PARTS = 16, LIMIT_PARTS = 4 };
    const QueryExecution *run = join->stream.run;
    const VectorStream *input = inputs[side];
    uint64_t rows = join->tables[side].total_rows;
    uint64_t room = execution_room(run) / LIMIT_PARTS / (max_u64(input->width, 1) * sizeof(Word));
    if (input->stored_rows || input->fan_out <= rows / run->nodes / SHARE_PARTS ||
        (rows + input->fan_out) / run->nodes >= room) {
        return input->stored_rows != NULL;
    }
    store_if_few(join, inputs, side, rows + input->fan_out * run->nodes, room);
    return true;
}

/* The smaller input is stored as soon as both sizes are known. The plan can still ask to build on
 * the other, if it is told to broadcast that. Returns false if the run has failed. */
static bool open_and_plan(JoinOperator *join, VectorStream *inputs[SIDES]) {
    QueryExecution *run = join->stream.run;
    bool is_counted[SIDES];
    for (Side side = LEFT; side < SIDES; side++) {
        inputs[side] = operator_open(run, run->query->operators[join->number].inputs[side]);
        if (join->spec.type == JOIN_NOT_IN && side == RIGHT && !inputs[side]->stored_rows) {
            inputs[side] = stream_stored(inputs[side]);
        }
        describe_input(join, inputs[side], side);
        is_counted[side] = store_fanned_out(join, inputs, side);
    }
    Side smaller = smaller_input(join);
    if (!is_counted[smaller]) {
        store_if_few(join, inputs, smaller, join->tables[other_side(smaller)].total_rows,
                     UINT64_MAX);
    }
    while (!inputs[smaller_input(join)]->stored_rows) {
        store_input(join, inputs, smaller_input(join));
    }
    const RowLayout layouts[SIDES] = {inputs[LEFT]->layout, inputs[RIGHT]->layout};
    while (join_plan(join, layouts) && !inputs[join->build_side]->stored_rows) {
        store_input(join, inputs, join->build_side);
    }
    return !run->has_failed && join_count_passes(join, inputs[join->probe_side]->passes);
}

/* A copied row's bit in the bitmap of matches is its id. A scan's are consecutive already. */
static void number_copied_rows(const JoinOperator *join, VectorStream *input) {
    const Query *query = join->stream.run->query;
    Side side = join->build_side;
    if (plan_copies_all(join->plan, side) &&
        match_bits_words(join->plan, &join->budget->semantics, side) &&
        query->operators[query->operators[join->number].inputs[side]].kind != OPERATOR_SCAN) {
        stream_number_rows(input, join->columns->keys[side].id);
    }
}

static VectorStream *exchange_input(JoinOperator *join, VectorStream *input, Side side) {
    const Budget *budget = join->budget;
    const RowKey *key = &join->columns->keys[side];
    join->exchanges[side] =
        (ExchangeSpec){.number = join->number,
                       .plan = join->plan,
                       .side = side,
                       .key = key,
                       .shape = budget->keyed[side],
                       .filter = &join->filter,
                       .keeps_nulls = budget->semantics.keeps_nulls[side],
                       .keeps_stopped = budget->semantics.reported_rows[side] == REPORT_UNMATCHED,
                       .is_built_on = side == join->build_side,
                       .passes = budget->passes};
    VectorStream *counted = stream_counted(input, join->number, offsetof(Work, scanned_rows));
    return exchange_stream(heavy_values_sample(counted, join->number, side, key),
                           &join->exchanges[side]);
}

/* Of the hot keys with so few probe rows that a sample can miss them all. */
static uint64_t largest_fan_out(const JoinOperator *join) {
    enum { FEW_ROWS = 100, LEAST_FAN_OUT = 1000 };
    uint64_t largest = 0;
    for (size_t i = 0; i < plan_hot_key_count(join->plan); i++) {
        const double *rows = join->plan->hot_keys[i].rows;
        if (rows[join->probe_side] < FEW_ROWS && rows[join->build_side] > LEAST_FAN_OUT) {
            largest = max_u64(largest, (uint64_t)rows[join->build_side]);
        }
    }
    return join->budget->semantics.emits_pairs ? largest : 0;
}

/* Most joins follow a foreign key. */
static void describe_output(JoinOperator *join, const VectorStream *probe_input) {
    join->stream.source_rows = probe_input->source_rows;
    join->stream.fan_out = max_u64(probe_input->fan_out, largest_fan_out(join));
    join->stream.expected_rows =
        max_u64(join->tables[LEFT].total_rows,
                join->budget->semantics.emits_pairs ? join->tables[RIGHT].total_rows : 0);
}

static void start(JoinOperator *join, VectorStream *inputs[SIDES]) {
    QueryExecution *run = join->stream.run;
    join_columns_build_on(join->columns, join->build_side);
    join_claim_room(join, 1);
    number_copied_rows(join, inputs[join->build_side]);
    hold_filter_and_plan(join);
    describe_output(join, inputs[join->probe_side]);
    join->keyed_rows = thread_counts_open(run);
    join->null_rows = thread_counts_open(run);

    join->build_input = exchange_input(join, inputs[join->build_side], join->build_side);
    join->keyed_buffers = stream_buffers_open(
        run, join->columns->keys[join->build_side].null_parts ? join->build_input->width : 0);
    if (join->budget->passes == 1) {
        join_build(join, PUSH_FIRST);
        stream_close(join->build_input);
        join->build_input = NULL;
    }
    join->stream.input = exchange_input(join, inputs[join->probe_side], join->probe_side);
    join->stream.close = close_join;
    join_probers_open(join);
}

VectorStream *join_open(QueryExecution *run, size_t number) {
    JoinOperator *join = join_new(run, number);
    VectorStream *inputs[SIDES];
    if (!open_and_plan(join, inputs) || semantics_emit_nothing(&join->budget->semantics)) {
        for (Side side = LEFT; side < SIDES; side++) {
            /* The plan shows the rows of the operators below. */
            stream_drain(stream_counted(inputs[side], number, offsetof(Work, scanned_rows)),
                         (Push){.stride = 1});
            stream_close(inputs[side]);
        }
        return stream_empty(run, join->stream.width);
    }
    start(join, inputs);
    bool only_probes = join->budget->passes == 1 &&
                       join->budget->semantics.reported_rows[join->build_side] == REPORT_NONE;
    join->stream.push = only_probes ? push_probed : push_passes;
    return run->predicts && !only_probes ? stream_node_by_node(&join->stream, store_passes)
                                         : &join->stream;
}
