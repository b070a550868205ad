/* Memory that lasts as long as a statement. Its parts point at each other freely, and go at once.
 */
#pragma once

#include "kernels/base/text.h"

/* Starts zeroed. */
typedef struct {
    void **blocks;
    size_t count, capacity;
} Region;

/* Takes over a block from the heap. */
void *region_keep(Region *region, void *block);
void *region_new(Region *region, size_t size) __attribute__((returns_nonnull));
void region_free(Region *region);

#define region_printf(region, ...) ((char *)region_keep(region, memory_printf(__VA_ARGS__)))

/* Takes over the text, which may be empty. */
const char *region_text(Region *region, Text *text);

/* A user's name, and a user's text, as SQL. */
const char *sql_name(Region *region, const char *name);
const char *sql_string(Region *region, const char *text);

/* `items`, or a larger copy, with room for one more. */
void *region_grow(Region *region, void *items, size_t count, size_t size);

/* Adds to a struct of `items` and `count` that started zeroed. Of its copies only one may grow. */
#define APPEND(region, list, ...)                                                                  \
    do {                                                                                           \
        __typeof__(*(list).items) appended = __VA_ARGS__;                                          \
        (list).items =                                                                             \
            region_grow(region, (list).items, (list).count, sizeof(__typeof__(appended)));         \
        (list).items[(list).count++] = appended;                                                   \
    } while (0)
