/* The options that give a query as SQL over the user's files. */
#pragma once

#include "datasets/queries/loaded_query.h"
#include "harness/host/claims.h"
#include "harness/options/file_options.h"

/* As given. Starts zeroed. */
typedef struct {
    const char *path; /* NULL without --sql */
    Names tables, stored_by, columns, table_options;
    FileFlags common;
    int key_type;
    const DatabaseChoice *database; /* optional: places the rows */
} SqlOptions;

void sql_options_add(Options *options, SqlOptions *sql);

/* Checks them, without reading any file. */
Status sql_options_check(const SqlOptions *sql, Error *error);

void sql_options_claim_inputs(const SqlOptions *sql, Claims *claims);

/* Free `loaded` even after an error. Collective. */
Status sql_options_load(const Cluster *cluster, const SqlOptions *sql, uint32_t nodes,
                        LoadedQuery *loaded, Error *error);

void sql_options_free(SqlOptions *sql);
