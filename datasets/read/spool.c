/* A chunk is the id of its first row, and then for each row: its KeyState, its count and its
 * node if the file gives them, and the parts of a key that is not NULL, each ended by a zero. In a
 * key that may be NULL, a NullWord precedes each part.
 */
#include "datasets/read/spool.h"

#include "datasets/keys/number.h"
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Large enough to get huge pages. */
enum { CHUNK_BYTES = 4 << 20, NO_MORE_CHUNKS = -1 };

typedef enum { KEY_PRESENT, KEY_NULL, KEY_MAY_BE_NULL } KeyState;

typedef struct {
    int8_t number;
    bool quoted;
} NullWord;

typedef struct {
    const Cluster *cluster;
    const FileSide *request;
    const LoadRules *rules;
    Spool *spool;
    TableFile file;
    size_t
        columns[2 * MAX_KEY_PARTS + 1]; /* the key, then those that place the row, then the count */
    size_t column_count, placing_count;
    Text chunk;
    Text *first_key;
    uint64_t chunks_sent, bytes_sent;
} Spooler;

/* Takes `chunk` from the first rank to `holder`. Returns false for NO_MORE_CHUNKS. Collective. */
static bool pass_chunk(const Cluster *cluster, Spool *spool, int holder, const Text *chunk) {
    cluster_rest(cluster);
    cluster_broadcast(cluster, &holder, sizeof holder, 0);
    if (holder == NO_MORE_CHUNKS) {
        return false;
    }
    size_t *sizes = memory_new((size_t)cluster->size, sizeof *sizes);
    sizes[holder] = chunk->length;
    Bytes arrived = cluster_shuffle(cluster, chunk->data, 1, sizes, NULL);
    free(sizes);
    if (cluster->rank != holder) {
        free(arrived.data);
        return true;
    }
    spool->chunks =
        memory_grow(spool->chunks, &spool->capacity, spool->chunk_count + 1, sizeof(Bytes));
    spool->chunks[spool->chunk_count++] = arrived;
    return true;
}

static Status send_chunk(Spooler *spooler, Error *error) {
    uint64_t ranks = (uint64_t)spooler->cluster->size;
    pass_chunk(spooler->cluster, spooler->spool, (int)(spooler->chunks_sent++ % ranks),
               &spooler->chunk);
    spooler->bytes_sent += spooler->chunk.length;
    spooler->chunk.length = 0;
    spooler->rules->progress("reading %s: line %" PRIu64, spooler->file.source.name,
                             spooler->file.line);
    uint64_t needed = (spooler->bytes_sent + spooler->file.rows * sizeof(Row)) / ranks;
    if (needed > spooler->rules->memory) {
        error_set(error, STATUS_NO_MEMORY,
                  "%s does not fit in memory: its first %" PRIu64 " rows need %" PRIu64
                  " MiB on each rank. Use more hosts, or a histogram with --count-column",
                  spooler->file.name, spooler->file.rows, needed / MIB);
    }
    return error->status;
}

static Status place_row(Spooler *spooler, const Value *values, uint32_t *node, Error *error) {
    uint32_t nodes = spooler->rules->nodes;
    if (spooler->request->node_column) {
        return table_file_node(&spooler->file, values[0], nodes, node, error);
    }
    uint64_t hash = 0;
    for (size_t i = 0; i < spooler->placing_count; i++) {
        hash = value_hash_combine(hash, value_hash(values[i], decimal_parse(values[i].text)));
    }
    *node = hash_pick(hash, nodes);
    return STATUS_OK;
}

static void require_number(Spooler *spooler, Span text, Error *error) {
    DecimalMark said = spooler->request->options.notation.mark;
    Number number;
    if (!(said != MARK_COMMA && number_parse(text, MARK_POINT, &number)) &&
        !(said != MARK_POINT && number_parse(text, MARK_COMMA, &number))) {
        table_file_fail(
            &spooler->file, error,
            "the key '%s' is not a number, as --key-type says; --null makes a value NULL",
            span_shown(text, 40).text);
    }
}

static KeyState observe_key(Spooler *spooler, const Value *values, Error *error) {
    SpoolFacts *facts = &spooler->spool->facts;
    bool is_null = false;
    bool has_word = false;
    for (size_t part = 0; part < facts->parts; part++) {
        Decimal decimal = column_type_observe(&facts->types[part], values[part]);
        is_null |= values[part].is_null;
        if (decimal.kind != DECIMAL_NONE || values[part].is_null) {
            continue;
        }
        if (value_null_word(values[part]) != NOT_A_NULL_WORD) {
            has_word = true;
        } else if (spooler->rules->key_type == KEY_TYPE_NUMBER) {
            require_number(spooler, values[part].text, error);
        }
    }
    for (size_t part = 0, wanted = !is_null && !has_word && !spooler->first_key->data;
         wanted && part < facts->parts; part++) {
        text_printf(spooler->first_key, "%s'%s'", part ? ", " : "",
                    span_shown(values[part].text, 40).text);
    }
    return is_null ? KEY_NULL : has_word ? KEY_MAY_BE_NULL : KEY_PRESENT;
}

static Status spool_row(void *context, const Value *values, Error *error) {
    Spooler *spooler = context;
    SpoolFacts *facts = &spooler->spool->facts;
    Text *chunk = &spooler->chunk;
    uint64_t count = 1;
    uint32_t node = 0;
    if (facts->has_counts &&
        (table_file_count(&spooler->file, values[spooler->column_count - 1], &count, error) ||
         count == 0)) {
        return error->status;
    }
    if (facts->has_nodes) {
        place_row(spooler, values + facts->parts, &node, error);
    }
    KeyState state = observe_key(spooler, values, error);
    bool is_null = state == KEY_NULL;
    if (chunk->length == 0) {
        text_add(chunk, &(uint64_t){facts->rows + 1}, sizeof(uint64_t));
    }
    text_add(chunk, &(uint8_t){(uint8_t)state}, 1);
    if (facts->has_counts || facts->has_nodes) {
        text_add(chunk, &count, facts->has_counts ? sizeof count : 0);
        text_add(chunk, &node, facts->has_nodes ? sizeof node : 0);
    }
    for (size_t part = 0; !is_null && part < facts->parts; part++) {
        if (state == KEY_MAY_BE_NULL) {
            NullWord word = {(int8_t)value_null_word(values[part]), values[part].quoted};
            text_add(chunk, &word, sizeof word);
        }
        text_add(chunk, values[part].text.data, values[part].text.length);
        text_add(chunk, "", 1);
    }
    facts->rows += count;
    facts->null_rows += is_null ? count : 0;
    if (facts->rows > MAX_ROWS) {
        return table_file_fail(&spooler->file, error, "the table passes the limit of 2^46 rows");
    }
    return chunk->length >= CHUNK_BYTES ? send_chunk(spooler, error) : error->status;
}

static Status open_and_find_columns(Spooler *spooler, Side side, Error *error) {
    const FileSide *request = spooler->request;
    SpoolFacts *facts = &spooler->spool->facts;
    Words wanted = {0};
    facts->parts = words_add_list(&wanted, request->key);
    spooler->placing_count =
        words_add_list(&wanted, request->node_column ? request->node_column : request->stored_by);
    facts->has_counts = words_add_list(&wanted, request->count_column) > 0;
    spooler->column_count = wanted.count;
    if (facts->parts == 0 || facts->parts > MAX_KEY_PARTS ||
        wanted.count > LENGTH(spooler->columns)) {
        error_set(error, STATUS_BAD_INPUT, "a key takes 1 to %d columns", MAX_KEY_PARTS);
    } else {
        FileOptions options = request->options;
        options.key_columns = facts->parts;
        options.side = side == LEFT ? "left-" : "right-";
        table_file_open(&spooler->file, request->path, source_name(request->path), &options,
                        &wanted, error);
    }
    for (size_t i = 0; i < wanted.count && error->status == STATUS_OK; i++) {
        table_file_find(&spooler->file, wanted.items[i], &spooler->columns[i], error);
    }
    words_free(&wanted);
    facts->is_stored_by_key = error->status == STATUS_OK && !request->node_column &&
                              spooler->placing_count == facts->parts &&
                              memcmp(spooler->columns, spooler->columns + facts->parts,
                                     facts->parts * sizeof(size_t)) == 0;
    facts->has_nodes = spooler->placing_count > 0 && !facts->is_stored_by_key;
    return error->status;
}

static void describe(const Spooler *spooler, Side side, Dataset *dataset) {
    const TableFile *file = &spooler->file;
    Text note = {0};
    table_file_describe(file, &note);
    words_add(&dataset->notes, span_of(note.data));
    free(note.data);
    for (size_t part = 0; part < spooler->spool->facts.parts; part++) {
        const char *column =
            file->columns.count ? file->columns.items[spooler->columns[part]] : "column1";
        words_add(&dataset->key_columns[side], span_of(column));
        if (spooler->rules->key_type == KEY_TYPE_DETECT) {
            column_type_explain(&spooler->spool->facts.types[part], file, column, &dataset->notes);
        }
    }
    if (!spooler->spool->facts.has_counts && !dataset->histogram_hint.data &&
        table_file_hint_at_counts(file, &dataset->histogram_hint)) {
        words_add(&dataset->notes, span_of(dataset->histogram_hint.data));
    }
    char *table = table_file_table_name(spooler->request->path);
    words_add(&dataset->table_names, span_of(table));
    free(table);
}

static void read_and_deal(Spooler *spooler, Side side, Dataset *dataset, Error *error) {
    if (open_and_find_columns(spooler, side, error) == STATUS_OK &&
        table_file_read(&spooler->file, spooler->columns, spooler->column_count, spool_row, spooler,
                        error) == STATUS_OK) {
        describe(spooler, side, dataset);
        if (spooler->chunk.length) {
            send_chunk(spooler, error);
        }
    }
    pass_chunk(spooler->cluster, spooler->spool, NO_MORE_CHUNKS, &spooler->chunk);
    table_file_close(&spooler->file);
    free(spooler->chunk.data);
}

Status spool_file(const Cluster *cluster, const FileSide *file, Side side, const LoadRules *rules,
                  Spool *spool, Dataset *dataset, Error *error) {
    if (cluster->rank == 0) {
        Spooler spooler = {.cluster = cluster,
                           .request = file,
                           .rules = rules,
                           .spool = spool,
                           .first_key = &dataset->first_keys[side]};
        read_and_deal(&spooler, side, dataset, error);
    }
    while (cluster->rank > 0 && pass_chunk(cluster, spool, 0, &(Text){0})) {
    }
    cluster_broadcast(cluster, &spool->facts, sizeof spool->facts, 0);
    return cluster_agree(cluster, error);
}

void spool_free(Spool *spool) {
    for (size_t i = 0; i < spool->chunk_count; i++) {
        free(spool->chunks[i].data);
    }
    free(spool->chunks);
}

static void take(ChunkCursor *cursor, void *value, size_t size) {
    memcpy(value, cursor->at, size);
    cursor->at += size;
}

ChunkCursor spool_chunk(const Spool *spool, const KeyReading *readings, size_t index) {
    ChunkCursor cursor = {.facts = &spool->facts, .readings = readings};
    if (index < spool->chunk_count) {
        cursor.at = spool->chunks[index].data;
        cursor.end = cursor.at + spool->chunks[index].size;
        take(&cursor, &cursor.next_id, sizeof cursor.next_id);
    }
    return cursor;
}

bool spool_next_row(ChunkCursor *cursor, SpooledRow *row) {
    if (cursor->at == cursor->end) {
        return false;
    }
    row->count = 1;
    KeyState state = (KeyState)*cursor->at++;
    row->is_null = state == KEY_NULL;
    if (cursor->facts->has_counts) {
        take(cursor, &row->count, sizeof row->count);
    }
    if (cursor->facts->has_nodes) {
        take(cursor, &row->node, sizeof row->node);
    }
    for (size_t part = 0; state != KEY_NULL && part < cursor->facts->parts; part++) {
        if (state == KEY_MAY_BE_NULL) {
            NullWord word;
            take(cursor, &word, sizeof word);
            row->is_null |= reading_makes_null(&cursor->readings[part], word.number, word.quoted);
        }
        row->parts[part] = span_of(cursor->at);
        cursor->at += row->parts[part].length + 1;
    }
    row->id = cursor->next_id;
    cursor->next_id += row->count;
    return true;
}
