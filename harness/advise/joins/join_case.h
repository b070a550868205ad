/* The sizes and frequent values of one join, of two files or within a query. Diagnosis and advice
 * use nothing else. */
#pragma once

#include "harness/advise/cost.h"
#include "harness/advise/databases/dialect.h"
#include "kernels/base/region.h"
#include "mpi/plan/cost/speeds.h"
#include "mpi/plan/semantics.h"

typedef struct {
    const char *name;
    InputSize size;
    double distinct_keys; /* an upper bound on the keys in a filter that is built from this input */
    bool has_partly_null_skew; /* its colliding NULL keys have other parts, which are not NULL */
} JoinInput;

typedef struct {
    double rows[SIDES];
    uint32_t node;
    const char **parts; /* of the key, as text; only the first MAX_LISTED_VALUES values have them */
} FrequentValue;

enum { MAX_LISTED_VALUES = 100 };

typedef struct {
    Region *region; /* owns this struct's arrays, and all text that is written about the join */
    const SqlDialect *dialect;
    const Speeds *speeds;
    uint32_t nodes, null_node;
    /* NULL unless the nodes are the database's, and empty if it numbers them from 0. */
    const Strings *node_names;

    JoinType type;
    Semantics semantics;
    JoinInput inputs[SIDES];
    double pairs; /* that an inner join would make */
    size_t key_parts;
    const bool *is_number;      /* by part */
    LIST(FrequentValue) values; /* the heaviest first */
} JoinCase;

/* All keys but NULL and the frequent values. */
typedef struct {
    double rows[SIDES], pairs, output;
} ColdKeys;

ColdKeys join_case_cold_keys(const JoinCase *join);

/* The rows that come out: all, and those of one value. */
double join_case_output(const JoinCase *join);
double join_case_value_output(const JoinCase *join, const FrequentValue *value);

static inline double join_input_keyed(const JoinInput *input) {
    return input->size.rows - input->size.nulls;
}

/* Whether the join emits rows of this side without a partner, as an outer, semi or anti join does.
 * A database cannot broadcast such a side, since every node would emit its own copy. */
static inline bool join_case_preserves(const JoinCase *join, Side side) {
    return join->semantics.reported_rows[side] != REPORT_NONE;
}

static inline Side join_case_smaller(const JoinCase *join) {
    const JoinInput *inputs = join->inputs;
    return inputs[RIGHT].size.rows * inputs[RIGHT].size.row_bytes <=
                   inputs[LEFT].size.rows * inputs[LEFT].size.row_bytes
               ? RIGHT
               : LEFT;
}
