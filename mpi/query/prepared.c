#include "mpi/query/prepared.h"

#include "kernels/base/heartbeat.h"
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"
#include "mpi/query/modelled/key_distribution.h"

#include <stdlib.h>

static Columns needed_by_join(const PreparedQuery *prepared, size_t number, Side side) {
    const Operator *op = &prepared->query->operators[number];
    const Columns *made = &prepared->operators[number].handed;
    Columns offered = query_columns(prepared->query, op->inputs[side]);
    Columns needed = {0};
    for (size_t i = 0; i < op->join.key_count; i++) {
        columns_add(&needed, op->join.keys[i].columns[side]);
    }
    for (size_t i = 0; i < made->count; i++) {
        if (columns_have(&offered, made->items[i])) {
            columns_add(&needed, made->items[i]);
        }
    }
    if (prepared->nodes > 1) {
        columns_add(&needed, ID_COLUMN);
    }
    return needed;
}

static Columns needed_by_aggregate(const Aggregation *aggregation) {
    Columns needed = aggregation->groups;
    for (size_t i = 0; i < aggregation->aggregate_count; i++) {
        if (aggregation->aggregates[i].function != FUNCTION_COUNT_ROWS) {
            columns_add_value(&needed, aggregation->aggregates[i].argument);
        }
    }
    return needed;
}

static void choose_columns(PreparedQuery *prepared) {
    const Query *query = prepared->query;
    columns_add_all(&prepared->operators[query_root(query)].handed, &query->outputs);
    prepared->operators[query_root(query)].reader = query->operator_count;
    for (size_t number = query->operator_count; number-- > 0;) {
        const Operator *op = &query->operators[number];
        for (Side side = LEFT; side < operator_input_count(op); side++) {
            PreparedOperator *input = &prepared->operators[op->inputs[side]];
            input->reader = number;
            input->handed = op->kind == OPERATOR_JOIN ? needed_by_join(prepared, number, side)
                                                      : needed_by_aggregate(&op->aggregation);
        }
    }
}

static void facts_add(ColumnFacts *facts, Word word) {
    facts->may_be_null |= word == NULL_WORD;
    facts->range.least = word != NULL_WORD && word < facts->range.least ? word : facts->range.least;
    facts->range.most = word > facts->range.most ? word : facts->range.most;
}

ColumnFacts prepared_column(const PreparedQuery *prepared, size_t number, Column column) {
    const Query *query = prepared->query;
    size_t at = 0;
    for (Columns offered = query_columns(query, at); !columns_have(&offered, column);) {
        offered = query_columns(query, ++at);
    }
    ColumnFacts facts = query->operators[at].kind == OPERATOR_SCAN
                            ? prepared->stored_columns[column]
                            : (ColumnFacts){ANY_WORD, true};
    for (; at != number; at = prepared->operators[at].reader) {
        const Operator *op = &query->operators[prepared->operators[at].reader];
        if (op->kind == OPERATOR_AGGREGATE) {
            facts.may_be_null |= op->aggregation.set_count > 0;
        } else if (join_pads(&op->join, op->inputs[LEFT] == at ? LEFT : RIGHT)) {
            facts_add(&facts, join_padding(&op->join, column));
        }
    }
    return facts;
}

static uint64_t rows_on_rank(const BaseTable *table) {
    uint64_t rows = 0;
    for (uint32_t shard = 0; shard < table->shard_count; shard++) {
        rows += table->shards[shard].rows;
    }
    return rows;
}

/* Collective. */
static ColumnFacts measure_column(const Cluster *cluster, const BaseTable *table, size_t place) {
    if (table->distribution) {
        return (ColumnFacts){table->distribution->columns[place].range, false};
    }
    ColumnFacts own = {{INT64_MAX, NULL_WORD}, false};
    for (const BaseShard *shard = table->shards; shard < table->shards + table->shard_count;
         shard++) {
        for (size_t i = 0; i < shard->rows; i++) {
            facts_add(&own, shard->columns[place][i]);
        }
        heartbeat();
    }
    /* With the sign bit flipped, an unsigned maximum gives the signed one. */
    const uint64_t sign = (uint64_t)NULL_WORD;
    uint64_t all[] = {~((uint64_t)own.range.least ^ sign), (uint64_t)own.range.most ^ sign,
                      own.may_be_null};
    cluster_max(cluster, all, LENGTH(all));
    WordRange range = {(Word)(~all[0] ^ sign), (Word)(all[1] ^ sign)};
    return (ColumnFacts){range.least <= range.most ? range : (WordRange){0, 0}, all[2]};
}

static void measure_scan(PreparedQuery *prepared, size_t number) {
    const BaseTable *table = &prepared->tables[number];
    uint64_t before = cluster_take_range(prepared->cluster, rows_on_rank(table), &(uint64_t){0});
    prepared->operators[number].first_id =
        1 + (table->scan.storage == STORED_REPLICATED ? 0 : before);
    for (size_t place = 0; place < table->scan.columns.count; place++) {
        prepared->stored_columns[table->scan.columns.items[place]] =
            measure_column(prepared->cluster, table, place);
    }
}

PreparedQuery *query_prepare(const Cluster *cluster, const Query *query, const BaseTable *tables) {
    PreparedQuery *prepared = memory_new(1, sizeof *prepared);
    prepared->cluster = cluster;
    prepared->query = query;
    prepared->tables = tables;
    prepared->nodes = tables[0].nodes;
    choose_columns(prepared);
    for (size_t number = 0; number < query->operator_count; number++) {
        prepared->operators[number].hash = tables[0].hashes ? tables[0].hashes[number] : NULL;
        if (query->operators[number].kind == OPERATOR_SCAN) {
            measure_scan(prepared, number);
        }
    }

    return prepared;
}

void query_drop_pages(PreparedQuery *prepared) {
    pool_close(&prepared->pool);
}

void query_take_pages(PreparedQuery *prepared, PreparedQuery *from) {
    if (from != prepared) {
        query_drop_pages(prepared);
        prepared->pool = from->pool;
        prepared->pool_limit = from->pool_limit;
        from->pool = (Pool){0};
    }
}

void query_release(PreparedQuery *prepared) {
    if (prepared) {
        query_drop_pages(prepared);

        free(prepared);
    }
}

size_t query_row_bytes(const PreparedQuery *prepared, size_t number) {
    const Columns *handed = &prepared->operators[number].handed;
    size_t words = handed->count + !columns_have(handed, ID_COLUMN);
    return max_u64(words * sizeof(Word), sizeof(Row));
}
