/* Decides how a join's rows find their nodes, once both files have been read: by which types the
 * database hashes them, and what their node columns mean. */
#include "datasets/load/steps.h"

#include <stdlib.h>

typedef struct {
    const FileSide *files;
    const LoadRules *rules;
    const Spool *spools;
    Dataset *dataset;
    StoredColumn keys[SIDES][MAX_KEY_PARTS]; /* each as its own table has it */
} Placer;

static Status read_labels(const Cluster *cluster, const Placer *placer, NodeLabels *labels,
                          Error *error) {
    Numbering numbering = FROM_EITHER;
    for (Side side = LEFT; side < SIDES; side++) {
        node_labels_merge(labels, &placer->spools[side].labels);
        numbering = numbering ? numbering : placer->spools[side].facts.numbering;
    }
    node_labels_pool(labels, cluster);
    const FileSide *files = placer->files;
    return node_labels_settle(labels,
                              !files[LEFT].node_column    ? source_name(files[RIGHT].path)
                              : !files[RIGHT].node_column ? source_name(files[LEFT].path)
                                                          : "the two tables",
                              placer->rules->nodes, numbering, error);
}

static StoredColumn column_at(const Placer *placer, Side side, size_t index, Error *error) {
    const SpoolFacts *facts = &placer->spools[side].facts;
    const ColumnType *seen = &facts->types[index];
    StoredColumn column =
        stored_column_of(facts->declared[index], seen, facts->notation,
                         index < facts->parts ? placer->rules->key_type : KEY_TYPE_DETECT);
    stored_column_check(&column, seen, source_name(placer->files[side].path), facts->names[index],
                        error);
    return column;
}

static void note_columns(const Placer *placer, Side side, const StoredColumn *columns, size_t first,
                         size_t count) {
    const char *names[MAX_KEY_PARTS];
    for (size_t part = 0; part < count; part++) {
        names[part] = placer->spools[side].facts.names[first + part];
    }
    node_note_merge(&placer->dataset->node_note,
                    node_note_of(placer->rules->database, columns, names, count));
}

static void type_key(Placer *placer, size_t part, Error *error) {
    KeyShape *shape = &placer->dataset->shape;
    StoredColumn sides[SIDES];
    for (Side side = LEFT; side < SIDES; side++) {
        sides[side] = column_at(placer, side, part, error);
    }
    /* A side without values suggests no type. */
    for (Side side = LEFT; side < SIDES; side++) {
        const ColumnType *seen = &placer->spools[side].facts.types[part];
        if (sides[side].is_guessed && !seen->numbers && !seen->others) {
            sides[side] = sides[other_side(side)];
        }
    }
    StoredColumn *common = &shape->columns[part];
    if (!stored_columns_meet(sides, common)) {
        Side text = sides[LEFT].type == TYPE_TEXT ? LEFT : RIGHT;
        error_set(error, STATUS_BAD_INPUT,
                  "the %s key %s is text and its partner is not; --column-type gives them one type",
                  side_name(text), placer->spools[text].facts.names[part]);
    }
    /* Numbers come to it in their one plain spelling. */
    common->notation.mark = shape->is_number[part] ? MARK_POINT : common->notation.mark;
    placer->keys[LEFT][part] = sides[LEFT];
    placer->keys[RIGHT][part] = sides[RIGHT];
}

/* An int4 key that meets an int8 is hashed as one, which in some databases moves its rows. */
static bool is_widened(const Placer *placer, Side side) {
    const KeyShape *shape = &placer->dataset->shape;
    bool is_so = false;
    for (size_t part = 0; part < shape->parts; part++) {
        const StoredColumn *own = &placer->keys[side][part];
        is_so |= own->type != shape->columns[part].type &&
                 node_depends_on_width(shape->database, &shape->columns[part]);
    }
    return is_so;
}

static void choose_storage(const Placer *placer, Side side, TableStorage *table, Error *error) {
    const SpoolFacts *facts = &placer->spools[side].facts;
    table->storage = facts->is_stored_by_key ? STORED_BY_KEY : placer->files[side].storage;
    bool is_by_own_type = table->storage == STORED_BY_KEY && is_widened(placer, side);
    table->storage = is_by_own_type ? STORED_BY_COLUMN : table->storage;
    table->first = is_by_own_type ? 0 : facts->parts;
    table->count = is_by_own_type ? facts->parts : facts->placing_parts;
    for (size_t part = 0; part < table->count; part++) {
        const ColumnType *seen = &facts->types[table->first + part];
        table->readings[part] = reading_alone(seen, facts->notation, KEY_TYPE_DETECT);
        table->columns[part] = is_by_own_type ? placer->keys[side][part]
                                              : column_at(placer, side, table->first + part, error);
    }
    if (table->count) {
        note_columns(placer, side, table->columns, table->first, table->count);
    }
}

Status placing_choose(const Cluster *cluster, const FileSide files[SIDES], const LoadRules *rules,
                      const Spool spools[SIDES], Dataset *dataset, JoinStorage *placing,
                      Error *error) {
    Placer placer = {files, rules, spools, .dataset = dataset};
    KeyShape *shape = &dataset->shape;
    if (rules->database && cluster->rank == 0) {
        stored_types_check_names(rules->database, error);
    }
    for (size_t part = 0; database_is_named(rules->database) && part < shape->parts; part++) {
        type_key(&placer, part, error);
    }
    dataset_place(dataset, rules->database, rules->nodes);
    note_columns(&placer, LEFT, shape->columns, 0, shape->parts);
    for (Side side = LEFT; side < SIDES; side++) {
        choose_storage(&placer, side, &placing->tables[side], error);
        placing->tables[side].labels = files[side].node_column ? &placing->labels : NULL;
    }
    if ((files[LEFT].node_column || files[RIGHT].node_column) &&
        read_labels(cluster, &placer, &placing->labels, error) == STATUS_OK) {
        strings_free(&dataset->node_names);
        dataset->node_names = node_names(&placing->labels, NULL, rules->nodes);
    }
    if (placing->labels.names.count && dataset->node_note.is_exact) {
        dataset->node_note = node_note_inexact(
            "rows that move go by the database's numbers, and the nodes' names were given those in "
            "sorted order.");
    }
    return cluster_agree(cluster, error);
}
