#include "mpi/query/operators/join_output.h"

#include <omp.h>

static ColumnSource source_of(const PreparedQuery *prepared, size_t number, Column column) {
    const Operator *op = &prepared->query->operators[number];
    const Join *join = &op->join;
    ColumnSource source = {{NO_PLACE, NO_PLACE}, {NULL_WORD, NULL_WORD}, column == ID_COLUMN};
    for (Side side = LEFT; side < SIDES; side++) {
        const Columns *input = &prepared->operators[op->inputs[side]].handed;
        if (columns_have(input, column)) {
            source.places[side] = (uint16_t)columns_find(input, column);
            source.paddings[side] = join_padding(join, column);
        }
    }
    return source;
}

/* In an inner join the two keys are equal, so the table need not keep its own. */
static ColumnSource built_on(const JoinColumns *columns, ColumnSource source, Side side) {
    for (size_t part = 0; columns->join->type == JOIN_INNER && part < columns->join->key_count;
         part++) {
        if (source.places[side] == columns->keys[side].places[part]) {
            source.places[side] = NO_PLACE;
            source.places[other_side(side)] = columns->keys[other_side(side)].places[part];
        }
    }
    return source;
}

static RowKey key_of(const QueryExecution *run, size_t number, Side side) {
    const PreparedQuery *prepared = run->prepared;
    const Operator *op = &run->query->operators[number];
    const Columns *input = &prepared->operators[op->inputs[side]].handed;
    RowKey key = {.count = op->join.key_count,
                  .id = run->nodes > 1 ? (uint16_t)columns_find(input, ID_COLUMN) : NO_PLACE,
                  .id_scramble = run->query->operators[op->inputs[side]].kind == OPERATOR_JOIN
                                     ? 2 * hash_mix(number)
                                     : 0,
                  .hash = prepared->operators[number].hash,
                  .salt = run->salt,
                  .nodes = run->nodes};
    for (size_t part = 0; part < key.count; part++) {
        Column column = op->join.keys[part].columns[side];
        key.places[part] = (uint16_t)columns_find(input, column);
        key.null_parts |=
            (uint32_t)(!op->join.keys[part].nulls_match &&
                       prepared_column(prepared, op->inputs[side], column).may_be_null)
            << part;
    }
    return key;
}

static void keep(JoinColumns *columns, Side side, uint16_t place) {
    KeptColumns *kept = &columns->kept[side];
    size_t *width = &columns->pipeline.shapes[side].width;
    if (place != NO_PLACE && kept->offsets[place] == NO_PLACE) {
        kept->places[*width] = place;
        kept->offsets[place] = (uint16_t)(*width)++;
    }
}

/* A key of several columns is kept to be checked. The id comes last, as an array has no use for it
 * unless its rows are emitted alone. */
static void shape_table(JoinColumns *columns, Side side, ColumnFacts keys) {
    const RowKey *key = &columns->keys[side];
    BuildShape *shape = &columns->pipeline.shapes[side];
    Semantics semantics = semantics_of(columns->join->type, &(TableFacts){0});
    bool is_reported = semantics.reported_rows[side] != REPORT_NONE;
    bool makes_ids = false;
    memset(columns->kept[side].offsets, 0xff, sizeof columns->kept[side].offsets);
    for (const ColumnSource *source = columns->sources; source < columns->sources + columns->width;
         source++) {
        keep(columns, side,
             source->is_id ? NO_PLACE : built_on(columns, *source, side).places[side]);
        makes_ids |= source->is_id && semantics.emits_pairs;
    }
    for (size_t part = 0; key->count > 1 && part < key->count; part++) {
        keep(columns, side, key->places[part]);
    }
    keep(columns, side, is_reported ? key->id : NO_PLACE);
    shape->array_width = shape->width;
    keep(columns, side, makes_ids ? key->id : NO_PLACE);

    shape->keeps_repeats = semantics.emits_pairs || is_reported || key->count > 1;
    shape->is_marked = is_reported;
    shape->first_key = (uint64_t)keys.range.least;
    bool has_range = key->count == 1 && !(keys.may_be_null && columns->join->keys->nulls_match);
    shape->key_range = has_range ? (uint64_t)keys.range.most - shape->first_key + 1 : 0;
}

JoinColumns *join_columns_open(QueryExecution *run, size_t number) {
    const Operator *op = &run->query->operators[number];
    const Columns *made = &run->prepared->operators[number].handed;
    JoinColumns *columns = execution_take(run, sizeof *columns);
    *columns = (JoinColumns){&op->join, made->count,
                             .keys = {key_of(run, number, LEFT), key_of(run, number, RIGHT)},
                             .buffers = stream_buffers_open(run, made->count)};
    for (size_t i = 0; i < made->count; i++) {
        columns->sources[i] = source_of(run->prepared, number, made->items[i]);
    }
    for (Side side = LEFT; side < SIDES; side++) {
        shape_table(columns, side,
                    prepared_column(run->prepared, op->inputs[side], op->join.keys->columns[side]));
    }
    return columns;
}

void join_columns_build_on(JoinColumns *columns, Side side) {
    columns->build_side = side;
    for (size_t i = 0; i < columns->width; i++) {
        columns->sources[i] = built_on(columns, columns->sources[i], side);
    }
}

static void read_table(const uint64_t *refs, size_t count, size_t offset, const Word *padding,
                       Word *restrict words) {
    if (!padding) {
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++) {
            words[i] = ((const Word *)tuple_at(refs[i]))[offset];
        }
        return;
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t is_there = -(uint64_t)(refs[i] != NO_ROW);
        uint64_t address =
            ((refs[i] + offset * sizeof(Word)) & is_there) | ((uintptr_t)padding & ~is_there);
        words[i] = *(const Word *)tuple_at(address);
    }
}

/* Returns the words, which are in `space` unless they could stay where they are. */
static const Word *read_column(const JoinColumns *columns, const JoinSide *halves,
                               const ColumnSource *source, Side side, size_t count, Word *space) {
    JoinSide half = halves[side];
    uint16_t place = source->places[side];
    if (half.vectors && !half.listed) {
        return half.vectors->columns[place];
    }
    if (half.vectors) {
        vector_gather(half.vectors->columns[place], half.listed, count, space);
    } else if (half.refs) {
        read_table(half.refs, count, columns->kept[side].offsets[place],
                   join_pads(columns->join, side) ? &source->paddings[side] : NULL, space);
    } else {
        vector_fill(space, count, source->paddings[side]);
    }
    return space;
}

static const Word *ids_of_pairs(const JoinColumns *columns, const JoinSide *halves,
                                const ColumnSource *source, size_t count, Word *combined) {
    Vector space;
    const Word *left = read_column(columns, halves, source, LEFT, count, space);
    const Word *right = read_column(columns, halves, source, RIGHT, count, combined);
    for (size_t i = 0; i < count; i++) {
        combined[i] = made_id(hash_mix(hash_mix((uint64_t)left[i]) + (uint64_t)right[i]));
    }
    return combined;
}

/* The side that a column is read from; SIDES if both. */
static Side side_read(const JoinColumns *columns, const JoinSide *halves,
                      const ColumnSource *source, bool has_repeats) {
    Side probe_side = other_side(columns->build_side);
    if (source->is_id && !has_repeats) {
        return halves[probe_side].vectors ? probe_side : columns->build_side;
    }
    return source->places[LEFT] == NO_PLACE    ? RIGHT
           : source->places[RIGHT] == NO_PLACE ? LEFT
                                               : SIDES;
}

Vectors join_columns_make(const JoinColumns *columns, const JoinSide halves[SIDES], size_t count,
                          bool has_repeats) {
    const VectorBuffer *buffer = &columns->buffers[omp_get_thread_num()];
    for (size_t i = 0; count && i < columns->width; i++) {
        const ColumnSource *source = &columns->sources[i];
        Side side = side_read(columns, halves, source, has_repeats);
        buffer->columns[i] =
            side == SIDES ? ids_of_pairs(columns, halves, source, count, buffer->vectors[i])
                          : read_column(columns, halves, source, side, count, buffer->vectors[i]);
    }
    return (Vectors){buffer->columns, count};
}
