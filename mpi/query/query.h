/* A query, as a tree of operators over columns of words (word.h).
 *
 * Columns are numbered across the whole query. A scan defines its own, so a table that is read
 * twice is two scans. An aggregate defines those of its results, and all other columns keep
 * their numbers as they pass through operators. The executor works out which of them each
 * operator must carry.
 *
 * A Query holds no pointers, so one rank can make it and broadcast the bytes. */
#pragma once

#include "kernels/base/status.h"
#include "kernels/rows/row.h"
#include "kernels/rows/word.h"
#include "mpi/relation/table.h"

enum {
    MAX_QUERY_COLUMNS = 256,
    MAX_OPERATORS = 64,
    MAX_JOIN_KEYS = 16,
    MAX_GROUP_COLUMNS = 32,
    MAX_GROUPING_SETS = 256,
    MAX_AGGREGATES = 48,
    NAME_BYTES = 64,
};

/* From 1. */
typedef uint16_t Column;
enum { NO_COLUMN = 0 };

typedef struct {
    Column items[MAX_QUERY_COLUMNS];
    size_t count;
} Columns;

/* A number in one column, or a wide one in two. Only aggregates need to know: as a
 * key, a group or an output, a wide number is simply both its columns. */
typedef struct {
    Column low, high;
} ValueColumns;

typedef struct {
    char name[NAME_BYTES];
    Columns columns;
    /* STORED_BY_ID, STORED_ROUND_ROBIN, STORED_REPLICATED, or STORED_BY_COLUMN with `stored_by`. */
    Storage storage;
    Columns stored_by;
} Scan;

/* Equal values must have equal words on both sides. */
typedef struct {
    Column columns[SIDES];
    bool nulls_match; /* as in IS NOT DISTINCT FROM; otherwise a row with a NULL has no partner */
} JoinKey;

/* A semi, anti or NOT IN join outputs only the left input's columns. NOT IN on several keys is
 * right only if they have no NULLs, or are the two words of one number. */
typedef struct {
    JoinType type;
    JoinKey keys[MAX_JOIN_KEYS];
    size_t key_count;
    /* Where this join pads a side, its columns are NULL, except those that hold an expression with
     * another value on a row of NULLs. */
    struct {
        Column column;
        Word word;
    } paddings[MAX_QUERY_COLUMNS];
    size_t padding_count;
} Join;

/* All but the first ignore NULLs. An average is a sum and a count, which the coordinator divides.
 */
typedef enum {
    FUNCTION_COUNT_ROWS,
    FUNCTION_COUNT,
    FUNCTION_COUNT_DISTINCT,
    FUNCTION_SUM,
    FUNCTION_MIN,
    FUNCTION_MAX,
    FUNCTIONS,
} Function;

/* The result of a count is narrow, that of a sum is wide, and a least or greatest value is as its
 * argument. A sum that is not wide_fits is an error. */
typedef struct {
    Function function;
    ValueColumns argument, result;
} Aggregate;

/* DISTINCT has no aggregates; a query without GROUP BY has no groups, and always gives one row. */
typedef struct {
    Columns groups;
    /* Bit i of a set keeps groups.items[i], and the others come out as NULL. No sets are one set
     * with every column. */
    uint32_t sets[MAX_GROUPING_SETS];
    size_t set_count;
    Column set_number; /* optional, for GROUPING(): a new column with the row's place in `sets` */
    Aggregate aggregates[MAX_AGGREGATES];
    size_t aggregate_count;
} Aggregation;

typedef enum { OPERATOR_SCAN, OPERATOR_JOIN, OPERATOR_AGGREGATE } OperatorKind;

typedef struct {
    OperatorKind kind;
    size_t inputs[SIDES]; /* earlier operators; an aggregate has only the left one */
    union {
        Scan scan;
        Join join;
        Aggregation aggregation;
    };
} Operator;

/* Starts zeroed, and is large: keep it on the heap. The last operator is the root, and every other
 * is the input of exactly one. */
typedef struct {
    Operator operators[MAX_OPERATORS];
    size_t operator_count;
    char column_names[MAX_QUERY_COLUMNS][NAME_BYTES]; /* for people */
    size_t column_count;
    Columns outputs;   /* of the root */
    bool is_too_large; /* something did not fit above, and was left out */
} Query;

Column query_add_column(Query *query, const char *name);

/* Copies the operator, and returns its number, which is the last so far. The operator stays open to
 * more columns and paddings. */
size_t query_add(Query *query, const Operator *op);

/* All the columns that an operator could output. */
Columns query_columns(const Query *query, size_t number);

/* For people, operators are numbered from 1, without the scans. */
size_t query_shown_number(const Query *query, size_t number);

/* Each adds the columns that are not there yet. */
void columns_add(Columns *columns, Column column);
void columns_add_value(Columns *columns, ValueColumns value);
void columns_add_all(Columns *columns, const Columns *more);

/* Its place, or columns->count. */
size_t columns_find(const Columns *columns, Column column);

static inline bool columns_have(const Columns *columns, Column column) {
    return columns_find(columns, column) < columns->count;
}

static inline size_t query_root(const Query *query) {
    return query->operator_count - 1;
}

static inline size_t operator_input_count(const Operator *op) {
    return op->kind == OPERATOR_JOIN ? 2 : op->kind != OPERATOR_SCAN;
}

static inline bool join_emits_pairs(const Join *join) {
    return join->type < JOIN_SEMI;
}

/* Whether the join can emit a row in which this side is padded with NULLs. */
static inline bool join_type_pads(JoinType type, Side side) {
    return type == JOIN_FULL || type == (side == LEFT ? JOIN_RIGHT : JOIN_LEFT);
}

static inline bool join_pads(const Join *join, Side side) {
    return join_type_pads(join->type, side);
}

static inline bool join_matches_nulls(const Join *join) {
    bool matches = false;
    for (size_t i = 0; i < join->key_count; i++) {
        matches |= join->keys[i].nulls_match;
    }
    return matches;
}

/* The column's value in a padded row. */
Word join_padding(const Join *join, Column column);

/* The columns of a grouping set, as bits. Set 0 is there even if none are listed. */
static inline uint32_t aggregation_set(const Aggregation *aggregation, size_t set) {
    return aggregation->set_count ? aggregation->sets[set]
                                  : (uint32_t)(((uint64_t)1 << aggregation->groups.count) - 1);
}

/* Sets the error for a sum, named by its low column, that is not wide_fits. */
Status query_report_overflow(const Query *query, Column sum, Error *error);

/* Says if the query is too large, is no tree, or uses a column where there is none. */
Status query_check(const Query *query, Error *error);
