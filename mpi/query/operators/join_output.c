/* A key of several columns is joined by its hash, so each pair's columns are compared here. If
 * none differs, the join was exact, including its unmatched rows. Otherwise the query restarts
 * with another hash. */
#include "mpi/query/operators/join_output.h"

#include <omp.h>

static ColumnSource source_of(const PreparedQuery *prepared, size_t number, Column column) {
    const Operator *op = &prepared->query->operators[number];
    const Join *join = &op->join;
    ColumnSource source = {{NO_PLACE, NO_PLACE}, {NULL_WORD, NULL_WORD}};
    for (Side side = LEFT; column != ID_COLUMN && side < SIDES; side++) {
        const Columns *input = &prepared->operators[op->inputs[side]].handed;
        if (columns_have(input, column)) {
            source.places[side] = (uint16_t)columns_find(input, column);
            source.paddings[side] = join_padding(join, column);
        }
        for (const JoinKey *key = join->keys; key < join->keys + join->key_count; key++) {
            if (key->merged == column) {
                source.places[side] = (uint16_t)columns_find(input, key->columns[side]);
            }
        }
    }
    return source;
}

static bool reads(const PreparedQuery *prepared, size_t number, Side side) {
    const Columns *made = &prepared->operators[number].made;
    bool is_read = prepared->query->operators[number].join.key_count > 1;
    for (size_t i = 0; i < made->count; i++) {
        is_read |= source_of(prepared, number, made->items[i]).places[side] != NO_PLACE;
    }
    return is_read;
}

Packing join_packing(const PreparedQuery *prepared, size_t input) {
    size_t number = prepared->operators[input].reader;
    const Operator *op = &prepared->query->operators[number];
    const Columns *columns = &prepared->operators[input].handed;
    Side side = op->inputs[LEFT] == input ? LEFT : RIGHT;
    Packing packing = {.width = columns->count,
                       .key_count = op->join.key_count,
                       .id = prepared->nodes > 1 ? (uint16_t)columns_find(columns, ID_COLUMN)
                                                 : NO_PLACE,
                       .hash = prepared->operators[number].hash,
                       .sets_nulls_apart = true,
                       .is_narrow = !reads(prepared, number, side)};
    for (size_t i = 0; i < op->join.key_count; i++) {
        packing.keys[i] = (uint16_t)columns_find(columns, op->join.keys[i].columns[side]);
    }
    packing_close(&packing);
    return packing;
}

JoinColumns *join_columns_open(QueryExecution *run, size_t number) {
    const Operator *op = &run->query->operators[number];
    const Columns *made = &run->prepared->operators[number].made;
    JoinColumns *columns = execution_take(run, sizeof *columns);
    *columns = (JoinColumns){run,
                             number,
                             &op->join,
                             made->count,
                             .packings = {join_packing(run->prepared, op->inputs[LEFT]),
                                          join_packing(run->prepared, op->inputs[RIGHT])},
                             .buffers = stream_buffers_open(run, made->count)};
    for (size_t i = 0; i < made->count; i++) {
        columns->sources[i] = source_of(run->prepared, number, made->items[i]);
    }
    return columns;
}

bool join_columns_read(const JoinColumns *columns, Side side, size_t place) {
    bool is_read = false;
    for (size_t i = 0; i < columns->width; i++) {
        is_read |= columns->sources[i].places[side] == place;
    }
    return is_read;
}

/* Returns the words, which are in `space` unless they could stay where they are. `padding` is NULL
 * if no reference is NO_ROW. */
static const Word *read_column(const JoinColumns *columns, const JoinSide *halves, Side side,
                               size_t place, size_t count, const Word *padding, Word *space) {
    JoinSide half = halves[side];
    if (half.vectors && !half.refs) {
        return half.vectors->columns[place];
    }
    uint64_t step = half.vectors ? sizeof(Word) : 1;
    uint64_t base = half.vectors ? (uintptr_t)half.vectors->columns[place] - sizeof(Word)
                                 : columns->packings[side].offsets[place] * sizeof(Word);
    if (!half.vectors && !padding) {
        tuples_read(half.refs, count, base / sizeof(Word), space);
        return space;
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t is_there = -(uint64_t)(half.refs[i] != NO_ROW);
        uint64_t address =
            ((base + half.refs[i] * step) & is_there) | ((uintptr_t)padding & ~is_there);
        space[i] = *(const Word *)tuple_at(address);
    }
    return space;
}

static void check_keys(const JoinColumns *columns, const JoinSide *halves, size_t count) {
    bool differ = false;
    for (size_t part = 0; part < columns->join->key_count; part++) {
        Vector space[SIDES];
        const Word *words[SIDES];
        for (Side side = LEFT; side < SIDES; side++) {
            words[side] = read_column(columns, halves, side, columns->packings[side].keys[part],
                                      count, &NULL_WORD, space[side]);
        }
        for (size_t i = 0; i < count; i++) {
            differ |= (words[LEFT][i] != words[RIGHT][i]) & (halves[LEFT].refs[i] != NO_ROW) &
                      (halves[RIGHT].refs[i] != NO_ROW);
        }
    }
    if (differ) {
        query_fault_set(&columns->run->faults.keys_collide, true);
    }
}

/* Ids are wanted only where both sides are relations. */
static const Word *make_ids(const JoinColumns *columns, const JoinSide *halves, size_t count,
                            Word *ids) {
    for (size_t i = 0; i < count; i++) {
        uint64_t hash = columns->number;
        for (Side side = LEFT; side < SIDES; side++) {
            uint64_t ref = halves[side].refs[i];
            hash =
                hash_mix(hash + row_id(ref && !columns->packings[side].is_narrow, (Row){0, ref}));
        }
        ids[i] = made_id(hash);
    }
    return ids;
}

static const Word *merge_keys(const JoinColumns *columns, const JoinSide *halves,
                              const ColumnSource *source, size_t count, Word *merged) {
    Vector space;
    const Word *left =
        read_column(columns, halves, LEFT, source->places[LEFT], count, &NULL_WORD, space);
    const Word *right =
        read_column(columns, halves, RIGHT, source->places[RIGHT], count, &NULL_WORD, merged);
    for (size_t i = 0; i < count; i++) {
        merged[i] = left[i] == NULL_WORD ? right[i] : left[i];
    }
    return merged;
}

static const Word *make_column(const JoinColumns *columns, const JoinSide *halves,
                               const ColumnSource *source, size_t count, Word *space) {
    bool has_left = source->places[LEFT] != NO_PLACE;
    if (has_left == (source->places[RIGHT] != NO_PLACE)) {
        return has_left ? merge_keys(columns, halves, source, count, space)
                        : make_ids(columns, halves, count, space);
    }
    Side side = has_left ? LEFT : RIGHT;
    return read_column(columns, halves, side, source->places[side], count,
                       join_pads(columns->join, side) ? &source->paddings[side] : NULL, space);
}

void join_columns_push(const JoinColumns *columns, const JoinSide halves[SIDES], size_t count) {
    if (count && columns->join->key_count > 1) {
        check_keys(columns, halves, count);
        /* Pairs that were made only to be checked come in calls of their own. */
        count = join_emits_pairs(columns->join) || halves[RIGHT].refs[0] == NO_ROW ? count : 0;
    }
    VectorBuffer *buffer = &columns->buffers[omp_get_thread_num()];
    for (size_t i = 0; count && i < columns->width; i++) {
        buffer->columns[i] =
            make_column(columns, halves, &columns->sources[i], count, buffer->vectors[i]);
    }
    vectors_push(columns->consumer, (Vectors){buffer->columns, count});
}

static void take_pairs(void *columns, Pairs pairs) {
    join_columns_push(columns, (JoinSide[]){{pairs.refs[LEFT], NULL}, {pairs.refs[RIGHT], NULL}},
                      pairs.count);
}

PairConsumer join_columns_consumer(JoinColumns *columns) {
    return (PairConsumer){take_pairs, columns};
}
