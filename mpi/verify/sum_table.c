#include "mpi/verify/sum_table.h"

#include "kernels/base/memory.h"

#include <stdbool.h>
#include <stdlib.h>

/* A slot's row count doubles as its state: 0 is free, and the top bits are these flags. */
static const uint64_t CLAIMED = (uint64_t)1 << 63; /* its key is still being written */
static const uint64_t MATCHED = (uint64_t)1 << 62;

enum { SUMS_AHEAD = 32, GROUP = 1024, LINE_BYTES = 64 };

size_t sum_table_bytes(uint64_t keys) {
    return (2 * keys + 1024) * sizeof(KeySum);
}

SumTable sum_table_open(uint64_t keys) {
    char *block = memory_new(sum_table_bytes(keys) + LINE_BYTES, 1);
    return (SumTable){block, (KeySum *)(block + LINE_BYTES - (uintptr_t)block % LINE_BYTES),
                      sum_table_bytes(keys) / sizeof(KeySum)};
}

void sum_table_close(SumTable *table) {
    free(table->block);
}

/* The first slot of a cache line. The hash is mixed again, because the keys that reach one rank
 * have bits of sum_table_hash in common. */
static size_t home_slot(const SumTable *table, uint64_t key) {
    __extension__ typedef unsigned __int128 Wide;
    return (size_t)(((Wide)sum_table_hash(~key) * table->slot_count) >> 64) & ~(size_t)1;
}

static size_t next_slot(const SumTable *table, size_t at) {
    return at + 1 == table->slot_count ? 0 : at + 1;
}

/* Returns false if the slot holds another key. */
static bool enter_at(KeySum *slot, KeySum sum) {
    uint64_t state = __atomic_load_n(&slot->totals.rows, __ATOMIC_ACQUIRE);
    if (!state && __atomic_compare_exchange_n(&slot->totals.rows, &state, CLAIMED, false,
                                              __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE)) {
        slot->key = sum.key;
        slot->totals.weights = sum.totals.weights;
        slot->totals.payload_weights = sum.totals.payload_weights;
        __atomic_store_n(&slot->totals.rows, sum.totals.rows, __ATOMIC_RELEASE);
        return true;
    }
    while (state == CLAIMED) {
        state = __atomic_load_n(&slot->totals.rows, __ATOMIC_ACQUIRE);
    }
    if (slot->key != sum.key) {
        return false;
    }
    __atomic_fetch_add(&slot->totals.rows, sum.totals.rows, __ATOMIC_RELAXED);
    __atomic_fetch_add(&slot->totals.weights, sum.totals.weights, __ATOMIC_RELAXED);
    __atomic_fetch_add(&slot->totals.payload_weights, sum.totals.payload_weights, __ATOMIC_RELAXED);
    return true;
}

void sum_table_add(SumTable *table, const KeySum *sums, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (i + SUMS_AHEAD < count) {
            __builtin_prefetch(&table->slots[home_slot(table, sums[i + SUMS_AHEAD].key)], 1);
        }
        size_t at = home_slot(table, sums[i].key);
        for (size_t tried = 1; !enter_at(&table->slots[at], sums[i]); tried++) {
            if (tried == table->slot_count) {
                memory_exhausted(2 * table->slot_count * sizeof(KeySum));
            }
            at = next_slot(table, at);
        }
    }
}

/* A sum that is being looked up, and the line to try next. */
typedef struct {
    const KeySum *sum;
    KeySum *line;
} SlotSearch;

/* Tries one line for each search, and keeps those that must try the next. Returns how many. The
 * misses of the cache overlap, as no branch waits for one. */
static size_t try_lines(const SumTable *table, SlotSearch *searches, size_t count,
                        Matches *matches) {
    Totals pairs = matches->pairs;
    Totals looked_up = matches->looked_up;
    size_t remaining = 0;
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(searches[i + SUMS_AHEAD < count ? i + SUMS_AHEAD : i].line);
        SlotSearch search = searches[i];
        KeySum *slot = search.line + (search.line->key != search.sum->key);
        uint64_t state = __atomic_load_n(&slot->totals.rows, __ATOMIC_RELAXED);
        uint64_t found = (uint64_t)(slot->key == search.sum->key) & (state != 0);
        if (found & ~(state / MATCHED)) {
            __atomic_store_n(&slot->totals.rows, state | MATCHED, __ATOMIC_RELAXED);
        }
        Totals all = search.sum->totals;
        Totals own = {all.rows & -found, all.weights & -found, all.payload_weights & -found};
        pairs = totals_plus(pairs, (Totals){own.rows * (state & ~MATCHED),
                                            own.weights * slot->totals.weights,
                                            own.payload_weights * slot->totals.payload_weights});
        looked_up = totals_plus(looked_up, own);
        search.line = &table->slots[next_slot(table, (size_t)(search.line - table->slots) + 1)];
        searches[remaining] = search;
        remaining += !found & (state != 0);
    }
    matches->pairs = pairs;
    matches->looked_up = looked_up;
    return remaining;
}

void sum_table_look_up(SumTable *table, const KeySum *sums, size_t count, Matches *matches) {
    SlotSearch searches[GROUP];
    for (size_t first = 0; first < count; first += GROUP) {
        size_t open = count - first < GROUP ? count - first : GROUP;
        for (size_t i = 0; i < open; i++) {
            searches[i] = (SlotSearch){&sums[first + i],
                                       &table->slots[home_slot(table, sums[first + i].key)]};
        }
        while (open) {
            for (size_t i = 0; i < open && i < SUMS_AHEAD; i++) {
                __builtin_prefetch(searches[i].line);
            }
            open = try_lines(table, searches, open, matches);
        }
    }
}

#pragma omp declare reduction(+ : Totals : omp_out = totals_plus(omp_out, omp_in))

void sum_table_drain(SumTable *table, Matches *matches) {
    Totals entered = matches->entered;
#pragma omp parallel for reduction(+ : entered)
    for (size_t at = 0; at < table->slot_count; at++) {
        Totals *totals = &table->slots[at].totals;
        uint64_t matched = (totals->rows & MATCHED) != 0;
        entered = totals_plus(entered, (Totals){(totals->rows & ~MATCHED) * matched,
                                                totals->weights * matched,
                                                totals->payload_weights * matched});
        totals->rows = 0;
    }
    matches->entered = entered;
}
