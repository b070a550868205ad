/* Ranks that all see the file keep what they read. Otherwise the first reads, and deals its groups
 * of chunks to the ranks in turn. */
#include "datasets/load/spool.h"

#include "datasets/load/chunk.h"
#include "kernels/base/numbers.h"

#include <inttypes.h>
#include <stdlib.h>

enum { NO_MORE_GROUPS = -1 };

typedef struct {
    const Cluster *cluster, *readers;
    const FileSide *request;
    Spool *spool;
    TableFile file;
    ChunkLayout layout;
    size_t *columns;
    uint64_t groups_made, bytes_made;
    struct {
        uint64_t place;
        char text[1024];
    } first_key;
} Spooler;

static size_t value_count(const SpoolFacts *facts) {
    return facts->parts + facts->placing_parts;
}

static void *draft_open(void *context) {
    const Spooler *spooler = context;
    return memory_new(1, sizeof(ChunkDraft) +
                             value_count(&spooler->spool->facts) * sizeof(ColumnType));
}

static void draft_close(void *context, void *state) {
    (void)context;
    ChunkDraft *draft = state;
    free(draft->bytes.data);
    free(draft->first_key.data);
    node_labels_free(&draft->labels);
    free(draft);
}

static void draft_clear(void *context, void *state) {
    const Spooler *spooler = context;
    ChunkDraft *draft = state;
    draft->chunk = (Chunk){0};
    draft->written_bytes = 0;
    node_labels_free(&draft->labels);
    draft->null_rows = draft->bytes.length = draft->first_key.length = 0;
    memset(draft->types, 0, value_count(&spooler->spool->facts) * sizeof(ColumnType));
}

static Status draft_take(void *context, void *state, const RowBatch *batch, Error *error) {
    const Spooler *spooler = context;
    return chunk_add_batch(state, &spooler->layout, batch, error);
}

static void add_group(Spool *spool, Chunk *chunks) {
    LIST_ADD(&spool->groups, (ChunkGroup){chunks, chunks[0].start / sizeof(Chunk)});
}

/* Takes a group from the first rank to `holder`. Returns false for NO_MORE_GROUPS. Collective. */
static bool pass_group(const Cluster *cluster, Spool *spool, int holder, Bytes group) {
    cluster_sleeping_barrier(cluster);
    cluster_broadcast(cluster, &holder, sizeof holder, 0);
    if (holder == NO_MORE_GROUPS) {
        return false;
    }
    size_t *words = memory_new((size_t)cluster->size, sizeof *words);
    words[holder] = group.size / sizeof(uint64_t);
    Bytes arrived = cluster_shuffle(cluster, group.data, sizeof(uint64_t), words, NULL);
    free(words);
    if (cluster->rank == holder) {
        add_group(spool, arrived.data);
    } else {
        free(arrived.data);
    }
    return true;
}

/* One block, so that it can have huge pages and travel whole. */
static Bytes make_group(const Piece *pieces, size_t count) {
    size_t size = count * sizeof(Chunk);
    for (size_t i = 0; i < count; i++) {
        ChunkDraft *draft = pieces[i].state;
        draft->chunk.place = pieces[i].place;
        draft->chunk.start = size;
        size += draft->chunk.size = draft->bytes.length;
    }
    Bytes group = {memory_aligned(size), round_up(size, sizeof(uint64_t))};
#pragma omp parallel for
    for (size_t i = 0; i < count; i++) {
        const ChunkDraft *draft = pieces[i].state;
        ((Chunk *)group.data)[i] = draft->chunk;
        if (draft->chunk.size) {
            memcpy((char *)group.data + draft->chunk.start, draft->bytes.data, draft->chunk.size);
        }
    }
    return group;
}

static void add_facts(SpoolFacts *facts, uint64_t lines, uint64_t rows, uint64_t null_rows,
                      double written_bytes, const ColumnType *types) {
    facts->lines += lines;
    facts->written_bytes += written_bytes;
    facts->rows = min_u64(facts->rows + rows, MAX_ROWS + 1);
    facts->null_rows += null_rows;
    for (size_t index = 0; index < value_count(facts); index++) {
        column_type_merge(&facts->types[index], &types[index]);
    }
}

static Status check_memory(const Spooler *spooler, Error *error) {
    uint64_t holders = (uint64_t)(spooler->cluster->size / spooler->readers->size);
    uint64_t needed = spooler->bytes_made / holders;
    if (needed > spooler->layout.rules->memory) {
        error_set(error, STATUS_NO_MEMORY,
                  "%s does not fit in memory: its first %" PRIu64 " rows need %" PRIu64
                  " MiB on each rank. Use %sa histogram with --count-column",
                  spooler->file.name, spooler->file.rows, needed / MIB,
                  spooler->cluster->size > 1 ? "more hosts, or " : "");
    }
    return error->status;
}

static Status keep_drafts(void *context, const Piece *pieces, size_t count, Error *error) {
    Spooler *spooler = context;
    for (size_t i = 0; i < count; i++) {
        const ChunkDraft *draft = pieces[i].state;
        add_facts(&spooler->spool->facts, draft->chunk.lines, draft->chunk.rows, draft->null_rows,
                  draft->written_bytes, draft->types);
        node_labels_merge(&spooler->spool->labels, &draft->labels);
        spooler->bytes_made += draft->bytes.length + draft->chunk.lines * sizeof(Row);
        if (draft->first_key.length && pieces[i].place < spooler->first_key.place) {
            spooler->first_key.place = pieces[i].place;
            *stpncpy(spooler->first_key.text, draft->first_key.data,
                     sizeof spooler->first_key.text - 1) = '\0';
        }
    }
    if (count && spooler->readers->size == spooler->cluster->size) {
        add_group(spooler->spool, make_group(pieces, count).data);
    } else if (count) {
        Bytes group = make_group(pieces, count);
        pass_group(spooler->cluster, spooler->spool,
                   (int)(spooler->groups_made++ % (uint64_t)spooler->cluster->size), group);
        free(group.data);
    }
    if (spooler->spool->labels.names.count > spooler->layout.rules->nodes) {
        node_labels_settle(&spooler->spool->labels, spooler->file.name,
                           spooler->layout.rules->nodes, FROM_EITHER, error);
    }
    return check_memory(spooler, error);
}

/* A table that is stored by its key needs no other values, and a key travels without being asked.
 */
static void drop_repeated_columns(Spooler *spooler) {
    SpoolFacts *facts = &spooler->spool->facts;
    ChunkLayout *layout = &spooler->layout;
    size_t *columns = spooler->columns;
    facts->is_stored_by_key =
        facts->placing_parts == facts->parts &&
        memcmp(columns, columns + facts->parts, facts->parts * sizeof(size_t)) == 0;
    size_t kept = facts->parts;
    for (size_t i = facts->parts * (1 + facts->is_stored_by_key); i < layout->columns; i++) {
        bool is_in_key = false;
        for (size_t part = 0; part < facts->parts; part++) {
            is_in_key |= columns[part] == columns[i];
        }
        columns[kept] = columns[i];
        kept += i < layout->first_carried || !is_in_key;
    }
    layout->first_carried -= facts->is_stored_by_key ? facts->parts : 0;
    facts->placing_parts = facts->is_stored_by_key ? 0 : facts->placing_parts;
    layout->columns = kept;
    facts->has_carried = kept > layout->first_carried;
}

static const char *column_name(const Spooler *spooler, size_t index) {
    const Strings *names = &spooler->file.columns;
    return names->count ? names->items[spooler->columns[index]] : "column1";
}

/* What the file and the user say of the columns, before any row is read. */
static void learn_columns(const Spooler *spooler, Side side) {
    const TableFile *file = &spooler->file;
    const DatabaseChoice *database = spooler->layout.rules->database;
    SpoolFacts *facts = &spooler->spool->facts;
    char *table = table_file_table_name(spooler->request->path);
    StoredType *declared = stored_types_of_file(database, side_name(side), table, file);
    facts->notation = file->options.notation;
    for (size_t i = 0; i < value_count(facts); i++) {
        facts->declared[i] = file->columns.count ? declared[spooler->columns[i]] : TYPE_UNSAID;
        facts->types[i].is_text = facts->declared[i] == TYPE_TEXT ||
                                  table_file_kind(file, spooler->columns[i]) == COLUMN_TEXT;
        DisplayText name = span_shown(span_of(column_name(spooler, i)), sizeof facts->names[i] / 2);
        *stpncpy(facts->names[i], name.text, sizeof facts->names[i] - 1) = '\0';
    }
    if (facts->has_nodes) {
        facts->numbering = node_numbering(database, column_name(spooler, value_count(facts)));
    }
    free(declared);
    free(table);
}

static Status open_and_find_columns(Spooler *spooler, Side side, Error *error) {
    const FileSide *request = spooler->request;
    SpoolFacts *facts = &spooler->spool->facts;
    Strings wanted = {0};
    facts->parts = csv_add_fields(&wanted, request->key);
    facts->placing_parts = csv_add_fields(&wanted, request->stored_by);
    size_t node_columns = csv_add_fields(&wanted, request->node_column);
    facts->has_nodes = node_columns > 0;
    facts->has_counts = csv_add_fields(&wanted, request->count_column) > 0;
    spooler->layout.first_carried = wanted.count;
    csv_add_fields(&wanted, request->carry);
    spooler->layout.columns = wanted.count;
    spooler->columns = memory_new(wanted.count, sizeof(size_t));
    if (facts->parts == 0 || max_u64(facts->parts, facts->placing_parts) > MAX_KEY_PARTS) {
        error_set(error, STATUS_BAD_INPUT, "a key takes 1 to %d columns", MAX_KEY_PARTS);
    } else if (node_columns > 1) {
        error_set(error, STATUS_BAD_INPUT, "--node-column takes one column");
    } else {
        FileOptions options = request->options;
        options.memory = spooler->layout.rules->memory;
        options.key_columns = facts->parts;
        options.side = file_side_prefix(request, side);
        table_file_open(&spooler->file, request->path, source_name(request->path), &options,
                        &wanted, error);
    }
    for (size_t i = 0; i < wanted.count && error->status == STATUS_OK; i++) {
        table_file_find(&spooler->file, wanted.items[i], &spooler->columns[i], error);
    }
    strings_free(&wanted);
    if (error->status == STATUS_OK) {
        drop_repeated_columns(spooler);
        learn_columns(spooler, side);
    }
    return error->status;
}

static void describe(const Spooler *spooler, Side side, Dataset *dataset) {
    const TableFile *file = &spooler->file;
    LIST_ADD(&dataset->notes, table_file_describe(file));
    for (size_t part = 0; part < spooler->spool->facts.parts; part++) {
        const char *column = column_name(spooler, part);
        strings_add(&dataset->key_columns[side], span_of(column));
        if (spooler->layout.rules->key_type == KEY_TYPE_DETECT) {
            column_type_explain(&spooler->spool->facts.types[part], file, column, &dataset->notes);
        }
    }
    if (!spooler->spool->facts.has_counts && !dataset->histogram_hint.data &&
        table_file_hint_at_counts(file, &dataset->histogram_hint)) {
        strings_add(&dataset->notes, span_of(dataset->histogram_hint.data));
    }
    LIST_ADD(&dataset->table_names, table_file_table_name(spooler->request->path));
    if (spooler->first_key.text[0]) {
        text_printf(&dataset->first_keys[side], "%s", spooler->first_key.text);
    }
}

/* Gives the first reader what all have found. */
static void pool_findings(Spooler *spooler) {
    const Cluster *readers = spooler->readers;
    SpoolFacts *facts = &spooler->spool->facts;
    SpoolFacts *all = cluster_gather_all(readers, facts, sizeof *facts).data;
    __typeof__(spooler->first_key) *keys =
        cluster_gather_all(readers, &spooler->first_key, sizeof spooler->first_key).data;
    for (int rank = 1; readers->rank == 0 && rank < readers->size; rank++) {
        add_facts(facts, all[rank].lines, all[rank].rows, all[rank].null_rows,
                  all[rank].written_bytes, all[rank].types);
        if (keys[rank].place < spooler->first_key.place) {
            spooler->first_key = keys[rank];
        }
    }
    free(keys);
    free(all);
}

static void read_file(Spooler *spooler, Side side, Dataset *dataset, Error *error) {
    open_and_find_columns(spooler, side, error);
    const ChunkLayout *layout = &spooler->layout;
    ScanRequest request = {spooler->columns, layout->columns,
                           layout->columns - layout->first_carried,
                           .split_bytes = layout->rules->split_bytes};
    RowSink sink = {spooler, draft_open, draft_close, draft_clear, draft_take, keep_drafts};
    if (cluster_agree(spooler->readers, error) == STATUS_OK &&
        scanner_run(spooler->readers, &spooler->file, &request, &sink, error) == STATUS_OK) {
        pool_findings(spooler);
        if (spooler->spool->facts.rows > MAX_ROWS) {
            error_set(error, STATUS_BAD_INPUT, "%s passes the limit of 2^46 rows",
                      spooler->file.name);
        }
        if (spooler->cluster->rank == 0) {
            describe(spooler, side, dataset);
        }
    }
    table_file_close(&spooler->file);
    free(spooler->columns);
}

static int compare_places(const void *a, const void *b) {
    uint64_t first = ((const Chunk *)a)->place;
    uint64_t second = ((const Chunk *)b)->place;
    return (first > second) - (first < second);
}

static void number_rows(const Cluster *cluster, Spool *spool) {
    Text own = {0};
    for (size_t i = 0; i < spool->groups.count; i++) {
        text_add(&own, spool->groups.items[i].chunks, spool->groups.items[i].count * sizeof(Chunk));
    }
    Bytes gathered = cluster_gather_all(cluster, own.data, own.length);
    Chunk *all = gathered.data;
    size_t count = gathered.size / sizeof *all;
    qsort(all, count, sizeof *all, compare_places);
    for (size_t i = 0; i < count; i++) {
        all[i].first_id = i ? all[i - 1].first_id + all[i - 1].rows : 1;
    }
    for (size_t i = 0; i < spool->groups.count; i++) {
        const ChunkGroup *group = &spool->groups.items[i];
        for (Chunk *chunk = group->chunks; chunk < group->chunks + group->count; chunk++) {
            *chunk = *(const Chunk *)bsearch(chunk, all, count, sizeof *all, compare_places);
        }
    }
    free(all);
    free(own.data);
}

Status spool_file(const Cluster *cluster, const FileSide *file, Side side, const LoadRules *rules,
                  Spool *spool, Dataset *dataset, Error *error) {
    Cluster alone = cluster_alone();
    bool is_shared =
        cluster->size == 1 || scanner_can_share(cluster, file->path, rules->split_bytes);
    Spooler spooler = {cluster,
                       is_shared ? cluster : &alone,
                       file,
                       spool,
                       .layout = {&spool->facts, .rules = rules},
                       .first_key.place = UINT64_MAX};

    if (is_shared || cluster->rank == 0) {
        read_file(&spooler, side, dataset, error);
    }
    while (!is_shared && pass_group(cluster, spool, NO_MORE_GROUPS, (Bytes){0})) {
    }
    cluster_broadcast(cluster, &spool->facts, sizeof spool->facts, 0);
    number_rows(cluster, spool);
    return cluster_agree(cluster, error);
}

void spool_free(Spool *spool) {
    for (size_t i = 0; i < spool->groups.count; i++) {
        free(spool->groups.items[i].chunks);
    }
    free(spool->groups.items);
    node_labels_free(&spool->labels);
}
