/* Key numbers are visited in order, and each range of them gets its share of the rows. The first
 * numbers are the most frequent, and each becomes a key entry. The others become key classes,
 * over ranges short enough for their keys to have about the same frequency. */
#include "datasets/generate/generate.h"
#include "kernels/base/list.h"

#include "datasets/generate/key_rules.h"
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "mpi/predict/modelled/modelled_table.h"
#include "mpi/relation/store.h"

#include <math.h>
#include <stdlib.h>

/* The most frequent keys get exactly their expected number of rows. One of them often decides
 * the load, and an independent random draw would on average be further from a real run's count. */
enum { KEYS_AS_EXPECTED = 64 };

typedef struct {
    uint64_t nulls;
    uint64_t rows[KEYS_WORTH_LISTING + 1], unmatched[KEYS_WORTH_LISTING + 1]; /* by number */
} ScannedRows;

/* How many of a side's keyed rows the key numbers so far account for. */
typedef struct {
    uint64_t rows, rows_done;
    double share_done;
    bool is_drawn, is_in_order;
    ScannedRows *counts; /* if its rows were scanned */
} Progress;

typedef struct {
    const Generator *generator;
    Table *tables;
    Rng rng;
    Progress sides[SIDES];
    LIST(KeyClass) classes;
} Modeller;

static bool key_of_row(const void *generator, Side side, uint64_t id, uint64_t *key) {
    return generator_key(generator, side, id, key);
}

static ScannedRows *count_rows(Generator generator, Side side) {
    Workload *workload = &generator.workload;
    workload->style = workload->style == KEYS_SORTED ? KEYS_SORTED : KEYS_DENSE;
    uint64_t twins = workload->unmatched_share > 0 ? generator_twin(&generator, 0) : UINT64_MAX;
    ScannedRows *counts = memory_new(1, sizeof *counts);
    for (uint64_t id = 1; id <= workload->rows[side]; id++) {
        uint64_t number = 0;
        if (!generator_key(&generator, side, id, &number)) {
            counts->nulls++;
        } else if (number > twins && number - twins <= KEYS_WORTH_LISTING) {
            counts->unmatched[number - twins]++;
            counts->rows[number - twins]++;
        } else if (number <= KEYS_WORTH_LISTING) {
            counts->rows[number]++;
        }
    }
    return counts;
}

static uint64_t share_of(uint64_t rows, double share) {
    return (uint64_t)((double)rows * fmin(fmax(share, 0), 1) + 0.5);
}

static uint64_t null_rows(const Workload *workload, Side side, const ScannedRows *counts) {
    double share = workload->is_half_null ? 0.5 : workload->null_share;
    return counts ? counts->nulls : share_of(workload->rows[side], side == LEFT ? share : 0);
}

static void open_side(Modeller *modeller, Side side, Storage storage, Placement placement) {
    const Workload *workload = &modeller->generator->workload;
    Drawn drawn = workload->keys[side]->drawn;
    bool is_drawn =
        drawn == DRAWN_ALWAYS || (drawn == DRAWN_UNLESS_SORTED && workload->style != KEYS_SORTED);
    Table *table = &modeller->tables[side];
    *table = store_open(&(Cluster){.size = 1}, storage,
                        (RowFormat){false, workload->payload_bytes[side]}, placement.nodes);
    table->distribution.placement = placement;
    table->total_rows = workload->rows[side];
    Generator *copy = memory_new(1, sizeof *copy);
    *copy = *modeller->generator;
    bool is_in_order = !is_drawn && !workload->keys[side]->is_interleaved;
    /* A key's rows are not consecutive once some have been made NULL or unmatched, and their number
     * no longer follows from the key's share. */
    bool is_picked = side == LEFT && (workload->has_nulls || workload->unmatched_share > 0);
    bool is_regular = is_in_order && !is_picked;
    modelled_table_open(table, is_regular, (RowSource){key_of_row, copy});
    ScannedRows *counts =
        !is_regular && modelled_table_can_scan(table) ? count_rows(*copy, side) : NULL;
    uint64_t nulls = null_rows(workload, side, counts);
    modelled_table_add_nulls(table, (KeyEntry){NULL_KEY, nulls, .home = ANY_NODE});
    modeller->sides[side] =
        (Progress){table->total_rows - nulls, .is_drawn = is_drawn, is_in_order, counts};
}

/* The rows of the numbers that come next, up to `number`. */
static uint64_t take_rows(Modeller *modeller, Side side, uint64_t number) {
    const Generator *generator = modeller->generator;
    Progress *progress = &modeller->sides[side];
    double share = generator->workload.keys[side]->share_up_to(generator, side, number);
    uint64_t left = progress->rows - progress->rows_done;
    uint64_t expected = share_of(progress->rows, share);
    uint64_t rows = expected - min_u64(expected, progress->rows_done);
    if (progress->counts && number <= KEYS_WORTH_LISTING) {
        rows = progress->counts->rows[number];
    } else if (progress->is_drawn && number > KEYS_AS_EXPECTED && left) {
        rows = rng_binomial(&modeller->rng, left,
                            share < 1 ? (share - progress->share_done) / (1 - progress->share_done)
                                      : 1);
    }
    progress->rows_done += rows;
    progress->share_done = share;
    return rows;
}

static uint64_t take_unmatched(Modeller *modeller, uint64_t number, uint64_t *rows) {
    double share = modeller->generator->workload.unmatched_share;
    const ScannedRows *counts = modeller->sides[LEFT].counts;
    uint64_t unmatched = counts && number <= KEYS_WORTH_LISTING ? counts->unmatched[number]
                         : number > KEYS_AS_EXPECTED ? rng_binomial(&modeller->rng, *rows, share)
                                                     : share_of(*rows, share);
    *rows -= unmatched;
    return unmatched;
}

static void add_entries(Modeller *modeller, Side side, uint64_t number) {
    const Generator *generator = modeller->generator;
    const Progress *progress = &modeller->sides[side];
    Table *table = &modeller->tables[side];
    uint64_t first = share_of(table->total_rows, progress->share_done);
    uint64_t rows = take_rows(modeller, side, number);
    const KeyRule *rule = generator->workload.keys[side];
    uint64_t last =
        progress->is_in_order ? share_of(table->total_rows, progress->share_done) : first;
    if (generator->workload.unmatched_share > 0) {
        uint64_t twin = generator_spell(generator, generator_twin(generator, number));
        uint64_t unmatched = side == LEFT ? take_unmatched(modeller, number, &rows) : 0;
        modelled_table_add_within(table, (KeyEntry){twin, unmatched, .home = ANY_NODE}, first,
                                  last);
    }
    KeyEntry entry = {generator_spell(generator, number), rows, .home = ANY_NODE};
    if (rule->id_of && rows == 1) {
        /* All pairs of that row may be emitted on the node that stores it. */
        entry.home = store_node_of(table, entry.key, rule->id_of(generator, side, number));
        first = last;
    }
    modelled_table_add_within(table, entry, first, last);
}

static void add_class(Modeller *modeller, KeyClass class) {
    if (class.rows[LEFT] || class.rows[RIGHT]) {
        LIST_ADD(&modeller->classes, class);
    }
}

static void add_range(Modeller *modeller, uint64_t done, uint64_t last) {
    KeyClass class = {.keys = last - done};
    for (Side side = LEFT; side < SIDES; side++) {
        class.rows[side] = take_rows(modeller, side, last);
        class.at_random[side] = modeller->sides[side].is_drawn;
    }
    KeyClass twins = class;
    twins.rows[LEFT] = take_unmatched(modeller, last, &class.rows[LEFT]);
    twins.rows[RIGHT] = 0;
    add_class(modeller, class);
    add_class(modeller, twins);
}

/* A range ends where the keys' weights may jump. */
static uint64_t end_of_range(const Generator *generator, uint64_t done) {
    const uint64_t edges[] = {generator->workload.hot_count, generator->key_count};
    uint64_t end = done + done / 4;
    for (size_t i = 0; i < LENGTH(edges); i++) {
        end = edges[i] > done ? min_u64(end, edges[i]) : end;
    }
    return end;
}

static bool has_rows_left(const Modeller *modeller) {
    return modeller->sides[LEFT].rows_done < modeller->sides[LEFT].rows ||
           modeller->sides[RIGHT].rows_done < modeller->sides[RIGHT].rows;
}

void generate_modelled_tables(const Generator *generator, const Storage storages[SIDES],
                              Placement placement, uint64_t seed, Table tables[SIDES]) {
    Modeller modeller = {generator, tables, .rng = rng_open(seed, RNG_FOR_COUNTS)};
    for (Side side = LEFT; side < SIDES; side++) {
        open_side(&modeller, side, storages[side], placement);
    }
    uint64_t done = 0;
    for (; done < KEYS_WORTH_LISTING && has_rows_left(&modeller); done++) {
        add_entries(&modeller, LEFT, done + 1);
        add_entries(&modeller, RIGHT, done + 1);
    }
    for (uint64_t end = 0; has_rows_left(&modeller); done = end) {
        end = end_of_range(generator, done);
        add_range(&modeller, done, end);
    }
    modelled_tables_close(tables, modeller.classes.items, modeller.classes.count, seed);
    free(modeller.classes.items);
    free(modeller.sides[LEFT].counts);
    free(modeller.sides[RIGHT].counts);
}
