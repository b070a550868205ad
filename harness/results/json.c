#include "harness/results/json.h"

#include "kernels/base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool text_at_is(const json_t *object, const char *key, const char *text) {
    return strcmp(text_at(object, key), text) == 0;
}

void set_number(json_t *object, const char *key, double number) {
    json_object_set_new(object, key, json_real(number));
}

void set_count(json_t *object, const char *key, uint64_t count) {
    json_object_set_new(object, key,
                        count > INT64_MAX ? json_real((double)count)
                                          : json_integer((json_int_t)count));
}

json_t *json_text(const char *text) {
    json_t *value = json_string(text);
    return value ? value : json_string(span_shown(span_of(text), 480).text);
}

void set_text(json_t *object, const char *key, const char *text) {
    json_object_set_new(object, key, json_text(text));
}

json_t *member_or_new(json_t *object, const char *key, json_t *make(void)) {
    if (!json_object_get(object, key)) {
        json_object_set_new(object, key, make());
    }
    return json_object_get(object, key);
}

Spread spread_of(const json_t *array, const char *key, const char *inner) {
    Spread spread = {0};
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *item = json_array_get(array, i);
        double value = inner ? number_at(json_object_get(item, key), inner) : number_at(item, key);
        spread = (Spread){i ? fmin(spread.min, value) : value, fmax(spread.max, value),
                          spread.sum + value};
    }
    return spread;
}

json_t *json_gather(const Cluster *cluster, json_t *own) {
    char *text = json_dumps(own, JSON_COMPACT | JSON_ENCODE_ANY);
    json_decref(own);
    Bytes all = cluster_gather_all(cluster, text, strlen(text) + 1);
    json_t *array = cluster->rank == 0 ? json_array() : NULL;
    const char *at = all.data;
    for (int rank = 0; array && rank < cluster->size; rank++, at += strlen(at) + 1) {
        json_array_append_new(array, json_loads(at, JSON_DECODE_ANY, NULL));
    }
    free(all.data);
    free(text);
    return array;
}
