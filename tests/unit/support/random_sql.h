/* Random SELECTs over the tables t0, t1 and t2, which have the numbers a, b, d and h and the text
 * s. Nearly all are of the kinds that can be run, and each has just one right answer. */
#pragma once

#include "kernels/base/region.h"
#include "tests/unit/support/support.h"

/* `is_ordered` is set if the order of the rows is part of the answer. */
const char *random_sql(Region *region, Random *random, bool *is_ordered);
