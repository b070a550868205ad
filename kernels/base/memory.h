/* Heap allocation that cannot fail. A rank that ran out of memory cannot unwind while its peers
 * wait in a collective call, so it ends the job instead. Release with free(). */
#pragma once

#include <stdarg.h>
#include <stddef.h>

/* Names the function that ends the job when `bytes` cannot be had. It must not return. */
void memory_on_exhaustion(void (*end_job)(size_t bytes));
_Noreturn void memory_exhausted(size_t bytes);

/* `count` zeroed items. Large blocks ask for huge pages and are not touched here. */
void *memory_new(size_t count, size_t size) __attribute__((returns_nonnull));

/* Bytes that are not zeroed, from the start of a pair of cache lines. */
void *memory_aligned(size_t bytes) __attribute__((returns_nonnull));

/* Like realloc: items beyond the old count are not zeroed. */
void *memory_resize(void *items, size_t count, size_t size) __attribute__((returns_nonnull));

/* Makes room for at least `count` items in a growing array, in amortised constant time. */
void *memory_grow(void *items, size_t *capacity, size_t count, size_t size)
    __attribute__((returns_nonnull));

/* A new string, as printf would write it. */
char *memory_printf(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* The same, for other variadic functions. Returns the length, which counts any zero bytes. */
size_t memory_vprintf(char **text, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));
