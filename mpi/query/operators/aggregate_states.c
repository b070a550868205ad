#include "mpi/query/operators/aggregate_states.h"

#include "mpi/query/pipeline.h"

static bool has_empty_set(const States *states) {
    bool has = false;
    for (size_t set = 0; set < states->set_count; set++) {
        has |= states->sets[set] == 0;
    }
    return has;
}

/* Returns its first word. Aggregates that need the same state share it. */
static uint16_t add_state(States *states, StateKind kind, StateSource first, StateSource second) {
    size_t words = kind >= STATE_WIDE_SUM ? 2 : 1;
    uint8_t *kinds = states->last.kinds + states->group_keys;
    size_t word = 0;
    for (; word < states->state_count; word += kinds[word] >= STATE_WIDE_SUM ? 2 : 1) {
        const StateSource *known = &states->sources[word];
        if (kinds[word] == kind && known->start == first.start && known->place == first.place) {
            return (uint16_t)word;
        }
    }
    for (size_t i = 0; i < words; i++) {
        kinds[word + i] = (uint8_t)kind;
        states->sources[states->state_count++] = i ? second : first;
    }
    return (uint16_t)word;
}

static uint16_t add_count(States *states, uint16_t place, bool may_be_null) {
    StateSource source = {may_be_null ? START_PRESENT : START_ONE, may_be_null ? place : 0};
    return add_state(states, STATE_SUM, source, source);
}

/* A sum gets one word if it can. Should that overflow, the query is run again with two. */
static uint16_t add_sum(States *states, uint16_t place, bool may_be_null, bool is_wide) {
    return add_state(states, is_wide ? STATE_WIDE_SUM : STATE_SUM,
                     (StateSource){may_be_null ? START_NUMBER : START_WORD, place},
                     (StateSource){START_SIGN, place});
}

static uint16_t add_distinct(States *states, ValueColumns argument) {
    uint16_t number = 0;
    while (number < states->distinct_count && states->distincts[number].low != argument.low) {
        number++;
    }
    states->distincts[number] = argument;
    states->distinct_count += number == states->distinct_count;
    return number;
}

static AggregateWords add_aggregate(States *states, const Aggregate *aggregate, bool may_be_null) {
    uint16_t low = (uint16_t)columns_find(states->input, aggregate->argument.low);
    uint16_t high = (uint16_t)columns_find(states->input, aggregate->argument.high);
    bool is_wide = aggregate->argument.high != NO_COLUMN;
    AggregateWords words = {NO_PLACE, NO_PLACE, NO_PLACE};
    StateInit start = aggregate->function == FUNCTION_MIN ? START_NEGATED : START_WORD;
    switch (aggregate->function) {
    case FUNCTION_COUNT_DISTINCT:
        words.low = add_distinct(states, aggregate->argument);
        break;
    case FUNCTION_SUM:
        words.low = add_sum(states, low, may_be_null, is_wide || states->run->sums_are_wide);
        words.high = is_wide ? add_sum(states, high, may_be_null, true) : NO_PLACE;
        words.count =
            may_be_null || has_empty_set(states) ? add_count(states, low, may_be_null) : NO_PLACE;
        break;
    case FUNCTION_MIN:
    case FUNCTION_MAX:
        words.low =
            add_state(states, is_wide ? STATE_WIDE_MAX : STATE_MAX,
                      (StateSource){start, is_wide ? high : low}, (StateSource){start, low});
        words.high = is_wide ? words.low++ : NO_PLACE;
        break;
    default:
        words.low = add_count(states, low, may_be_null);
    }
    return words;
}

static void shape_stages(States *states) {
    bool has_wide = false;
    for (size_t i = 0; i < states->distinct_count; i++) {
        has_wide |= states->distincts[i].high != NO_COLUMN;
    }
    states->distinct_keys =
        (size_t)(states->distinct_count > 0) + (states->distinct_count > 1) + has_wide;
    GroupShape *first = &states->first;
    first->keys = states->group_keys + states->distinct_keys;
    first->width = first->keys + states->state_count;
    memcpy(first->kinds + first->keys, states->last.kinds + states->group_keys,
           states->state_count);
    /* The counts of distinct values come last, and are plain sums. */
    states->last.keys = states->group_keys;
    states->last.width = states->group_keys + states->state_count + states->distinct_count;
}

static void bound_keys(States *states, size_t input) {
    const PreparedQuery *prepared = states->run->prepared;
    const Columns *groups = &states->aggregation->groups;
    size_t key = 0;
    if (states->set_count > 1) {
        states->ranges[key++] = (WordRange){0, (Word)states->set_count - 1};
    }
    for (size_t i = 0; i < groups->count; i++) {
        states->ranges[key++] = prepared_column(prepared, input, groups->items[i]).range;
    }
    for (; key < states->first.keys; key++) {
        states->ranges[key] = states->distinct_keys == 1
                                  ? prepared_column(prepared, input, states->distincts[0].low).range
                                  : ANY_WORD;
    }
    states->first.ranges = states->last.ranges = states->ranges;
}

States *states_open(QueryExecution *run, size_t number) {
    const Operator *op = &run->query->operators[number];
    const Aggregation *aggregation = &op->aggregation;
    States *states = execution_take(run, sizeof *states);
    *states = (States){run, aggregation, &run->prepared->operators[op->inputs[LEFT]].handed,
                       &run->prepared->operators[number].handed,
                       .set_count = aggregation->set_count ? aggregation->set_count : 1};
    for (size_t set = 0; set < states->set_count; set++) {
        states->sets[set] = aggregation_set(aggregation, set);
    }
    states->group_keys = (states->set_count > 1) + aggregation->groups.count;
    for (size_t i = 0; i < aggregation->aggregate_count; i++) {
        const Aggregate *aggregate = &aggregation->aggregates[i];
        states->words[i] = add_aggregate(
            states, aggregate,
            aggregate->function != FUNCTION_COUNT_ROWS &&
                prepared_column(run->prepared, op->inputs[LEFT], aggregate->argument.low)
                    .may_be_null);
    }
    if (states->group_keys + aggregation->aggregate_count == 0) {
        add_count(states, 0, false); /* a row needs a word */
    }
    shape_stages(states);
    bound_keys(states, op->inputs[LEFT]);
    return states;
}

static const Word *filled(VectorBuffer *buffer, size_t word, size_t count, Word with) {
    vector_fill(buffer->vectors[word], count, with);
    return buffer->vectors[word];
}

static const Word *start_state(StateSource source, Vectors input, Word *restrict words) {
    if (source.start == START_ONE) {
        vector_fill(words, input.count, 1);
        return words;
    }
    const Word *column = input.columns[source.place];
    if (source.start == START_WORD) {
        return column;
    }
    for (size_t i = 0; i < input.count; i++) {
        Word is_there = column[i] != NULL_WORD;
        Word number = column[i] & -is_there;
        words[i] = source.start == START_PRESENT  ? is_there
                   : source.start == START_NUMBER ? number
                   : source.start == START_SIGN   ? number >> 63
                                                  : (Word)(0 - (uint64_t)column[i]);
    }
    return words;
}

/* With no input, each state is its identity value. */
static void set_states(const States *states, const Vectors *input, size_t count,
                       VectorBuffer *buffer) {
    for (size_t word = states->first.keys; word < states->first.width; word++) {
        StateKind kind = states->first.kinds[word];
        buffer->columns[word] =
            input ? start_state(states->sources[word - states->first.keys], *input,
                                buffer->vectors[word])
                  : filled(buffer, word, count,
                           kind == STATE_MAX || kind == STATE_WIDE_MAX ? NULL_WORD : 0);
    }
}

static void set_key(const States *states, const Vectors *input, size_t count, VectorBuffer *buffer,
                    size_t word, Column column) {
    buffer->columns[word] = input && column ? input->columns[columns_find(states->input, column)]
                                            : filled(buffer, word, count, NULL_WORD);
}

static void set_group(const States *states, const Vectors *input, size_t count,
                      VectorBuffer *buffer, size_t set) {
    const Columns *groups = &states->aggregation->groups;
    size_t first = states->set_count > 1;
    if (first) {
        buffer->columns[0] = filled(buffer, 0, count, (Word)set);
    }
    for (size_t i = 0; i < groups->count; i++) {
        set_key(states, input, count, buffer, first + i,
                states->sets[set] >> i & 1 ? groups->items[i] : NO_COLUMN);
    }
}

static void set_distinct(const States *states, const Vectors *input, size_t count,
                         VectorBuffer *buffer, size_t number) {
    size_t word = states->group_keys;
    if (states->distinct_count > 1) {
        buffer->columns[word] = filled(buffer, word, count, (Word)number);
        word++;
    }
    const Column parts[] = {states->distincts[number].low, states->distincts[number].high};
    for (size_t part = 0; part < 2 && word < states->first.keys; part++) {
        set_key(states, input, count, buffer, word++, parts[part]);
    }
}

/* The other aggregates are computed in the rows of the first distinct argument. */
static void expand(const void *context, Vectors input, VectorBuffer *buffer,
                   VectorConsumer consumer) {
    const States *states = context;
    for (size_t number = 0; number == 0 || number < states->distinct_count; number++) {
        set_states(states, number == 0 ? &input : NULL, input.count, buffer);
        set_distinct(states, &input, input.count, buffer, number);
        for (size_t set = 0; set < states->set_count; set++) {
            set_group(states, &input, input.count, buffer, set);
            vectors_push(consumer, (Vectors){buffer->columns, input.count});
        }
    }
}

typedef struct {
    VectorStream stream;
    const States *states;
    VectorBuffer *buffer;
    VectorConsumer consumer;
} InitialStates;

static void push_empty_group(const void *context, size_t set) {
    const InitialStates *starter = context;
    const States *states = starter->states;
    VectorBuffer *buffer = &starter->buffer[omp_get_thread_num()];
    if (states->sets[set] == 0) {
        set_states(states, NULL, 1, buffer);
        set_distinct(states, NULL, 1, buffer, 0);
        set_group(states, NULL, 1, buffer, set);
        vectors_push(starter->consumer, (Vectors){buffer->columns, 1});
    }
}

static void push_started(VectorStream *stream, Push push) {
    InitialStates *starter = (InitialStates *)stream;
    stream->input->push(stream->input, push);
    starter->consumer = push.consumer;
    bool is_first =
        push.node == 0 && stream->run->cluster->rank == 0 && push.purpose != PUSH_SAMPLE;
    pipeline_run(stream->run, &push,
                 (PipelineSource){is_first ? starter->states->set_count : 0, push_empty_group,
                                  starter, "the grouping sets"});
}

VectorStream *states_start(const States *states, VectorStream *input) {
    VectorStream *expanded = stream_map(input, states->first.width, expand, states);
    expanded->expected_rows *=
        states->set_count * (states->distinct_count + !states->distinct_count);
    if (!has_empty_set(states)) {
        return expanded;
    }
    InitialStates *starter = execution_take(states->run, sizeof *starter);
    *starter = (InitialStates){stream_after(expanded, push_started), states,
                               .buffer = stream_buffers_open(states->run, expanded->width)};
    return &starter->stream;
}

static void count_distinct(const void *context, Vectors input, VectorBuffer *buffer,
                           VectorConsumer consumer) {
    const States *states = context;
    size_t carried = states->group_keys + states->state_count;
    for (size_t word = 0; word < carried; word++) {
        buffer->columns[word] =
            input.columns[word < states->group_keys ? word : word + states->distinct_keys];
    }
    bool has_numbers = states->distinct_count > 1;
    const Word *numbers = input.columns[states->group_keys];
    const Word *values = input.columns[states->group_keys + has_numbers];
    for (size_t number = 0; number < states->distinct_count; number++) {
        Word *restrict counts = buffer->vectors[carried + number];
        for (size_t i = 0; i < input.count; i++) {
            counts[i] = (values[i] != NULL_WORD) & (!has_numbers | (numbers[i] == (Word)number));
        }
        buffer->columns[carried + number] = counts;
    }
    vectors_push(consumer, (Vectors){buffer->columns, input.count});
}

VectorStream *states_count_distinct(const States *states, VectorStream *input) {
    return stream_map(input, states->last.width, count_distinct, states);
}
