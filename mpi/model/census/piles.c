#include "mpi/model/census/piles.h"

#include "kernels/base/key_index.h"
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "kernels/rows/word.h"
#include "mpi/model/census/pile_recount.h"
#include "mpi/model/census/pile_survey.h"
#include "mpi/relation/store.h"

#include <stdlib.h>

static void free_piles(TableModel *model) {
    Piles *piles = (Piles *)model;
    free(piles->source.context);
    free(piles->items);
    free(piles->ends);
    free(piles->guide);
    free(piles->classes);
    free(piles->key_shares);
    free(piles->starts);
    free(piles->room);
    free(piles);
}

void piles_open(Table *table, bool is_ordered, RowSource source) {
    Piles *piles = memory_new(1, sizeof *piles);
    *piles = (Piles){.model = {pile_survey_key_at, pile_survey_count, pile_recount, free_piles},
                     .source = source,
                     .is_ordered = is_ordered};
    table->model = &piles->model;
}

static void add_rows(Rows *rows, uint64_t count, uint64_t row_bytes) {
    rows->count += count;
    rows->payload_bytes += count * (row_bytes - sizeof(Row));
}

/* Completes the pile, and returns the shard that has it. */
static Shard *settle_pile(Table *table, Pile *pile) {
    pile->row_bytes = pile->row_bytes ? pile->row_bytes : (uint32_t)format_widest(table->format);
    if (table->distribution.is_replicated) {
        pile->home = ANY_NODE;
    } else if (pile->home == ANY_NODE && table->storage == STORED_BY_KEY) {
        pile->home = placement_node(&table->distribution.placement, pile->key);
    }
    return pile->home == ANY_NODE ? &((Piles *)table->model)->loose : &table->shards[pile->home];
}

void piles_add(Table *table, Pile pile) {
    Piles *piles = (Piles *)table->model;
    Shard *shard = settle_pile(table, &pile);
    add_rows(&shard->keyed, pile.rows, pile.row_bytes);
    piles->are_out_of_place |=
        pile.home == ANY_NODE || (piles->count && pile.home < piles->items[piles->count - 1].home);
    piles->items = memory_grow(piles->items, &piles->capacity, piles->count + 1, sizeof pile);
    piles->items[piles->count++] = pile;
}

void piles_add_nulls(Table *table, Pile pile) {
    Shard *shard = settle_pile(table, &pile);
    add_rows(&shard->nulls, pile.rows, pile.row_bytes);
    shard->partly_null_rows += pile.key == NULL_KEY ? 0 : pile.rows;
}

void piles_add_within(Table *table, Pile pile, uint64_t first, uint64_t last) {
    if (table->storage != STORED_IN_ORDER || first == last) {
        piles_add(table, pile);
        return;
    }
    for (uint64_t left = pile.rows; first < last; left -= pile.rows) {
        pile.home = store_node_of(table, pile.key, first + 1);
        uint64_t end = min_u64(table_id_at(table, pile.home + 1, 0) - 1, last);
        pile.rows = (uint64_t)((Wide)left * (end - first) / (last - first));
        piles_add(table, pile);
        first = end;
    }
}

void piles_scatter(Luck *luck, uint64_t rows, uint64_t even_rows, uint64_t *room, uint32_t nodes,
                   uint64_t *parts) {
    uint64_t each = even_rows / nodes;
    for (uint32_t node = 0; room && node < nodes; node++) {
        each = min_u64(each, room[node]);
    }
    for (uint32_t node = 0; room && node < nodes; node++) {
        room[node] -= each;
    }
    (room ? luck_fill : luck_deal)(luck, rows - each * nodes, (Shares){room, nodes}, parts);
    for (uint32_t node = 0; node < nodes; node++) {
        if (room) {
            room[node] -= parts[node];
        }
        parts[node] += each;
    }
}

/* A database's function may favour some nodes, as a plain modulo does with keys that have a stride.
 * Many listed keys show that, if they fall less evenly than chance would have it. */
static void find_key_shares(const Table *table, uint64_t *shares) {
    const Piles *listed = piles_of(table);
    const Placement *placement = &table->distribution.placement;
    bool may_favour = placement->function != &placement_hash && listed->class_count > 0 &&
                      listed->count >= KEYS_WORTH_LISTING;
    for (size_t i = 0; may_favour && i < listed->count; i++) {
        shares[placement_node(placement, listed->items[i].key)]++;
    }
    double mean = (double)listed->count / table->nodes;
    double squares = 0;
    for (uint32_t node = 0; may_favour && node < table->nodes; node++) {
        squares += ((double)shares[node] - mean) * ((double)shares[node] - mean) / mean;
    }
    for (uint32_t node = 0; squares < 2.0 * table->nodes + 30 && node < table->nodes; node++) {
        shares[node] = BUCKETS_PER_NODE;
    }
}

static void add_classes(Table *table, const KeyClass *classes, size_t count) {
    Piles *piles = (Piles *)table->model;
    piles->classes = memory_new(count, sizeof *classes);
    piles->class_count = count;
    piles->key_shares = memory_new(table->nodes, sizeof(uint64_t));
    find_key_shares(table, piles->key_shares);
    ClassParts parts = class_parts_new(table->nodes);
    for (size_t number = 0; number < count; number++) {
        piles->classes[number] = classes[number];
        if (table->storage != STORED_BY_KEY) {
            add_rows(&piles->loose.keyed, classes[number].rows[piles->side],
                     format_widest(table->format));
            continue;
        }
        key_class_hash(classes, number, piles->seed, (Shares){piles->key_shares, table->nodes},
                       &parts);
        for (uint32_t node = 0; node < table->nodes; node++) {
            add_rows(&table->shards[node].keyed, parts.rows[piles->side][node],
                     format_widest(table->format));
            piles->room[node] += parts.rows[piles->side][node];
        }
    }
    class_parts_free(&parts);
}

/* Moves `count` of the rows, with their part of the payload. */
static void move_rows(Rows *from, uint64_t count, Rows *to, Luck *luck) {
    uint64_t payload = luck_part(luck, from->payload_bytes, count, from->count);
    from->count -= count;
    from->payload_bytes -= payload;
    to->count += count;
    to->payload_bytes += payload;
}

/* Of a replicated table, these are the rows that each node answers for. */
static void find_shard_sizes(const Table *table, uint64_t *sizes) {
    const double *proportions = piles_of(table)->sizes;
    Table dealt = *table;
    dealt.storage = table->distribution.is_replicated ? STORED_BY_ID : table->storage;
    double whole = 0;
    for (uint32_t node = 0; proportions && node < table->nodes; node++) {
        whole += proportions[node];
    }
    double sum = 0;
    for (uint32_t node = 0; node < table->nodes; node++) {
        sizes[node] = whole > 0
                          ? take_whole(&sum, proportions[node] / whole * (double)table->total_rows)
                          : table_rows_on(&dealt, node);
    }
}

/* Loose rows fill the shards up to their sizes. */
static void store_loose_rows(Table *table, Luck *luck) {
    Piles *piles = (Piles *)table->model;
    Shard *loose = &piles->loose;
    uint32_t nodes = table->nodes;
    uint64_t *room = memory_new(3 * (size_t)nodes, sizeof *room);
    uint64_t *nulls = room + nodes;
    uint64_t *keyed = nulls + nodes;
    find_shard_sizes(table, room);
    for (uint32_t node = 0; node < nodes; node++) {
        const Shard *shard = &table->shards[node % table->shard_count];
        room[node] -= min_u64(room[node], shard->keyed.count + shard->nulls.count);
    }
    bool are_consecutive = piles->is_ordered && !piles->source.key;
    piles_scatter(luck, loose->nulls.count, are_consecutive ? loose->nulls.count : 0, room, nodes,
                  nulls);
    piles_scatter(luck, loose->keyed.count, 0, room, nodes, keyed);
    for (uint32_t node = 0; node < nodes; node++) {
        Shard *shard = &table->shards[node % table->shard_count];
        uint64_t partly = luck_part(luck, loose->partly_null_rows, nulls[node], loose->nulls.count);
        loose->partly_null_rows -= partly;
        shard->partly_null_rows += partly;
        move_rows(&loose->nulls, nulls[node], &shard->nulls, luck);
        move_rows(&loose->keyed, keyed[node], &shard->keyed, luck);
        piles->room[node] += keyed[node];
    }
    free(room);
}

static void count_partners(Piles *fewer, Piles *more) {
    KeyIndex index = {0};
    key_index_reserve(&index, fewer->count);
    uint64_t(*rows)[SIDES] = memory_new(fewer->count, sizeof *rows);
    for (Pile *pile = fewer->items; pile < fewer->items + fewer->count; pile++) {
        pile->partners = key_index_add(&index, pile->key);
        rows[pile->partners][fewer->side] += pile->rows;
    }
    for (Pile *pile = more->items; pile < more->items + more->count; pile++) {
        size_t number = key_index_find(&index, pile->key);
        if (number != KEY_ABSENT) {
            rows[number][more->side] += pile->rows;
            pile->partners = rows[number][fewer->side];
        }
    }
    for (Pile *pile = fewer->items; pile < fewer->items + fewer->count; pile++) {
        pile->partners = rows[pile->partners][more->side];
    }
    free(rows);
    key_index_free(&index);
}

void piles_close(Table tables[SIDES], const KeyClass *classes, size_t class_count, uint64_t seed) {
    Luck luck = luck_open(seed, LUCK_OF_STORAGE);
    Piles *piles[SIDES];
    for (Side side = LEFT; side < SIDES; side++) {
        Table *table = &tables[side];
        piles[side] = (Piles *)table->model;
        piles[side]->side = side;
        piles[side]->seed = seed;
        piles[side]->room = memory_new(table->nodes, sizeof(uint64_t));
        add_classes(table, classes, class_count);
        table->total_rows = piles[side]->loose.keyed.count + piles[side]->loose.nulls.count;
        for (const Shard *shard = table->shards; shard < table->shards + table->shard_count;
             shard++) {
            table->total_rows += shard->keyed.count + shard->nulls.count;
        }
        store_loose_rows(table, &luck);
    }
    Side fewer = piles[LEFT]->count < piles[RIGHT]->count ? LEFT : RIGHT;
    count_partners(piles[fewer], piles[other_side(fewer)]);
    pile_survey_prepare(&tables[LEFT]);
    pile_survey_prepare(&tables[RIGHT]);
}

double piles_pairs(const Piles *piles) {
    double pairs = 0;
    for (const Pile *pile = piles->items; pile < piles->items + piles->count; pile++) {
        pairs += (double)pile->rows * (double)pile->partners;
    }
    for (size_t i = 0; i < piles->class_count; i++) {
        const KeyClass *class = &piles->classes[i];
        pairs += (double)class->rows[LEFT] * (double)class->rows[RIGHT] / (double)class->keys;
    }
    return pairs;
}

/* A row without a weight is where it is, and so is a line that was placed by its values. */
static void pile_up(const Table *table, uint32_t node, bool are_null, Table *modelled) {
    const Rows *rows = are_null ? &table->shards[node].nulls : &table->shards[node].keyed;
    bool is_placed =
        !rows->weights || table->storage == STORED_BY_COLUMN || table->storage == STORED_BY_KEY;
    for (size_t i = 0; i < rows->count; i++) {
        Pile pile = {rows->rows[i].key, rows->weights ? rows->weights[i] : 1,
                     is_placed ? node : ANY_NODE,
                     .row_bytes = (uint32_t)format_row_bytes(table->format, rows->rows[i])};
        uint64_t first = table_row_id(table, rows->rows[i]) - 1;
        if (are_null) {
            piles_add_nulls(modelled, pile);
        } else {
            piles_add_within(modelled, pile, first, first + pile.rows);
        }
    }
}

void piles_from_rows(Table tables[SIDES], uint64_t seed) {
    for (Table *table = tables; table < tables + SIDES; table++) {
        Table modelled =
            store_open(&(Cluster){.size = 1}, table->storage,
                       (RowFormat){false, table->format.most_payload_bytes}, table->nodes);
        modelled.distribution = table->distribution;
        modelled.total_rows = table->total_rows;
        piles_open(&modelled, table_has_weights(table), (RowSource){0});
        for (uint32_t node = 0; node < table->shard_count; node++) {
            pile_up(table, node, false, &modelled);
            pile_up(table, node, true, &modelled);
        }
        table_free(table);
        *table = modelled;
    }
    piles_close(tables, NULL, 0, seed);
}
