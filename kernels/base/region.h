/* A memory context: blocks that point at each other freely, and are all freed at once. */
#pragma once

#include "kernels/base/text.h"

/* Starts zeroed. */
typedef LIST(void *) Region;

/* Takes over a block from the heap. */
void *region_keep(Region *region, void *block);
void region_keep_strings(Region *region, const Strings *strings);
void *region_new(Region *region, size_t size) __attribute__((returns_nonnull));
void region_free(Region *region);

#define region_printf(region, ...) ((char *)region_keep(region, memory_printf(__VA_ARGS__)))

/* Takes over the text, which may be empty. */
const char *region_text(Region *region, Text *text);

/* A user's name, and a user's text, as SQL. */
const char *sql_name(Region *region, const char *name);
const char *sql_string(Region *region, const char *text);

/* `items` if they have room for one more, and otherwise a larger copy. */
void *region_grow(Region *region, void *items, size_t count, size_t *capacity, size_t size);

/* LIST_ADD for a list that the region owns. Of a list's copies only one may grow. */
#define LIST_ADD_IN(region, list, ...)                                                             \
    do {                                                                                           \
        __typeof__(*(list)->items) appended = __VA_ARGS__;                                         \
        (list)->items = region_grow(region, (list)->items, (list)->count, &(list)->capacity,       \
                                    sizeof(__typeof__(appended)));                                 \
        (list)->items[(list)->count++] = appended;                                                 \
    } while (0)
