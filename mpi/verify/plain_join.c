/* Both inputs are read in step until one ends. That one is kept, with its rows chained by key,
 * and the rest of the other streams past it. The kept rows that are emitted without a partner
 * come last. */
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "mpi/verify/plain_operator.h"

#include <stdlib.h>

typedef struct {
    WordRows rows[SIDES];
    uint64_t seen[SIDES], seen_null[SIDES]; /* over all ranks */
    Side held;
    bool has_streamed_all;

    WordRowSet keys;
    size_t *first, *next; /* rows of a key, from 1 */
    bool *is_matched;     /* per key */
    size_t row, partner;  /* where it had to stop */
} PlainJoin;

void plain_join_free(void *state) {
    PlainJoin *join = state;
    word_rows_free(&join->rows[LEFT]);
    word_rows_free(&join->rows[RIGHT]);
    word_set_free(&join->keys);
    free(join->first);
    free(join->next);
    free(join->is_matched);
    free(join);
}

/* False if a part is a NULL that matches nothing. */
static bool key_of(const PlainOperator *plain, Side side, const Word *row, Word *key) {
    const PlainOperator *input = plain_input(plain, side);
    bool is_whole = true;
    for (size_t part = 0; part < plain->op->join.key_count; part++) {
        key[part] = row[input->places[plain->op->join.keys[part].columns[side]]];
        is_whole &= key[part] != NULL_WORD || plain->op->join.keys[part].nulls_match;
    }
    return is_whole;
}

/* Reads a slice of a side, and sends its rows to their keys' ranks. */
static bool read_slice(PlainOperator *plain, Side side, WordRows *slice) {
    const Cluster *cluster = plain->verifier->cluster;
    PlainJoin *join = plain->state;
    if (!plain_next(plain_input(plain, side), slice)) {
        slice->count = 0;
        return false;
    }
    uint32_t *ranks = memory_new(slice->count, sizeof *ranks);
    uint64_t counts[] = {slice->count, 0};
    for (size_t i = 0; i < slice->count; i++) {
        Word key[MAX_JOIN_KEYS];
        bool is_whole = key_of(plain, side, word_rows_at(slice, i), key);
        ranks[i] =
            is_whole ? word_key_rank(cluster, key, join->keys.rows.width) : (uint32_t)cluster->rank;
        counts[1] += !is_whole;
    }
    word_rows_send_to_ranks(cluster, slice, ranks);
    cluster_sum(cluster, counts, 2);
    join->seen[side] += counts[0];
    join->seen_null[side] += counts[1];
    return true;
}

/* At the start of each block of a side's rows, prefetches their keys and first partners. */
static void prefetch_block(const PlainOperator *plain, Side side, size_t row) {
    const PlainJoin *join = plain->state;
    size_t count =
        row % PREFETCHED_ROWS ? 0 : min_u64(join->rows[side].count - row, PREFETCHED_ROWS);
    if (count == 0 || join->keys.rows.count < CACHED_KEYS) {
        return;
    }
    Word keys[PREFETCHED_ROWS * MAX_JOIN_KEYS];
    size_t numbers[PREFETCHED_ROWS];
    for (size_t i = 0; i < count; i++) {
        key_of(plain, side, word_rows_at(&join->rows[side], row + i),
               keys + i * join->keys.rows.width);
    }
    word_set_prefetch(&join->keys, keys, count, numbers);
    for (size_t i = 0; i < count; i++) {
        size_t partner = max_u64(join->first[numbers[i]], 1) - 1;
        __builtin_prefetch(&join->is_matched[numbers[i]]);
        __builtin_prefetch(&join->next[partner]);
        __builtin_prefetch(word_rows_at(&join->rows[join->held], partner));
    }
}

static void chain_held_rows(PlainOperator *plain) {
    PlainJoin *join = plain->state;
    const WordRows *rows = &join->rows[join->held];
    join->first = memory_new(rows->count, sizeof *join->first);
    join->next = memory_new(rows->count, sizeof *join->next);
    join->is_matched = memory_new(rows->count, sizeof *join->is_matched);
    for (size_t i = 0; i < rows->count; i++) {
        Word key[MAX_JOIN_KEYS];
        prefetch_block(plain, join->held, i);
        if (key_of(plain, join->held, word_rows_at(rows, i), key)) {
            size_t number = word_set_add(&join->keys, key);
            join->next[i] = join->first[number];
            join->first[number] = i + 1;
        }
    }
}

static void start(PlainOperator *plain) {
    PlainJoin *join = plain->state = memory_new(1, sizeof *join);
    join->keys.rows.width = plain->op->join.key_count;
    for (Side side = LEFT; side < SIDES; side++) {
        join->rows[side].width = plain_input(plain, side)->columns.count;
    }
    WordRows slice = {0};
    for (; read_slice(plain, join->held, &slice);
         join->held = join->seen[LEFT] < join->seen[RIGHT] ? LEFT : RIGHT) {
        WordRows *rows = &join->rows[join->held];
        for (size_t i = 0; i < slice.count; i++) {
            memcpy(word_rows_add(rows), word_rows_at(&slice, i), slice.width * sizeof(Word));
        }
        /* With the chains and the set that are yet to come. */
        plain->bytes = word_rows_bytes(&join->rows[LEFT]) + word_rows_bytes(&join->rows[RIGHT]) +
                       rows->count * (join->keys.rows.width + 6) * sizeof(Word);
    }
    word_rows_free(&slice);
    if (plain->verifier->error->status == STATUS_OK) {
        chain_held_rows(plain);
    }
}

/* Either half may be NULL. */
static void put_out(const PlainOperator *plain, Side side, const Word *own, const Word *other,
                    WordRows *rows) {
    const Join *join = &plain->op->join;
    const Word *halves[SIDES] = {side == LEFT ? own : other, side == LEFT ? other : own};
    Word *row = word_rows_add(rows);
    for (Side half = LEFT; half <= (join_emits_pairs(join) ? RIGHT : LEFT); half++) {
        const Columns *columns = &plain_input(plain, half)->columns;
        for (size_t i = 0; i < columns->count; i++) {
            row[plain->places[columns->items[i]]] =
                halves[half] ? halves[half][i] : join_padding(join, columns->items[i]);
        }
    }
}

/* Whether a row is emitted without a partner. For a left row, the right input must have been
 * read completely. */
static bool stands_alone(const PlainOperator *plain, Side side, bool is_whole, bool is_matched) {
    const PlainJoin *join = plain->state;
    switch (plain->op->join.type) {
    case JOIN_SEMI:
        return side == LEFT && is_matched;
    case JOIN_ANTI:
        return side == LEFT && !is_matched;
    case JOIN_NOT_IN:
        return side == LEFT &&
               (join->seen[RIGHT] == 0 || (is_whole && !is_matched && !join->seen_null[RIGHT]));
    default:
        return !is_matched && join_pads(&plain->op->join, other_side(side));
    }
}

/* Emits the row's next pair, or the row without a partner if that is due. Returns whether the
 * row is finished. */
static bool step(PlainOperator *plain, Side side, WordRows *rows) {
    PlainJoin *join = plain->state;
    const Word *row = word_rows_at(&join->rows[side], join->row);
    if (!join->partner) {
        Word key[MAX_JOIN_KEYS];
        prefetch_block(plain, side, join->row);
        bool is_whole = key_of(plain, side, row, key);
        size_t number = is_whole ? word_set_find(&join->keys, key) : NOT_IN_SET;
        if (number != NOT_IN_SET && side != join->held) {
            join->is_matched[number] = true;
            join->partner = join_emits_pairs(&plain->op->join) ? join->first[number] : 0;
        }
        if (stands_alone(plain, side, is_whole, number != NOT_IN_SET && join->is_matched[number])) {
            put_out(plain, side, row, NULL, rows);
        }
    }
    if (join->partner) {
        put_out(plain, side, row, word_rows_at(&join->rows[join->held], join->partner - 1), rows);
        join->partner = join->next[join->partner - 1];
    }
    return !join->partner;
}

bool plain_join_next(PlainOperator *plain, WordRows *rows) {
    const Verifier *verifier = plain->verifier;
    if (!plain->state) {
        start(plain);
    }
    PlainJoin *join = plain->state;
    Side side = join->has_streamed_all ? join->held : other_side(join->held);
    if (verifier->error->status != STATUS_OK) {
        return false;
    }
    if (!plain_on_any_rank(verifier->cluster, join->row < join->rows[side].count)) {
        if (join->has_streamed_all) {
            return false;
        }
        join->has_streamed_all = !read_slice(plain, side, &join->rows[side]);
        join->row = 0;
    }
    while (join->row < join->rows[side].count && rows->count < verifier->slice_rows) {
        join->row += step(plain, side, rows);
    }
    return true;
}
