/* A scan copies nothing but a sample: its vectors point into the stored columns. */
#include "kernels/base/numbers.h"
#include "mpi/query/operators/operators.h"
#include "mpi/query/pipeline.h"
#include "mpi/query/pricing.h"
#include "mpi/query/row_key.h"

typedef struct {
    VectorStream stream;
    const BaseTable *table;
    uint16_t places[MAX_QUERY_COLUMNS]; /* of each column in the table; NO_PLACE for the id */
    uint64_t *first_ids;                /* per shard */
    VectorBuffer *buffers;
    Push push;
} ScanStream;

/* A sample's vector is drawn from so many rows that it is this full on average. */
enum { SAMPLED_VECTOR_ROWS = VECTOR_ROWS * 3 / 4 };

static void push_vector(const void *context, size_t index) {
    const ScanStream *scan = context;
    const BaseShard *shard = &scan->table->shards[scan->push.node];
    const VectorBuffer *buffer = &scan->buffers[omp_get_thread_num()];
    size_t first = index * VECTOR_ROWS;
    size_t count = min_u64(shard->rows - first, VECTOR_ROWS);
    Word first_id = (Word)(scan->first_ids[scan->push.node] + first);
    for (size_t place = 0; place < scan->stream.width; place++) {
        bool is_id = scan->places[place] == NO_PLACE;
        Word *ids = buffer->vectors[place];
        for (size_t i = 0; is_id && i < count; i++) {
            ids[i] = first_id + (Word)i;
        }
        buffer->columns[place] = is_id ? ids : shard->columns[scan->places[place]] + first;
    }
    vectors_push(scan->push.consumer, (Vectors){buffer->columns, count});
}

/* The gaps between the drawn rows are random, so that neighbours can be drawn together: an
 * aggregate learns from the sample how often groups repeat. */
static size_t draw_rows(const ScanStream *scan, size_t index, size_t *drawn) {
    const Push *push = &scan->push;
    uint64_t span = SAMPLED_VECTOR_ROWS * push->stride;
    uint64_t end = min_u64((index + 1) * span, scan->table->shards[push->node].rows);
    uint64_t salt = hash_seeded(push->salt, scan->first_ids[push->node] + index * span);
    size_t count = 0;
    for (uint64_t row = index * span + salt % (push->stride * 4 / 3);
         row < end && count < VECTOR_ROWS;
         row += 1 + hash_mix(salt + count) % (2 * push->stride - 1)) {
        drawn[count++] = row;
    }
    return count;
}

static void push_sampled_vector(const void *context, size_t index) {
    const ScanStream *scan = context;
    const BaseShard *shard = &scan->table->shards[scan->push.node];
    const VectorBuffer *buffer = &scan->buffers[omp_get_thread_num()];
    size_t drawn[VECTOR_ROWS];
    size_t count = draw_rows(scan, index, drawn);
    for (size_t place = 0; place < scan->stream.width; place++) {
        const Word *column =
            scan->places[place] == NO_PLACE ? NULL : shard->columns[scan->places[place]];
        for (size_t i = 0; i < count; i++) {
            buffer->vectors[place][i] =
                column ? column[drawn[i]] : (Word)(scan->first_ids[scan->push.node] + drawn[i]);
        }
        buffer->columns[place] = buffer->vectors[place];
    }
    vectors_push(scan->push.consumer, (Vectors){buffer->columns, count});
}

static void push_scan(VectorStream *stream, Push push) {
    ScanStream *scan = (ScanStream *)stream;
    uint64_t rows = stream->stored_rows[push.node];
    bool is_whole = push.stride == 1;
    scan->push = push;
    if (!is_whole) {
        pricing_note(stream->run, push.node, STEP_DRAW_WORD,
                     (double)(rows * stream->width) / (double)push.stride);
    }
    pipeline_run(stream->run, &push,
                 (PipelineSource){
                     divide_up(rows, is_whole ? VECTOR_ROWS : SAMPLED_VECTOR_ROWS * push.stride),
                     is_whole ? push_vector : push_sampled_vector, scan, scan->table->scan.name});
}

VectorStream *scan_open(QueryExecution *run, size_t number) {
    const PreparedOperator *prepared = &run->prepared->operators[number];
    const BaseTable *table = &run->prepared->tables[number];
    uint64_t *rows = execution_take(run, 2 * sizeof(uint64_t) * run->node_count);
    ScanStream *scan = execution_take(run, sizeof *scan);
    *scan = (ScanStream){{run, push_scan, .width = prepared->handed.count, table->total_rows,
                          table->total_rows, .stored_rows = rows,
                          table->scan.storage == STORED_REPLICATED},
                         table,
                         .first_ids = rows + run->node_count,
                         .buffers = stream_buffers_open(run, prepared->handed.count)};
    for (uint32_t shard = 0; shard < table->shard_count; shard++) {
        rows[shard] = table->shards[shard].rows;
        scan->first_ids[shard] =
            shard ? scan->first_ids[shard - 1] + rows[shard - 1] : prepared->first_id;
    }
    for (size_t place = 0; place < prepared->handed.count; place++) {
        Column column = prepared->handed.items[place];
        scan->places[place] =
            column == ID_COLUMN ? NO_PLACE : (uint16_t)columns_find(&table->scan.columns, column);
    }
    if (table->scan.storage == STORED_BY_COLUMN) {
        scan->stream.layout = layout_by(table->scan.stored_by.items, table->scan.stored_by.count,
                                        prepared->hash, NULL);
    }
    return &scan->stream;
}
