/* A group's slot number is a mixed-radix number whose digits are its keys. The digit 0 stands
 * for NULL.
 *
 * Each thread has a copy of all slots, unless merging so many copies would outweigh the rows. Then
 * the threads update one copy with atomic instructions. Each keeps its frequent groups in a small
 * cache of its own, so that they do not contend for those (Cieslewicz and Ross, 2007). */
#include "kernels/aggregate/dense_groups.h"

#include "kernels/base/heartbeat.h"
#include "kernels/base/numbers.h"
#include "kernels/simd/loops.h"

#include <omp.h>
#include <stdatomic.h>
#include <string.h>

/* Clearing and merging a thread's slot costs about what hashing one row does. */
enum { ROWS_PER_SLOT = 4, FREE_SLOTS = 64, MOST_SLOTS = 1 << 23 };

enum { MOST_FUSED_SUMS = 3 };

/* A cache is direct-mapped. After it comes a spare slot for each row of a vector, for those that
 * miss. A sample of those replace an entry, which favours the frequent groups. */
enum { CACHE_SLOTS = 8192, CACHE_ROOM = CACHE_SLOTS + VECTOR_ROWS, MISSES_PER_REPLACEMENT = 32 };
static const uint32_t NO_SLOT = UINT32_MAX;

/* A copy of the slots, or a thread's cache. */
typedef struct {
    _Alignas(64) Word *states; /* slot by slot */
    uint8_t *is_used;
    uint32_t *tags; /* of a cache: the slot that each entry stands for */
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
    DenseShare shared; /* without states if each thread has a copy */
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

static Word empty_state(const DenseGroups *groups, size_t state) {
    return groups->shape->kinds[groups->shape->keys + state] == STATE_MAX ? NULL_WORD : 0;
}

static void clear_slots(const DenseGroups *groups, const DenseShare *share, size_t first,
                        size_t end) {
    size_t count = groups->state_count;
    memset(share->states + first * count, 0, (end - first) * count * sizeof(Word));
    memset(share->is_used + first, 0, end - first);
    for (size_t state = 0; state < count; state++) {
        for (size_t slot = empty_state(groups, state) ? first : end; slot < end; slot++) {
            share->states[slot * count + state] = NULL_WORD;
        }
    }
}

/* Bytes of the head, of each thread's part, and of the shared copy. All 0 if there are too many
 * slots. */
typedef struct {
    size_t head, own, shared;
} DenseLayout;

static DenseLayout layout_of(const GroupShape *shape, size_t threads, uint64_t expected_rows) {
    size_t slots = slots_for(shape);
    uint64_t most_slots = expected_rows / ROWS_PER_SLOT;
    if (slots > most_slots + FREE_SLOTS) {
        return (DenseLayout){0};
    }
    bool is_shared = slots > most_slots / threads + FREE_SLOTS;
    if (is_shared && threads * CACHE_ROOM > most_slots) {
        return (DenseLayout){0};
    }
    size_t slot_bytes = (shape->width - shape->keys) * sizeof(Word) + 1;
    size_t own = is_shared ? CACHE_ROOM * (slot_bytes + sizeof(uint32_t)) : slots * slot_bytes;
    return (DenseLayout){round_up(sizeof(DenseGroups) + threads * sizeof(DenseShare), 128),
                         round_up(shape->width * sizeof(Vector) + own, 128),
                         is_shared ? slots * slot_bytes : 0};
}

size_t dense_groups_bytes(const GroupShape *shape, int threads, uint64_t expected_rows) {
    DenseLayout layout = layout_of(shape, (size_t)threads, expected_rows);
    return layout.head + (size_t)threads * layout.own + layout.shared;
}

static DenseShare slots_at(const DenseGroups *groups, void *space, size_t slots) {
    return (DenseShare){space, .is_used = (uint8_t *)((Word *)space + slots * groups->state_count)};
}

static void open_share(DenseGroups *groups, size_t thread, Vector *space) {
    size_t slots = groups->shared.states ? CACHE_ROOM : groups->slots;
    DenseShare *share = &groups->shares[thread];
    *share = slots_at(groups, space + groups->shape->width, slots);
    share->vectors = space;
    clear_slots(groups, share, 0, slots);
    if (groups->shared.states) {
        share->tags = memset(share->is_used + slots, 0xff, slots * sizeof *share->tags);
        size_t threads = (size_t)groups->threads;
        clear_slots(groups, &groups->shared, share_start(groups->slots, thread, threads),
                    share_start(groups->slots, thread + 1, threads));
    }
}

DenseGroups *dense_groups_open(const GroupShape *shape, Pool *pool, int threads,
                               uint64_t expected_rows) {
    size_t bytes = dense_groups_bytes(shape, threads, expected_rows);
    DenseGroups *groups =
        bytes && bytes <= pool_free_bytes(pool) / 4 ? pool_try(pool, bytes) : NULL;
    if (!groups) {
        return NULL;
    }
    size_t states = shape->width - shape->keys;
    *groups = (DenseGroups){shape, pool, bytes, slots_for(shape), states, .threads = threads};
    while (groups->fused_sums < min_u64(states, MOST_FUSED_SUMS) &&
           shape->kinds[shape->keys + groups->fused_sums] == STATE_SUM) {
        groups->fused_sums++;
    }
    DenseLayout layout = layout_of(shape, (size_t)threads, expected_rows);
    if (layout.shared) {
        groups->shared = slots_at(groups, (char *)groups + bytes - layout.shared, groups->slots);
    }
#pragma omp parallel for
    for (size_t thread = 0; thread < (size_t)threads; thread++) {
        open_share(groups, thread, (Vector *)((char *)groups + layout.head + thread * layout.own));
    }
    return groups;
}

/* Returns whether a sum overflowed. */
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

static void merge_vectors(const DenseGroups *groups, DenseShare *share, const uint64_t *slots,
                          Vectors vectors) {
    const GroupShape *shape = groups->shape;
    for (size_t word = shape->keys; word < shape->width; word++) {
        vector_prefetch_next(vectors.columns[word], vectors.count);
    }
    share->has_overflowed |= merge_leading_sums(groups, share, slots, vectors);
    for (size_t word = shape->keys + groups->fused_sums; word < shape->width; word++) {
        share->has_overflowed |=
            merge_words(shape->kinds[word], share->states + word - shape->keys, groups->state_count,
                        slots, vectors.columns[word], vectors.count);
    }
}

/* Returns whether a sum overflowed. */
static bool merge_atomically(StateKind kind, _Atomic Word *state, Word word) {
    if (kind == STATE_SUM) {
        return __builtin_add_overflow(atomic_fetch_add_explicit(state, word, memory_order_relaxed),
                                      word, &word);
    }
    for (Word most = *state; word > most && !atomic_compare_exchange_weak(state, &most, word);) {
    }
    return false;
}

/* Moves the states of some consecutive entries of a cache, which have tags, into the shared copy.
 */
static void write_back(const DenseGroups *groups, DenseShare *cache, size_t first, size_t count) {
    /* In locals, since fields would be read again after every atomic instruction. */
    size_t stride = groups->state_count;
    const uint32_t *tags = cache->tags + first;
    atomic_uchar *is_used = (atomic_uchar *)groups->shared.is_used;
    for (size_t i = 0; i < count; i++) {
        /* A store would take the line from the other threads. */
        if (!atomic_load_explicit(&is_used[tags[i]], memory_order_relaxed)) {
            atomic_store_explicit(&is_used[tags[i]], 1, memory_order_relaxed);
        }
    }
    for (size_t state = 0; state < stride; state++) {
        StateKind kind = groups->shape->kinds[groups->shape->keys + state];
        Word empty = empty_state(groups, state);
        _Atomic Word *shared = (_Atomic Word *)groups->shared.states + state;
        Word *own = cache->states + first * stride + state;
        for (size_t i = 0; i < count; i++) {
            if (merge_atomically(kind, &shared[tags[i] * stride], own[i * stride])) {
                cache->has_overflowed = true;
            }
            own[i * stride] = empty;
        }
    }
}

/* Overwrites the slots with the entries that their rows are merged into. */
static void merge_through_cache(const DenseGroups *groups, DenseShare *cache, uint64_t *slots,
                                Vectors vectors) {
    uint32_t *tags = cache->tags;
    size_t end = CACHE_SLOTS; /* of the spare entries in use */
    for (size_t i = 0; i < vectors.count; i++) {
        size_t entry = slots[i] % CACHE_SLOTS;
        bool is_missing = tags[entry] != slots[i];
        tags[end] = (uint32_t)slots[i];
        slots[i] = entry + is_missing * (end - entry);
        end += is_missing;
    }
    for (size_t spare = CACHE_SLOTS; spare < end; spare++) {
        __builtin_prefetch(groups->shared.states + tags[spare] * groups->state_count, 1);
    }
    merge_vectors(groups, cache, slots, vectors);
    write_back(groups, cache, CACHE_SLOTS, end - CACHE_SLOTS);
    for (size_t spare = CACHE_SLOTS; spare < end; spare += MISSES_PER_REPLACEMENT) {
        size_t entry = tags[spare] % CACHE_SLOTS;
        write_back(groups, cache, entry, tags[entry] != NO_SLOT);
        tags[entry] = tags[spare];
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
    share->rows += vectors.count;
    if (share->tags) {
        merge_through_cache(groups, share, slots, vectors);
        return;
    }
    size_t slot_bytes = groups->state_count * sizeof(Word);
    if (groups->slots * slot_bytes > CACHED_BYTES) {
        for (size_t i = 0; i < vectors.count; i++) {
            __builtin_prefetch((const char *)share->states + slots[i] * slot_bytes, 0, 2);
        }
    }
    merge_vectors(groups, share, slots, vectors);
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

/* Merges some slots into the first copy, and pushes those that are used. */
static void push_slots(DenseGroups *groups, size_t first, size_t end, VectorConsumer consumer) {
    const GroupShape *shape = groups->shape;
    DenseShare *own = &groups->shares[omp_get_thread_num()];
    const DenseShare *copies = groups->shared.states ? &groups->shared : groups->shares;
    int copy_count = groups->shared.states ? 1 : groups->threads;
    const Word *columns[MAX_GROUP_WORDS];
    uint64_t slots[VECTOR_ROWS];
    size_t count = 0;
    for (size_t slot = first; slot < end; slot++) {
        bool is_used = false;
        for (int copy = 0; copy < copy_count; copy++) {
            is_used |= copies[copy].is_used[slot];
        }
        slots[count] = slot;
        count += is_used;
    }
    read_keys(shape, slots, count, own->vectors);
    for (size_t word = 0; word < shape->width; word++) {
        columns[word] = own->vectors[word];
        for (int copy = copy_count; word >= shape->keys && copy-- > 0;) {
            const Word *states = copies[copy].states + word - shape->keys;
            for (size_t i = 0; i < count; i++) {
                own->vectors[word][i] = states[slots[i] * groups->state_count];
            }
            own->has_overflowed |=
                merge_words(shape->kinds[word], copies->states + word - shape->keys,
                            groups->state_count, slots, own->vectors[word], copy ? count : 0);
        }
    }
    vectors_push(consumer, (Vectors){columns, count});
    heartbeat();
}

static void empty_cache(const DenseGroups *groups, DenseShare *cache) {
    for (size_t first = 0, end = 0; end <= CACHE_SLOTS; end++) {
        if (end == CACHE_SLOTS || cache->tags[end] == NO_SLOT) {
            write_back(groups, cache, first, end - first);
            first = end + 1;
        }
    }
}

Grouped dense_groups_finish(DenseGroups *groups, VectorConsumer consumer) {
    if (groups->shared.states) {
#pragma omp parallel for
        for (int thread = 0; thread < groups->threads; thread++) {
            empty_cache(groups, &groups->shares[thread]);
        }
    }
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
