/* Writes remedies into the text of a query. */
#pragma once

#include "harness/advise/joins/joins.h"
#include "harness/advise/queries/revision.h"

/* The remedies that can be written without moving the join within the query's text. */
static const RemedyKinds IN_PLACE_REMEDIES =
    1U << REMEDY_BROADCAST | 1U << REMEDY_SKEW_HINT | 1U << REMEDY_FILTER | 1U << REMEDY_SALT;

Columns query_edit_key_columns(const Join *join, Side side);

/* Adds the edits for a remedy of the join operator `number`. Returns false if the query's text does
 * not allow them. */
bool query_edit_join(const Revision *revision, size_t number, const JoinCase *join,
                     const Remedy *remedy, QueryEdit *change);

/* Rewrites count(DISTINCT) as two aggregates: the first also groups by the counted value, which
 * spreads a hot group, and the second counts those groups. Returns false unless one SELECT alone
 * counts distinct values, all of one expression, without a FILTER and without grouping sets. */
bool query_edit_distinct(const Script *script, QueryEdit *change);
