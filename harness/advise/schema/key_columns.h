/* Keys as places among a table's columns. */
#pragma once

#include "datasets/load/dataset.h"
#include "kernels/base/region.h"

typedef struct {
    size_t items[MAX_KEY_PARTS];
    size_t count;
} KeyColumns;

typedef LIST(KeyColumns) KeyList;

static inline KeyColumns key_columns_of(const size_t *columns, size_t count) {
    KeyColumns key = {.count = count};
    memcpy(key.items, columns, count * sizeof *columns);
    return key;
}

static inline bool key_columns_are(const KeyColumns *key, const size_t *columns, size_t count) {
    return key->count == count && memcmp(key->items, columns, count * sizeof *columns) == 0;
}

/* Returns whether it is new. */
static inline bool key_list_add(Region *region, KeyList *list, KeyColumns key) {
    for (size_t i = 0; i < list->count; i++) {
        if (key_columns_are(&list->items[i], key.items, key.count)) {
            return false;
        }
    }
    LIST_ADD_IN(region, list, key);
    return true;
}
