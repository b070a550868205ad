/* Loads the two tables of a join from files. */
#pragma once

#include "datasets/load/spool.h"

/* Free the dataset even after an error. Collective. */
Status load_files(const Cluster *cluster, const FileSide files[SIDES], const LoadRules *rules,
                  Dataset *dataset, Error *error);
