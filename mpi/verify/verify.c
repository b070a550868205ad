/* The checksum factors by key: a key's pairs add up to the product of its two sides' sums of
 * weights. So each rank sums its rows by key and sends the sums to the rank that owns the key.
 * The smaller table's sums fill a SumTable there, and the larger's are looked up in it. The keys
 * are taken a slice at a time if that table would exceed the memory limit.
 *
 * Nothing here comes from the join's routing, hash tables or treatment of join types, so that a
 * mistake in those cannot cancel out. */
#include "mpi/verify/verify.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "mpi/verify/sum_table.h"

#include <stdlib.h>

enum { BLOCK_ROWS = 1024 };

/* The totals from which the answer of every join type is derived. */
typedef struct {
    Totals pairs, keyed[SIDES], matched[SIDES], nulls[SIDES];
} AnswerParts;

#pragma omp declare reduction(+ : Totals : omp_out = totals_plus(omp_out, omp_in))

static inline Totals totals_of_row(bool has_tuples, Side side, Row row) {
    if (!has_tuples) {
        uint64_t weight = checksum_weight(side, row.ref);
        return (Totals){1, weight, weight};
    }
    const Tuple *tuple = tuple_at(row.ref);
    return (Totals){1, checksum_weight(side, tuple_id(tuple)),
                    checksum_weight(side, tuple_digest(tuple))};
}

static Totals total_of(const Table *table, const Rows *rows, Side side) {
    Totals total = {0};
#pragma omp parallel for reduction(+ : total)
    for (size_t i = 0; i < rows->count; i++) {
        total = totals_plus(total, totals_of_row(table->format.has_tuples, side, rows->rows[i]));
    }
    return total;
}

typedef struct {
    const Cluster *cluster;
    const Table *tables;
    SumTable table;
    Side entered;
    uint32_t slice, slices;
    size_t chunk_rows;
    KeySum *sums; /* of the chunk in hand, on their way to other ranks; NULL without any */
    uint32_t *ranks;
    Matches matches;
    Totals keyed[SIDES];
} ShardReader;

/* Sums up the rows of the current slice. Sums that will be sent or entered are merged while a small
 * cache still holds their key, which keeps a hot key from swamping a rank or a slot. */
static size_t sum_rows(const ShardReader *reader, Side side, const Row *rows, size_t count,
                       KeySum *sums, Totals *total) {
    enum { CACHE_SLOTS = 1024 };
    uint16_t recent[CACHE_SLOTS] = {0};
    bool has_tuples = reader->tables[side].format.has_tuples;
    bool merges = reader->cluster->size > 1 || side == reader->entered;
    uint32_t slices = reader->slices;
    Totals all = *total;
    size_t used = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t hash = merges || slices > 1 ? sum_table_hash(rows[i].key) : 0;
        if (slices > 1 && ((hash & 0xffff) * slices) >> 16 != reader->slice) {
            continue;
        }
        Totals own = totals_of_row(has_tuples, side, rows[i]);
        uint16_t *slot = &recent[hash % CACHE_SLOTS];
        all = totals_plus(all, own);
        if (merges && used && sums[*slot].key == rows[i].key) {
            sums[*slot].totals = totals_plus(sums[*slot].totals, own);
        } else {
            *slot = (uint16_t)used;
            sums[used++] = (KeySum){rows[i].key, own};
        }
    }
    *total = all;
    return used;
}

static void book(ShardReader *reader, Side side, const KeySum *sums, size_t count,
                 Matches *matches) {
    if (side == reader->entered) {
        sum_table_add(&reader->table, sums, count);
    } else {
        sum_table_look_up(&reader->table, sums, count, matches);
    }
}

static Matches matches_plus(Matches a, Matches b) {
    return (Matches){totals_plus(a.pairs, b.pairs), totals_plus(a.entered, b.entered),
                     totals_plus(a.looked_up, b.looked_up)};
}

#pragma omp declare reduction(+ : Matches : omp_out = matches_plus(omp_out, omp_in))

/* A single rank applies its sums at once. With more ranks they are listed for sending; returns
 * how many. */
static size_t sum_chunk(ShardReader *reader, Side side, const Row *rows, size_t count) {
    uint64_t ranks = (uint64_t)reader->cluster->size;
    Matches matches = reader->matches;
    Totals total = reader->keyed[side];
    size_t used = 0;
#pragma omp parallel for schedule(dynamic, 8) reduction(+ : matches, total)
    for (size_t first = 0; first < count; first += BLOCK_ROWS) {
        KeySum sums[BLOCK_ROWS];
        size_t summed =
            sum_rows(reader, side, rows + first, min_u64(BLOCK_ROWS, count - first), sums, &total);
        if (!reader->sums) {
            book(reader, side, sums, summed, &matches);
            continue;
        }
        size_t place = __atomic_fetch_add(&used, summed, __ATOMIC_RELAXED);
        for (size_t i = 0; i < summed; i++) {
            reader->sums[place + i] = sums[i];
            reader->ranks[place + i] =
                (uint32_t)(((sum_table_hash(sums[i].key) >> 16 & 0xffffff) * ranks) >> 24);
        }
    }
    reader->matches = matches;
    reader->keyed[side] = total;
    return used;
}

static void send_and_book(ShardReader *reader, Side side, size_t listed) {
    Bytes arrived =
        cluster_send_to_ranks(reader->cluster, reader->sums, sizeof(KeySum), listed, reader->ranks);
    const KeySum *sums = arrived.data;
    size_t count = arrived.size / sizeof *sums;
    Matches matches = reader->matches;
#pragma omp parallel for reduction(+ : matches)
    for (size_t first = 0; first < count; first += BLOCK_ROWS) {
        book(reader, side, sums + first, min_u64(BLOCK_ROWS, count - first), &matches);
    }
    reader->matches = matches;
    free(arrived.data);
}

static void read_table(ShardReader *reader, const Rows *rows, Side side) {
    uint64_t longest = rows->count;
    cluster_max(reader->cluster, &longest, 1);
    for (size_t done = 0; done < longest; done += reader->chunk_rows) {
        size_t left = rows->count - min_u64(done, rows->count);
        size_t listed =
            left ? sum_chunk(reader, side, rows->rows + done, min_u64(left, reader->chunk_rows))
                 : 0;
        if (reader->cluster->size > 1) {
            send_and_book(reader, side, listed);
        }
    }
}

static void find_matches(const Cluster *cluster, const Table tables[SIDES], const Rows keyed[SIDES],
                         uint64_t memory_limit, AnswerParts *parts) {
    uint64_t counts[SIDES] = {keyed[LEFT].count, keyed[RIGHT].count};
    cluster_sum(cluster, counts, SIDES);
    Side entered = counts[LEFT] < counts[RIGHT] ? LEFT : RIGHT;
    uint64_t keys_per_rank = counts[entered] / (uint64_t)cluster->size;
    ShardReader reader = {cluster, tables, .entered = entered, .chunk_rows = 4 * MIB};
    reader.slices = (uint32_t)clamp_u64(
        divide_up(sum_table_bytes(keys_per_rank), memory_limit / 2 + 1), 1, 4096);
    if (cluster->size > 1) {
        reader.chunk_rows = clamp_u64(memory_limit / 16 / sizeof(KeySum), 1024, 64 * KIB);
        reader.sums = memory_new(reader.chunk_rows, sizeof(KeySum));
        reader.ranks = memory_new(reader.chunk_rows, sizeof(uint32_t));
    }
    reader.table = sum_table_open(keys_per_rank / reader.slices);
    for (reader.slice = 0; reader.slice < reader.slices; reader.slice++) {
        read_table(&reader, &keyed[entered], entered);
        read_table(&reader, &keyed[other_side(entered)], other_side(entered));
        sum_table_drain(&reader.table, &reader.matches);
    }
    parts->pairs = reader.matches.pairs;
    parts->matched[entered] = reader.matches.entered;
    parts->matched[other_side(entered)] = reader.matches.looked_up;
    parts->keyed[LEFT] = reader.keyed[LEFT];
    parts->keyed[RIGHT] = reader.keyed[RIGHT];
    sum_table_close(&reader.table);
    free(reader.sums);
    free(reader.ranks);
}

static Totals minus(Totals a, Totals b) {
    return (Totals){a.rows - b.rows, a.weights - b.weights, a.payload_weights - b.payload_weights};
}

static void add_lone(Answer *answer, Side side, Totals rows) {
    answer->rows += rows.rows;
    answer->checksum += rows.weights * checksum_weight(other_side(side), NO_ROW);
    answer->payload_checksum += rows.payload_weights * checksum_weight(other_side(side), NO_ROW);
}

static Answer answer_from(const AnswerParts *parts, JoinType type) {
    Answer answer = {0};
    bool right_is_empty = parts->keyed[RIGHT].rows + parts->nulls[RIGHT].rows == 0;
    bool keeps[SIDES] = {type == JOIN_LEFT || type == JOIN_FULL || type == JOIN_ANTI ||
                             (type == JOIN_NOT_IN && right_is_empty),
                         type == JOIN_RIGHT || type == JOIN_FULL};
    if (type == JOIN_INNER || type == JOIN_LEFT || type == JOIN_RIGHT || type == JOIN_FULL) {
        answer = (Answer){.rows = parts->pairs.rows,
                          .checksum = parts->pairs.weights,
                          .payload_checksum = parts->pairs.payload_weights};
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

Expected verify_expected(const Cluster *cluster, const Table tables[SIDES], JoinType type,
                         uint64_t memory_limit) {
    AnswerParts parts = {0};
    Rows keyed[SIDES];
    for (Side side = LEFT; side < SIDES; side++) {
        keyed[side] = own_rows(cluster, &tables[side], tables[side].shards[0].keyed);
        Rows nulls = own_rows(cluster, &tables[side], tables[side].shards[0].nulls);
        parts.nulls[side] = total_of(&tables[side], &nulls, side);
    }
    find_matches(cluster, tables, keyed, memory_limit, &parts);
    cluster_sum(cluster, (uint64_t *)&parts, sizeof parts / sizeof(uint64_t));
    Expected expected = {answer_from(&parts, type), parts.pairs.rows};
    if (!tables[LEFT].format.has_tuples && !tables[RIGHT].format.has_tuples) {
        expected.answer.payload_checksum = 0;
    }
    return expected;
}
