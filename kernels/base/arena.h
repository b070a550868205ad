/* A bump allocator for the memory of a join. Blocks are freed in reverse order, by rewinding to
 * a mark, so the high-water mark is exact. Pages stay mapped from one run to the next, as in a
 * database's buffer pool: faulting them in again would cost more than the join. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>

/* Every block starts on this boundary. */
enum { ARENA_ALIGNMENT = 4096 };

typedef struct {
    char *base;
    size_t capacity;
    atomic_size_t used, used_at_end;
    size_t peak;
} Arena;

typedef struct {
    size_t used, used_at_end;
} ArenaMark;

/* Reserves addresses. A page is backed when a thread first touches it, on that thread's NUMA node.
 */
void arena_open(Arena *arena, size_t capacity);
void arena_close(Arena *arena);

/* A block that is not zeroed. Threads may call this at once. Going past the capacity ends the job,
 * so a join keeps to a budget. */
void *arena_take(Arena *arena, size_t count, size_t size);
void *arena_take_zeroed(Arena *arena, size_t count, size_t size);

/* Takes exactly `bytes`, a multiple of 8, from the far end of the arena. The blocks that
 * arena_take returns meanwhile thus stay contiguous. */
void *arena_take_from_end(Arena *arena, size_t bytes);

ArenaMark arena_mark(const Arena *arena);

/* Gives back everything taken since the mark, and updates `peak`. */
void arena_rewind(Arena *arena, ArenaMark mark);
