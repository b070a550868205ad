/* Turns a spooled file into a stored table. */
#pragma once

#include "datasets/load/placing.h"

/* Fills dataset->tables[side] by dataset->shape, and empties the spool as it goes. With
 * `may_weigh`, a huge histogram becomes weighted rows. `held` is the bytes that a rank needs for
 * the tables so far, and grows by this one's. Collective. */
Status encode_table(const Cluster *cluster, const LoadRules *rules, const TablePlacing *placing,
                    bool may_weigh, Spool *spool, Side side, Dataset *dataset, uint64_t *held,
                    Error *error);
