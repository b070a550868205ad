/* The two tables of a join as models, from their statistics. Only a prediction can use them. */
#pragma once

#include "datasets/load/spool.h"
#include "datasets/statistics/catalog.h"

/* A side's `path` is the name of its table, and its `stored_by` may name the key's own columns. */
Status load_statistics(const Cluster *cluster, const Catalog *catalog, const FileSide sides[SIDES],
                       const LoadRules *rules, Dataset *dataset, Error *error);
