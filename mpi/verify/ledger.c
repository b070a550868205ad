#include "mpi/verify/ledger.h"

#include "kernels/base/memory.h"

#include <stdbool.h>
#include <stdlib.h>

/* A slot's row count doubles as its state: 0 is free, and the top bits say the following. */
static const uint64_t CLAIMED = (uint64_t)1 << 63; /* its key is still being written */
static const uint64_t MATCHED = (uint64_t)1 << 62;

enum { SUMS_AHEAD = 24 };

size_t ledger_bytes(uint64_t keys) {
    return (2 * keys + 1024) * sizeof(KeySum);
}

Ledger ledger_open(uint64_t keys) {
    size_t slot_count = ledger_bytes(keys) / sizeof(KeySum);
    return (Ledger){memory_new(slot_count, sizeof(KeySum)), slot_count};
}

void ledger_close(Ledger *ledger) {
    free(ledger->slots);
}

/* Hashed again, because the keys that reach one rank have bits of ledger_hash in common. */
static size_t home_slot(const Ledger *ledger, uint64_t key) {
    __extension__ typedef unsigned __int128 Wide;
    return (size_t)(((Wide)ledger_hash(~key) * ledger->slot_count) >> 64);
}

static size_t next_slot(const Ledger *ledger, size_t at) {
    return at + 1 == ledger->slot_count ? 0 : at + 1;
}

/* Returns false if the slot holds another key. */
static bool enter_at(KeySum *slot, KeySum sum) {
    uint64_t state = 0;
    if (__atomic_compare_exchange_n(&slot->totals.rows, &state, CLAIMED, false, __ATOMIC_ACQUIRE,
                                    __ATOMIC_ACQUIRE)) {
        slot->key = sum.key;
        slot->totals.weights = sum.totals.weights;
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
    return true;
}

static inline __attribute__((always_inline)) void
prefetch_slot(const Ledger *ledger, const KeySum *sums, size_t i, size_t count) {
    if (i + SUMS_AHEAD < count) {
        const char *slot =
            (const char *)&ledger->slots[home_slot(ledger, sums[i + SUMS_AHEAD].key)];
        __builtin_prefetch(slot);
        __builtin_prefetch(slot + 2 * sizeof(KeySum));
    }
}

void ledger_enter(Ledger *ledger, const KeySum *sums, size_t count) {
#pragma omp parallel for
    for (size_t i = 0; i < count; i++) {
        prefetch_slot(ledger, sums, i, count);
        size_t at = home_slot(ledger, sums[i].key);
        for (size_t tried = 1; !enter_at(&ledger->slots[at], sums[i]); tried++) {
            if (tried == ledger->slot_count) {
                memory_exhausted(2 * ledger->slot_count * sizeof(KeySum));
            }
            at = next_slot(ledger, at);
        }
    }
}

/* The totals entered for a key, which is marked as matched; zero if there are none. */
static Totals match(Ledger *ledger, uint64_t key) {
    for (size_t at = home_slot(ledger, key);; at = next_slot(ledger, at)) {
        KeySum *slot = &ledger->slots[at];
        uint64_t state = __atomic_load_n(&slot->totals.rows, __ATOMIC_RELAXED);
        if (state == 0) {
            return (Totals){0};
        }
        if (slot->key == key) {
            __atomic_store_n(&slot->totals.rows, state | MATCHED, __ATOMIC_RELAXED);
            return (Totals){state & ~MATCHED, slot->totals.weights};
        }
    }
}

static Totals totals_plus(Totals a, Totals b) {
    return (Totals){a.rows + b.rows, a.weights + b.weights};
}

#pragma omp declare reduction(+ : Totals : omp_out = totals_plus(omp_out, omp_in))

void ledger_look_up(Ledger *ledger, const KeySum *sums, size_t count, Matches *matches) {
    Totals pairs = matches->pairs;
    Totals looked_up = matches->looked_up;
#pragma omp parallel for reduction(+ : pairs, looked_up)
    for (size_t i = 0; i < count; i++) {
        prefetch_slot(ledger, sums, i, count);
        Totals own = sums[i].totals;
        Totals partners = match(ledger, sums[i].key);
        pairs =
            totals_plus(pairs, (Totals){own.rows * partners.rows, own.weights * partners.weights});
        looked_up = partners.rows ? totals_plus(looked_up, own) : looked_up;
    }
    matches->pairs = pairs;
    matches->looked_up = looked_up;
}

void ledger_empty(Ledger *ledger, Matches *matches) {
    Totals entered = matches->entered;
#pragma omp parallel for reduction(+ : entered)
    for (size_t at = 0; at < ledger->slot_count; at++) {
        Totals *totals = &ledger->slots[at].totals;
        uint64_t matched = (totals->rows & MATCHED) != 0;
        entered = totals_plus(
            entered, (Totals){(totals->rows & ~MATCHED) * matched, totals->weights * matched});
        totals->rows = 0;
    }
    matches->entered = entered;
}
