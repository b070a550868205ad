#include "mpi/query/operators/operators.h"

#include "mpi/query/stored_rows.h"

typedef struct {
    const Operator *op;
    const PreparedOperator *prepared;
} ConditionFilter;

static size_t keep_meeting(const ConditionFilter *filter, const Condition *condition, Vectors input,
                           uint32_t *kept, size_t count) {
    const Columns *made = &filter->prepared->made;
    const Word *lows = input.columns[columns_find(made, condition->value.low)];
    const Word *highs =
        condition->value.high ? input.columns[columns_find(made, condition->value.high)] : NULL;
    size_t left = 0;
    for (size_t at = 0; at < count; at++) {
        uint32_t i = kept[left] = kept[at];
        Wide value = highs ? wide_of(highs[i], lows[i] & INT64_MAX) : lows[i];
        left += lows[i] == NULL_WORD ? condition->keeps_null
                                     : (value >= condition->least) & (value <= condition->most);
    }
    return left;
}

static void filter_rows(const void *context, Vectors input, VectorBuffer *buffer,
                        VectorConsumer consumer) {
    const ConditionFilter *filter = context;
    uint32_t kept[VECTOR_ROWS];
    size_t count = input.count;
    vector_list_all(kept, count);
    for (size_t i = 0; i < filter->op->condition_count; i++) {
        count = keep_meeting(filter, &filter->op->conditions[i], input, kept, count);
    }
    vectors_push(consumer,
                 vectors_select(input, filter->prepared->handed.count, kept, count, buffer));
}

/* The boundary between two operators, where time starts to be charged to the other. */
typedef struct {
    VectorStream stream;
    size_t number, reader;
    VectorConsumer consumer;
} OperatorOutput;

static void hand_up(void *context, Vectors vectors) {
    const OperatorOutput *output = context;
    size_t before = execution_charge(output->stream.run, output->reader);
    vectors_push(output->consumer, vectors);
    execution_charge(output->stream.run, before);
}

static size_t enter(QueryExecution *run, size_t number) {
    execution_note_memory(run);
    return execution_charge(run, number);
}

static void push_output(VectorStream *stream, Push push) {
    OperatorOutput *output = (OperatorOutput *)stream;
    QueryExecution *run = stream->run;
    output->consumer = push.consumer;
    output->reader = enter(run, output->number);
    execution_predict_memory(run, push.node, 0);
    run->result->facts[output->number].pushes += push.purpose != PUSH_SAMPLE && push.node == 0;
    stream->input->push(stream->input, push_to(push, hand_up, output));
    enter(run, output->reader);
}

VectorStream *operator_open(QueryExecution *run, size_t number) {
    static VectorStream *(*const opens[])(QueryExecution *, size_t) = {
        [OPERATOR_JOIN] = join_open, [OPERATOR_AGGREGATE] = aggregate_open};
    const Operator *op = &run->query->operators[number];
    const PreparedOperator *prepared = &run->prepared->operators[number];
    if (run->has_failed) {
        return stream_empty(run, prepared->handed.count);
    }
    if (op->kind == OPERATOR_SCAN) {
        return scan_open(run, number); /* its time is charged to its parent */
    }
    size_t reader = enter(run, number);
    VectorStream *inside =
        stream_counted(opens[op->kind](run, number), number, offsetof(Work, output_rows));
    if (op->condition_count) {
        ConditionFilter *filter = execution_take(run, sizeof *filter);
        *filter = (ConditionFilter){op, prepared};
        inside = stream_map(inside, prepared->handed.count, filter_rows, filter);
    }
    OperatorOutput *output = execution_take(run, sizeof *output);
    *output = (OperatorOutput){stream_after(inside, push_output), .number = number};
    /* Groups are merged only once, but the operator above may sample them or read them again. */
    bool is_stored = op->kind == OPERATOR_AGGREGATE && number < query_root(run->query);
    VectorStream *stream = is_stored ? stream_stored(&output->stream) : &output->stream;
    enter(run, reader);
    return stream;
}
