/* A group's slot number is a mixed-radix number whose digits are its keys. The digit 0 stands
 * for NULL. */
#include "kernels/aggregate/dense_groups.h"

#include "kernels/base/heartbeat.h"
#include "kernels/base/numbers.h"
#include "kernels/simd/loops.h"

#include <omp.h>
#include <string.h>

/* Clearing and merging a thread's slot costs about what hashing one row does. */
enum { ROWS_PER_SLOT = 4, FREE_SLOTS = 64, MOST_SLOTS = 1 << 23 };

enum { MOST_FUSED_SUMS = 3 };

/* One thread's slots. */
typedef struct {
    _Alignas(64) Word *states; /* slot by slot */
    uint8_t *is_used;
    Vector *vectors;
    uint64_t rows;
    bool has_overflowed;
} DenseShare;

struct DenseGroups {
    const GroupShape *shape;
    Pool *pool;
    size_t bytes, slots, state_count;
    int threads;
    size_t fused_sums;
    DenseShare shares[];
};

static uint64_t digits_of(WordRange range) {
    return (uint64_t)range.most - (uint64_t)range.least + 2;
}

/* SIZE_MAX if there would be too many. */
static size_t slots_for(const GroupShape *shape) {
    size_t slots = shape->ranges ? 1 : SIZE_MAX;
    for (size_t word = 0; word < shape->width && slots <= MOST_SLOTS; word++) {
        if (word >= shape->keys) {
            slots = shape->kinds[word] >= STATE_WIDE_SUM ? SIZE_MAX : slots;
        } else {
            uint64_t digits = digits_of(shape->ranges[word]);
            slots = digits - 2 < MOST_SLOTS ? slots * digits : SIZE_MAX;
        }
    }
    return slots <= MOST_SLOTS ? slots : SIZE_MAX;
}

static void clear_share(const DenseGroups *groups, const DenseShare *share) {
    size_t count = groups->state_count;
    memset(share->states, 0, groups->slots * (count * sizeof(Word) + 1));
    for (size_t state = 0; state < count; state++) {
        bool is_max = groups->shape->kinds[groups->shape->keys + state] == STATE_MAX;
        for (size_t slot = 0; is_max && slot < groups->slots; slot++) {
            share->states[slot * count + state] = NULL_WORD;
        }
    }
}

static size_t head_bytes(int threads) {
    return round_up(sizeof(DenseGroups) + (size_t)threads * sizeof(DenseShare), 128);
}

size_t dense_groups_bytes(const GroupShape *shape, int threads, uint64_t expected_rows) {
    size_t slots = slots_for(shape);
    if (slots > expected_rows / ROWS_PER_SLOT / (size_t)threads + FREE_SLOTS) {
        return 0;
    }
    size_t slot_bytes = (shape->width - shape->keys) * sizeof(Word) + 1;
    return head_bytes(threads) +
           (size_t)threads * round_up(shape->width * sizeof(Vector) + slots * slot_bytes, 128);
}

DenseGroups *dense_groups_open(const GroupShape *shape, Pool *pool, int threads,
                               uint64_t expected_rows) {
    size_t bytes = dense_groups_bytes(shape, threads, expected_rows);
    DenseGroups *groups =
        bytes && bytes <= pool_free_bytes(pool) / 4 ? pool_try(pool, bytes) : NULL;
    if (!groups) {
        return NULL;
    }
    size_t slots = slots_for(shape);
    size_t states = shape->width - shape->keys;
    size_t head = head_bytes(threads);
    size_t share_bytes = (bytes - head) / (size_t)threads;
    *groups = (DenseGroups){shape, pool, bytes, slots, states, .threads = threads};
    while (groups->fused_sums < min_u64(states, MOST_FUSED_SUMS) &&
           shape->kinds[shape->keys + groups->fused_sums] == STATE_SUM) {
        groups->fused_sums++;
    }
#pragma omp parallel for
    for (int thread = 0; thread < threads; thread++) {
        Vector *vectors = (Vector *)((char *)groups + head + (size_t)thread * share_bytes);
        Word *first = (Word *)(vectors + shape->width);
        groups->shares[thread] =
            (DenseShare){first, (uint8_t *)(first + slots * states), .vectors = vectors};
        clear_share(groups, &groups->shares[thread]);
    }
    return groups;
}

/* Returns whether a sum overflowed.  */
static bool merge_words(StateKind kind, Word *restrict states, size_t stride, const uint64_t *slots,
                        const Word *words, size_t count) {
    bool overflows = false;
    if (kind == STATE_MAX) {
        for (size_t i = 0; i < count; i++) {
            Word *state = &states[slots[i] * stride];
            *state = words[i] > *state ? words[i] : *state;
        }
        return false;
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        Word *state = &states[slots[i] * stride];
        if (__builtin_expect(__builtin_add_overflow(*state, words[i], state), 0)) {
            overflows = true;
        }
    }
    return overflows;
}

/* Merges the first `sums` states row by row, so that a slot's line is visited once. Returns whether
 * one overflowed. */
static inline __attribute__((always_inline)) bool merge_sums(const DenseGroups *groups,
                                                             const DenseShare *share,
                                                             const uint64_t *slots, Vectors vectors,
                                                             size_t sums) {
    Word *restrict states = share->states;
    uint8_t *restrict is_used = share->is_used;
    size_t stride = groups->state_count;
    const Word *columns[MOST_FUSED_SUMS];
    memcpy(columns, vectors.columns + groups->shape->keys, sums * sizeof *columns);
    bool overflows = false;
#pragma GCC unroll 2
    for (size_t i = 0; i < vectors.count; i++) {
        Word *state = &states[slots[i] * stride];
        is_used[slots[i]] = 1;
        for (size_t sum = 0; sum < sums; sum++) {
            if (__builtin_expect(__builtin_add_overflow(state[sum], columns[sum][i], &state[sum]),
                                 0)) {
                overflows = true;
            }
        }
    }
    return overflows;
}

static bool merge_leading_sums(const DenseGroups *groups, const DenseShare *share,
                               const uint64_t *slots, Vectors vectors) {
    switch (groups->fused_sums) {
    case 0:
        return merge_sums(groups, share, slots, vectors, 0);
    case 1:
        return merge_sums(groups, share, slots, vectors, 1);
    case 2:
        return merge_sums(groups, share, slots, vectors, 2);
    default:
        return merge_sums(groups, share, slots, vectors, MOST_FUSED_SUMS);
    }
}

static void take_vectors(void *context, Vectors vectors) {
    DenseGroups *groups = context;
    const GroupShape *shape = groups->shape;
    DenseShare *share = &groups->shares[omp_get_thread_num()];
    uint64_t slots[VECTOR_ROWS] = {0};
    for (size_t key = 0; key < shape->keys; key++) {
        vector_prefetch_next(vectors.columns[key], vectors.count);
        loops->add_digit(vectors.columns[key], vectors.count, shape->ranges[key].least - 1,
                         digits_of(shape->ranges[key]), slots);
    }
    size_t slot_bytes = groups->state_count * sizeof(Word);
    if (groups->slots * slot_bytes > CACHED_BYTES) {
        for (size_t i = 0; i < vectors.count; i++) {
            __builtin_prefetch((const char *)share->states + slots[i] * slot_bytes, 0, 2);
        }
    }
    for (size_t word = shape->keys; word < shape->width; word++) {
        vector_prefetch_next(vectors.columns[word], vectors.count);
    }
    share->has_overflowed |= merge_leading_sums(groups, share, slots, vectors);
    for (size_t word = shape->keys + groups->fused_sums; word < shape->width; word++) {
        share->has_overflowed |=
            merge_words(shape->kinds[word], share->states + word - shape->keys, groups->state_count,
                        slots, vectors.columns[word], vectors.count);
    }
    share->rows += vectors.count;
}

VectorConsumer dense_groups_consumer(DenseGroups *groups) {
    return (VectorConsumer){take_vectors, groups};
}

static void read_keys(const GroupShape *shape, const uint64_t *slots, size_t count,
                      Vector *vectors) {
    for (size_t i = 0; i < count; i++) {
        uint32_t rest = (uint32_t)slots[i];
        for (size_t key = shape->keys; key-- > 0;) {
            uint32_t digits = (uint32_t)digits_of(shape->ranges[key]);
            vectors[key][i] =
                rest % digits ? shape->ranges[key].least - 1 + rest % digits : NULL_WORD;
            rest /= digits;
        }
    }
}

/* Merges some slots into the first thread's, and pushes those that are used. */
static void push_slots(DenseGroups *groups, size_t first, size_t end, VectorConsumer consumer) {
    const GroupShape *shape = groups->shape;
    DenseShare *own = &groups->shares[omp_get_thread_num()];
    const Word *columns[MAX_GROUP_WORDS];
    uint64_t slots[VECTOR_ROWS];
    size_t count = 0;
    for (size_t slot = first; slot < end; slot++) {
        bool is_used = false;
        for (int thread = 0; thread < groups->threads; thread++) {
            is_used |= groups->shares[thread].is_used[slot];
        }
        slots[count] = slot;
        count += is_used;
    }
    read_keys(shape, slots, count, own->vectors);
    for (size_t word = 0; word < shape->width; word++) {
        columns[word] = own->vectors[word];
        for (int thread = groups->threads; word >= shape->keys && thread-- > 0;) {
            const Word *states = groups->shares[thread].states + word - shape->keys;
            for (size_t i = 0; i < count; i++) {
                own->vectors[word][i] = states[slots[i] * groups->state_count];
            }
            own->has_overflowed |=
                merge_words(shape->kinds[word], groups->shares[0].states + word - shape->keys,
                            groups->state_count, slots, own->vectors[word], thread ? count : 0);
        }
    }
    vectors_push(consumer, (Vectors){columns, count});
    heartbeat();
}

Grouped dense_groups_finish(DenseGroups *groups, VectorConsumer consumer) {

#pragma omp parallel for schedule(dynamic, 8)
    for (size_t first = 0; first < groups->slots; first += VECTOR_ROWS) {
        push_slots(groups, first, min_u64(first + VECTOR_ROWS, groups->slots), consumer);
    }
    Grouped grouped = {.bytes = groups->bytes};
    for (int thread = 0; thread < groups->threads; thread++) {
        grouped.rows += groups->shares[thread].rows;
        grouped.has_overflowed |= groups->shares[thread].has_overflowed;
    }

    pool_give(groups->pool, groups, groups->bytes);
    return grouped;
}
