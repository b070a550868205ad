/* Writes a remedy for one join into the query that has it. */
#pragma once

#include "harness/advise/joins/remedy.h"
#include "harness/advise/queries/revision.h"

/* The tactics that leave a join where it is in the text. */
static const RemedyKinds IN_PLACE_REMEDIES =
    1U << REMEDY_BROADCAST | 1U << REMEDY_SKEW_HINT | 1U << REMEDY_FILTER | 1U << REMEDY_SALT;

Columns join_key_columns(const Join *join, Side side);

/* False if the text does not allow it. `number` is the join's operator. */
bool join_change_write(const Revision *revision, size_t number, const JoinCase *join,
                       const Remedy *remedy, QueryEdit *change);
