/* Works out what a query must answer, with none of the engine's operators. */
#pragma once

#include "mpi/query/answer.h"
#include "mpi/query/base_table.h"

typedef struct {
    QueryAnswer answer;
    uint64_t operator_rows[MAX_OPERATORS]; /* each operator's output rows */
} ExpectedOfQuery;

/* Each rank holds a share of the smaller input of each join, and of each aggregate's groups; all
 * other rows stream through. Fails with STATUS_NO_MEMORY if that takes more than `most_bytes` on a
 * rank, and with STATUS_BAD_INPUT if a sum overflows. Collective. */
ExpectedOfQuery verify_query(const Cluster *cluster, const Query *query, const BaseTable *tables,
                             uint64_t most_bytes, Error *error);
