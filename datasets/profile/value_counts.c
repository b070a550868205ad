#include "datasets/profile/value_counts.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

#include <math.h>
#include <stdlib.h>

enum { FIRST_SLOTS = 1024, REGISTERS = 1 << SKETCH_BITS };

ValueCounts value_counts_open(size_t memory) {
    /* The old table and the new exist together for a moment. */
    return (ValueCounts){.slots = memory_new(FIRST_SLOTS, sizeof(ValueCount)),
                         .mask = FIRST_SLOTS - 1,
                         .most_slots = max_u64(memory / sizeof(ValueCount) / 2, 1024)};
}

void value_counts_close(ValueCounts *counts) {
    free(counts->slots);
    free(counts->registers);
    *counts = (ValueCounts){0};
}

/* Moves the values with more than `forgotten` rows to a table of `slot_count` slots. */
static void rebuild(ValueCounts *counts, size_t slot_count, uint64_t forgotten) {
    ValueCount *old = counts->slots;
    size_t old_count = counts->mask + 1;
    counts->slots = memory_new(slot_count, sizeof *old);
    counts->mask = slot_count - 1;
    counts->used = 0;
    for (size_t at = 0; at < old_count; at++) {
        if (old[at].rows > forgotten) {
            *value_counts_slot(counts, old[at].hash) = old[at];
            counts->used++;
        }
    }
    free(old);
}

static void forget_rarest(ValueCounts *counts) {
    bool starts_sketch = !counts->registers;
    counts->registers = starts_sketch ? memory_new(REGISTERS, 1) : counts->registers;
    size_t by_bits[65] = {0};
    for (size_t at = 0; at <= counts->mask; at++) {
        if (counts->slots[at].rows) {
            by_bits[bits_for(counts->slots[at].rows)]++;
            value_counts_sketch(counts->registers, counts->slots[at].hash);
        }
    }
    unsigned bits = 0;
    for (size_t dropped = by_bits[0]; 2 * dropped < counts->used; dropped += by_bits[bits]) {
        bits++;
    }
    counts->undercount += (uint64_t)1 << bits;
    rebuild(counts, counts->mask + 1, (uint64_t)1 << bits);
}

void value_counts_make_room(ValueCounts *counts, size_t values) {
    /* A small table is kept sparse: there a second probe costs more than the memory does. */
    enum { CACHED_SLOTS = 1 << 14 };
    size_t slot_count = counts->mask + 1;
    size_t wanted = counts->used + values;
    if (2 * slot_count <= counts->most_slots &&
        8 * wanted > (slot_count < CACHED_SLOTS ? 2 : 5) * slot_count) {
        rebuild(counts, 2 * slot_count, 0);
    } else if (4 * wanted > 3 * slot_count) {
        forget_rarest(counts);
    }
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
