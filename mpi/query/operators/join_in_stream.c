/* On a single node no row can move, so there is nothing to sample or to plan, and only the
 * smaller input is materialised. The other streams past its hash table, and a chain of such
 * joins is one pass over the largest table. Where every row finds one partner, its columns are
 * not even copied. */
#include "kernels/base/numbers.h"
#include "kernels/join/dense_index.h"
#include "kernels/join/local_join.h"
#include "kernels/join/shared_table.h"
#include "mpi/query/heavy_values.h"
#include "mpi/query/operators/join.h"

typedef struct {
    VectorStream stream;
    JoinColumns *columns;
    Relation *built;
    VectorStream *input;
    Side side; /* that streams */
    Semantics semantics;

    DenseIndex index; /* one of these two */
    HashTable table;
    size_t table_bytes;
} StreamedJoin;

/* Rows of one side that are emitted without a partner. */
typedef struct {
    const StreamedJoin *join;
    Side side;
    const Vectors *vectors; /* of the side that streams */
} Origin;

static void push_refs(const StreamedJoin *join, const Vectors *vectors, const uint64_t *streamed,
                      const uint64_t *built, size_t count) {
    JoinSide halves[SIDES];
    halves[join->side] = (JoinSide){streamed, vectors};
    halves[other_side(join->side)] = (JoinSide){built, NULL};
    join_columns_push(join->columns, halves, count);
}

static void take_pairs(void *context, Pairs pairs) {
    const Origin *origin = context;
    Side side = origin->join->side;
    push_refs(origin->join, origin->vectors, pairs.refs[side], pairs.refs[other_side(side)],
              pairs.count);
}

static void take_lone_rows(void *context, Batch batch) {
    static const uint64_t NO_ROWS[BATCH_ROWS];
    const Origin *origin = context;
    uint64_t refs[BATCH_ROWS];
    for (size_t i = 0; i < batch.count; i++) {
        refs[i] = batch.rows[i].ref;
    }
    pairs_push((PairConsumer){take_pairs, context}, origin->side, refs, NO_ROWS, batch.count);
}

static void probe_hashed(void *context, Vectors vectors) {
    const StreamedJoin *join = context;
    const Packing *packing = &join->columns->packings[join->side];
    Origin origin = {join, join->side, &vectors};
    JoinOutput output = {.pairs = {join->semantics.emits_pairs ? take_pairs : NULL, &origin}};
    for (Side side = LEFT; side < SIDES; side++) {
        output.reporting[side] = (MatchReporting){join->semantics.reported_rows[side],
                                                  .consumer = {take_lone_rows, &origin}};
    }
    uint64_t keys[VECTOR_ROWS];
    vectors_keys(vectors, packing->keys, packing->key_count, join->stream.run->salt, keys);
    for (size_t first = 0; first < vectors.count; first += BATCH_ROWS) {
        Row rows[2][BATCH_ROOM]; /* keyed, and NULL */
        size_t counts[2] = {0};
        for (size_t i = first; i < min_u64(first + BATCH_ROWS, vectors.count); i++) {
            bool is_null = false;
            for (size_t part = 0; part < packing->key_count; part++) {
                is_null |= vectors.columns[packing->keys[part]][i] == NULL_WORD;
            }
            rows[0][counts[0]] = rows[1][counts[1]] = (Row){keys[i], i + 1};
            counts[0] += !is_null;
            counts[1] += is_null;
        }
        probe_batch(&join->table, &output, join->side, batch_of(rows[0], counts[0]));
        take_lone_rows(&origin,
                       batch_of(rows[1], counts[1] * join->semantics.keeps_nulls[join->side]));
    }
}

static void probe_dense(void *context, Vectors vectors) {
    const StreamedJoin *join = context;
    const Semantics *semantics = &join->semantics;
    const Word *keys = vectors.columns[join->columns->packings[join->side].keys[0]];
    uint64_t slots[VECTOR_ROWS];
    size_t found = dense_index_look_up(&join->index, keys, vectors.count, slots);
    bool keeps_matched =
        semantics->emits_pairs || semantics->reported_rows[join->side] == REPORT_MATCHED;
    bool keeps_unmatched = semantics->reported_rows[join->side] == REPORT_UNMATCHED;
    bool keeps_nulls = semantics->keeps_nulls[join->side];
    if (keeps_matched && (found == vectors.count || keeps_unmatched)) {
        push_refs(join, &vectors, NULL, slots, vectors.count);
        return;
    }
    uint64_t places[VECTOR_ROWS];
    size_t count = 0;
    for (size_t i = 0; i < vectors.count; i++) {
        uint64_t slot = slots[count] = slots[i];
        places[count] = i + 1;
        count += ((slot != NO_ROW) & keeps_matched) |
                 ((slot == NO_ROW) & keeps_unmatched & ((keys[i] != NULL_WORD) | keeps_nulls));
    }
    push_refs(join, &vectors, places, slots, count);
}

/* Emits the build rows that appear without a partner, once probing has finished. */
static void report_built_rows(const StreamedJoin *join) {
    Side side = other_side(join->side);
    const Shard *shard = &join->built->table.shards[0];
    Origin origin = {join, side, NULL};
    MatchReporting reporting = {join->semantics.reported_rows[side],
                                .consumer = {take_lone_rows, &origin}};
    Partition keyed =
        reporting.report == REPORT_NONE ? (Partition){0} : rows_in_batches(&shard->keyed);
    Partition nulls =
        join->semantics.keeps_nulls[side] ? rows_in_batches(&shard->nulls) : (Partition){0};
#pragma omp parallel for
    for (size_t index = 0; index < keyed.batches + nulls.batches; index++) {
        if (index < keyed.batches) {
            probe_report_built(&join->table, &reporting, &keyed, index);
        } else {
            take_lone_rows(&origin, partition_batch(&nulls, index - keyed.batches));
        }
    }
}

static void push_streamed(VectorStream *stream, uint32_t node, VectorConsumer consumer) {
    StreamedJoin *join = (StreamedJoin *)stream;
    QueryExecution *run = stream->run;
    size_t number = join->columns->number;
    join->columns->consumer = consumer;
    meter_enter_all(&run->meter, PHASE_PROBE);
    join->input->push(join->input, node,
                      (VectorConsumer){join->table_bytes ? probe_hashed : probe_dense, join});
    report_built_rows(join);
    Work *work = &query_work(run->result, number, node)->work;
    work->rows[other_side(join->side)] = join->built->table.total_rows;
    work->passes = 1;
    run->result->facts[number].input_rows = work->rows[LEFT] + work->rows[RIGHT];
    run->result->facts[number].build_side = other_side(join->side);
    relation_free(join->built, run);
    dense_index_free(&join->index, run->pool);
    pool_give(run->pool, join->table.buckets, join->table_bytes);
}

/* In an inner join the two keys are equal, and the one that streams need not be looked up. */
static void read_streamed_key(const StreamedJoin *join) {
    JoinColumns *columns = join->columns;
    Side built = other_side(join->side);
    for (ColumnSource *source = columns->sources; source < columns->sources + columns->width;
         source++) {
        if (columns->join->type == JOIN_INNER &&
            source->places[built] == columns->packings[built].keys[0]) {
            source->places[built] = NO_PLACE;
            source->places[join->side] = columns->packings[join->side].keys[0];
        }
    }
}

/* From then on the side's references are slots, which have only the columns that are read. */
static bool build_dense(StreamedJoin *join) {
    Side side = other_side(join->side);
    Packing *packing = &join->columns->packings[side];
    Packing in_slots = *packing;
    ColumnSource sources[MAX_QUERY_COLUMNS];
    memcpy(sources, join->columns->sources, sizeof sources);
    read_streamed_key(join);
    uint16_t offsets[MAX_QUERY_COLUMNS];
    uint16_t width = 0;
    for (size_t place = 0; place < packing->width; place++) {
        if (join_columns_read(join->columns, side, place)) {
            offsets[width] = packing->offsets[place];
            in_slots.offsets[place] = width++;
        }
    }
    bool is_built =
        packing->key_count == 1 && join->semantics.reported_rows[side] == REPORT_NONE &&
        dense_index_build(&join->index, join->stream.run->pool, join->built->rows,
                          join->built->keyed_rows, offsets, width, join->semantics.emits_pairs);
    if (is_built) {
        *packing = in_slots;
    } else {
        memcpy(join->columns->sources, sources,
               sizeof sources); /* the other side may have no tuples */
    }
    return is_built;
}

static bool build_hashed(StreamedJoin *join, uint64_t probe_rows) {
    QueryExecution *run = join->stream.run;
    Partition rows = rows_in_batches(&join->built->table.shards[0].keyed);
    size_t bytes = hash_table_bytes(rows.rows);
    bool is_quick = local_join_fan_out(&run->spec.machine, (JoinSize){rows.rows, 0},
                                       (JoinSize){probe_rows, 0}) == 1;
    void *space =
        is_quick && bytes <= pool_free_bytes(run->pool) / 2 ? pool_try(run->pool, bytes) : NULL;
    if (space) {
        join->table = shared_table_of(space, &rows, join->semantics.emits_pairs);
        join->table_bytes = bytes;
    }
    return space;
}

VectorStream *join_in_stream(JoinColumns *columns, Relation *built, Side build_side) {
    QueryExecution *run = columns->run;
    Side side = other_side(build_side);
    size_t input = run->query->operators[columns->number].inputs[side];
    if (columns->join->type == JOIN_NOT_IN && side == RIGHT) {
        return NULL; /* the result depends on the right input as a whole */
    }
    TableFacts facts = {.keyed_rows = built->keyed_rows, .null_rows = built->null_rows};
    StreamedJoin *join = execution_take(run, sizeof *join);
    *join = (StreamedJoin){{run, push_streamed, .width = columns->width},
                           columns,
                           built,
                           .side = side,
                           .semantics = join_checked_semantics(
                               columns->join, semantics_of(columns->join->type, &facts))};
    meter_enter_all(&run->meter, PHASE_BUILD);
    if (!build_dense(join) && !build_hashed(join, run->prepared->operators[input].expected_rows)) {
        return NULL;
    }
    const Packing *packing = &columns->packings[side];
    join->input = stream_counted(heavy_values_sample(operator_open(run, input), columns->number,
                                                     side, packing->keys, packing->key_count),
                                 columns->number, offsetof(Work, rows) + side * sizeof(uint64_t));
    return &join->stream;
}
