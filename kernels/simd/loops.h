/* The inner loops. They are compiled once per instruction set and chosen at run time, because a
 * cluster's login and compute nodes differ. Arrays that they write have BATCH_ROOM items. */
#pragma once

#include "kernels/rows/buckets.h"
#include "kernels/rows/scatter.h"
#include "kernels/rows/word.h"

typedef struct {
    uint32_t least, most, except;
} NumberRange;

/* Where each key of a range has its slot. */
typedef struct {
    uint64_t first_key, key_range, address;
    uint32_t slot_bytes;
    const uint64_t *filled; /* a bit for each slot; NULL if all are */
} DenseSlots;

typedef struct {
    LINE_ALIGNED uint64_t ids[SIDES][MOST_PAIRS], digests[SIDES][MOST_PAIRS];
} TupleReading;

typedef struct {
    const char *name;

    /* Each key's hash_pick(hash_mix(key), nodes). */
    void (*place)(Batch batch, uint32_t nodes, uint32_t *places);

    /* Each key's key_pick. */
    void (*pick)(Batch batch, Picker picker, uint64_t *picks);

    /* Copies the rows whose key_pick is this one, and returns how many. */
    size_t (*select_pick)(Batch batch, Picker picker, uint32_t pick, Row *chosen);

    /* Copies the rows whose value has any of `bits`, or those whose value has none, and returns how
     * many. */
    size_t (*select)(Batch batch, const uint64_t *values, uint64_t bits, bool with_bits,
                     Row *chosen);

    /* Copies the rows that have this place, and returns how many. */
    size_t (*select_place)(Batch batch, const uint32_t *places, uint32_t place, Row *chosen);

    void (*scatter)(Scatter *scatter, Batch batch);

    /* Also copies the rows' tuples: the small ones, or with `all` the large ones too. Returns their
     * bytes. */
    size_t (*scatter_tuples)(Scatter *scatter, Batch batch, bool all);

    /* Copies the tuples alone, for a shape with `fixed_bytes`. */
    void (*scatter_fixed)(Scatter *scatter, Batch batch);

    /* Lists the rows of a batch that points at tuples of one size, end to end, and not at Rows. */
    Batch (*list_fixed)(Batch tuples, size_t bytes, Row *rows);

    /* Copies the listed rows' tuples, which have one size, each to its place. */
    void (*copy_fixed)(const Row *rows, const uint32_t *listed, size_t count, size_t bytes,
                       char *const *places);

    /* Copies the rows' tuples, which have one size, end to end. */
    void (*pack_fixed)(Batch batch, size_t bytes, char *to);

    /* Adds keys to a table. A key that comes again gets a run, of which only the length is set. */
    void (*insert)(HashTable *table, Batch batch);

    /* The second pass over inserted rows: puts those of repeated keys in their runs. Takes and
     * returns how much of `runs` is allocated. */
    size_t (*fill_runs)(HashTable *table, Batch batch, size_t listed);

    /* Gives each row its key's entry, and returns how many have one. With `marks`, those entries
     * get ENTRY_MATCHED in the table, and come without it. */
    size_t (*look_up)(const HashTable *table, Batch batch, bool marks, uint64_t *entries);

    /* Lists the places of the entries that were found, in a table without marks. Returns how many.
     */
    size_t (*list_found)(const uint64_t *entries, size_t count, uint64_t *places);

    /* Emits every pair of rows of `side` that have been looked up. */
    void (*emit_pairs)(const HashTable *table, Batch batch, const uint64_t *entries, size_t found,
                       Side side, PairConsumer consumer);

    /* Each key's word of a Bloom filter, and its bits there. */
    void (*mark_bloom)(Batch batch, uint32_t word_count, uint64_t *words, uint64_t *bits);

    /* The bits that a filter lacks for each key. */
    void (*test_bloom)(Batch batch, const uint64_t *filter, uint32_t word_count, uint64_t *lacking);

    /* Reads the sides that are wide, whose tuples have about `widths` bytes; 0 is a narrow side.
     * `are_cached` is as in Sink. */
    void (*read_tuples)(Pairs pairs, const size_t widths[SIDES], bool are_cached,
                        TupleReading *read);

    /* Takes any count. */
    uint64_t (*checksum)(const uint64_t *left, const uint64_t *right, size_t count);

    /* These take a query's vectors. The first gives each key the address of its slot, or NO_ROW,
     * and returns how many have one. The second appends to each number, which is below 2^32, the
     * digit by which its key exceeds `zero`. */
    size_t (*address_slots)(const Word *keys, size_t count, DenseSlots dense, uint64_t *addresses);
    void (*add_digit)(const Word *keys, size_t count, Word zero, uint64_t base, uint64_t *numbers);

    /* key_fold for each key and word. */
    void (*fold_keys)(uint64_t *keys, const Word *words, size_t count, uint64_t salt);

    /* Lists the places, from `first`, of up to a batch of numbers that are in the range. Returns
     * how many. */
    size_t (*list_between)(const uint32_t *numbers, size_t count, NumberRange range, uint32_t first,
                           uint32_t *listed);
} Loops;

/* The set in use. It starts as the portable one. */
extern const Loops *loops;

/* The sets that this processor can run, slowest first, ending with NULL. */
const Loops *const *loops_available(void);

/* Uses the set with this name, or the fastest for NULL. False if it is not available. */
bool loops_select(const char *name);

/* A batch of any partition. Its rows may be listed in `space`, which has BATCH_ROWS. */
static inline Batch partition_read(const Partition *partition, size_t index, Row *space) {
    Batch batch = partition_batch(partition, index);
    if (partition->has_only_keys) {
        const uint64_t *page = (const uint64_t *)batch.rows;
        for (size_t i = 0; i < batch.count; i++) {
            space[i] = (Row){page[1 + i], page[0] + i * partition->ref_step};
        }
        return (Batch){space, batch.count, batch.ahead};
    }
    return partition->fixed_bytes ? loops->list_fixed(batch, partition->fixed_bytes, space) : batch;
}
