/* Writes generated tables as CSV, on all threads of all ranks. */
#pragma once

#include "datasets/generate/examples.h"
#include "datasets/generate/workload.h"
#include "datasets/queries/builtin.h"
#include "harness/host/claims.h"

/* One file's rows: a workload's side, an example, or a table of a query. */
typedef struct {
    char *path;
    uint64_t rows;
    const Generator *generator;
    Side side;
    const Example *example;
    Zipf stores;
    const BuiltinData *data;
    const BuiltinTable *table;
} GeneratedTable;

/* Takes the tables' paths, and frees the claims once it has added its own. Collective. */
Status generated_tables_write(const Cluster *cluster, const GeneratedTable *tables, size_t count,
                              Claims *claims, Error *error);
