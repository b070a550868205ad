#include "kernels/base/pool.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

#include <stdlib.h>
#include <string.h>

static size_t block_bytes(size_t bytes) {
    return round_up(max_u64(bytes, 1), ARENA_ALIGNMENT);
}

static void insert_hole(Pool *pool, size_t place, FreeRange hole) {
    pool->holes = memory_grow(pool->holes, &pool->hole_capacity, pool->hole_count + 1, sizeof hole);
    memmove(pool->holes + place + 1, pool->holes + place,
            (pool->hole_count++ - place) * sizeof hole);
    pool->holes[place] = hole;
}

static void remove_hole(Pool *pool, size_t place) {
    memmove(pool->holes + place, pool->holes + place + 1,
            (--pool->hole_count - place) * sizeof(FreeRange));
}

void pool_open(Pool *pool, size_t capacity) {
    *pool = (Pool){0};
    arena_open(&pool->range, max_u64(capacity / ARENA_ALIGNMENT, 1) * ARENA_ALIGNMENT);
    pool_empty(pool);
}

void pool_close(Pool *pool) {
    if (pool->holes) {
        arena_close(&pool->range);
        free(pool->holes);
    }
    *pool = (Pool){0};
}

void pool_empty(Pool *pool) {
    pool->hole_count = pool->used = pool->peak = pool->reach = pool->refused = 0;
    insert_hole(pool, 0, (FreeRange){0, pool->range.capacity});
}

void *pool_try(Pool *pool, size_t bytes) {
    char *block = NULL;
    bytes = block_bytes(bytes);
#pragma omp critical(pool)
    for (size_t place = 0; !block && place < pool->hole_count; place++) {
        FreeRange *hole = &pool->holes[place];
        if (hole->end - hole->start >= bytes) {
            block = pool->range.base + hole->start;
            hole->start += bytes;
            pool->used += bytes;
            pool->peak = max_u64(pool->peak, pool->used);
            pool->reach = max_u64(pool->reach, hole->start);
            if (hole->start == hole->end) {
                remove_hole(pool, place);
            }
        }
    }
    return block;
}

static void refuse(Pool *pool, size_t bytes) {
    __atomic_fetch_add(&pool->refused, bytes, __ATOMIC_RELAXED);
}

void *pool_take(Pool *pool, size_t bytes) {
    void *block = pool_try(pool, bytes);
    if (!block) {
        refuse(pool, block_bytes(bytes));
    }
    return block;
}

static void free_range(Pool *pool, FreeRange freed) {
    size_t place = 0;
    while (place < pool->hole_count && pool->holes[place].end < freed.start) {
        place++;
    }
    pool->used -= freed.end - freed.start;
    while (place < pool->hole_count && pool->holes[place].start <= freed.end) {
        freed.start = min_u64(freed.start, pool->holes[place].start);
        freed.end = max_u64(freed.end, pool->holes[place].end);
        remove_hole(pool, place);
    }
    insert_hole(pool, place, freed);
}

void pool_give(Pool *pool, void *block, size_t bytes) {
    if (block) {
        size_t start = (size_t)((char *)block - pool->range.base);
#pragma omp critical(pool)
        free_range(pool, (FreeRange){start, start + block_bytes(bytes)});
    }
}

/* The first cache line of each block. */
struct Slab {
    _Alignas(64) struct Slab *earlier;
    size_t bytes;
};

Slabs slabs_open(Pool *pool, int threads) {
    return (Slabs){pool, .largest = min_u64(pool->range.capacity / 128 / (size_t)threads, MIB)};
}

static void add_slab(Slabs *slabs, size_t least) {
    size_t wanted = min_u64(max_u64(slabs->bytes / 4, 16 * KIB), slabs->largest);
    size_t bytes = block_bytes(max_u64(wanted, least + sizeof(struct Slab)));
    struct Slab *slab = pool_try(slabs->pool, bytes);
    slabs->was_refused = !slab;
    if (slab) {
        *slab = (struct Slab){slabs->latest, bytes};
        slabs->latest = slab;
        slabs->next = (char *)(slab + 1);
        slabs->end = (char *)slab + bytes;
        slabs->bytes += bytes;
    }
}

void *slabs_take(Slabs *slabs, size_t bytes) {
    if (!slabs->was_refused && bytes > (size_t)(slabs->end - slabs->next)) {
        add_slab(slabs, bytes);
    }
    if (slabs->was_refused) {
        refuse(slabs->pool, bytes);
        return NULL;
    }
    slabs->next += bytes;
    return slabs->next - bytes;
}

void slabs_give_back(Slabs *slabs) {
    for (struct Slab *slab = slabs->latest; slab;) {
        struct Slab given = *slab;
        pool_give(slabs->pool, slab, given.bytes);
        slab = given.earlier;
    }
    *slabs = (Slabs){slabs->pool, .largest = slabs->largest};
}
