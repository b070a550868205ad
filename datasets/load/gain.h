/* Finds out whether a looser reading of two spooled tables' keys would match more rows. */
#pragma once

#include "datasets/load/spool.h"

/* A left and a right key that only the looser reading takes for equal, as written. */
typedef struct {
    bool found;
    Shown keys[SIDES];
} Gain;

/* With `needs_loss`, a value counts only if the stricter reading matches none of its spellings.
 * Collective. */
Gain gain_find(const Cluster *cluster, const Spool spools[SIDES], const KeyShape *stricter,
               const KeyShape *looser, bool needs_loss);
