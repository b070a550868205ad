/* How the rows of a profiled table find their nodes: by a node column, or by a database's hash. */
#include "datasets/profile/scan.h"

#include <stdio.h>
#include <stdlib.h>

ProfilePlacing profile_placing_open(const DatabaseChoice *database, KeyType key_type,
                                    const char *table, const TableFile *file,
                                    const char *node_column) {
    return (ProfilePlacing){database,
                            key_type,
                            stored_types_of_file(database, NULL, table, file),
                            memory_new(file->columns.count, sizeof(StoredColumn)),
                            memory_new(file->columns.count, sizeof(bool)),
                            .numbering = node_numbering(database, node_column ? node_column : "")};
}

void profile_placing_close(ProfilePlacing *placing) {
    free(placing->declared);
    free(placing->columns);
    free(placing->is_final);
    node_labels_free(&placing->labels);
}

static bool hash_alike(const DatabaseChoice *database, const StoredColumn *before,
                       const StoredColumn *now) {
    if (type_is_integer(before->type) && type_is_integer(now->type)) {
        return before->notation.mark == now->notation.mark &&
               (before->type == now->type || !node_depends_on_width(database, now));
    }
    return before->type == now->type &&
           (now->type != TYPE_DATE || before->notation.order == now->notation.order);
}

void profile_placing_learn_type(ProfilePlacing *placing, const TableFile *file, size_t column,
                                const ColumnType *seen, bool is_in_use) {
    if (placing->database->id == NO_DATABASE || placing->is_final[column]) {
        return;
    }
    StoredColumn now = stored_column_of(placing->declared[column], seen, file->options.notation,
                                        placing->key_type);
    placing->is_stale |= is_in_use && database_places(placing->database) &&
                         !hash_alike(placing->database, &placing->columns[column], &now);
    placing->columns[column] = now;
}

Status profile_placing_learn_labels(ProfilePlacing *placing, const TableFile *file,
                                    const NodeLabels *more, uint32_t nodes, bool is_in_use,
                                    Error *error) {
    NodeLabels *labels = &placing->labels;
    NodeLabels before = *labels;
    node_labels_merge(labels, more);
    bool is_news = labels->names.count != before.names.count ||
                   labels->has_numbers != before.has_numbers ||
                   labels->has_zero != before.has_zero || labels->has_last != before.has_last;
    if (is_news) {
        node_labels_settle(labels, file->name, nodes, placing->numbering, error);
    }
    placing->is_stale |= is_in_use && (labels->names.count != before.names.count ||
                                       labels->first_number != before.first_number);
    return error->status;
}

Status profile_placing_fix_type(ProfilePlacing *placing, const TableFile *file, size_t column,
                                const ColumnType *seen, Error *error) {
    profile_placing_learn_type(placing, file, column, seen, false);
    placing->is_final[column] = true;
    return placing->database->id == NO_DATABASE
               ? error->status
               : stored_column_check(&placing->columns[column], seen, file->name,
                                     file->columns.items[column], error);
}

void profile_placing_describe(const ProfilePlacing *placing, const TableFile *file,
                              KeyProfile *key) {
    Layout layout = key->layout;
    key->node_names =
        node_names(key->is_placement ? &placing->labels : NULL, placing->database, layout.nodes);
    if (key->is_placement) {
        return;
    }
    StoredColumn columns[MAX_KEY_PARTS];
    const char *names[MAX_KEY_PARTS];
    for (size_t part = 0; part < key->column_count; part++) {
        columns[part] = placing->columns[key->columns[part]];
        names[part] = file->columns.items[key->columns[part]];
    }
    NodeNote *note = &key->node_note;
    *note = node_note_of(placing->database, columns, names, key->column_count);
    if (note->is_exact && layout.partitions != layout.nodes) {
        size_t used = strlen(note->text);
        snprintf(note->text + used, sizeof note->text - used,
                 " The %u of them are dealt to the %u nodes in turn.", layout.partitions,
                 layout.nodes);
    }
}
