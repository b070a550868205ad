#include "kernels/base/arena.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

#include <string.h>
#include <sys/mman.h>

static const size_t HUGE_PAGE = 2 * MIB;

void arena_open(Arena *arena, size_t capacity) {
    size_t mapped = round_up(capacity, HUGE_PAGE) + HUGE_PAGE;
    char *start = mmap(NULL, mapped, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) {
        memory_exhausted(capacity);
    }
    size_t lead = round_up((uintptr_t)start, HUGE_PAGE) - (uintptr_t)start;
    munmap(start, lead);
    munmap(start + lead + mapped - HUGE_PAGE, HUGE_PAGE - lead);
    *arena = (Arena){.base = start + lead, .capacity = capacity};
    /* The remainder stays in small pages, because a huge page there would exceed the capacity. */
    madvise(arena->base, capacity / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

void arena_close(Arena *arena) {
    munmap(arena->base, round_up(arena->capacity, HUGE_PAGE));
    arena->base = NULL;
}

void *arena_take(Arena *arena, size_t count, size_t size) {
    size_t bytes = round_up(count * size, ARENA_ALIGNMENT);
    size_t offset = atomic_fetch_add_explicit(&arena->used, bytes, memory_order_relaxed);
    if (offset + bytes + arena->used_at_end > arena->capacity) {
        memory_exhausted(offset + bytes);
    }
    return arena->base + offset;
}

void *arena_take_zeroed(Arena *arena, size_t count, size_t size) {
    return memset(arena_take(arena, count, size), 0, count * size);
}

void *arena_take_from_end(Arena *arena, size_t bytes) {
    size_t taken = atomic_fetch_add(&arena->used_at_end, bytes) + bytes;
    if (taken + arena->used > arena->capacity) {
        memory_exhausted(taken + arena->used);
    }
    return arena->base + round_up(arena->capacity, ARENA_ALIGNMENT) - taken;
}

ArenaMark arena_mark(const Arena *arena) {
    return (ArenaMark){arena->used, arena->used_at_end};
}

void arena_rewind(Arena *arena, ArenaMark mark) {
    arena->peak = max_u64(arena->peak, arena->used + arena->used_at_end);
    arena->used = mark.used;
    arena->used_at_end = mark.used_at_end;
}
