#include "mpi/query/operators/operators.h"

#include "mpi/query/stored_rows.h"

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
    OperatorOutput *output = execution_take(run, sizeof *output);
    *output = (OperatorOutput){stream_after(inside, push_output), .number = number};
    /* Groups are merged only once, but the operator above may sample them or read them again. */
    bool is_stored = op->kind == OPERATOR_AGGREGATE && number < query_root(run->query);
    VectorStream *stream = is_stored ? stream_stored(&output->stream) : &output->stream;
    enter(run, reader);
    return stream;
}
