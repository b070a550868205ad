/* Each thread fills a page of its own for each node, row by row. */
#include "mpi/query/stored_rows.h"

#include "kernels/base/numbers.h"
#include "mpi/query/pipeline.h"
#include "mpi/query/pricing.h"
#include "mpi/query/row_key.h"

#include <stdlib.h>

typedef struct RowPage {
    struct RowPage *earlier; /* of the same thread and node */
    size_t rows;
    Word words[];
} RowPage;

typedef struct {
    _Alignas(64) Slabs slabs;
    RowPage **latest; /* per node */
    Word *lost_row;
} PageWriter;

struct StoredRows {
    VectorStream stream;
    bool is_for_prediction, is_everywhere;
    size_t page_rows;
    uint64_t planned_bytes;
    void *block; /* of the writers and the buffers */
    size_t block_bytes;
    PageWriter *writers;
    VectorBuffer *buffers;
    Push push;
    size_t first_page; /* of that push */
    /* Once the rows are all there: the pages in order of node, and where each node's start. */
    LIST(RowPage *) pages;
    uint64_t *starts, *node_rows;
};

StoredRows *stored_rows_open(QueryExecution *run, size_t width, bool is_for_prediction) {
    size_t threads = execution_threads(run);
    size_t share = round_up(run->node_count * sizeof(RowPage *) + width * sizeof(Word), 64);
    size_t page_bytes =
        clamp_u64(run->pool->range.capacity / 256 / threads / run->node_count, 256, 16 * KIB);
    size_t buffer_bytes = stream_buffers_bytes(run, width);
    size_t bytes = buffer_bytes + threads * (sizeof(PageWriter) + share);
    char *block = execution_borrow(run, bytes);
    StoredRows *stored = memory_new(1, sizeof *stored);
    *stored = (StoredRows){{run, .width = width},
                           is_for_prediction,
                           false,
                           clamp_u64(page_bytes / sizeof(Word) / max_u64(width, 1), 4, VECTOR_ROWS),
                           .block = block,
                           .block_bytes = bytes,
                           .writers = (PageWriter *)(block + buffer_bytes),
                           .buffers = stream_buffers_in(run, width, block)};
    char *shares = memset(stored->writers + threads, 0, threads * share);
    for (size_t thread = 0; thread < threads; thread++) {
        RowPage **latest = (RowPage **)(shares + thread * share);
        stored->writers[thread] = (PageWriter){slabs_open(run->pool, (int)threads), latest,
                                               (Word *)(latest + run->node_count)};
    }
    return stored;
}

/* The node's page, with room for a row; NULL if the pool refuses. */
static RowPage *page_with_room(const StoredRows *stored, PageWriter *writer, uint32_t node) {
    RowPage *page = writer->latest[node];
    if (page && page->rows < stored->page_rows) {
        return page;
    }
    /* After a refusal, what is asked for tells how much was missing. */
    size_t rows = writer->slabs.was_refused ? 1 : stored->page_rows;
    page = slabs_take(&writer->slabs,
                      sizeof(RowPage) * (rows > 1) + rows * stored->stream.width * sizeof(Word));
    if (page) {
        *page = (RowPage){writer->latest[node], 0};
        writer->latest[node] = page;
    }
    return page;
}

void stored_rows_add(StoredRows *stored, Vectors vectors, const uint32_t *listed,
                     const uint32_t *nodes, size_t count) {
    PageWriter *writer = &stored->writers[omp_get_thread_num()];
    size_t width = stored->stream.width;
    Word *places[VECTOR_ROWS];
    for (size_t i = 0; i < count; i++) {
        RowPage *page = page_with_room(stored, writer, nodes[i]);
        places[i] = page ? page->words + page->rows++ * width : writer->lost_row;
    }
    vectors_scatter(vectors, width, listed, count, places);
}

static void take_vectors(void *context, Vectors vectors) {
    StoredRows *stored = context;
    uint32_t listed[VECTOR_ROWS];
    uint32_t nodes[VECTOR_ROWS];
    vector_list_all(listed, vectors.count);
    for (uint32_t i = 0; i < vectors.count; i++) {
        nodes[i] = stored->stream.run->node;
    }
    stored_rows_add(stored, vectors, listed, nodes, vectors.count);
}

VectorConsumer stored_rows_consumer(StoredRows *stored) {
    return (VectorConsumer){take_vectors, stored};
}

void stored_rows_replicate(StoredRows *stored) {
    stored->is_everywhere = true;
}

/* The order of the rows depends on the threads, so a sample is chosen by their words. */
static Vectors sample_of(const StoredRows *stored, Vectors vectors, const VectorBuffer *buffer) {
    uint64_t hashes[VECTOR_ROWS];
    uint32_t listed[VECTOR_ROWS];

    vectors_keys(vectors, NULL, stored->stream.width, 0, hashes);
    size_t count = 0;
    for (uint32_t i = 0; i < vectors.count; i++) {
        listed[count] = i;
        count += push_samples(&stored->push, hashes[i]);
    }
    for (size_t place = 0; place < stored->stream.width; place++) {
        for (size_t i = 0; i < count; i++) {
            buffer->vectors[place][i] = buffer->vectors[place][listed[i]];
        }
    }
    return (Vectors){vectors.columns, count};
}

static void push_page(const void *context, size_t index) {
    const StoredRows *stored = context;
    const RowPage *page = stored->pages.items[stored->first_page + index];
    const VectorBuffer *buffer = &stored->buffers[omp_get_thread_num()];
    Vectors vectors = vectors_of_rows(page->words, stored->stream.width, page->rows, buffer);
    vectors_push(stored->push.consumer,
                 stored->push.stride > 1 ? sample_of(stored, vectors, buffer) : vectors);
}

static void push_stored(VectorStream *stream, Push push) {
    StoredRows *stored = (StoredRows *)stream;
    stored->push = push;
    stored->first_page = stored->is_everywhere ? 0 : stored->starts[push.node];
    size_t pages = stored->is_everywhere ? stored->pages.count
                                         : stored->starts[push.node + 1] - stored->first_page;
    pipeline_run(stream->run, &push, (PipelineSource){pages, push_page, stored, "the stored rows"});
}

static void count_held(const StoredRows *stored, int64_t sign) {
    QueryExecution *run = stored->stream.run;
    for (uint32_t node = 0; !stored->is_for_prediction && node < run->node_count; node++) {
        execution_predict_held(
            run, node,
            sign * (int64_t)(stored->node_rows[node] * stored->stream.width * sizeof(Word)));
    }
}

static void close_stored(VectorStream *stream) {
    StoredRows *stored = (StoredRows *)stream;
    QueryExecution *run = stream->run;
    execution_note_memory(run);
    count_held(stored, -1);
    run->planned_bytes -= stored->planned_bytes;
    for (size_t thread = 0; thread < execution_threads(run); thread++) {
        slabs_give_back(&stored->writers[thread].slabs);
    }
    execution_return(run, stored->block, stored->block_bytes);
    free(stored->pages.items);
    free(stored->starts);
    free(stored);
}

VectorStream *stored_rows_stream(StoredRows *stored) {
    QueryExecution *run = stored->stream.run;
    stored->starts = memory_new(2 * (size_t)run->node_count + 1, sizeof *stored->starts);
    stored->node_rows = stored->starts + run->node_count + 1;
    for (uint32_t node = 0; node < run->node_count; node++) {
        for (size_t thread = 0; thread < execution_threads(run); thread++) {
            for (RowPage *page = stored->writers[thread].latest[node]; page; page = page->earlier) {
                LIST_ADD(&stored->pages, page);
                stored->node_rows[node] += page->rows;
            }
        }
        stored->starts[node + 1] = stored->pages.count;
        double words = (double)(stored->node_rows[node] * stored->stream.width);
        pricing_note(run, node, STEP_KEEP_WORD, stored->is_for_prediction ? 0 : words);
    }
    count_held(stored, 1);
    stored->stream.push = push_stored;
    stored->stream.close = close_stored;
    stored->stream.stored_rows = stored->node_rows;
    return &stored->stream;
}

typedef struct {
    StoredRows *stored;
    uint64_t most_rows;
    atomic_uint_least64_t rows; /* of the node so far */
} CappedStore;

static void take_up_to_cap(void *context, Vectors vectors) {
    CappedStore *store = context;
    if (atomic_fetch_add(&store->rows, vectors.count) + vectors.count <= store->most_rows) {
        take_vectors(store->stored, vectors);
    }
}

static void push_again(VectorStream *stream, Push push) {
    push.purpose = push.purpose == PUSH_FIRST ? PUSH_AGAIN : push.purpose;
    stream->input->push(stream->input, push);
}

VectorStream *stream_stored_if_few(VectorStream *input, uint64_t most_rows, uint64_t *node_rows) {
    QueryExecution *run = input->run;
    StoredRows *stored = stored_rows_open(run, input->width, false);
    struct {
        uint64_t rows, full_nodes;
    } all = {0};
    for (uint32_t node = 0; node < run->node_count; node++) {
        CappedStore store = {stored, most_rows, 0};
        input->push(input, (Push){{take_up_to_cap, &store}, .stride = 1, .node = node});
        all.rows += node_rows[node] = store.rows;
        all.full_nodes += store.rows > most_rows;
    }
    meter_enter_all(&run->meter, PHASE_WAIT);
    cluster_sum(run->cluster, (uint64_t *)&all, sizeof all / sizeof(uint64_t));

    VectorStream *stream = stored_rows_stream(stored);
    if (all.full_nodes) {
        stream_close(stream);
        stream = execution_take(run, sizeof *stream);
        *stream = stream_after(input, push_again);
    } else {
        stream->layout = input->layout;
        stream->source_rows = all.rows;
        stored->planned_bytes = all.rows / run->nodes * stream->width * sizeof(Word);
        run->planned_bytes += stored->planned_bytes;
        stream_close(input);
    }
    stream->expected_rows = all.rows;
    return stream;
}

VectorStream *stream_stored(VectorStream *input) {
    uint64_t *node_rows = memory_new(input->run->node_count, sizeof *node_rows);
    VectorStream *stream = stream_stored_if_few(input, UINT64_MAX, node_rows);
    free(node_rows);
    return stream;
}

static int compare_rows(const void *a, const void *b, void *width) {
    return memcmp(*(Word *const *)a, *(Word *const *)b, *(const size_t *)width * sizeof(Word));
}

void stream_number_rows(VectorStream *stream, uint16_t id_place) {
    const StoredRows *stored = (StoredRows *)stream;
    uint64_t own_rows = 0;
    for (uint32_t node = 0; node < stream->run->node_count; node++) {
        own_rows += stored->node_rows[node];
    }
    Word **rows = execution_borrow(stream->run, own_rows * sizeof *rows);
    Word id = (Word)cluster_take_range(stream->run->cluster, own_rows, &(uint64_t){0});
    for (uint32_t node = 0; node < stream->run->node_count; node++) {
        size_t count = 0;
        for (size_t page = stored->starts[node]; page < stored->starts[node + 1]; page++) {
            for (size_t row = 0; row < stored->pages.items[page]->rows; row++) {
                rows[count++] = stored->pages.items[page]->words + row * stream->width;
            }
        }
        qsort_r(rows, count, sizeof *rows, compare_rows, &stream->width);
        for (size_t i = 0; i < count; i++) {
            rows[i][id_place] = ++id;
        }
    }
    execution_return(stream->run, rows, own_rows * sizeof *rows);
}

typedef struct {
    VectorStream stream;
    AllNodesFiller *fill;
    VectorStream *stored; /* from the first node's push to the last's */
} NodeByNode;

static void push_node(VectorStream *stream, Push push) {
    NodeByNode *nodes = (NodeByNode *)stream;
    if (push.node == 0) {
        StoredRows *stored = stored_rows_open(stream->run, stream->width, true);
        nodes->fill(stream->input, push, stored);
        nodes->stored = stored_rows_stream(stored);
    }
    push.stride = 1;
    nodes->stored->push(nodes->stored, push);
    if (push.node + 1 == stream->run->node_count) {
        stream_close(nodes->stored);
    }
}

VectorStream *stream_node_by_node(VectorStream *input, AllNodesFiller *fill) {
    NodeByNode *nodes = execution_take(input->run, sizeof *nodes);
    *nodes = (NodeByNode){stream_after(input, push_node), .fill = fill};
    return &nodes->stream;
}
