/* Rewrites a count(DISTINCT) as two aggregates: the first groups by the counted value too, which
 * spreads a hot group, and the second counts those groups. */
#pragma once

#include "harness/advise/queries/revision.h"

/* False unless one SELECT alone counts distinct values, all of one expression, without a FILTER and
 * without grouping sets. */
bool two_stages_write(const Script *script, QueryEdit *change);
