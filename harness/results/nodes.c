#include "harness/results/nodes.h"

NodesRecord nodes_record_of(const NodeNote *note, const Strings *names) {
    NodesRecord record = {note->text[0] ? text_copy(note->text) : NULL,
                          .nodes_are_exact = note->is_exact};
    for (size_t i = 0; i < names->count; i++) {
        LIST_ADD(&record.node_names, text_copy(names->items[i]));
    }
    return record;
}

DisplayText node_shown(const Strings *names, size_t node, size_t width) {
    char digits[INTEGER_BYTES];
    return span_shown(node < names->count ? span_of(names->items[node])
                                          : integer_spell((int64_t)node, digits),
                      width);
}

static bool has_note(const void *nodes) {
    return ((const NodesRecord *)nodes)->node_note != NULL;
}

// clang-format off
const Schema nodes_schema = {STRUCT_OF(NodesRecord,
    {FIELD(NodesRecord, node_note), OPTIONAL},
    {FIELD(NodesRecord, nodes_are_exact), .when = has_note},
    {FIELD(NodesRecord, node_names), OPTIONAL})};
// clang-format on
