/* Finds the skew in one join, and chooses a remedy for it. */
#pragma once

#include "harness/advise/cost.h"
#include "harness/advise/databases/dialect.h"
#include "harness/options/groups.h"
#include "mpi/plan/semantics.h"

/* join_case.c: the sizes and frequent values of one join, of two files or within a query. Diagnosis
 * and advice use nothing else. */

typedef struct {
    const char *name;
    InputSize size;
    bool is_stored;       /* a table, and not an operator's output */
    bool lacks_width;     /* only its keys are known */
    double file_bytes;    /* of the columns that the join reads, as stored; 0 if unknown */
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
    Planner planner; /* with the user's settings */
    const Speeds *speeds;
    uint32_t nodes, null_node;
    /* NULL unless the nodes are the database's, and empty if it numbers them from 0. */
    const Strings *node_names;

    JoinType type;
    Semantics semantics;
    JoinInput inputs[SIDES];
    bool feeds_same_key; /* the next operator needs its output hashed as it is */
    double pairs;        /* that an inner join would make */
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

/* Whether a side is small enough to broadcast in rows of this width: at most 64 MiB, and far
 * smaller than the other. */
bool join_case_is_small(const JoinCase *join, Side side, double row_bytes);

/* remedy.c: the hints, rewrites and storage changes that can speed up a join, and the choice among
 * them. */

/* In order of simplicity, which breaks near ties. */
typedef enum {
    REMEDY_NONE,
    REMEDY_BROADCAST, /* `side` goes to every node */
    REMEDY_REPLICATE, /* it is stored there */
    REMEDY_SKEW_HINT, /* hot rows go round robin, and their partners to every node */
    REMEDY_SETTING,   /* large partitions are split at run time */
    REMEDY_FILTER,    /* `side` is cut down to the other's keys before it moves */
    REMEDY_UNMATCHED, /* `side` is broadcast, and a key filter finds its unmatched rows */
    REMEDY_SPLIT,     /* the hot rows of `side` are joined apart, where they lie */
    REMEDY_SALT,      /* hot rows get a salt, and each partner a copy for every salt */
    REMEDY_KINDS,
} RemedyKind;

extern const char *const remedy_names[REMEDY_KINDS];

typedef struct {
    RemedyKind kind;
    Side side;
    /* For each of the join's frequent values: whether this side's rows are spread over the nodes,
     * and the other side's are broadcast. */
    bool spreads[SIDES][MAX_LISTED_VALUES];
    bool spreads_nulls[SIDES];
    SplitSettings split; /* for REMEDY_SETTING, */
    bool forces_split;   /* which may add an exchange after the join */
    CostEstimate estimate;
} Remedy;

/* A bit for each kind. */
typedef unsigned RemedyKinds;
static const RemedyKinds ALL_REMEDIES = (1U << REMEDY_KINDS) - 1;

/* Under REMEDY_NONE both sides are hashed, unless the database never does that. */
CostEstimate remedy_cost(const JoinCase *join, const Remedy *remedy);

/* Returns the simplest remedy that the database supports and that gains on what its planner does
 * unasked, unless another is faster and far more even. Returns REMEDY_NONE, with the
 * planner's estimate, if none gains. */
Remedy remedy_choose(const JoinCase *join, const Remedy *unasked, RemedyKinds kinds);

size_t remedy_value_count(const Remedy *remedy, Side side);

static inline bool remedy_spreads(const Remedy *remedy, Side side) {
    return remedy->spreads_nulls[side] || remedy_value_count(remedy, side) > 0;
}

/* What the remedy does, as a sentence without its full stop, and the drawbacks to tell the user. */
const char *remedy_in_words(const JoinCase *join, const Remedy *remedy);
const char *remedy_caveat(const JoinCase *join, const Remedy *remedy);

/* planner.c: what a database does with a join when it gets no advice. */

Planner planner_of(const SqlDialect *dialect, const DatabaseOptions *options);

/* The planner's own plan, priced: REMEDY_BROADCAST, REMEDY_SETTING or else REMEDY_NONE. */
Remedy planner_plan(const JoinCase *join);

/* Whether that plan leaves no skew to treat. */
bool planner_copes(const Remedy *unasked);

/* How adaptive execution splits one side's partitions, of which each node has one. */
typedef struct {
    uint32_t
        *spans; /* the nodes over which each partition's hot rows end up; 1 if it stays whole */
    double extra_pieces; /* each of which reads the other side's partition again */
} PartitionSplit;

PartitionSplit planner_split(const JoinCase *join, const Remedy *remedy, Side side);

/* symptoms.c: diagnoses a join that redistributes both sides by hash. */

/* Adds a finding for each kind of skew, and one for traffic that the remedy would mostly avoid.
 * Returns whether it added any. */
bool symptoms_add(Findings *findings, const JoinCase *join, CostEstimate before,
                  const Remedy *remedy);

/* Says why a skewed join gets no advice. `ideal` would gain, but cannot be written for this reason.
 */
void symptoms_explain(Finding *finding, const JoinCase *join, const Remedy *unasked,
                      const Remedy *ideal, const char *obstacle);

/* join_sql.c: the predicates and hints that rewrites are made of. The join's region owns all
 * results. */

/* One side's key columns, each in SQL. */
typedef LIST(const char *) KeySql;

/* A composite value has parentheses, and `between` between its parts. */
const char *join_sql_value(const JoinCase *join, const FrequentValue *value, const char *between);

/* The key's columns, separated by commas. */
const char *join_sql_key(const JoinCase *join, KeySql key);

/* Predicates for keys with a NULL in any part, and in no part. */
const char *join_sql_is_null(const JoinCase *join, KeySql key);
const char *join_sql_is_keyed(const JoinCase *join, KeySql key);

/* A predicate for the values that the remedy spreads on `side`, or on either side for SIDES. */
const char *join_sql_is_hot(const JoinCase *join, const Remedy *remedy, Side side, KeySql key);

/* A predicate for any other value. It and join_sql_is_hot are both false of a NULL key. */
const char *join_sql_is_cold(const JoinCase *join, const Remedy *remedy, KeySql key);

/* The keywords of a JOIN that preserves these of its sides, as in GLOBAL LEFT JOIN. */
const char *join_sql_keywords(const JoinCase *join, bool preserves_first, bool preserves_second);

/* `test` is IN or NOT IN. */
const char *join_sql_is_in(const JoinCase *join, KeySql key, const char *test, const char *select);

/* The hint for a broadcast or for a side's skew, without its comment marks; NULL if the remedy has
 * none for that side. `tables` are all that make up the side, by their names in the query. */
const char *join_sql_hint(const JoinCase *join, const Remedy *remedy, Side side,
                          const Strings *tables, const Strings *columns);
