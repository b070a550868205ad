/* What storing a table by a key would do, judged from statistics. */
#pragma once

#include "datasets/profile/key_profile.h"
#include "datasets/statistics/typed_column.h"

/* Fills and judges a profile whose columns and layout are set. They are places in `columns`. */
void profile_estimate(KeyProfile *profile, uint64_t rows, const TypedColumn *columns,
                      const DatabaseChoice *database);
