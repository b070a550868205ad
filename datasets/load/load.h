/* Loads the two tables of a join from files. */
#pragma once

#include "datasets/load/spool.h"

/* Free the dataset even after an error. Collective. */
Status load_files(const Cluster *cluster, const FileSide files[SIDES], const LoadRules *rules,
                  Dataset *dataset, Error *error);

/* How the keys of two files compare. Both `join` and SQL go by this one decision. */
typedef struct {
    ColumnType types[SIDES]; /* set `is_text` beforehand where the user has declared it */
    KeyReading readings[SIDES];
} KeyMatch;

/* Decides that for one pair of key columns, as load_files would, but in this process alone. */
Status load_key_match(const FileSide files[SIDES], const LoadRules *rules, KeyMatch *match,
                      Error *error);
