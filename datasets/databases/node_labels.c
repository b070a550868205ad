#include "datasets/databases/node_labels.h"

#include "datasets/keys/column_type.h"
#include "datasets/values/number.h"

#include <stdlib.h>

/* Citus's shard ids, PostgreSQL's OIDs and GaussDB's node ids are numbers, but from this size on,
 * and serve as names. */
enum { LEAST_IDENTIFIER = 16384 };

static uint32_t first_node_of(const DatabaseChoice *choice) {
    return database_is_named(choice) ? databases[choice->id]->first_node : 0;
}

Numbering node_numbering(const DatabaseChoice *choice, const char *column) {
    if (span_matches_any(span_of(column), "gp_segment_id|spark_partition_id()")) {
        return SURELY_FROM_0;
    }
    return first_node_of(choice) ||
                   span_matches_any(span_of(column), "_shard_num|shard_num|shardnum|shardnum()")
               ? LIKELY_FROM_1
               : FROM_EITHER;
}

static uint64_t add_name(NodeLabels *labels, Span name) {
    uint64_t label = span_hash(name);
    if (key_index_add(&labels->labels, label) == labels->names.count) {
        strings_add(&labels->names, name);
    }
    return label;
}

Status node_labels_read(NodeLabels *labels, const RowBatch *batch, size_t choice, size_t row,
                        uint32_t nodes, Numbering numbering, uint64_t *label, Error *error) {
    const Value *value = &row_batch_column(batch, choice)[row];
    Span text = span_trimmed(value->text);
    int64_t number = value->integer;
    bool is_number = value->is_integer || (scan_is_at_digit(text) && value_whole(value, &number));
    int64_t last = (int64_t)nodes - (numbering == SURELY_FROM_0);
    if (is_number && number >= 0 && number <= last) {
        labels->has_numbers = true;
        labels->has_zero |= number == 0;
        labels->has_last |= number == nodes;
        *label = (uint64_t)number;
        return STATUS_OK;
    }
    if (numbering == SURELY_FROM_0 || !text.length || value_null_word(value) != NOT_A_NULL_WORD ||
        (is_number && number > -LEAST_IDENTIFIER && number < LEAST_IDENTIFIER)) {
        return row_batch_fail(batch, row, error,
                              "the node '%s' is not one of the %u nodes, which are numbered from 0 "
                              "to %u%s",
                              span_shown(value->text, 40).text, nodes, nodes - 1,
                              numbering == SURELY_FROM_0 ? "" : ", or from 1, or have names");
    }
    *label = add_name(labels, text);
    return labels->names.count <= nodes
               ? STATUS_OK
               : row_batch_fail(batch, row, error,
                                "with '%s', the node column names more than the %u nodes",
                                span_shown(text, 40).text, nodes);
}

void node_labels_merge(NodeLabels *labels, const NodeLabels *more) {
    labels->has_numbers |= more->has_numbers;
    labels->has_zero |= more->has_zero;
    labels->has_last |= more->has_last;
    for (size_t i = 0; i < more->names.count; i++) {
        add_name(labels, span_of(more->names.items[i]));
    }
}

void node_labels_pool(NodeLabels *labels, const Cluster *cluster) {
    uint64_t seen[] = {labels->has_numbers, labels->has_zero, labels->has_last};
    cluster_max(cluster, seen, 3);
    node_labels_merge(labels, &(NodeLabels){seen[0], seen[1], .has_last = seen[2]});
    Text own = {0};
    for (size_t i = 0; i < labels->names.count; i++) {
        text_add(&own, labels->names.items[i], strlen(labels->names.items[i]) + 1);
    }
    Bytes all = cluster_gather_all(cluster, own.data, own.length);
    for (size_t at = 0; at < all.size; at += strlen((char *)all.data + at) + 1) {
        add_name(labels, span_of((char *)all.data + at));
    }
    free(all.data);
    free(own.data);
}

static int compare_names(const void *a, const void *b, void *names) {
    return strverscmp(((char **)names)[*(const uint32_t *)a],
                      ((char **)names)[*(const uint32_t *)b]);
}

Status node_labels_settle(NodeLabels *labels, const char *file, uint32_t nodes, Numbering numbering,
                          Error *error) {
    size_t count = labels->names.count;
    if (count > nodes) {
        return error_set(error, STATUS_BAD_INPUT,
                         "%s: the node column names %zu nodes or more, but there are %u", file,
                         count, nodes);
    }
    if (count && labels->has_numbers) {
        return error_set(error, STATUS_BAD_INPUT,
                         "%s: the node column has both numbers and names, such as '%s'", file,
                         span_shown(span_of(labels->names.items[0]), 40).text);
    }
    if (labels->has_zero && labels->has_last) {
        return error_set(
            error, STATUS_BAD_INPUT,
            "%s: the node column has both 0 and %u, so it names more than the %u nodes", file,
            nodes, nodes);
    }
    labels->first_number = labels->has_last || (numbering == LIKELY_FROM_1 && !labels->has_zero);
    uint32_t *order = memory_new(count, sizeof *order);
    for (uint32_t i = 0; i < count; i++) {
        order[i] = i;
    }
    qsort_r(order, count, sizeof *order, compare_names, labels->names.items);
    labels->nodes = memory_resize(labels->nodes, count, sizeof *labels->nodes);
    for (uint32_t node = 0; node < count; node++) {
        labels->nodes[order[node]] = node;
    }
    free(order);
    return STATUS_OK;
}

Strings node_names(const NodeLabels *labels, const DatabaseChoice *choice, uint32_t nodes) {
    size_t named = labels ? labels->names.count : 0;
    uint32_t first = labels ? labels->first_number : first_node_of(choice);
    const char **by_node = memory_new(named, sizeof *by_node);
    for (size_t i = 0; i < named; i++) {
        by_node[labels->nodes[i]] = labels->names.items[i];
    }
    Strings names = {0};
    for (uint32_t node = 0; (named || first) && node < nodes; node++) {
        char digits[INTEGER_BYTES];
        strings_add(&names, !named ? integer_spell(first + node, digits)
                                   : span_of(node < named ? by_node[node] : "(not in the file)"));
    }
    free(by_node);
    return names;
}

void node_labels_free(NodeLabels *labels) {
    strings_free(&labels->names);
    key_index_free(&labels->labels);
    free(labels->nodes);
    *labels = (NodeLabels){0};
}
