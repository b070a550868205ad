/* The options that give a query as SQL over the user's files. */
#pragma once

#include "datasets/queries/loaded_query.h"
#include "datasets/sql/request.h"
#include "harness/options/groups.h"

/* Starts zeroed. */
typedef struct {
    const char *path; /* NULL without --sql */
    Names tables, stored_by, columns, table_options;
    FileFlags common;
    KeyType key_type;
    const char *given_join_order; /* NULL leaves it to the database */
    JoinOrder join_order;
    LIST(TableRequest) resolved; /* each --table, with the options that name it */
} SqlOptions;

extern const char *const join_order_names[];

void sql_options_add(Options *options, SqlOptions *sql);

/* Checks them and fills in `resolved`, without reading any file. */
Status sql_options_resolve(SqlOptions *sql, Region *region, Error *error);

JoinOrder sql_options_join_order(const SqlOptions *sql, const DatabaseChoice *database);

/* `predicted_nodes` is 0 for a run. Free `loaded` even after an error. Collective. */
Status sql_options_load(const Cluster *cluster, const SqlOptions *sql,
                        const DatabaseChoice *database, uint32_t predicted_nodes,
                        LoadedQuery *loaded, Error *error);
