/* What is known of one join, be it of two files or within a query. It is diagnosed and advised on
 * from this alone. */
#pragma once

#include "harness/advise/databases/dialect.h"
#include "kernels/base/region.h"
#include "mpi/plan/semantics.h"
#include "mpi/plan/speeds.h"

typedef struct {
    const char *name;
    double rows, row_bytes;
    double nulls;            /* of those rows */
    double wholly_null_rows; /* of those, all but the partly NULL, which hash like any other key */
    double stored_load;      /* the fullest node's rows over an even share, before any exchange */
    bool is_placed;          /* hashing on the key would leave it where it is */
    double distinct_keys;    /* at most, that a key filter made from it would hold */
} JoinInput;

typedef struct {
    double rows[SIDES];
    uint32_t node;
    const char **parts; /* of the key, as text; only the first MAX_LISTED_VALUES values have them */
} FrequentValue;

enum { MAX_LISTED_VALUES = 100 };

typedef struct {
    Region *region; /* holds this case's parts, and whatever is written about it */
    const SqlDialect *dialect;
    const Speeds *speeds;
    uint32_t nodes, null_node;
    const Strings
        *node_names; /* NULL unless the nodes are the database's; empty for 0, 1, 2, ... */

    JoinType type;
    Semantics semantics;
    JoinInput inputs[SIDES];
    double pairs; /* that an inner join would make */
    size_t key_parts;
    const bool *is_number;      /* by part */
    LIST(FrequentValue) values; /* the heaviest first */
} JoinCase;

static inline double join_input_keyed(const JoinInput *input) {
    return input->rows - input->nulls;
}

/* Whether a row of this side can come out alone. A database cannot copy such a side to several
 * nodes, since each would decide for itself. */
static inline bool join_case_preserves(const JoinCase *join, Side side) {
    return join->semantics.lone_rows[side] != REPORT_NONE;
}

static inline Side join_case_smaller(const JoinCase *join) {
    const JoinInput *inputs = join->inputs;
    return inputs[RIGHT].rows * inputs[RIGHT].row_bytes <=
                   inputs[LEFT].rows * inputs[LEFT].row_bytes
               ? RIGHT
               : LEFT;
}
