/* Threads write tuples into slabs of their own as the rows come. Only then is their count known,
 * and a second pass lists them as Rows. */
#include "mpi/query/relation.h"

#include "kernels/base/heartbeat.h"
#include "kernels/base/list.h"
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "mpi/query/pricing.h"

#include <omp.h>
#include <stdlib.h>

enum { KEY_WORD, HEADER_WORD, PAYLOAD_WORD };

void packing_close(Packing *packing) {
    packing->words = PAYLOAD_WORD;
    for (size_t place = 0; place < packing->width; place++) {
        bool is_key = packing->key_count == 1 && place == packing->keys[0];
        packing->offsets[place] = is_key                 ? KEY_WORD
                                  : place == packing->id ? HEADER_WORD
                                                         : (uint16_t)packing->words++;
    }
}

/* Tuples of one node that lie end to end. */
typedef struct {
    Word *start;
    size_t rows, nulls;
    uint32_t node;
    Row *keyed_place, *null_place;
} TupleRun;

typedef struct {
    _Alignas(64) LIST(TupleRun) segments;
    uint64_t lost_rows;
} Writer;

typedef struct {
    Relation *relation;
    QueryExecution *run;
    Writer *writers;
} Collector;

static size_t count_nulls(const Packing *packing, Vectors vectors) {
    uint8_t is_null[VECTOR_ROWS] = {0};
    size_t nulls = 0;
    for (size_t part = 0; part < packing->key_count; part++) {
        const Word *words = vectors.columns[packing->keys[part]];
        for (size_t i = 0; i < vectors.count; i++) {
            nulls += (words[i] == NULL_WORD) & !is_null[i];
            is_null[i] |= words[i] == NULL_WORD;
        }
    }
    return nulls;
}

static void mark_keys(const Packing *packing, Vectors vectors, uint32_t nodes, uint64_t *keys) {
    for (size_t i = 0; i < vectors.count; i++) {
        Word words[LENGTH(packing->keys)];
        for (size_t part = 0; part < packing->key_count; part++) {
            words[part] = vectors.columns[packing->keys[part]][i];
        }
        keys[i] = column_hash_mark(packing->hash, words, keys[i], nodes);
    }
}

static void write_tuples(const Packing *packing, Vectors vectors, const QueryExecution *run,
                         Word *restrict tuples) {
    uint64_t keys[VECTOR_ROWS];
    size_t words = packing->words;
    uint64_t header = tuple_header(0, (words - PAYLOAD_WORD) * sizeof(Word));
    const Word *ids = packing->id == NO_PLACE ? NULL : vectors.columns[packing->id];
    vectors_keys(vectors, packing->keys, packing->key_count,
                 packing->sets_nulls_apart ? run->salt : 0, keys);
    if (column_hash_marks_keys(packing->hash, packing->key_count)) {
        mark_keys(packing, vectors, run->nodes, keys);
    }
    for (size_t i = 0; i < vectors.count; i++) {
        tuples[i * words + KEY_WORD] = (Word)keys[i];
        tuples[i * words + HEADER_WORD] = (Word)header | (ids ? ids[i] : 1);
    }
    for (size_t place = 0; place < packing->width; place++) {
        const Word *column = vectors.columns[place];
        size_t offset = packing->offsets[place];
        for (size_t i = 0; offset >= PAYLOAD_WORD && i < vectors.count; i++) {
            tuples[i * words + offset] = column[i];
        }
    }
}

static void take_vectors(void *context, Vectors vectors) {
    enum { MOST_SEGMENT_ROWS = 1 << 16 };
    const Collector *collector = context;
    const Packing *packing = &collector->relation->packing;
    int thread = omp_get_thread_num();
    Writer *writer = &collector->writers[thread];
    Word *tuples = slabs_take(&collector->relation->slabs[thread],
                              vectors.count * packing->words * sizeof(Word));
    if (!tuples) {
        writer->lost_rows += vectors.count;
        return;
    }
    write_tuples(packing, vectors, collector->run, tuples);
    TupleRun *last =
        writer->segments.count ? &writer->segments.items[writer->segments.count - 1] : NULL;
    if (!last || last->start + last->rows * packing->words != tuples ||
        last->node != collector->run->node || last->rows >= MOST_SEGMENT_ROWS) {
        LIST_ADD(&writer->segments, (TupleRun){tuples, .node = collector->run->node});
        last = &writer->segments.items[writer->segments.count - 1];
    }
    last->rows += vectors.count;
    last->nulls += packing->sets_nulls_apart ? count_nulls(packing, vectors) : 0;
}

static bool has_null_key(const Packing *packing, const Word *tuple) {
    bool has_null = false;
    for (size_t part = 0; part < packing->key_count; part++) {
        has_null |= tuple[packing->offsets[packing->keys[part]]] == NULL_WORD;
    }
    return has_null;
}

static void list_rows(const Packing *packing, TupleRun segment) {
    size_t words = packing->words;
    bool is_narrow = packing->is_narrow;
    for (const Word *at = segment.start; at < segment.start + segment.rows * words; at += words) {
        const Tuple *tuple = (const Tuple *)at;
        Row *row = segment.nulls && has_null_key(packing, at) ? segment.null_place++
                                                              : segment.keyed_place++;
        *row = (Row){tuple->key, is_narrow ? tuple_id(tuple) : (uintptr_t)tuple};
    }
    heartbeat();
}

/* Joins the writers' segments, in order of thread. */
static Writer gather_segments(const Collector *collector) {
    Writer all = {0};
    for (int thread = 0; thread < collector->run->spec.machine.threads; thread++) {
        const Writer *writer = &collector->writers[thread];
        for (size_t i = 0; i < writer->segments.count; i++) {
            LIST_ADD(&all.segments, writer->segments.items[i]);
        }
        all.lost_rows += writer->lost_rows;
        free(writer->segments.items);
    }
    return all;
}

/* Gives each shard, and then each segment, its part of the rows. */
static void lay_out(Relation *relation, const Writer *all) {
    Shard *shards = relation->table.shards;
    for (const TupleRun *segment = all->segments.items;
         segment < all->segments.items + all->segments.count; segment++) {
        shards[segment->node].keyed.capacity += segment->rows - segment->nulls;
        shards[segment->node].nulls.capacity += segment->nulls;
    }
    Row *next[] = {relation->rows, relation->rows + relation->keyed_rows};
    for (Shard *shard = shards; shard < shards + relation->table.shard_count; shard++) {
        Rows *kinds[] = {&shard->keyed, &shard->nulls};
        for (size_t kind = 0; kind < LENGTH(kinds); kind++) {
            kinds[kind]->rows = next[kind];
            kinds[kind]->payload_bytes =
                kinds[kind]->capacity * relation->table.format.most_payload_bytes;
            next[kind] += kinds[kind]->capacity;
        }
        shard->partly_null_rows = relation->packing.key_count > 1 ? shard->nulls.capacity : 0;
    }
    for (TupleRun *segment = all->segments.items;
         segment < all->segments.items + all->segments.count; segment++) {
        Shard *shard = &shards[segment->node];
        segment->keyed_place = shard->keyed.rows + shard->keyed.count;
        segment->null_place = shard->nulls.rows + shard->nulls.count;
        shard->keyed.count += segment->rows - segment->nulls;
        shard->nulls.count += segment->nulls;
    }
}

static void list_all_rows(Relation *relation, const Writer *all) {
    for (size_t i = 0; i < all->segments.count; i++) {
        relation->keyed_rows += all->segments.items[i].rows - all->segments.items[i].nulls;
        relation->null_rows += all->segments.items[i].nulls;
    }
    uint64_t rows = relation->keyed_rows + relation->null_rows + all->lost_rows;
    relation->rows = pool_take(relation->pool, rows * sizeof(Row));
    if (!relation->rows) {
        relation->keyed_rows = relation->null_rows = 0;
        return;
    }
    lay_out(relation, all);
#pragma omp parallel for schedule(dynamic)
    for (size_t i = 0; i < all->segments.count; i++) {
        list_rows(&relation->packing, all->segments.items[i]);
    }
}

Table relation_open_table(QueryExecution *run, const Packing *packing, bool is_replicated) {
    Table table = {
        .storage = is_replicated ? STORED_REPLICATED : STORED_BY_COLUMN,
        .distribution = {.placement = {column_hash_function(packing->hash, packing->key_count),
                                       run->nodes, NULL},
                         .is_replicated = is_replicated},
        .nodes = run->nodes,
        .first_node = (uint32_t)run->cluster->rank,
        .shard_count = is_replicated ? 1 : run->node_count,
        .is_unordered = true};
    if (!packing->is_narrow) {
        table.format =
            (RowFormat){true, (uint32_t)((packing->words - PAYLOAD_WORD) * sizeof(Word))};
    }
    return table;
}

static void give_back_tuples(Relation *relation, const QueryExecution *run) {
    for (int thread = 0; thread < run->spec.machine.threads; thread++) {
        slabs_give_back(&relation->slabs[thread]);
    }
}

/* In a prediction one pool has the rows of all nodes, so each node's are counted apart. */
static void count_held(const Relation *relation, QueryExecution *run, int64_t sign) {
    const Packing *packing = &relation->packing;
    for (uint32_t node = 0; run->held_bytes && node < relation->table.shard_count; node++) {
        const Shard *shard = &relation->table.shards[node];
        run->held_bytes[node] += (uint64_t)sign * (shard->keyed.count + shard->nulls.count) *
                                 (packing->is_narrow ? sizeof(Row) : packing_row_bytes(packing));
        execution_predict_memory(run, node, 0, 0);
    }
}

void relation_note_freed(const Relation *relation, QueryExecution *run) {
    count_held(relation, run, -1);
}

void relation_note_kept(const Relation *relation, QueryExecution *run) {
    count_held(relation, run, 1);
    for (uint32_t node = 0; node < relation->table.shard_count; node++) {
        const Shard *shard = &relation->table.shards[node];
        size_t bytes =
            (shard->keyed.count + shard->nulls.count) * packing_row_bytes(&relation->packing);
        pricing_note(run, node, STEP_KEEP_WORD, (double)bytes / sizeof(Word));
    }
}

Relation *relation_collect(VectorStream *stream, const Packing *packing, bool is_replicated) {
    QueryExecution *run = stream->run;
    size_t threads = (size_t)run->spec.machine.threads;
    Relation *relation = execution_take(run, sizeof *relation);
    *relation =
        (Relation){relation_open_table(run, packing, is_replicated), *packing, stream->layout,
                   .pool = run->pool, .slabs = execution_take(run, threads * sizeof(Slabs))};
    relation->table.shards = execution_take(run, relation->table.shard_count * sizeof(Shard));
    for (size_t thread = 0; thread < threads; thread++) {
        relation->slabs[thread] = slabs_open(run->pool, (int)threads);
    }
    Collector collector = {relation, run, execution_take(run, threads * sizeof(Writer))};
    stream_drain(stream, (VectorConsumer){take_vectors, &collector});
    meter_enter_all(&run->meter, PHASE_PARTITION);
    Writer all = gather_segments(&collector);
    list_all_rows(relation, &all);
    free(all.segments.items);
    execution_note_memory(run);
    if (packing->is_narrow) {
        give_back_tuples(relation, run);
    }
    relation_note_kept(relation, run);
    relation->table.total_rows = relation->keyed_rows + relation->null_rows;
    meter_enter_all(&run->meter, PHASE_WAIT);
    if (!is_replicated) {
        cluster_sum(run->cluster, &relation->table.total_rows, 1);
    }
    return relation;
}

void relation_free(Relation *relation, QueryExecution *run) {
    if (relation->pool == run->pool) {
        execution_note_memory(run);
        relation_note_freed(relation, run);
        give_back_tuples(relation, run);
        pool_give(run->pool, relation->rows,
                  (relation->keyed_rows + relation->null_rows) * sizeof(Row));
    }
}

static int compare_ids(const void *a, const void *b, void *table) {
    uint64_t first = table_row_id(table, *(const Row *)a);
    uint64_t second = table_row_id(table, *(const Row *)b);
    return (first > second) - (first < second);
}

/* Returns the last id that it gave. */
static uint64_t number_rows(Table *table, const Rows *rows, uint64_t id) {
    qsort_r(rows->rows, rows->count, sizeof(Row), compare_ids, table);
    for (Row *row = rows->rows; row < rows->rows + rows->count; row++) {
        if (table->format.has_tuples) {
            ((Tuple *)tuple_at(row->ref))->header =
                tuple_header(++id, table->format.most_payload_bytes);
        } else {
            row->ref = ++id;
        }
    }
    return id;
}

void relation_number_rows(Relation *relation, const Cluster *cluster) {
    Table *table = &relation->table;
    if (!table->is_unordered) {
        return;
    }
    uint64_t id = base_table_rows_before(cluster, relation->keyed_rows + relation->null_rows);
    for (uint32_t shard = 0; shard < table->shard_count; shard++) {
        id = number_rows(table, &table->shards[shard].keyed, id);
        id = number_rows(table, &table->shards[shard].nulls, id);
    }
}
