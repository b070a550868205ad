/* A scan copies nothing: its vectors point into the stored columns. */
#include "kernels/base/heartbeat.h"
#include "kernels/base/numbers.h"
#include "mpi/query/operators/operators.h"

#include <omp.h>

typedef struct {
    VectorStream stream;
    const BaseTable *table;
    uint16_t places[MAX_QUERY_COLUMNS]; /* of each column in the table; NO_PLACE for the id */
    uint64_t next_id;
    bool is_in_order;
    VectorBuffer *buffers;
} ScanStream;

static void push_morsel(const ScanStream *scanner, const BaseShard *shard, size_t first, size_t end,
                        VectorConsumer consumer) {
    VectorBuffer *buffer = &scanner->buffers[omp_get_thread_num()];
    for (; first < end; first += VECTOR_ROWS) {
        size_t count = min_u64(end - first, VECTOR_ROWS);
        for (size_t place = 0; place < scanner->stream.width; place++) {
            bool is_id = scanner->places[place] == NO_PLACE;
            for (size_t i = 0; is_id && i < count; i++) {
                buffer->vectors[place][i] = (Word)(scanner->next_id + first + i);
            }
            buffer->columns[place] =
                is_id ? buffer->vectors[place] : shard->columns[scanner->places[place]] + first;
        }
        vectors_push(consumer, (Vectors){buffer->columns, count});
        heartbeat();
    }
}

static void push_scan(VectorStream *stream, uint32_t node, VectorConsumer consumer) {
    enum { MORSEL_ROWS = 128 * VECTOR_ROWS };
    ScanStream *scanner = (ScanStream *)stream;
    if (node >= scanner->table->shard_count) {
        return;
    }
    const BaseShard *shard = &scanner->table->shards[node];
    size_t threads = (size_t)stream->run->spec.machine.threads;
    size_t morsels = max_u64(shard->rows / MORSEL_ROWS, threads);
    if (scanner->is_in_order) {
#pragma omp parallel for schedule(static)
        for (size_t index = 0; index < threads; index++) {
            push_morsel(scanner, shard, share_start(shard->rows, index, threads),
                        share_start(shard->rows, index + 1, threads), consumer);
        }
    } else {
#pragma omp parallel for schedule(dynamic)
        for (size_t index = 0; index < morsels; index++) {
            push_morsel(scanner, shard, share_start(shard->rows, index, morsels),
                        share_start(shard->rows, index + 1, morsels), consumer);
        }
    }
    scanner->next_id += shard->rows;
}

VectorStream *scan_open(QueryExecution *run, size_t number) {
    const PreparedOperator *prepared = &run->prepared->operators[number];
    const BaseTable *table = &run->prepared->tables[number];
    ScanStream *scanner = execution_take(run, sizeof *scanner);
    *scanner =
        (ScanStream){{run, push_scan, prepared->made.count, .expected_rows = table->total_rows},
                     table,
                     .next_id = prepared->first_id,
                     .buffers = stream_buffers_open(run, prepared->made.count)};
    for (size_t place = 0; place < prepared->made.count; place++) {
        Column column = prepared->made.items[place];
        scanner->places[place] =
            column == ID_COLUMN ? NO_PLACE : (uint16_t)columns_find(&table->scan.columns, column);
    }
    if (table->scan.storage == STORED_BY_COLUMN) {
        scanner->stream.layout = layout_by(table->scan.stored_by.items, table->scan.stored_by.count,
                                           prepared->hash, NULL);
    }
    return &scanner->stream;
}

VectorStream *scan_open_in_order(QueryExecution *run, size_t number) {
    VectorStream *stream = scan_open(run, number);
    ((ScanStream *)stream)->is_in_order = true;
    return stream;
}
