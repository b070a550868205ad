/* The inner loops of aggregation. Each is written once for any shape, and specialised for the
 * common ones, a few keys and a few sums, where the loops over words unroll into registers.
 *
 * On skewed data, a branch on whether a row finds its group would be mispredicted. So the first
 * loop only lists the rows that do and those that do not, without a branch, and a loop for each
 * list does the rest. */
#include "kernels/aggregate/group_table.h"

#define INLINE static inline __attribute__((always_inline))

/* A shape whose sizes the compiler may know. Without kinds, all states are plain sums. */
typedef struct {
    size_t keys, width;
    const uint8_t *kinds;
} LoopShape;

/* The top bits pick a partition and the low ones a slot. It is unrelated to the hash that picks a
 * node. */
INLINE uint64_t hash_row(LoopShape form, const Word *row) {
    uint64_t hash = 0x2d358dccaa6c78a5U;
    for (size_t word = 0; word < form.keys; word++) {
        unsigned __int128 product =
            (unsigned __int128)(hash ^ (uint64_t)row[word]) * 0x9e3779b97f4a7c15U;
        hash = (uint64_t)product ^ (uint64_t)(product >> 64);
    }
    return hash;
}

INLINE bool same_keys(LoopShape form, const Word *group, const Word *row) {
    Word difference = 0;
    for (size_t word = 0; word < form.keys; word++) {
        difference |= group[word] ^ row[word];
    }
    return difference == 0;
}

INLINE void copy_row(LoopShape form, Word *restrict to, const Word *restrict row) {
    for (size_t word = 0; word < form.width; word++) {
        to[word] = row[word];
    }
}

INLINE void merge_wide(StateKind kind, Word *state, const Word *more) {
    if (kind == STATE_WIDE_SUM) {
        uint64_t low = (uint64_t)state[0] + (uint64_t)more[0];
        state[1] += more[1] + (low < (uint64_t)more[0]);
        state[0] = (Word)low;
    } else if (more[0] > state[0] || (more[0] == state[0] && more[1] > state[1])) {
        state[0] = more[0];
        state[1] = more[1];
    }
}

/* Returns whether a sum overflowed. */
INLINE bool merge_row(LoopShape form, Word *restrict group, const Word *restrict row) {
    bool overflows = false;
    for (size_t word = form.keys; word < form.width; word++) {
        if (!form.kinds || form.kinds[word] == STATE_SUM) {
            Word sum = 0;
            overflows |= __builtin_add_overflow(group[word], row[word], &sum);
            group[word] = sum;
        } else if (form.kinds[word] == STATE_MAX) {
            group[word] = row[word] > group[word] ? row[word] : group[word];
        } else {
            merge_wide(form.kinds[word], group + word, row + word);
            word++;
        }
    }
    return overflows;
}

INLINE void transpose(LoopShape form, Vectors vectors, Word *restrict rows) {
    for (size_t i = 0; i < vectors.count; i++) {
        for (size_t word = 0; word < form.width; word++) {
            rows[i * form.width + word] = vectors.columns[word][i];
        }
    }
}

INLINE size_t merge_found(LoopShape form, GroupTable *table, const Word *rows, size_t count,
                          uint32_t *restrict missed) {
    const uint32_t *index = table->index;
    Word *groups = table->rows;
    size_t mask = table->mask;
    uint32_t numbers[VECTOR_ROWS];
    uint32_t found[VECTOR_ROWS];
    for (size_t i = 0; i < count; i++) {
        numbers[i] = index[hash_row(form, rows + i * form.width) & mask];
    }
    size_t hits = 0;
    for (uint32_t i = 0; i < count; i++) {
        found[hits] = missed[i - hits] = i;
        hits += (numbers[i] != 0) &
                same_keys(form, groups + numbers[i] * form.width, rows + i * form.width);
    }
    bool overflows = false;
    for (size_t at = 0; form.width > form.keys && at < hits; at++) {
        size_t i = found[at];
        overflows |= merge_row(form, groups + numbers[i] * form.width, rows + i * form.width);
    }
    table->has_overflowed |= overflows;
    return count - hits;
}

INLINE void insert(LoopShape form, GroupTable *table, const Word *rows, const uint32_t *listed,
                   size_t count) {
    uint32_t *index = table->index;
    Word *groups = table->rows;
    size_t mask = table->mask;
    size_t last = table->count;
    bool overflows = false;
    for (size_t at = 0; at < count; at++) {
        const Word *row = rows + listed[at] * form.width;
        size_t slot = hash_row(form, row) & mask;
        while (index[slot] && !same_keys(form, groups + index[slot] * form.width, row)) {
            slot = (slot + 1) & mask;
        }
        if (index[slot]) {
            overflows |= merge_row(form, groups + index[slot] * form.width, row);
        } else {
            index[slot] = (uint32_t)++last;
            copy_row(form, groups + last * form.width, row);
        }
    }
    table->count = last;
    table->has_overflowed |= overflows;
}

/* Prefetches each partition's next cache line, because there are too many streams for the
 * hardware prefetcher. */
INLINE void spill_rows(LoopShape form, Spill *spill, const Word *rows, const uint32_t *listed,
                       size_t count) {
    enum { WORDS_AHEAD = 12 };
    Cursor *cursors = spill->cursors;
    unsigned shift = 64 - spill->bits;
    for (size_t at = 0; at < count; at++) {
        const Word *row = rows + listed[at] * form.width;
        Cursor *cursor = &cursors[hash_row(form, row) >> shift];
        if (__builtin_expect(cursor->next == cursor->end, 0)) {
            spill->turn_page(spill, cursor);
        }
        Word *place = cursor->next;
        cursor->next = place + form.width;
        __builtin_prefetch(place + WORDS_AHEAD, 1, 2);
        copy_row(form, place, row);
    }
}

INLINE void reindex(LoopShape form, GroupTable *table) {
    for (size_t number = 1; number <= table->count; number++) {
        size_t slot = hash_row(form, table->rows + number * form.width) & table->mask;
        while (table->index[slot]) {
            slot = (slot + 1) & table->mask;
        }
        table->index[slot] = (uint32_t)number;
    }
}

/* The expression `form` may refer to `shape`. */
#define DEFINE_LOOPS(name, form)                                                                   \
    INLINE LoopShape form_##name(__attribute__((unused)) const GroupShape *shape) {                \
        return form;                                                                               \
    }                                                                                              \
    static void transpose_##name(const GroupShape *shape, Vectors vectors, Word *rows) {           \
        transpose(form_##name(shape), vectors, rows);                                              \
    }                                                                                              \
    static size_t merge_found_##name(GroupTable *table, const Word *rows, size_t count,            \
                                     uint32_t *missed) {                                           \
        return merge_found(form_##name(table->shape), table, rows, count, missed);                 \
    }                                                                                              \
    static void insert_##name(GroupTable *table, const Word *rows, const uint32_t *listed,         \
                              size_t count) {                                                      \
        insert(form_##name(table->shape), table, rows, listed, count);                             \
    }                                                                                              \
    static void spill_##name(const GroupShape *shape, Spill *spill, const Word *rows,              \
                             const uint32_t *listed, size_t count) {                               \
        spill_rows(form_##name(shape), spill, rows, listed, count);                                \
    }                                                                                              \
    static void reindex_##name(GroupTable *table) {                                                \
        reindex(form_##name(table->shape), table);                                                 \
    }                                                                                              \
    static const GroupLoops loops_##name = {transpose_##name, merge_found_##name, insert_##name,   \
                                            spill_##name, reindex_##name};

enum { MOST_KEYS = 3, MOST_SUMS = 3 };

#define EACH_COUNT_OF_SUMS(X, keys) X(keys, 0) X(keys, 1) X(keys, 2) X(keys, 3)
#define EACH_COMMON_SHAPE(X)                                                                       \
    EACH_COUNT_OF_SUMS(X, 0)                                                                       \
    EACH_COUNT_OF_SUMS(X, 1) EACH_COUNT_OF_SUMS(X, 2) EACH_COUNT_OF_SUMS(X, 3)

#define DEFINE_COMMON(keys, sums)                                                                  \
    DEFINE_LOOPS(keys##_##sums, ((LoopShape){keys, (keys) + (sums), NULL}))
#define LIST_COMMON(keys, sums) [keys][sums] = &loops_##keys##_##sums,

EACH_COMMON_SHAPE(DEFINE_COMMON)
DEFINE_LOOPS(any, ((LoopShape){shape->keys, shape->width, shape->kinds}))

const GroupLoops *group_loops_for(const GroupShape *shape) {
    static const GroupLoops *const common[MOST_KEYS + 1][MOST_SUMS + 1] = {
        EACH_COMMON_SHAPE(LIST_COMMON)};
    bool is_common = shape->keys <= MOST_KEYS && shape->width - shape->keys <= MOST_SUMS;
    for (size_t word = shape->keys; word < shape->width; word++) {
        is_common &= shape->kinds[word] == STATE_SUM;
    }
    return is_common ? common[shape->keys][shape->width - shape->keys] : &loops_any;
}
