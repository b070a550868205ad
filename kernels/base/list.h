/* The growable array. A list starts zeroed, and its owner frees `items`. */
#pragma once

#include "kernels/base/memory.h"

#include <stdint.h>

#define LIST(Item)                                                                                 \
    struct {                                                                                       \
        Item *items;                                                                               \
        size_t count, capacity;                                                                    \
    } /* NOLINT(bugprone-macro-parentheses) */

/* Appends an item. `list` is a pointer, and is evaluated more than once. */
#define LIST_ADD(list, ...)                                                                        \
    ((list)->items = memory_grow((list)->items, &(list)->capacity, (list)->count + 1,              \
                                 sizeof(__typeof__(*(list)->items))),                              \
     (list)->items[(list)->count] = (__VA_ARGS__), (void)(list)->count++)

typedef LIST(uint64_t) Counts;
typedef LIST(char *) Strings;     /* owns its strings */
typedef LIST(const char *) Names; /* borrows them */
