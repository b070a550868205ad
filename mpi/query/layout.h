/* The partitioning property of an operator's output: which columns decide a row's node. The next
 * operator uses it to tell whether it needs an exchange. */
#pragma once

#include "kernels/base/bits.h"
#include "mpi/plan/route.h"
#include "mpi/plan/semantics.h"
#include "mpi/query/column_hash.h"
#include "mpi/query/query.h"

enum { MAX_LAYOUT_PARTS = MAX_JOIN_KEYS };

/* A row's node is a function of some values, called its parts. A zeroed layout means that
 * nothing is known. */
typedef struct {
    size_t part_count;
    uint64_t parts[MAX_LAYOUT_PARTS]
                  [MAX_QUERY_COLUMNS / 64]; /* for each part, the set of columns that equal it */
    bool is_private;  /* the function is specific to one plan, and not the storage hash */
    bool nulls_stray; /* rows with a NULL in a part may be anywhere */
    uint64_t types;   /* as which a database has hashed the parts (column_hash.h) */
} RowLayout;

/* The layout of rows that are stored by `hash`, or that `plan`, unless it is NULL, has
 * redistributed by it. */
RowLayout layout_by(const Column *columns, size_t count, const ColumnHash *hash, const Plan *plan);

/* Whether rows that agree in these columns are on one node. */
bool layout_keeps_together(const RowLayout *layout, const Columns *columns);

/* How a join's key is made and placed. */
typedef struct {
    const Join *join;
    const ColumnHash *hash;
    uint64_t salt; /* with which it was folded */
    bool may_be_null[SIDES];
} JoinKeying;

/* Sets each input's distribution with respect to the join key. */
void layout_meet(const RowLayout inputs[SIDES], JoinKeying keying, Table tables[SIDES]);

/* The layout of a join's output. */
RowLayout layout_after_join(const RowLayout inputs[SIDES], JoinKeying keying, const Plan *plan,
                            const Semantics *semantics);
