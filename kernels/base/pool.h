/* The memory of a query, whose blocks are not given back in the order they were taken. They all lie
 * in one reserved range, so the pages touched can never pass its size, and those pages stay mapped
 * from one run to the next. Running out is no error here: the taker is refused, drops its rows, and
 * the query ends as one that does not fit. */
#pragma once

#include "kernels/base/arena.h"

#include <stdbool.h>

typedef struct {
    size_t start, end;
} Hole;

typedef struct {
    Arena range;
    Hole *holes; /* in order */
    size_t hole_count, hole_capacity;
    size_t used;
    size_t peak;    /* of `used`; the caller may lower it */
    size_t reach;   /* the end of the highest block so far */
    size_t refused; /* the sum of what could not be had */
} Pool;

void pool_open(Pool *pool, size_t capacity);

/* Takes one that is zeroed, too. */
void pool_close(Pool *pool);

/* Takes back every block. */
void pool_empty(Pool *pool);

/* The lowest block that is free, not zeroed and on an ARENA_ALIGNMENT; or NULL. Threads may call
 * these at once. Giving NULL does nothing. */
void *pool_take(Pool *pool, size_t bytes);
void pool_give(Pool *pool, void *block, size_t bytes);

/* For something that is nice to have: NULL is then no refusal. */
void *pool_try(Pool *pool, size_t bytes);

static inline size_t pool_free_bytes(const Pool *pool) {
    return pool->range.capacity - pool->used;
}

/* One thread's blocks, which it takes bit by bit and gives back together. They grow as it goes, so
 * that little is wasted and the pool is seldom asked. */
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
