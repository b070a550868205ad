#include "datasets/load/dataset.h"

#include "datasets/databases/node_labels.h"
#include "datasets/values/decimal.h"
#include "kernels/base/key_index.h"
#include "kernels/base/memory.h"
#include "mpi/predict/modelled/modelled_table.h"

#include <inttypes.h>
#include <stdlib.h>

/* The node follows from the spelling alone, so that values which match have one key. */
uint64_t key_shape_carry_node(const KeyShape *shape, const Value *parts, const char *text,
                              uint64_t key) {
    Datum values[MAX_KEY_PARTS];
    for (size_t part = 0; part < shape->parts; part++) {
        Value spelled = value_of_text(span_of(text));
        spelled.is_null = parts[part].is_null;
        values[part] = stored_column_read(&shape->columns[part], &spelled,
                                          spelled.is_integer ? (uint64_t)spelled.integer
                                                             : span_hash(spelled.text));
        text += spelled.text.length + 1;
    }
    return key_on_node(key, database_node(shape->database, values, shape->parts, shape->nodes),
                       shape->nodes);
}

void dataset_place(Dataset *dataset, const DatabaseChoice *choice, uint32_t nodes) {
    KeyShape *shape = &dataset->shape;
    shape->database = database_places(choice) ? choice : NULL;
    shape->nodes = nodes;
    dataset->placement = key_placement_of(
        choice, shape->is_integer ? shape->columns[0].type : TYPE_UNSAID, shape->parts);
    dataset->node_names = node_names(NULL, choice, nodes);
}

/* An integer is its own text, unless the model has made it up. */
static Text *integer_texts(const Dataset *dataset, const uint64_t *keys, size_t count) {
    KeyIndex listed = {0};
    for (Side side = LEFT; side < SIDES && dataset->has_unlisted_keys; side++) {
        const ModelledTable *model = modelled_table_of(&dataset->tables[side]);
        for (size_t i = 0; i < model->count; i++) {
            key_index_add(&listed, model->items[i].key);
        }
    }
    Text *texts = memory_new(count, sizeof *texts);
    for (size_t i = 0; i < count; i++) {
        if (!dataset->has_unlisted_keys ||
            (listed.count && key_index_find(&listed, keys[i]) != KEY_ABSENT)) {
            text_printf(&texts[i], "%" PRId64, (int64_t)keys[i]);
            text_add(&texts[i], "", 1);
        }
    }
    key_index_free(&listed);
    return texts;
}

Text *dataset_key_texts(const Dataset *dataset, const Cluster *cluster, const uint64_t *keys,
                        size_t count) {
    Text *texts = dataset->shape.is_integer && !dataset->is_estimate
                      ? integer_texts(dataset, keys, count)
                      : dictionary_texts(&dataset->dictionary, cluster, keys, count);
    for (size_t i = 0; i < count && (dataset->is_estimate || dataset->has_unlisted_keys); i++) {
        for (size_t part = texts[i].length ? dataset->shape.parts : 0; part < dataset->shape.parts;
             part++) {
            text_add(&texts[i], UNNAMED_VALUE, sizeof UNNAMED_VALUE);
        }
    }
    return texts;
}

bool dataset_find_key(const Dataset *dataset, const Cluster *cluster, char *const *parts,
                      uint64_t *key) {
    if (dataset->shape.is_integer) {
        int64_t value = 0;
        bool is_integer = decimal_to_int64(decimal_parse(span_of(parts[0])), &value);
        *key = (uint64_t)value;
        return is_integer;
    }
    Value values[MAX_KEY_PARTS];
    for (size_t part = 0; part < dataset->shape.parts; part++) {
        values[part] = value_of_text(span_of(parts[part]));
    }
    Text scratch = {0};
    Text text = {0};
    Lookup lookup = {.key = key_shape_spell(&dataset->shape, LEFT, values, &scratch, &text)};
    lookup.text = (Span){text.data, text.length};
    bool found = dictionary_find(&dataset->dictionary, cluster, &lookup);
    *key = lookup.key;
    free(text.data);
    free(scratch.data);
    return found;
}

void dataset_free(Dataset *dataset) {
    for (Side side = LEFT; side < SIDES; side++) {
        table_free(&dataset->tables[side]);
        strings_free(&dataset->key_columns[side]);
        free(dataset->first_keys[side].data);
    }
    dictionary_free(&dataset->dictionary);
    strings_free(&dataset->table_names);
    strings_free(&dataset->notes);
    strings_free(&dataset->node_names);
    free(dataset->histogram_hint.data);
    *dataset = (Dataset){0};
}
