/* One scan that counts the listed keys exactly, and ranks the rows of those with many pairs. */
#pragma once

#include "mpi/plan/statistics.h"

/* Whether the sample's error, or the luck of hashing rows to lines, might overload a node enough to
 * be worth the scan. That takes a many-to-many join, where a key weighs the product of two counts.
 */
bool recount_is_due(const Statistics *statistics);

/* Whether a key with so few hits in each table might weigh enough to be worth counting too. */
bool recount_weighs_rare_keys(const Statistics *statistics, uint32_t hits);

/* Replaces the keys' rows with their counts. Fills in the rankings too, if the survey weighs pairs.
 * Collective. */
void recount_take(const Cluster *cluster, const Table tables[SIDES], const Survey *survey,
                  Statistics *statistics);
