/* The two tables of a join as models, from their statistics. */
#include "datasets/statistics/catalog.h"

#include "datasets/databases/stored_column.h"

#include "datasets/statistics/histogram.h"
#include "kernels/base/numbers.h"
#include "mpi/predict/modelled/join_histogram.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    const TableStatistics *table;
    const NamedTable *names;
    size_t columns[MAX_KEY_PARTS];
    TypedColumn parts[MAX_KEY_PARTS];
    size_t count;
} KeySide;

static Status find_key(const Catalog *catalog, const FileSide *given, Side side,
                       const LoadRules *rules, KeySide *key, Error *error) {
    size_t at = named_tables_find(&catalog->names, span_of(given->path), error);
    if (at == catalog->tables.count ||
        table_statistics_need_rows(&catalog->tables.items[at], error)) {
        return STATUS_BAD_INPUT;
    }
    *key = (KeySide){&catalog->tables.items[at], .names = &catalog->names.items[at]};
    key->count = named_table_columns(key->names, given->key, key->columns, MAX_KEY_PARTS, error);
    for (size_t part = 0; part < key->count; part++) {
        column_statistics_need_values(&key->table->columns.items[key->columns[part]], error);
        key->parts[part] = typed_column_of(key->table, key->columns[part], rules->database,
                                           side_name(side), rules->key_type);
    }
    return error->status;
}

static Status shape_key(KeySide keys[SIDES], const LoadRules *rules, Dataset *dataset,
                        Error *error) {
    if (keys[LEFT].count != keys[RIGHT].count) {
        return error_set(error, STATUS_BAD_INPUT,
                         "the columns of --left-key and --right-key must pair up");
    }
    KeyShape *shape = &dataset->shape;
    shape->parts = keys[LEFT].count;
    shape->is_integer = shape->parts == 1;
    for (size_t part = 0; part < shape->parts; part++) {
        TypedColumn *left = &keys[LEFT].parts[part], *right = &keys[RIGHT].parts[part];
        if (left->reading.kind != right->reading.kind) {
            left->reading = right->reading = (KeyReading){.kind = KIND_TEXT};
        }
        shape->readings[LEFT][part] = shape->readings[RIGHT][part] = left->reading;
        shape->is_number[part] = left->reading.kind == KIND_NUMBER;
        shape->is_integer &= shape->is_number[part] && type_is_integer(left->stored.type) &&
                             type_is_integer(right->stored.type);
        if (!stored_columns_meet((StoredColumn[]){left->stored, right->stored},
                                 &shape->columns[part])) {
            error_set(error, STATUS_BAD_INPUT,
                      "only one of %s and %s is text; --column-type gives them one type",
                      left->statistics->name, right->statistics->name);
        }
    }
    dataset_place(dataset, rules->database, rules->nodes);
    dataset->node_note = typed_columns_note(rules->database, keys[LEFT].parts, shape->parts);
    return stored_types_check_names(rules->database, error);
}

/* As in a file's table, a key that is no integer travels as text too. */
static uint32_t row_bytes(const KeySide *key, const FileSide *given, const KeyShape *shape,
                          Error *error) {
    size_t *carried = memory_new(key->table->columns.count, sizeof *carried);
    size_t count = given->carry ? named_table_columns(key->names, given->carry, carried,
                                                      key->table->columns.count, error)
                                : 0;
    double bytes = 0;
    for (size_t i = 0; i < count; i++) {
        bytes += column_statistics_bytes(&key->table->columns.items[carried[i]]);
    }
    for (size_t part = 0; part < key->count && !shape->is_integer; part++) {
        bytes += key->parts[part].statistics->width;
    }
    free(carried);
    return (uint32_t)tuple_bytes_for((size_t)fmin(ceil(bytes), MIB));
}

/* The model has only the join key of each table, so it takes storage by another key to be even.
 * This notes where that is wrong. */
static void note_uneven_storage(const KeySide *key, KeyProfile *stored, const LoadRules *rules,
                                Dataset *dataset) {
    TypedColumn *columns = typed_columns_of(key->table, rules->database, rules->key_type);
    profile_estimate(stored, key->table->rows, columns, rules->database);
    if (!stored->is_good) {
        char *note = memory_printf(
            "%s is stored unevenly, with %.1f%% idle, which a prediction from statistics leaves "
            "out; `skewbench inspect --stats` shows it",
            span_shown(span_of(key->table->name), 64).text, 100 * stored->evenness.idle_fraction);
        LIST_ADD(&dataset->notes, note);
    }
    key_profile_free(stored);
    free(columns);
}

static Storage storage_of(const KeySide *key, const FileSide *given, const LoadRules *rules,
                          Dataset *dataset, Error *error) {
    if (given->storage != STORED_BY_COLUMN) {
        return given->storage;
    }
    KeyProfile stored = {.layout = {rules->nodes, rules->nodes}};
    stored.column_count =
        named_table_columns(key->names, given->stored_by, stored.columns, MAX_KEY_PARTS, error);
    if (stored.column_count == key->count &&
        memcmp(stored.columns, key->columns, key->count * sizeof(size_t)) == 0) {
        return STORED_BY_KEY;
    }
    if (stored.column_count) {
        note_uneven_storage(key, &stored, rules, dataset);
    }
    return STORED_BY_ID;
}

/* Independence overestimates the distinct values of correlated columns, such as those of a foreign
 * key. The larger table is assumed to have no more of them than the smaller. */
static void limit_combinations(Histogram sides[SIDES]) {
    Side smaller = sides[RIGHT].rows < sides[LEFT].rows ? RIGHT : LEFT;
    Histogram *larger = &sides[other_side(smaller)];
    double room = histogram_distinct(&sides[smaller]) - (double)larger->known.count;
    larger->other_values = room >= 1 ? fmin(larger->other_values, room) : larger->other_values;
}

/* Adds every listed value to the dictionary, so that it can tell them from the model's synthetic
 * keys. */
static void list_keys(const Cluster *cluster, const Overlap *overlap, const Histogram sides[SIDES],
                      Frequencies keys[SIDES], Dataset *dataset) {
    Text scratch = {0}, text = {0};
    for (size_t i = 0; i < overlap->known_count; i++) {
        const SharedValue *value = &overlap->known[i];
        Value parts[MAX_KEY_PARTS];
        histogram_parts(&sides[value->side], value->known, parts);
        text.length = 0;
        Lookup lookup = {.key = key_shape_spell(&dataset->shape, LEFT, parts, &scratch, &text)};
        lookup.key = dataset->shape.is_integer ? value->known->key : lookup.key;
        lookup.text = (Span){text.data, text.length};
        dictionary_resolve(&dataset->dictionary, cluster, &lookup, 1);
        for (Side side = LEFT; side < SIDES; side++) {
            frequencies_add_value(&keys[side], &(Word){(Word)lookup.key},
                                  value->rows[side] / fmax(sides[side].rows, 1));
        }
    }
    free(scratch.data);
    free(text.data);
}

/* Adds a heavy and a light class of keys, which together have the values' mean and variance. Values
 * that are frequent on one side are assumed to be so on the other. */
static void add_classes(const ValueClass *values, const Histogram sides[SIDES],
                        Frequencies frequencies[SIDES]) {
    double spreads[SIDES]; /* the variance of a value's rows, over the square of their mean */
    for (Side side = LEFT; side < SIDES; side++) {
        spreads[side] =
            fmax(sides[side].other_values / fmax(sides[side].effective_others, 1) - 1, 0);
    }
    double keys = round(values->count);
    double heavy = floor(keys / (2 + 2 * fmax(spreads[LEFT], spreads[RIGHT])));
    double sizes[] = {heavy, keys - heavy};
    for (size_t i = heavy == 0; i < 2 && keys > 0; i++) {

        for (Side side = LEFT; side < SIDES; side++) {
            double excess = (i ? -1 : 1) * sqrt(spreads[side] * sizes[0] * sizes[1]);
            frequencies_add_class(
                &frequencies[side],
                (FrequencyEntry){.values = sizes[i],
                                 .share = (sizes[i] + excess) * values->rows[side] /
                                          fmax(sides[side].rows, 1)});
        }
    }
}

static void make_tables(const Cluster *cluster, const KeySide keys[SIDES], JoinHistogram histogram,
                        uint64_t seed, Dataset *dataset) {
    Histogram sides[SIDES];
    Frequencies frequencies[SIDES] = {{.width = 1}, {.width = 1}};
    for (Side side = LEFT; side < SIDES; side++) {
        sides[side] =
            histogram_of(keys[side].table->rows, keys[side].parts, keys[side].count, NULLS_APART);
        JoinHistogramSide *own = &histogram.sides[side];
        own->keys = &frequencies[side];
        own->rows = fmax(sides[side].rows, 1);
        own->null_rows = (uint64_t)llround(sides[side].null_rows);
        dataset->has_null_keys |= own->null_rows > 0;
    }
    if (dataset->shape.parts > 1) {
        limit_combinations(sides);
    }
    Overlap overlap = overlap_of(sides);
    list_keys(cluster, &overlap, sides, frequencies, dataset);
    for (size_t kind = 0; kind < VALUE_CLASSES; kind++) {
        add_classes(&overlap.others[kind], sides, frequencies);
    }
    histogram.placement = key_placement_function(&dataset->placement);
    join_histogram_tables(&histogram, dataset->shape.nodes, seed, dataset->tables);
    free(overlap.known);
    for (Side side = LEFT; side < SIDES; side++) {
        frequencies_free(&frequencies[side]);
        histogram_free(&sides[side]);
    }
}

static void name_tables(const Catalog *catalog, const KeySide keys[SIDES], Dataset *dataset) {
    for (Side side = LEFT; side < SIDES; side++) {
        LIST_ADD(&dataset->table_names, catalog_table_name(catalog, keys[side].table));
        for (size_t part = 0; part < keys[side].count; part++) {
            strings_add(&dataset->key_columns[side],
                        span_of(keys[side].parts[part].statistics->name));
        }
    }
}

Status load_statistics(const Cluster *cluster, const Catalog *catalog, const FileSide sides[SIDES],
                       const LoadRules *rules, Dataset *dataset, Error *error) {
    KeySide keys[SIDES] = {0};
    if (find_key(catalog, &sides[LEFT], LEFT, rules, &keys[LEFT], error) != STATUS_OK ||
        find_key(catalog, &sides[RIGHT], RIGHT, rules, &keys[RIGHT], error) != STATUS_OK ||
        shape_key(keys, rules, dataset, error) != STATUS_OK) {
        return error->status;
    }
    JoinHistogram histogram = {0};
    for (Side side = LEFT; side < SIDES; side++) {
        histogram.sides[side].row_bytes =
            row_bytes(&keys[side], &sides[side], &dataset->shape, error);
        histogram.sides[side].storage =
            storage_of(&keys[side], &sides[side], rules, dataset, error);
    }
    if (error->status == STATUS_OK) {
        dataset->is_estimate = true;
        name_tables(catalog, keys, dataset);
        make_tables(cluster, keys, histogram, rules->seed, dataset);
    }
    return error->status;
}
