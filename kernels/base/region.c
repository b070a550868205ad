#include "kernels/base/region.h"

#include "kernels/base/heartbeat.h"

#include <stdlib.h>

void *region_keep(Region *region, void *block) {
    heartbeat(); /* every long loop over SQL allocates here */
    LIST_ADD(region, block);
    return block;
}

void region_keep_strings(Region *region, const Strings *strings) {
    for (size_t i = 0; i < strings->count; i++) {
        region_keep(region, strings->items[i]);
    }
    region_keep(region, strings->items);
}

void *region_new(Region *region, size_t size) {
    return region_keep(region, memory_new(1, size));
}

void region_free(Region *region) {
    for (size_t i = 0; i < region->count; i++) {
        free(region->items[i]);
    }
    free(region->items);
    *region = (Region){0};
}

const char *region_text(Region *region, Text *text) {
    return text->data ? region_keep(region, text->data) : "";
}

static const char *quoted(Region *region, const char *value, char quote) {
    Text text = {0};
    text_add_quoted(&text, value, quote);
    return region_text(region, &text);
}

const char *sql_name(Region *region, const char *name) {
    return quoted(region, name, '"');
}

const char *sql_string(Region *region, const char *text) {
    return quoted(region, text, '\'');
}

void *region_grow(Region *region, void *items, size_t count, size_t *capacity, size_t size) {
    if (count < *capacity) {
        return items;
    }
    *capacity = 2 * count + 1;
    void *larger = region_new(region, *capacity * size);
    return count ? memcpy(larger, items, count * size) : larger;
}
