#include "datasets/dataset.h"

#include "datasets/keys/decimal.h"
#include "kernels/base/memory.h"

#include <inttypes.h>
#include <stdlib.h>

void key_shape_spell(const KeyShape *shape, Side side, const Span *parts, Text *text) {
    for (size_t part = 0; part < shape->parts; part++) {
        const KeyReading *reading = &shape->readings[side][part];
        if (reading->kind == KIND_TEXT && !reading->tidying) {
            text_add(text, parts[part].data, parts[part].length);
        } else {
            reading_spell(reading, parts[part], text);
        }
        text_add(text, "", 1);
    }
}

Text *dataset_key_texts(const Dataset *dataset, const Cluster *cluster, const uint64_t *keys,
                        size_t count) {
    if (!dataset->shape.is_integer) {
        return dictionary_texts(&dataset->dictionary, cluster, keys, count);
    }
    Text *texts = memory_new(count, sizeof *texts);
    for (size_t i = 0; i < count; i++) {
        text_printf(&texts[i], "%" PRId64, (int64_t)keys[i]);
        text_add(&texts[i], "", 1);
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
    Span spans[MAX_KEY_PARTS];
    for (size_t part = 0; part < dataset->shape.parts; part++) {
        spans[part] = span_of(parts[part]);
    }
    Text text = {0};
    key_shape_spell(&dataset->shape, LEFT, spans, &text);
    *key = dictionary_find(&dataset->dictionary, cluster, (Span){text.data, text.length});
    free(text.data);
    return *key != 0;
}

void dataset_free(Dataset *dataset) {
    for (Side side = LEFT; side < SIDES; side++) {
        table_free(&dataset->tables[side]);
        words_free(&dataset->key_columns[side]);
        free(dataset->first_keys[side].data);
    }
    dictionary_free(&dataset->dictionary);
    words_free(&dataset->table_names);
    words_free(&dataset->notes);
    free(dataset->histogram_hint.data);
    *dataset = (Dataset){0};
}
