/* The ranks take a group of chunks each at a time. Their threads make a row of every line, the
 * dictionary makes the keys exact, and the rows go to their nodes: a histogram's as often as their
 * lines say.
 *
 * A row's payload is its key's values, unless the key is an integer, and then the carried ones,
 * with a zero byte between one value and the next. */
#include "datasets/load/steps.h"

#include "datasets/keys/key.h"
#include "datasets/load/chunk.h"
#include "kernels/base/heartbeat.h"
#include "kernels/base/messages.h"
#include "kernels/base/numbers.h"
#include "mpi/relation/store.h"

#include <inttypes.h>
#include <omp.h>
#include <stdlib.h>

/* Each thread has this many chunks in hand, so that their rows are still in a cache when stored. */
enum { CHUNKS_PER_THREAD = 1 };

/* What the rows of one chunk point to. */
typedef struct {
    Text tuples, spellings;
    size_t first_line;
} ChunkBuffers;

typedef struct {
    const Cluster *cluster;
    const KeyShape *shape;
    Side side;
    Spool *spool;
    Table *table;
    const TableStorage *placing;
    bool weighs; /* a histogram's line becomes one row, with a weight */

    /* The lines in hand. Until they are stored, a row's weight is its line's count. */
    NewRow *lines;
    Lookup *lookups;
    size_t count, capacity;
    ChunkBuffers *buffers;
    size_t buffer_count;
} Encoder;

static Row write_tuple(const Encoder *encoder, const SpooledRow *line, uint64_t key, Text *tuples) {
    Tuple *tuple = (Tuple *)(tuples->data + tuples->length);
    char *payload = (char *)tuple->payload;
    size_t length = 0;
    for (size_t part = 0; !encoder->shape->is_integer && part < encoder->shape->parts; part++) {
        bytes_copy(payload + length, line->values[part].text.data, line->values[part].text.length);
        length += line->values[part].text.length;
        payload[length++] = '\0';
    }
    if (line->carried.data) {
        bytes_copy(payload + length, line->carried.data, line->carried.length);
        length += line->carried.length + 1;
    }
    memset(payload + --length, 0, sizeof(uint64_t));
    *tuple = (Tuple){key, tuple_header(line->id, length)};
    tuples->length += tuple_bytes(tuple);
    return tuple_row(tuple);
}

static uint32_t node_of_line(const Encoder *encoder, const SpooledRow *line, uint64_t key,
                             Text *scratch) {
    const TableStorage *placing = encoder->placing;
    const DatabaseChoice *database = encoder->shape->database;
    if (!placing->count) {
        return placing->labels ? node_labels_node(placing->labels, line->label)
                               : store_node_of(encoder->table, key, line->id);
    }
    KeyParts parts = {0};
    Datum stored[MAX_KEY_PARTS];
    for (size_t part = 0; part < placing->count; part++) {
        const Value *value = &line->values[placing->first + part];
        uint64_t own = key_of_value(&placing->readings[part], value, scratch, &(Span){0});
        key_parts_add(&parts, own, value->is_null);
        if (database) {
            stored[part] = stored_column_read(&placing->columns[part], value, own);
        }
    }
    uint32_t nodes = encoder->table->nodes;
    return database ? database_node(database, stored, placing->count, nodes)
                    : node_of_key(key_of_parts(parts), nodes);
}

/* A spelling's address is known only once its buffer has stopped growing. */
static void point_at_spellings(const Encoder *encoder, const ChunkBuffers *buffers, size_t end) {
    const char *at = buffers->spellings.data;
    for (size_t i = buffers->first_line; i < end; i++) {
        encoder->lookups[i].text.data = encoder->lines[i].is_null ? NULL : at;
        at += encoder->lookups[i].text.length;
    }
}

static void encode_chunk(const Encoder *encoder, ChunkGroup group, size_t index,
                         ChunkBuffers *buffers) {
    const KeyShape *shape = encoder->shape;
    const Chunk *chunk = &group.chunks[index];
    ChunkCursor cursor = chunk_open(encoder->spool, shape->readings[encoder->side], group, index);
    cursor.placing = encoder->placing->readings;
    cursor.omits_digits = shape->is_integer && !encoder->placing->count;
    bool has_tuples = encoder->table->format.has_tuples;
    ChunkBuffers own = *buffers;
    own.tuples.length = own.spellings.length = 0;
    own.tuples.data = memory_grow(
        own.tuples.data, &own.tuples.capacity,
        has_tuples ? chunk->written_bytes + (chunk->lines + 1) * tuple_bytes_for(1) : 0, 1);
    Text scratch = {0};
    size_t at = own.first_line;
    for (SpooledRow line = {0}; chunk_next_row(&cursor, &line); at++) {
        size_t spelled = own.spellings.length;
        uint64_t key =
            shape->is_integer
                ? key_of_value(cursor.readings, line.values, &scratch, &(Span){0})
                : key_shape_spell(shape, encoder->side, line.values, &scratch, &own.spellings);
        if (!shape->is_integer) {
            encoder->lookups[at] = (Lookup){key, {NULL, own.spellings.length - spelled}};
        }
        encoder->lines[at] = (NewRow){has_tuples ? write_tuple(encoder, &line, key, &own.tuples)
                                                 : (Row){key, line.id},
                                      cursor.facts->has_counts ? line.count : 0,
                                      node_of_line(encoder, &line, key, &scratch), line.is_null};
    }
    if (!shape->is_integer) {
        point_at_spellings(encoder, &own, at);
    }
    *buffers = own;
    free(scratch.data);
}

static void make_lines(Encoder *encoder, ChunkGroup group, size_t first, size_t count) {
    encoder->count = 0;
    for (size_t i = 0; i < count; i++) {
        encoder->buffers[i].first_line = encoder->count;
        encoder->count += group.chunks[first + i].lines;
    }
    encoder->lines =
        memory_grow(encoder->lines, &encoder->capacity, encoder->count, sizeof(NewRow));
    encoder->lookups = memory_resize(
        encoder->lookups, encoder->shape->is_integer ? 0 : encoder->capacity, sizeof(Lookup));
#pragma omp parallel for
    for (size_t i = 0; i < count; i++) {
        encode_chunk(encoder, group, first + i, &encoder->buffers[i]);
    }
}

static void make_keys_exact(const Encoder *encoder, Dataset *dataset) {
    double start = omp_get_wtime();
    dictionary_resolve(&dataset->dictionary, encoder->cluster, encoder->lookups, encoder->count);
#pragma omp parallel for
    for (size_t i = 0; i < encoder->count; i++) {
        Row *row = &encoder->lines[i].row;
        if (row->key != encoder->lookups[i].key) {
            row->key = ((Tuple *)tuple_at(row->ref))->key = encoder->lookups[i].key;
        }
    }
    dataset->encode_seconds += omp_get_wtime() - start;
}

/* Makes the next row of a histogram's line, and moves the line on. */
static NewRow take_row(const Encoder *encoder, NewRow *line, Text *tuples) {
    const Table *table = encoder->table;
    NewRow row = *line;
    uint64_t weight = encoder->weighs ? line->weight : 1;
    row.weight = encoder->weighs ? weight : 0;
    line->weight -= weight;
    if (table->storage != STORED_BY_COLUMN) {
        /* A weighted row has many ids. Where those decide, all such rows stay together, in order.
         */
        row.node =
            store_node_of(table, row.row.key, encoder->weighs ? 1 : table_row_id(table, row.row));
    }
    if (table->format.has_tuples) {
        Tuple *tuple = (Tuple *)tuple_at(line->row.ref);
        row.row = tuple_row(memcpy(tuples->data + tuples->length, tuple, tuple_bytes(tuple)));
        tuples->length += tuple_bytes(tuple);
        tuple->header += weight;
    } else {
        line->row.ref += weight;
    }
    return row;
}

static void store_histogram(const Encoder *encoder) {
    enum { SLICE_ROWS = 1 << 17, SLICE_TUPLE_BYTES = 4 << 20 };
    NewRow *rows = memory_resize(NULL, SLICE_ROWS, sizeof *rows);
    Text tuples = {
        .data = memory_resize(NULL, SLICE_TUPLE_BYTES + tuple_bytes_for(MAX_PAYLOAD_BYTES), 1)};
    size_t line = 0;
    for (uint64_t remains = true; remains; cluster_max(encoder->cluster, &remains, 1)) {
        size_t count = tuples.length = 0;
        while (line < encoder->count && count < SLICE_ROWS && tuples.length < SLICE_TUPLE_BYTES) {
            rows[count++] = take_row(encoder, &encoder->lines[line], &tuples);
            line += encoder->lines[line].weight == 0;
        }
        store_rows(encoder->cluster, encoder->table, rows, count);
        remains = line < encoder->count;
        heartbeat();
    }
    free(tuples.data);
    free(rows);
}

static void encode_group(Encoder *encoder, ChunkGroup group, Dataset *dataset) {
    uint64_t steps = divide_up(group.count, encoder->buffer_count);
    cluster_max(encoder->cluster, &steps, 1);
    for (size_t step = 0; step < steps; step++) {
        size_t first = min_u64(step * encoder->buffer_count, group.count);
        make_lines(encoder, group, first, min_u64(group.count - first, encoder->buffer_count));
        if (!encoder->shape->is_integer) {
            make_keys_exact(encoder, dataset);
        }
        if (encoder->spool->facts.has_counts) {
            store_histogram(encoder);
        } else {
            store_rows(encoder->cluster, encoder->table, encoder->lines, encoder->count);
        }
        heartbeat();
    }
}

static bool has_tuples(const SpoolFacts *facts, const KeyShape *shape) {
    return facts->has_carried || !shape->is_integer;
}

double encode_row_bytes(const SpoolFacts *facts, const KeyShape *shape) {
    enum { MEAN_PADDING = 4 };
    double tuple_bytes =
        sizeof(Tuple) + MEAN_PADDING + facts->written_bytes / (double)max_u64(facts->rows, 1);
    return sizeof(Row) + (has_tuples(facts, shape) ? tuple_bytes : 0);
}

static uint64_t rows_to_store(const Encoder *encoder) {
    return encoder->weighs ? encoder->spool->facts.lines : encoder->spool->facts.rows;
}

/* What a rank will hold of the table if it is stored evenly. */
static uint64_t bytes_for_table(const Encoder *encoder) {
    uint64_t holders =
        encoder->table->storage == STORED_REPLICATED ? 1 : (uint64_t)encoder->cluster->size;
    double bytes =
        (double)rows_to_store(encoder) * encode_row_bytes(&encoder->spool->facts, encoder->shape);
    return (uint64_t)(bytes / (double)holders < 0x1p62 ? bytes / (double)holders : 0x1p62);
}

/* Stops before the host runs out, as no one can tell beforehand how many texts are distinct. */
static Status check_memory(const Encoder *encoder, const Dataset *dataset, uint64_t expected,
                           uint64_t memory, Error *error) {
    const Shard *shard = &encoder->table->shards[0];
    /* With skewed storage one rank may use what its host has for all. */
    uint64_t held = (shard->keyed.count + shard->nulls.count) * sizeof(Row);
    for (size_t block = 0; block < encoder->table->block_count; block++) {
        held += encoder->table->blocks[block].used;
    }
    uint64_t needed = max_u64(expected, held / (uint64_t)encoder->cluster->host_size) +
                      2 * dictionary_bytes(&dataset->dictionary);
    if (needed > memory) {
        error_set(error, STATUS_NO_MEMORY,
                  "the tables do not fit in memory: they need over %" PRIu64
                  " MiB on each rank, which has %" PRIu64
                  " MiB. 'predict' takes a histogram of any size",
                  needed / MIB, memory / MIB);
    }
    return cluster_agree(encoder->cluster, error);
}

static void encoder_close(Encoder *encoder) {
    for (size_t i = 0; i < encoder->buffer_count; i++) {
        free(encoder->buffers[i].tuples.data);
        free(encoder->buffers[i].spellings.data);
    }
    free(encoder->buffers);
    free(encoder->lines);
    free(encoder->lookups);
}

Status encode_table(const Cluster *cluster, const LoadRules *rules, const TableStorage *placing,
                    bool weighs, Spool *spool, Side side, Dataset *dataset, uint64_t *held,
                    Error *error) {
    const SpoolFacts *facts = &spool->facts;
    RowFormat format = {.has_tuples = has_tuples(facts, &dataset->shape)};
    Table *table = &dataset->tables[side];
    *table = store_open(cluster, placing->storage, format, rules->nodes);
    table->distribution.placement.function = key_placement_function(&dataset->placement);
    table->total_rows = facts->rows;
    Encoder encoder = {cluster,
                       &dataset->shape,
                       side,
                       spool,
                       table,
                       placing,
                       .weighs = weighs && facts->has_counts,
                       .buffer_count = CHUNKS_PER_THREAD * (size_t)omp_get_max_threads()};
    encoder.buffers = memory_new(encoder.buffer_count, sizeof(ChunkBuffers));
    *held += bytes_for_table(&encoder);
    uint64_t steps = spool->groups.count;
    cluster_max(cluster, &steps, 1);
    for (size_t i = 0; i < steps && !check_memory(&encoder, dataset, *held, rules->memory, error);
         i++) {
        ChunkGroup *group = i < spool->groups.count ? &spool->groups.items[i] : &(ChunkGroup){0};
        progress("storing the %s table: %zu%%", side_name(side), (size_t)(100 * i / steps));
        store_expect(table, encoder.weighs ? 0 : facts->rows);
        encode_group(&encoder, *group, dataset);
        free(group->chunks);
        *group = (ChunkGroup){0};
    }
    store_close(cluster, table);
    encoder_close(&encoder);
    return error->status;
}
