/* From merged states to the values of SQL. */
#include "mpi/query/operators/aggregate_states.h"

static const Word *ids_of_keys(Vectors vectors, size_t count, Word *ids) {
    uint64_t keys[VECTOR_ROWS];

    vectors_keys(vectors, NULL, count, 0, keys);
    for (size_t i = 0; i < vectors.count; i++) {
        ids[i] = made_id(hash_mix(keys[i] + 1));
    }
    return ids;
}

static Wide sum_at(const States *states, Vectors input, uint16_t state, size_t i) {
    size_t word = states->group_keys + state;
    return states->last.kinds[word] == STATE_SUM
               ? input.columns[word][i]
               : (Wide)input.columns[word + 1][i] * ((Wide)1 << 64) +
                     (uint64_t)input.columns[word][i];
}

/* The two words of a wide argument were summed separately, so no order of rows can overflow. */
static const Word *finish_sum(const States *states, size_t number, Vectors input, bool gives_high,
                              Word *results) {
    AggregateWords words = states->words[number];
    const Word *counts =
        words.count == NO_PLACE ? NULL : input.columns[states->group_keys + words.count];
    bool fits = true;
    for (size_t i = 0; i < input.count; i++) {
        Wide low = sum_at(states, input, words.low, i);
        Wide high =
            (low >> 63) + (words.high == NO_PLACE ? 0 : sum_at(states, input, words.high, i));
        fits &= high > NULL_WORD && high <= INT64_MAX;
        results[i] = counts && counts[i] == 0 ? NULL_WORD : gives_high ? (Word)high : wide_low(low);
    }
    if (!fits) {
        query_fault_set(&states->run->faults.overflowing_sum,
                        states->aggregation->aggregates[number].result.low);
    }
    return results;
}

static const Word *finish_aggregate(const States *states, size_t number, Vectors input,
                                    bool gives_high, Word *results) {
    Function function = states->aggregation->aggregates[number].function;
    if (function == FUNCTION_SUM) {
        return finish_sum(states, number, input, gives_high, results);
    }
    size_t first =
        states->group_keys + (function == FUNCTION_COUNT_DISTINCT ? states->state_count : 0);
    const Word *merged =
        input
            .columns[first + (gives_high ? states->words[number].high : states->words[number].low)];
    for (size_t i = 0; function == FUNCTION_MIN && i < input.count; i++) {
        results[i] = (Word)(0 - (uint64_t)merged[i]);
    }
    return function == FUNCTION_MIN ? results : merged;
}

static const Word *finish_column(const States *states, Column column, Vectors input, Word *space) {
    const Aggregation *aggregation = states->aggregation;
    bool has_sets = states->set_count > 1;
    if (column == ID_COLUMN) {
        return ids_of_keys(input, states->group_keys, space);
    }
    if (columns_have(&aggregation->groups, column)) {
        return input.columns[has_sets + columns_find(&aggregation->groups, column)];
    }
    for (size_t number = 0; number < aggregation->aggregate_count; number++) {
        ValueColumns result = aggregation->aggregates[number].result;
        if (column == result.low || column == result.high) {
            return finish_aggregate(states, number, input, column == result.high, space);
        }
    }
    vector_fill(space, input.count, 0); /* what is left is the set's number */
    return has_sets ? input.columns[0] : space;
}

static void finish(const void *context, Vectors input, VectorBuffer *buffer,
                   VectorConsumer consumer) {
    const States *states = context;
    for (size_t place = 0; place < states->made->count; place++) {
        buffer->columns[place] =
            finish_column(states, states->made->items[place], input, buffer->vectors[place]);
    }
    vectors_push(consumer, (Vectors){buffer->columns, input.count});
}

VectorStream *states_finish(const States *states, VectorStream *input) {
    return stream_map(input, states->made->count, finish, states);
}
