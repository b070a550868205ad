#include "kernels/base/memory.h"

#include "kernels/base/numbers.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void (*exhaustion_handler)(size_t bytes);

void memory_on_exhaustion(void (*end_job)(size_t bytes)) {
    exhaustion_handler = end_job;
}

_Noreturn void memory_exhausted(size_t bytes) {
    if (exhaustion_handler) {
        exhaustion_handler(bytes);
    }
    abort();
}

/* Never zero, so that NULL from the allocator always means failure. */
static size_t bytes_for(size_t count, size_t size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes)) {
        memory_exhausted(SIZE_MAX);
    }
    return bytes ? bytes : 1;
}

static void *accept_block(void *block, size_t bytes) {
    if (!block) {
        memory_exhausted(bytes);
    }
    if (bytes >= 4 * MIB) {
        /* Advice on part of a mapping splits it, and realloc could then no longer remap it. */
        size_t lead = (uintptr_t)block % (size_t)sysconf(_SC_PAGESIZE);
        madvise((char *)block - lead, lead + bytes, MADV_HUGEPAGE);
    }
    return block;
}

void *memory_new(size_t count, size_t size) {
    size_t bytes = bytes_for(count, size);
    return accept_block(calloc(1, bytes), bytes);
}

void *memory_aligned(size_t bytes) {
    enum { TWO_LINES = 128 };
    return accept_block(aligned_alloc(TWO_LINES, round_up(bytes_for(bytes, 1), TWO_LINES)), bytes);
}

void *memory_resize(void *items, size_t count, size_t size) {
    size_t bytes = bytes_for(count, size);
    return accept_block(realloc(items, bytes), bytes);
}

void *memory_grow(void *items, size_t *capacity, size_t count, size_t size) {
    if (items && count <= *capacity) {
        return items;
    }
    *capacity = max_u64(count, *capacity + *capacity / 2 + 8);
    return memory_resize(items, *capacity, size);
}

size_t memory_vprintf(char **text, const char *format, va_list arguments) {
    int length = vasprintf(text, format, arguments);
    if (length < 0) {
        memory_exhausted(0);
    }
    return (size_t)length;
}

char *memory_printf(const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    memory_vprintf(&text, format, arguments);
    va_end(arguments);
    return text;
}
