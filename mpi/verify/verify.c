/* The checksum factors by key: a key's pairs add up to the product of its two sides' sums of
 * weights. So each rank sums up its rows by key and sends the sums to the rank that answers for the
 * key. The smaller table's sums fill a ledger there, and the larger's are looked up in it. The keys
 * are taken a slice at a time when the ledger would pass the memory limit.
 *
 * Nothing here comes from the join's routing, hash tables or treatment of join types, so that a
 * mistake in those cannot cancel out. */
#include "mpi/verify/verify.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "mpi/verify/ledger.h"

#include <stdlib.h>

/* What a checksum takes a row for: its id, or its whole tuple. */
typedef struct {
    const Table *tables;
    bool reads_payloads;
} Weighing;

static inline uint64_t weight_of(const Weighing *weighing, Side side, Row row) {
    if (!weighing->tables[side].format.has_tuples) {
        return checksum_weight(side, row.ref);
    }
    const Tuple *tuple = tuple_at(row.ref);
    return checksum_weight(side, weighing->reads_payloads ? tuple_digest(tuple) : tuple_id(tuple));
}

typedef struct {
    const Cluster *cluster;
    const Weighing *weighing;
    uint32_t slice, slices;
    size_t chunk_rows;
    KeySum *sums; /* of the chunk in hand */
    uint32_t *ranks;
} Reader;

static Totals total_of(const Weighing *weighing, const Rows *rows, Side side) {
    uint64_t weights = 0;
#pragma omp parallel for reduction(+ : weights)
    for (size_t i = 0; i < rows->count; i++) {
        weights += weight_of(weighing, side, rows->rows[i]);
    }
    return (Totals){rows->count, weights};
}

/* Sums up the rows of the current slice, merging a key's rows while a small cache still holds it.
 * That keeps a hot key from swamping the rank that answers for it. */
static size_t sum_rows(const Reader *reader, Side side, const Row *rows, size_t count,
                       KeySum *sums) {
    enum { CACHE_SLOTS = 1024 };
    uint32_t recent[CACHE_SLOTS] = {0};
    size_t used = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t hash = ledger_hash(rows[i].key);
        if (((hash & 0xffff) * reader->slices) >> 16 != reader->slice) {
            continue;
        }
        uint32_t *slot = &recent[hash % CACHE_SLOTS];
        if (used == 0 || sums[*slot].key != rows[i].key) {
            *slot = (uint32_t)used;
            sums[used++] = (KeySum){.key = rows[i].key};
        }
        sums[*slot].totals.rows++;
        sums[*slot].totals.weights += weight_of(reader->weighing, side, rows[i]);
    }
    return used;
}

static size_t sum_chunk(const Reader *reader, Side side, const Row *rows, size_t count) {
    enum { BLOCK_ROWS = 2048 };
    size_t used = 0;
#pragma omp parallel for
    for (size_t first = 0; first < count; first += BLOCK_ROWS) {
        KeySum sums[BLOCK_ROWS];
        size_t summed =
            sum_rows(reader, side, rows + first, min_u64(BLOCK_ROWS, count - first), sums);
        size_t place = __atomic_fetch_add(&used, summed, __ATOMIC_RELAXED);
        for (size_t i = 0; i < summed; i++) {
            reader->sums[place + i] = sums[i];
            uint64_t bits = ledger_hash(sums[i].key) >> 16 & 0xffffff;
            reader->ranks[place + i] = (uint32_t)((bits * (uint64_t)reader->cluster->size) >> 24);
        }
    }
    return used;
}

/* Enters a table in the ledger or, given `matches`, looks it up there. */
static void read_table(const Reader *reader, const Rows *rows, Side side, Ledger *ledger,
                       Matches *matches) {
    const Cluster *cluster = reader->cluster;
    uint64_t longest = rows->count;
    cluster_max(cluster, &longest, 1);
    for (size_t done = 0; done < longest; done += reader->chunk_rows) {
        size_t left = rows->count - min_u64(done, rows->count);
        size_t count =
            left ? sum_chunk(reader, side, rows->rows + done, min_u64(left, reader->chunk_rows))
                 : 0;
        Bytes own = {reader->sums, count * sizeof(KeySum)};
        if (cluster->size > 1) {
            own = cluster_deal(cluster, reader->sums, sizeof(KeySum), count, reader->ranks);
        }
        if (matches) {
            ledger_look_up(ledger, own.data, own.size / sizeof(KeySum), matches);
        } else {
            ledger_enter(ledger, own.data, own.size / sizeof(KeySum));
        }
        if (cluster->size > 1) {
            free(own.data);
        }
    }
}

/* Everything that any join type is made of. */
typedef struct {
    Totals pairs, keyed[SIDES], matched[SIDES], nulls[SIDES];
} Parts;

static void find_matches(const Cluster *cluster, const Weighing *weighing, const Rows keyed[SIDES],
                         const uint64_t counts[SIDES], uint64_t memory_limit, Parts *parts) {
    Side entered = counts[LEFT] < counts[RIGHT] ? LEFT : RIGHT;
    uint64_t keys_per_rank = counts[entered] / (uint64_t)cluster->size;
    Reader reader = {.cluster = cluster, .weighing = weighing};
    reader.slices =
        (uint32_t)clamp_u64(divide_up(ledger_bytes(keys_per_rank), memory_limit / 2 + 1), 1, 4096);
    reader.chunk_rows = clamp_u64(memory_limit / 16 / sizeof(KeySum), 1024, 64 * KIB);
    reader.sums = memory_new(reader.chunk_rows, sizeof(KeySum));
    reader.ranks = memory_new(reader.chunk_rows, sizeof(uint32_t));
    Ledger ledger = ledger_open(keys_per_rank / reader.slices);
    Matches matches = {0};
    for (reader.slice = 0; reader.slice < reader.slices; reader.slice++) {
        read_table(&reader, &keyed[entered], entered, &ledger, NULL);
        read_table(&reader, &keyed[other_side(entered)], other_side(entered), &ledger, &matches);
        ledger_empty(&ledger, &matches);
    }
    parts->pairs = matches.pairs;
    parts->matched[entered] = matches.entered;
    parts->matched[other_side(entered)] = matches.looked_up;
    ledger_close(&ledger);
    free(reader.sums);
    free(reader.ranks);
}

static Totals minus(Totals a, Totals b) {
    return (Totals){a.rows - b.rows, a.weights - b.weights};
}

static void add_lone(Answer *answer, Side side, Totals rows) {
    answer->rows += rows.rows;
    answer->checksum += rows.weights * checksum_weight(other_side(side), NO_ROW);
}

static Answer answer_from(const Parts *parts, JoinType type) {
    Answer answer = {0};
    bool right_is_empty = parts->keyed[RIGHT].rows + parts->nulls[RIGHT].rows == 0;
    bool keeps[SIDES] = {type == JOIN_LEFT || type == JOIN_FULL || type == JOIN_ANTI ||
                             (type == JOIN_NOT_IN && right_is_empty),
                         type == JOIN_RIGHT || type == JOIN_FULL};
    if (type == JOIN_INNER || type == JOIN_LEFT || type == JOIN_RIGHT || type == JOIN_FULL) {
        answer = (Answer){.rows = parts->pairs.rows, .checksum = parts->pairs.weights};
    } else if (type == JOIN_SEMI) {
        add_lone(&answer, LEFT, parts->matched[LEFT]);
    } else if (type == JOIN_NOT_IN && !right_is_empty && parts->nulls[RIGHT].rows == 0) {
        add_lone(&answer, LEFT, minus(parts->keyed[LEFT], parts->matched[LEFT]));
    }
    for (Side side = LEFT; side < SIDES; side++) {
        if (keeps[side]) {
            add_lone(&answer, side, minus(parts->keyed[side], parts->matched[side]));
            add_lone(&answer, side, parts->nulls[side]);
        }
    }
    return answer;
}

/* Of a replicated table each rank reads a share. */
static Rows own_rows(const Cluster *cluster, const Table *table, Rows rows) {
    if (table->distribution.is_replicated && rows.count) {
        size_t begin = share_start(rows.count, (size_t)cluster->rank, (size_t)cluster->size);
        rows.count =
            share_start(rows.count, (size_t)cluster->rank + 1, (size_t)cluster->size) - begin;
        rows.rows += begin;
    }
    return rows;
}

static Parts find_parts(const Cluster *cluster, const Weighing *weighing, uint64_t memory_limit) {
    const Table *tables = weighing->tables;
    Parts parts = {0};
    Rows keyed[SIDES];
    uint64_t counts[SIDES];
    for (Side side = LEFT; side < SIDES; side++) {
        keyed[side] = own_rows(cluster, &tables[side], tables[side].shards[0].keyed);
        Rows nulls = own_rows(cluster, &tables[side], tables[side].shards[0].nulls);
        parts.keyed[side] = total_of(weighing, &keyed[side], side);
        parts.nulls[side] = total_of(weighing, &nulls, side);
        counts[side] = keyed[side].count;
    }
    cluster_sum(cluster, counts, SIDES);
    find_matches(cluster, weighing, keyed, counts, memory_limit, &parts);
    cluster_sum(cluster, (uint64_t *)&parts, sizeof parts / sizeof(uint64_t));
    return parts;
}

Expected verify_expected(const Cluster *cluster, const Table tables[SIDES], JoinType type,
                         uint64_t memory_limit) {
    Parts parts = find_parts(cluster, &(Weighing){tables, false}, memory_limit);
    Expected expected = {answer_from(&parts, type), parts.pairs.rows};
    if (tables[LEFT].format.has_tuples || tables[RIGHT].format.has_tuples) {
        parts = find_parts(cluster, &(Weighing){tables, true}, memory_limit);
        expected.answer.payload_checksum = answer_from(&parts, type).checksum;
    }
    return expected;
}
