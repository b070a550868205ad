/* Changes to a statement's syntax tree, which DuckDB then writes as SQL again. Each returns `sql`
 * itself if it has nothing to change. */
#pragma once

#include "datasets/sql/syntax.h"

/* With the tables of each inner join in the order of their names. Where its estimates tie, the
 * optimiser follows the order in which they are written. */
const char *rewrite_table_order(Session *session, const char *sql);

/* With its outputs added to its ORDER BY; but it gets none if a subquery has sorted its rows. */
const char *rewrite_ties_broken(Session *session, const char *sql, size_t outputs, bool is_sorted);

/* With NULL for each column before IN (SELECT ...). DuckDB would refuse to compare a text with a
 * number there, but as a join's keys they are ours to match. It serves only to test whether
 * the rest is valid. */
const char *rewrite_without_sought_columns(Session *session, const char *sql);
