#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "mpi/verify/plain_operator.h"

#include <stdlib.h>

bool plain_on_any_rank(const Cluster *cluster, bool is_true) {
    uint64_t any = is_true;
    cluster_max(cluster, &any, 1);
    return any;
}

static bool scan_next(PlainOperator *plain, WordRows *rows) {
    const Verifier *verifier = plain->verifier;
    const BaseTable *table = &verifier->tables[plain - verifier->operators];
    const BaseShard *shard = &table->shards[0];
    plain->state = plain->state ? plain->state : memory_new(1, sizeof(size_t));
    size_t *next = plain->state;
    /* One rank reads a replicated table for all. */
    size_t end =
        table->scan.storage == STORED_REPLICATED && verifier->cluster->rank ? 0 : shard->rows;
    for (; *next < end && rows->count < verifier->slice_rows; ++*next) {
        Word *row = word_rows_add(rows);
        for (size_t column = 0; column < rows->width; column++) {
            row[column] = shard->columns[column][*next];
        }
    }
    return plain_on_any_rank(verifier->cluster, rows->count > 0);
}

static bool is_sound(const Verifier *verifier) {
    uint64_t bytes = 0;
    for (size_t number = 0; number < verifier->query->operator_count; number++) {
        bytes += verifier->operators[number].bytes;
    }
    if (bytes > verifier->most_bytes) {
        error_set(verifier->error, STATUS_NO_MEMORY,
                  "working out the right answer does not fit in memory: it needs more than the "
                  "%llu MiB that a rank has free. Use fewer rows or more hosts",
                  (unsigned long long)(verifier->most_bytes / MIB));
    }
    return cluster_agree(verifier->cluster, verifier->error) == STATUS_OK;
}

static void forget(PlainOperator *plain) {
    static void (*const frees[])(void *) = {[OPERATOR_SCAN] = free,
                                            [OPERATOR_JOIN] = plain_join_free,
                                            [OPERATOR_AGGREGATE] = plain_aggregate_free};
    if (plain->state) {
        frees[plain->op->kind](plain->state);
    }
    plain->state = NULL;
    plain->bytes = 0;
}

bool plain_next(PlainOperator *plain, WordRows *rows) {
    static bool (*const nexts[])(PlainOperator *,
                                 WordRows *) = {[OPERATOR_SCAN] = scan_next,
                                                [OPERATOR_JOIN] = plain_join_next,
                                                [OPERATOR_AGGREGATE] = plain_aggregate_next};
    Verifier *verifier = plain->verifier;
    rows->width = plain->columns.count;
    rows->count = 0;
    if (!is_sound(verifier) || !nexts[plain->op->kind](plain, rows)) {
        forget(plain);
        return false;
    }
    verifier->expected.operator_rows[plain - verifier->operators] += rows->count;
    return true;
}

static void add_up_result(Verifier *verifier) {
    PlainOperator *root = &verifier->operators[query_root(verifier->query)];
    const Columns *outputs = &verifier->query->outputs;
    QueryAnswer *answer = &verifier->expected.answer;
    WordRows rows = {0};
    while (plain_next(root, &rows)) {
        for (size_t i = 0; i < rows.count; i++) {
            uint64_t digest = ROW_DIGEST_START;
            for (size_t output = 0; output < outputs->count; output++) {
                digest = row_digest_add(
                    digest, word_rows_at(&rows, i)[root->places[outputs->items[output]]]);
            }
            answer->checksum += digest;
            answer->rows++;
        }
    }
    word_rows_free(&rows);
}

ExpectedOfQuery verify_query(const Cluster *cluster, const Query *query, const BaseTable *tables,
                             uint64_t most_bytes, Error *error) {
    Verifier *verifier = memory_new(1, sizeof *verifier);
    /* All ranks' slices may have one key, and go to one rank. */
    size_t slice_rows = clamp_u64(256 * KIB / (uint64_t)cluster->size, 64, 16 * KIB);
    *verifier = (Verifier){cluster, query, tables, slice_rows, most_bytes, .error = error};
    for (size_t number = 0; number < query->operator_count; number++) {
        PlainOperator *plain = &verifier->operators[number];
        *plain = (PlainOperator){verifier, &query->operators[number],
                                 .columns = query_columns(query, number)};
        for (size_t place = 0; place < plain->columns.count; place++) {
            plain->places[plain->columns.items[place]] = (uint16_t)place;
        }
    }
    if (query->operator_count) {
        add_up_result(verifier);
    }
    for (size_t number = 0; number < query->operator_count; number++) {
        forget(&verifier->operators[number]);
    }
    ExpectedOfQuery expected = verifier->expected;
    free(verifier);
    cluster_sum(cluster, (uint64_t *)&expected, sizeof expected / sizeof(uint64_t));
    cluster_agree(cluster, error);
    return expected;
}
