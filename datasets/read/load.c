/* Once both files are spooled the key's type is known. The ranks then turn their chunks into rows
 * side by side, so that at each step lower ranks hold earlier rows. That keeps every node's rows in
 * order and makes a text's id the first row that has it. */
#include "datasets/read/load.h"

#include "datasets/read/matching.h"
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "mpi/relation/store.h"

#include <inttypes.h>
#include <omp.h>
#include <stdlib.h>

/* A prediction cuts a histogram into about this many rows at most, beyond one for each line. */
static const uint64_t MOST_UNWEIGHTED_ROWS = 32 * MIB;

/* A chunk that makes more rows, as a histogram's may, takes several batches. Rows then arrive out
 * of order, and the store sorts them. */
enum { BATCH_CAPACITY = 1 << 20 };

typedef struct {
    const Cluster *cluster;
    Dataset *dataset;
    Side side;
    Spool *spool;
    Table *table;
    uint64_t first_id; /* added to row ids to make the ids of texts */
    uint64_t weight;   /* of a row */
    NewRow *batch;
} Encoder;

static void note_key_types(Dataset *dataset) {
    static const char *const names[KINDS] = {"text", "numbers", "dates", "UUIDs", "truth values"};
    Text note = {0};
    text_printf(&note, "keys compare as");
    for (size_t part = 0; part < dataset->shape.parts; part++) {
        text_printf(&note, "%s %s", part ? "," : "",
                    names[dataset->shape.readings[LEFT][part].kind]);
    }
    words_add(&dataset->notes, span_of(note.data));
    free(note.data);
}

/* The keys of the chunk's rows that are not NULL; NULL if the rows hold their own keys. */
static uint64_t *look_up_keys(const Encoder *encoder, ChunkCursor cursor) {
    Dataset *dataset = encoder->dataset;
    if (dataset->shape.is_integer) {
        return NULL;
    }
    double start = omp_get_wtime();
    Lookups lookups = {0};
    Text text = {0};
    SpooledRow row;
    while (spool_next_row(&cursor, &row)) {
        if (!row.is_null) {
            text.length = 0;
            key_shape_spell(&dataset->shape, encoder->side, row.parts, &text);
            lookups_add(&lookups, encoder->cluster, (Span){text.data, text.length},
                        encoder->first_id + row.id);
        }
    }
    free(text.data);
    uint64_t *keys = dictionary_resolve(&dataset->dictionary, encoder->cluster, &lookups);
    dataset->encode_seconds += omp_get_wtime() - start;
    return keys;
}

/* A line of the file that is being turned into rows. */
typedef struct {
    ChunkCursor cursor;
    const uint64_t *next_key;
    SpooledRow line; /* its count and id move on as rows are made */
    uint64_t key;
    Text spelling;
} Expansion;

static bool next_line(Expansion *expansion) {
    if (!spool_next_row(&expansion->cursor, &expansion->line)) {
        return false;
    }
    int64_t value = 0;
    if (!expansion->line.is_null && !expansion->next_key) {
        reading_to_int64(expansion->cursor.readings, expansion->line.parts[0], &expansion->spelling,
                         &value);
    }
    expansion->key =
        !expansion->line.is_null && expansion->next_key ? *expansion->next_key++ : (uint64_t)value;
    return true;
}

static size_t fill_batch(const Encoder *encoder, Expansion *expansion) {
    SpooledRow *line = &expansion->line;
    size_t count = 0;
    while (count < BATCH_CAPACITY && (line->count > 0 || next_line(expansion))) {
        uint64_t weight = min_u64(line->count, encoder->weight);
        Row row = {line->is_null ? NULL_KEY : expansion->key, line->id};
        /* Weighted ids advance in steps, which round robin could fall in with. */
        uint64_t place = encoder->table->storage == STORED_IN_ORDER
                             ? line->id
                             : divide_up(line->id, encoder->weight);
        uint32_t node = encoder->spool->facts.has_nodes
                            ? line->node
                            : store_node_of(encoder->table, row.key, place);
        encoder->batch[count++] =
            (NewRow){row, encoder->weight > 1 ? weight : 0, node, line->is_null};
        line->id += weight;
        line->count -= weight;
    }
    return count;
}

static void encode_chunk(const Encoder *encoder, size_t index) {
    Expansion expansion = {
        .cursor =
            spool_chunk(encoder->spool, encoder->dataset->shape.readings[encoder->side], index)};
    uint64_t *keys = look_up_keys(encoder, expansion.cursor);
    expansion.next_key = keys;
    for (uint64_t most = BATCH_CAPACITY; most == BATCH_CAPACITY;) {
        most = fill_batch(encoder, &expansion);
        store_rows(encoder->cluster, encoder->table, encoder->batch, most);
        cluster_max(encoder->cluster, &most, 1);
    }
    free(keys);
    free(expansion.spelling.data);
    if (index < encoder->spool->chunk_count) {
        free(encoder->spool->chunks[index].data);
        encoder->spool->chunks[index].data = NULL;
    }
}

/* Stops before the host runs out, as no one can tell beforehand how many texts are distinct. */
static Status check_memory(const Encoder *encoder, uint64_t rows, uint64_t memory, Error *error) {
    const Table *table = encoder->table;
    uint64_t holders = table->storage == STORED_REPLICATED ? 1 : (uint64_t)encoder->cluster->size;
    /* With skewed storage one rank may use what its host has for all. */
    uint64_t held = (table->shards[0].keyed.count + table->shards[0].nulls.count) /
                    (uint64_t)encoder->cluster->host_size;
    uint64_t needed = max_u64(rows / holders, held) * sizeof(Row) +
                      2 * dictionary_bytes(&encoder->dataset->dictionary);
    if (needed > memory) {
        error_set(error, STATUS_NO_MEMORY,
                  "the tables do not fit in memory: they need over %" PRIu64
                  " MiB on each rank, which has %" PRIu64
                  " MiB. 'predict' takes a histogram of any size",
                  needed / MIB, memory / MIB);
    }
    return cluster_agree(encoder->cluster, error);
}

static Status encode_tables(const Cluster *cluster, const FileSide files[SIDES],
                            const LoadRules *rules, bool may_weigh, Spool spools[SIDES],
                            Dataset *dataset, Error *error) {
    uint64_t most_rows = max_u64(spools[LEFT].facts.rows, spools[RIGHT].facts.rows);
    Encoder encoder = {.cluster = cluster,
                       .dataset = dataset,
                       .batch = memory_new(min_u64(most_rows, BATCH_CAPACITY), sizeof(NewRow))};
    uint64_t rows = 0;
    for (Side side = LEFT; side < SIDES && error->status == STATUS_OK; side++) {
        const SpoolFacts *facts = &spools[side].facts;
        encoder.side = side;
        encoder.spool = &spools[side];
        encoder.table = &dataset->tables[side];
        encoder.weight = may_weigh && facts->has_counts
                             ? max_u64(divide_up(facts->rows, MOST_UNWEIGHTED_ROWS), 1)
                             : 1;
        *encoder.table =
            store_open(cluster, facts->is_stored_by_key ? STORED_BY_KEY : files[side].storage,
                       (RowFormat){0}, rules->nodes);
        encoder.table->total_rows = facts->rows;
        rows += facts->rows / encoder.weight;
        uint64_t steps = spools[side].chunk_count;
        cluster_max(cluster, &steps, 1);
        for (size_t index = 0;
             index < steps && check_memory(&encoder, rows, rules->memory, error) == STATUS_OK;
             index++) {
            encode_chunk(&encoder, index);
        }
        store_close(cluster, encoder.table);
        encoder.first_id += facts->rows;
    }
    free(encoder.batch);
    dataset->encode_seconds = cluster_slowest(cluster, dataset->encode_seconds);
    return error->status;
}

static size_t count_columns(const char *list) {
    Words columns = words_split(list);
    size_t count = columns.count;
    words_free(&columns);
    return count;
}

Status load_files(const Cluster *cluster, const FileSide files[SIDES], const LoadRules *rules,
                  bool may_weigh, Dataset *dataset, Error *error) {
    if (count_columns(files[LEFT].key) != count_columns(files[RIGHT].key)) {
        return error_set(error, STATUS_BAD_INPUT,
                         "--left-key has %zu column(s) and --right-key has %zu; they must pair up",
                         count_columns(files[LEFT].key), count_columns(files[RIGHT].key));
    }
    Spool spools[SIDES] = {0};
    for (Side side = LEFT; side < SIDES && error->status == STATUS_OK; side++) {
        spool_file(cluster, &files[side], side, rules, &spools[side], dataset, error);
    }
    if (error->status == STATUS_OK &&
        matching_choose(cluster, files, rules, spools, dataset, error) == STATUS_OK) {
        note_key_types(dataset);
        encode_tables(cluster, files, rules, may_weigh, spools, dataset, error);
    }
    spool_free(&spools[LEFT]);
    spool_free(&spools[RIGHT]);
    return error->status;
}
