/* What each join type emits, in the terms of the executor. */
#pragma once

#include "kernels/join/probe.h"
#include "mpi/plan/statistics.h"

extern const char *const join_type_names[JOIN_TYPES + 1]; /* ends with NULL */

typedef struct {
    bool emits_pairs;
    MatchReport reported_rows[SIDES]; /* which keyed rows are emitted without a partner */
    bool keeps_nulls[SIDES];          /* whether the NULL-key rows are emitted */
} Semantics;

/* NOT IN depends on the right table as a whole, hence the facts. */
Semantics semantics_of(JoinType type, const TableFacts *right);

/* Whether the output is known to be empty. */
bool semantics_emit_nothing(const Semantics *semantics);
