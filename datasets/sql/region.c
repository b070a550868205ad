#include "datasets/sql/region.h"

#include <stdlib.h>

void *region_keep(Region *region, void *block) {
    region->blocks =
        memory_grow(region->blocks, &region->capacity, region->count + 1, sizeof block);
    return region->blocks[region->count++] = block;
}

void *region_new(Region *region, size_t size) {
    return region_keep(region, memory_new(1, size));
}

void region_free(Region *region) {
    for (size_t i = 0; i < region->count; i++) {
        free(region->blocks[i]);
    }
    free(region->blocks);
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

/* A list is full whenever its count is a power of two. */
void *region_grow(Region *region, void *items, size_t count, size_t size) {
    if (count & (count - 1)) {
        return items;
    }
    void *larger = region_new(region, (count ? 2 * count : 1) * size);
    return count ? memcpy(larger, items, count * size) : larger;
}
