/* Loads the two tables of a join from files. */
#pragma once

#include "datasets/load/spool.h"

/* With `may_weigh`, a huge histogram becomes weighted rows, which only a prediction can use.
 * Free the dataset even after an error. Collective. */
Status load_files(const Cluster *cluster, const FileSide files[SIDES], const LoadRules *rules,
                  bool may_weigh, Dataset *dataset, Error *error);
