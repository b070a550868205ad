/* Turns a spooled file into a stored table. */
#pragma once

#include "datasets/load/placing.h"

/* The memory that a stored row takes, on average. */
double encode_row_bytes(const SpoolFacts *facts, const KeyShape *shape);

/* Fills dataset->tables[side] by dataset->shape, and empties the spool as it goes. With
 * `weighs`, each line of a histogram becomes one weighted row. `held` is the bytes that a rank
 * needs for the tables so far, and grows by this one's. Collective. */
Status encode_table(const Cluster *cluster, const LoadRules *rules, const TablePlacing *placing,
                    bool weighs, Spool *spool, Side side, Dataset *dataset, uint64_t *held,
                    Error *error);
