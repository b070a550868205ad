/* Decides how the keys of two spooled tables compare. The strict reading stands unless a looser one
 * would match more rows. A certain one is then taken, and a doubtful one is the user's to choose.
 */
#pragma once

#include "datasets/load/spool.h"

/* Sets the dataset's shape, and whether it has NULL keys. Collective. */
Status matching_choose(const Cluster *cluster, const FileSide files[SIDES], const LoadRules *rules,
                       const Spool spools[SIDES], Dataset *dataset, Error *error);
