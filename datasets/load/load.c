/* Both files are spooled; then it is known how their keys compare, and each becomes a table. */
#include "datasets/load/load.h"

#include "datasets/load/steps.h"
#include "kernels/base/numbers.h"
#include "mpi/predict/key_counts.h"
#include "mpi/predict/modelled/join_histogram.h"
#include "mpi/relation/store.h"

#include <inttypes.h>
#include <stdlib.h>

static void note_key_types(Dataset *dataset) {
    static const char *const names[KINDS] = {"text",  "numbers",          "dates",
                                             "times", "UUIDs or digests", "truth values"};
    Text note = {0};
    text_printf(&note, "keys compare as");
    for (size_t part = 0; part < dataset->shape.parts; part++) {
        text_printf(&note, "%s %s", part ? "," : "",
                    names[dataset->shape.readings[LEFT][part].kind]);
    }
    LIST_ADD(&dataset->notes, note.data);
}

/* A model saves nothing unless a histogram's lines stand for far more rows than it has to hold. */
static bool is_modelled(Method method, const Spool spools[SIDES], const KeyShape *shape) {
    const SpoolFacts *left = &spools[LEFT].facts;
    const SpoolFacts *right = &spools[RIGHT].facts;
    bool saves = (left->rows + right->rows) / 4 > left->lines + right->lines;
    double bytes = (double)left->rows * encode_row_bytes(left, shape) +
                   (double)right->rows * encode_row_bytes(right, shape) +
                   (double)key_counts_bytes_for(left->rows, right->rows);
    return (left->has_counts || right->has_counts) && method_is_modelled(method, saves ? bytes : 0);
}

static void encode_tables(const Cluster *cluster, const FileSide files[SIDES],
                          const LoadRules *rules, bool weighs, Spool spools[SIDES],
                          Dataset *dataset, Error *error) {
    if (!dataset->shape.is_integer) {
        /* In most joins, each line of the shorter file has a key of its own. */
        uint64_t lines = min_u64(spools[LEFT].facts.lines, spools[RIGHT].facts.lines);
        dictionary_reserve(&dataset->dictionary, lines / (uint64_t)cluster->size);
    }
    JoinStorage placing = {0};
    placing_choose(cluster, files, rules, spools, dataset, &placing, error);
    uint64_t held = 0;
    for (Side side = LEFT; side < SIDES && error->status == STATUS_OK; side++) {
        encode_table(cluster, rules, &placing.tables[side], weighs, &spools[side], side, dataset,
                     &held, error);
    }
    node_labels_free(&placing.labels);
    dataset->encode_seconds = cluster_slowest(cluster, dataset->encode_seconds);
    if (error->status == STATUS_OK && files[LEFT].node_column && files[RIGHT].node_column) {
        colocation_observe(cluster, dataset->tables,
                           (rules->memory - min_u64(held, rules->memory)) / 2);
    }
}

/* In a database, a key that is joined to text is text. */
static void share_declared_text(const LoadRules *rules, Spool spools[SIDES]) {
    for (size_t part = 0; rules->database && rules->database->id && part < MAX_KEY_PARTS; part++) {
        for (Side side = LEFT; side < SIDES && part < spools[side].facts.parts; side++) {
            SpoolFacts *facts = &spools[side].facts;
            facts->types[part].is_text |= facts->declared[part] == TYPE_UNSAID &&
                                          spools[other_side(side)].facts.types[part].is_text;
        }
    }
}

static Status check_keys_pair_up(const FileSide files[SIDES], Error *error) {
    Strings columns = {0};
    size_t left = csv_add_fields(&columns, files[LEFT].key);
    size_t right = csv_add_fields(&columns, files[RIGHT].key);
    strings_free(&columns);
    return left == right
               ? STATUS_OK
               : error_set(
                     error, STATUS_BAD_INPUT,
                     "--left-key has %zu column(s) and --right-key has %zu; they must pair up",
                     left, right);
}

/* A histogram of 10, 500 or 1,000 lines has probably been cut by a LIMIT. */
static bool looks_limited(uint64_t lines) {
    uint64_t digits = lines;
    while (digits >= 10 && digits % 10 == 0) {
        digits /= 10;
    }
    return lines >= 10 && digits < 10;
}

/* The rows of the table that its histogram does not list. */
static uint64_t unlisted_rows(const FileSide *file, Side side, const SpoolFacts *facts,
                              Dataset *dataset, Error *error) {
    if (file->table_rows && file->table_rows < facts->rows) {
        error_set(error, STATUS_BAD_INPUT,
                  "--%s-rows is the whole table's size, but its histogram counts %" PRIu64 " rows",
                  side_name(side), facts->rows);
    } else if (!file->table_rows && facts->has_counts && looks_limited(facts->lines)) {
        char *note =
            memory_printf("the %1$s histogram is read as the whole table; if it lists only "
                          "the most frequent keys, give predict --%1$s-rows",
                          side_name(side));
        LIST_ADD(&dataset->notes, note);
    }
    return file->table_rows - min_u64(file->table_rows, facts->rows);
}

Status load_files(const Cluster *cluster, const FileSide files[SIDES], const LoadRules *rules,
                  Dataset *dataset, Error *error) {
    if (check_keys_pair_up(files, error) != STATUS_OK) {
        return error->status;
    }
    Spool spools[SIDES] = {0};
    uint64_t unlisted[SIDES] = {0};
    for (Side side = LEFT; side < SIDES && error->status == STATUS_OK; side++) {
        spool_file(cluster, &files[side], side, rules, &spools[side], dataset, error);
        unlisted[side] = unlisted_rows(&files[side], side, &spools[side].facts, dataset, error);
        dataset->has_unlisted_keys |= unlisted[side] > 0;
    }
    share_declared_text(rules, spools);
    if (error->status == STATUS_OK &&
        matching_choose(cluster, files, rules, spools, dataset, error) == STATUS_OK) {
        note_key_types(dataset);
        bool weighs =
            dataset->has_unlisted_keys || is_modelled(rules->method, spools, &dataset->shape);
        encode_tables(cluster, files, rules, weighs, spools, dataset, error);
        if (weighs && error->status == STATUS_OK) {
            weighted_tables_model(dataset->tables, unlisted, rules->seed);
        }
    }
    spool_free(&spools[LEFT]);
    spool_free(&spools[RIGHT]);
    return error->status;
}

Status load_key_match(const FileSide files[SIDES], const LoadRules *rules, KeyMatch *match,
                      Error *error) {
    Cluster alone = cluster_alone();
    Dataset dataset = {0};
    Spool spools[SIDES] = {0};
    for (Side side = LEFT; side < SIDES && error->status == STATUS_OK; side++) {
        spool_file(&alone, &files[side], side, rules, &spools[side], &dataset, error);
        spools[side].facts.types[0].is_text |= match->types[side].is_text;
    }
    if (error->status == STATUS_OK) {
        matching_choose(&alone, files, rules, spools, &dataset, error);
    }
    for (Side side = LEFT; side < SIDES; side++) {
        match->types[side] = spools[side].facts.types[0];
        match->readings[side] = dataset.shape.readings[side][0];
        spool_free(&spools[side]);
    }
    dataset_free(&dataset);
    return error->status;
}
