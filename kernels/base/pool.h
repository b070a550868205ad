/* A first-fit allocator for the memory of a query, whose blocks are freed in any order. All
 * blocks lie in one reserved range, so the touched pages never exceed its size, and they stay
 * mapped from one run to the next. Running out is not fatal: the caller gets NULL and drops its
 * rows, and the query ends as one that does not fit. */
#pragma once

#include "kernels/base/arena.h"

#include <stdbool.h>

typedef struct {
    size_t start, end;
} FreeRange;

typedef struct {
    Arena range;
    FreeRange *holes; /* the free ranges, by address */
    size_t hole_count, hole_capacity;
    size_t used;
    size_t peak;    /* of `used`; the caller may lower it */
    size_t reach;   /* the end of the highest block so far */
    size_t refused; /* the total bytes of the requests that failed */
} Pool;

void pool_open(Pool *pool, size_t capacity);

/* Also accepts a zeroed pool. */
void pool_close(Pool *pool);

/* Takes back every block. */
void pool_empty(Pool *pool);

/* Returns the lowest free block that fits, not zeroed and aligned to ARENA_ALIGNMENT; or NULL.
 * Both functions are thread-safe. Giving back NULL does nothing. */
void *pool_take(Pool *pool, size_t bytes);
void pool_give(Pool *pool, void *block, size_t bytes);

/* For an optional allocation: a failure is not counted in `refused`. */
void *pool_try(Pool *pool, size_t bytes);

static inline size_t pool_free_bytes(const Pool *pool) {
    return pool->range.capacity - pool->used;
}

/* One thread's bump allocator over blocks of the pool, which are freed together. The blocks grow
 * in size, so that little is wasted and the pool is seldom called. */
typedef struct {
    Pool *pool;
    size_t largest; /* of its blocks, unless one piece needs more */
    struct Slab *latest;
    char *next, *end;
    size_t bytes;
    bool was_refused;
} Slabs;

Slabs slabs_open(Pool *pool, int threads);

/* Room for `bytes`, a multiple of 8, right after the last if they fit there. After one refusal all
 * that is asked for is counted as refused. */
void *slabs_take(Slabs *slabs, size_t bytes);
void slabs_give_back(Slabs *slabs);
