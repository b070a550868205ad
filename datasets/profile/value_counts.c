#include "datasets/profile/value_counts.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { FIRST_SLOTS = 256, BATCH = 1024, REGISTERS = 1 << SKETCH_BITS };

/* The slots are a mapping of their own, which grows without a copy and with its new half zeroed. */
static void map_slots(ValueCounts *counts, size_t slot_count) {
    size_t bytes = slot_count * sizeof(ValueCount);
    void *slots =
        counts->slots
            ? mremap(counts->slots, (counts->mask + 1) * sizeof(ValueCount), bytes, MREMAP_MAYMOVE)
            : mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (slots == MAP_FAILED) {
        memory_exhausted(bytes);
    }
    madvise(slots, bytes, MADV_HUGEPAGE);
    counts->slots = slots;
    counts->mask = slot_count - 1;
}

static size_t room_of(const ValueCounts *counts) {
    enum { CACHED_SLOTS = 1 << 14 };
    size_t slot_count = counts->mask + 1;
    /* A small table is kept sparse: there a second probe costs more than the memory does. */
    return slot_count / 8 *
           (2 * slot_count > counts->most_slots ? 6
            : slot_count < CACHED_SLOTS         ? 1
                                                : 4);
}

ValueCounts value_counts_open(size_t memory) {
    ValueCounts counts = {.most_slots = max_u64(memory / sizeof(ValueCount), 1024)};
    map_slots(&counts, FIRST_SLOTS);
    return counts;
}

void value_counts_close(ValueCounts *counts) {
    if (counts->slots) {
        munmap(counts->slots, (counts->mask + 1) * sizeof(ValueCount));
    }
    free(counts->registers);
    *counts = (ValueCounts){0};
}

/* Puts the values of the first `slot_count` slots where they now belong, and drops those with no
 * more than `forgotten` rows. A batch of slots that ends at a free one is emptied and entered
 * again, so no later search passes a slot that has yet to be emptied. */
static void rearrange(ValueCounts *counts, size_t slot_count, size_t batch, uint64_t forgotten) {
    ValueCount *slots = counts->slots;
    size_t first = 0; /* the values before it may have wrapped around, and go with the last batch */
    while (slots[first].rows) {
        first++;
    }
    ValueCount *taken = NULL;
    size_t capacity = 0;
    counts->used = 0;
    for (size_t at = first, stop = first + slot_count; at < stop;) {
        size_t end = min_u64(at + batch, stop);
        while (end < stop && (end >= slot_count || slots[end].rows)) {
            end++;
        }
        taken = memory_grow(taken, &capacity, end - at, sizeof *taken);
        size_t count = 0;
        for (; at < end; at++) {
            ValueCount *slot = &slots[at & (slot_count - 1)];
            bool is_kept = slot->rows > forgotten;
            bool stays = is_kept & (slot == &slots[value_counts_home(counts, slot->key)]);
            taken[count] = *slot;
            slot->rows = stays ? slot->rows : 0;
            count += is_kept & !stays;
            counts->used += is_kept;
        }
        for (size_t i = 0; i < count; i++) {
            *value_counts_slot(counts, taken[i].key) = taken[i];
        }
    }
    free(taken);
}

static void forget_rarest(ValueCounts *counts) {
    bool starts_sketch = !counts->registers;
    counts->registers = starts_sketch ? memory_new(REGISTERS, 1) : counts->registers;
    size_t by_bits[65] = {0};
    for (size_t at = 0; at <= counts->mask; at++) {
        if (counts->slots[at].rows) {
            by_bits[bits_for(counts->slots[at].rows)]++;
            value_counts_sketch(counts->registers, counts->slots[at].key);
        }
    }
    unsigned bits = 0;
    for (size_t dropped = by_bits[0]; 2 * dropped < counts->used; dropped += by_bits[bits]) {
        bits++;
    }
    counts->undercount += (uint64_t)1 << bits;
    rearrange(counts, counts->mask + 1, BATCH, (uint64_t)1 << bits);
}

static void make_room(ValueCounts *counts) {
    size_t slot_count = counts->mask + 1;
    if (counts->excess_steps > MOST_EXCESS_STEPS && !counts->scrambles) {
        counts->scrambles = true;
        rearrange(counts, slot_count, slot_count, 0);
    }
    if (counts->used >= room_of(counts) && 2 * slot_count <= counts->most_slots) {
        map_slots(counts, 2 * slot_count);
        rearrange(counts, slot_count, BATCH, 0);
    } else if (counts->used >= room_of(counts)) {
        forget_rarest(counts);
    }
    counts->room = room_of(counts);
}

ValueCounts value_counts_with_room(ValueCounts counts) {
    make_room(&counts);
    return counts;
}

uint64_t value_counts_distinct(const ValueCounts *counts) {
    if (!counts->registers) {
        return counts->used;
    }
    double sum = 0;
    double empty = 0;
    for (size_t i = 0; i < REGISTERS; i++) {
        sum += ldexp(1, -counts->registers[i]);
        empty += counts->registers[i] == 0;
    }
    double estimate = 0.7213 * REGISTERS * REGISTERS / sum;
    return (uint64_t)(estimate < 2.5 * REGISTERS && empty > 0 ? REGISTERS * log(REGISTERS / empty)
                                                              : estimate);
}
