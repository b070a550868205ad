#include "mpi/query/stream_table.h"

#include "kernels/base/numbers.h"

#include <omp.h>

/* A sample that estimates a node's rows has this many, which gives them to about 2%. No sample is
 * over 1/16 of a pipeline's source, unless a node has only a few thousand rows of it. */
enum { COUNTED_PER_NODE = 2048, LEAST_COUNTED = 16384, CHEAP_STRIDE = 16, FEW_DRAWS = 1024 };

typedef struct {
    TableStream interface;
    VectorStream *stream;
    const RowKey *key;
    RowConsumer consumer;
    ThreadCount *keyed, *nulls;
} KeyStream;

static void push_sample(KeyStream *keys, Push push) {
    QueryExecution *run = keys->stream->run;
    push.purpose = PUSH_SAMPLE;
    meter_enter_all(&run->meter, run->meter.phase == PHASE_FILTER ? PHASE_FILTER : PHASE_DETECT);
    keys->stream->push(keys->stream, push);
}

static void take_keys(void *context, Vectors vectors) {
    const KeyStream *stream = context;
    uint64_t space[VECTOR_ROWS];
    bool is_null[VECTOR_ROWS];
    const uint64_t *keys = row_key_values(stream->key, vectors, space);
    bool has_nulls = row_key_nulls(stream->key, vectors, is_null);
    for (size_t first = 0; first < vectors.count; first += BATCH_ROWS) {
        LINE_ALIGNED Row rows[BATCH_ROOM];
        Batch batch = row_key_batch(stream->key, vectors, keys, first, rows);
        size_t keyed = has_nulls ? 0 : batch.count;
        for (size_t i = 0; has_nulls && i < batch.count; i++) {
            rows[keyed] = rows[i];
            keyed += !is_null[first + i];
        }
        stream->consumer.take(stream->consumer.context, batch_of(rows, keyed));
    }
}

static void sample_keys(const TableStream *interface, uint32_t shard, uint64_t stride,
                        uint64_t salt, RowConsumer consumer) {
    KeyStream *keys = (KeyStream *)interface;
    keys->consumer = consumer;
    push_sample(keys, (Push){{take_keys, keys}, .stride = stride, .salt = salt, .node = shard});
}

static void count_keys(void *context, Vectors vectors) {
    const KeyStream *keys = context;
    bool is_null[VECTOR_ROWS];
    size_t nulls = row_key_nulls(keys->key, vectors, is_null);
    keys->nulls[omp_get_thread_num()].count += nulls;
    keys->keyed[omp_get_thread_num()].count += vectors.count - nulls;
}

/* The number of stored rows is known, so of those only the share of NULLs is estimated. */
static Shard count_shard(KeyStream *keys, uint32_t node, size_t payload_bytes) {
    const VectorStream *stream = keys->stream;
    uint64_t stride = keys->interface.counted_stride;
    if (!stream->stored_rows || keys->key->null_parts) {
        push_sample(keys, (Push){{count_keys, keys},
                                 .stride = stride,
                                 .salt = stream->run->spec.seed,
                                 .node = node});
    }
    uint64_t nulls = thread_counts_take(stream->run, keys->nulls) * stride;
    uint64_t rows = thread_counts_take(stream->run, keys->keyed) * stride + nulls;
    if (stream->stored_rows) {
        double share = (double)nulls / (double)max_u64(rows, 1);
        rows = stream->stored_rows[node];
        nulls = stride > 1 ? (uint64_t)(share * (double)rows) : nulls;
    }
    return (Shard){{.count = rows - nulls, .payload_bytes = (rows - nulls) * payload_bytes},
                   {.count = nulls, .payload_bytes = nulls * payload_bytes},
                   keys->key->count > 1 ? nulls : 0};
}

Table stream_table_open(const QueryExecution *run, const RowKey *key, size_t width,
                        bool is_replicated) {
    size_t row_bytes = max_u64(width * sizeof(Word), sizeof(Row));
    return (Table){.storage = is_replicated ? STORED_REPLICATED : STORED_BY_COLUMN,
                   .distribution = {.placement = {column_hash_function(key->hash, key->count),
                                                  run->nodes, NULL},
                                    .is_replicated = is_replicated},
                   .format.most_payload_bytes = (uint32_t)(row_bytes - sizeof(Row)),
                   .nodes = run->nodes,
                   .first_node = (uint32_t)run->cluster->rank,
                   .shard_count = is_replicated ? 1 : run->node_count};
}

Table stream_table(VectorStream *stream, const RowKey *key, size_t width, bool counts_exactly) {
    QueryExecution *run = stream->run;
    uint64_t cheap = clamp_u64(stream->source_rows / run->nodes / FEW_DRAWS, 1, CHEAP_STRIDE);
    uint64_t draws = max_u64((uint64_t)run->nodes * COUNTED_PER_NODE, LEAST_COUNTED);
    bool is_exact = counts_exactly || (stream->stored_rows && !key->null_parts);
    KeyStream *keys = execution_take(run, sizeof *keys);
    *keys = (KeyStream){{sample_keys, stream->stored_rows ? 1 : cheap,
                         is_exact ? 1 : max_u64(stream->source_rows / draws, cheap)},
                        stream,
                        key,
                        .keyed = thread_counts_open(run),
                        .nulls = thread_counts_open(run)};

    Table table = stream_table_open(run, key, width, stream->is_replicated);
    table.stream = &keys->interface;
    table.is_produced = !stream->stored_rows;
    table.shards = execution_take(run, table.shard_count * sizeof(Shard));
    for (uint32_t node = 0; node < table.shard_count; node++) {
        table.shards[node] = count_shard(keys, node, table.format.most_payload_bytes);
        table.total_rows += table.shards[node].keyed.count + table.shards[node].nulls.count;
    }
    if (stream->stored_rows) {
        table.total_rows = stream->source_rows;
    } else {
        cluster_sum(run->cluster, &table.total_rows, 1);
    }
    return table;
}

void stream_table_correct(Table *table, const uint64_t *node_rows, uint64_t total_rows) {
    for (uint32_t node = 0; node < table->shard_count; node++) {
        Shard *shard = &table->shards[node];
        shard->keyed.count = node_rows[node] - min_u64(shard->nulls.count, node_rows[node]);
        shard->keyed.payload_bytes = shard->keyed.count * table->format.most_payload_bytes;
    }
    table->total_rows = total_rows;
}
