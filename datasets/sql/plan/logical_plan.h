/* A query as relational operators over SQL's values. The ranks can run its joins on keys and its
 * aggregates. Every operator can also be written as one SELECT, which is how DuckDB computes the
 * rest. We never evaluate an expression: it is SQL text, with a list of the columns that it reads.
 *
 * Each column has a name that is unique in the plan, and keeps it through the operators above. */
#pragma once

#include "datasets/sql/tables/tables.h"
#include "mpi/query/query.h"

/* A table in a FROM clause. */
typedef struct {
    const SqlTable *table;
    const char *alias; /* NULL if it is not known which of the table's mentions this is */
    size_t reads;      /* by the plan */
} TableMention;

static inline const char *table_mention_name(const TableMention *mention) {
    return mention->alias ? mention->alias : mention->table->request->name;
}

/* How far a value can depend on the order in which floating-point numbers were added. */
typedef struct {
    bool is_inexact;
    double last_place; /* if it has then been rounded, the unit by which it may differ */
} Accuracy;

typedef struct {
    const char *name, *label; /* in our SQL, and for people */
    const char *type;
    /* If each of its values is one of a stored column's. */
    const TableMention *mention;
    const SqlColumn *stored;
    Accuracy accuracy;
} LogicalColumn;

typedef LIST(const LogicalColumn *) LogicalColumns;

typedef struct {
    const char *sql, *label, *type;
    const LogicalColumn *column; /* if it is nothing but that */
    LogicalColumns values, keys; /* that it reads; the latter only to match them with a join key */
    bool is_volatile;            /* it must not meet other rows than it was written for */
    Accuracy accuracy;
} Expr;

typedef LIST(Expr) Exprs;

typedef struct {
    const LogicalColumn *column;
    Expr expr;
    /* An aggregate's, if the ranks run it. An average is a sum, which is divided by a count. */
    Function function;
    const LogicalColumn *argument;
    bool is_average, divides_in_double;
} Definition;

typedef struct {
    const LogicalColumn *columns[SIDES];
    bool nulls_match;
} LogicalKey;

typedef enum {
    LOGICAL_TABLE,
    LOGICAL_COMPUTE, /* adds one column, row by row */
    LOGICAL_FILTER,
    LOGICAL_SHARED_READ, /* renames the columns of an input that several operators read */
    LOGICAL_JOIN,
    LOGICAL_AGGREGATE,
    LOGICAL_UNION, /* its inputs define the same columns */
    LOGICAL_UNNEST,
    LOGICAL_OTHER,
} LogicalKind;

/* Its SQL is: SELECT columns, definitions FROM (left input) joiner (right input) clauses. */
typedef struct LogicalOp {
    LogicalKind kind;
    const char *title; /* for people, where DuckDB computes it; may be NULL */
    struct LogicalOp *inputs[SIDES];
    LIST(Definition) definitions;
    const char *source; /* in FROM, if it has no input */
    const char *joiner; /* without one, only a definition reads the right input, by its name */
    Expr clauses;       /* its `sql` is NULL if there are none */
    bool is_on_ranks;
    bool has_one_row;
    const char *shared_name; /* if its rows are kept in a table, to be read more than once */

    const TableMention *mention; /* a table's */
    const char *computed;        /* a LOGICAL_COMPUTE's SQL, as it was asked for */
    const char *not_null;        /* a filter's expression, if it tests only that */
    JoinType type;
    LIST(LogicalKey) keys;
    LogicalColumns groups;
    LIST(uint32_t) sets;             /* as in an Aggregation */
    const LogicalColumn *set_number; /* likewise */

    LogicalColumns needed; /* by the operators above; see pruning.c */
    bool is_needed;
} LogicalOp;

typedef struct {
    Expr expr;
    const char *direction;
} SortKey;

typedef LIST(SortKey) SortKeys;

/* An operator's rows, as the next one sees them. Its outputs are computed only where they are used,
 * so that an expression between two joins does not part them. */
typedef struct {
    LogicalOp *op;
    Exprs outputs;
    SortKeys order;
} Relation;

typedef struct {
    Session *session;
    Region *region;
    bool uses_ranks; /* or else DuckDB is to compute every operator */
    LIST(LogicalOp *) ops;
    size_t column_count;
    Relation result;

    /* For comparing the result with DuckDB's own. */
    const char *varying_step; /* optional: one whose rows depend on the order of its input */
    double largest_summed;    /* of the floating-point numbers */
    bool has_inexact;
    bool ends_with_limit, breaks_ties; /* the latter if that limit sorts by the outputs too */
} LogicalPlan;

/* expression.c */

#define NOT_DISTINCT "IS NOT DISTINCT FROM"

typedef struct {
    bool is_number; /* a boolean, an integer or a decimal */
    int scale;
} SqlType;

SqlType sql_type_named(const char *name);

static inline bool sql_type_is_floating(const char *name) {
    return word_list_contains("DOUBLE FLOAT", name);
}

/* `number` / 10^scale. */
const char *sql_decimal(Region *region, Wide number, int scale);

bool logical_columns_have(const LogicalColumns *columns, const LogicalColumn *column);

/* Unless it is there. */
void logical_columns_add(Region *region, LogicalColumns *columns, const LogicalColumn *column);

Expr expr_of_column(Region *region, const LogicalColumn *column);

/* SQL that reads no column. `type` is NULL for a part of a clause, here and below. */
static inline Expr expr_of_text(const char *sql, const char *type) {
    return (Expr){sql, sql, .type = type};
}

/* `form` has a ? for each argument, and none of the user's text. */
Expr expr_call(Region *region, const char *type, const char *form, const Expr *arguments);

#define EXPR(region, type, form, ...) expr_call(region, type, form, (const Expr[]){__VA_ARGS__})

/* Its `sql` is empty if they are none. */
Expr expr_joined(Region *region, Exprs parts, const char *between);
Expr expr_of_order(Region *region, SortKeys keys);

/* ORDER BY the relation's sort keys, and then by its outputs. */
Expr relation_total_order(Region *region, const Relation *relation);

/* A new list. */
Exprs exprs_concatenated(Region *region, Exprs first, Exprs second);

/* Notes that the expression has rounded a value to this many decimals. */
Expr expr_rounded(Expr expr, int decimals);

/* Keeps the label. */
Expr expr_cast(Region *region, Expr expr, const char *type);

/* operators.c */

LogicalOp *logical_add(LogicalPlan *plan, LogicalOp op);

/* Adds a column with the expression's label and type, and with its origin if it is a column. */
const LogicalColumn *logical_define(LogicalPlan *plan, LogicalOp *op, Definition definition);

const Definition *logical_definition(const LogicalOp *op, const LogicalColumn *column);

/* Whether the operator's output can have the column, or all that the expression reads. */
bool logical_offers(const LogicalOp *op, const LogicalColumn *column);
bool logical_covers(const LogicalOp *op, const Expr *expr);

/* Whether it only filters one table and computes on its rows. */
bool logical_is_scan(const LogicalOp *op);

/* Has `*top` offer the expression as a column. */
const LogicalColumn *logical_compute(LogicalPlan *plan, LogicalOp **top, Expr expr);

/* Puts an operator of this kind on top, which adds the expression as a column. */
Expr logical_append(LogicalPlan *plan, LogicalOp **top, LogicalKind kind, const char *title,
                    Expr expr);

LogicalOp *logical_filter(LogicalPlan *plan, LogicalOp *input, Expr condition);
LogicalOp *logical_filter_nulls(LogicalPlan *plan, LogicalOp *input, Expr value);

/* Groups by `groups`, which become its outputs, in these sets, or in one if there are none. */
Relation logical_group(LogicalPlan *plan, LogicalOp *input, Exprs groups, Counts sets);

/* Makes each of its outputs and sort keys a column. */
void relation_compute(LogicalPlan *plan, Relation *relation);

/* Puts its rows in its order, for a step of DuckDB's that may depend on that. */
void relation_sort(LogicalPlan *plan, Relation *relation);

/* Has the operator's rows kept in a table, and returns its name. */
const char *logical_share(LogicalPlan *plan, LogicalOp *op);

/* joins.c and join_operators.c */

typedef struct {
    Expr sides[SIDES];
    const char *comparison; /* as SQL */
} JoinTest;

typedef struct {
    LIST(JoinTest) tests;
    Exprs others; /* over both inputs */
} JoinCondition;

Expr join_test_expr(Region *region, const JoinTest *test);

/* The same test with its sides exchanged. */
JoinTest join_test_turned(JoinTest test);

Relation relation_join(LogicalPlan *plan, JoinType type, const Relation inputs[SIDES],
                       JoinCondition condition);

/* The left input, with one more output: whether its row has a partner. That is never NULL. */
Relation relation_match(LogicalPlan *plan, const Relation inputs[SIDES], JoinCondition condition);

/* The same by DuckDB, with the value of an IN or ANY. Its tests by NOT_DISTINCT correlate the
 * subquery; if it has no others, it is an EXISTS. */
Relation relation_mark(LogicalPlan *plan, const Relation inputs[SIDES], JoinCondition condition);

/* A join that DuckDB computes. `manner` is ASOF or empty. */
LogicalOp *logical_untimed_join(LogicalPlan *plan, JoinType type, const char *manner,
                                const Relation inputs[SIDES], JoinCondition condition);

bool join_condition_has_keys(const JoinCondition *condition);

/* pruning.c */

/* Finds the columns that each operator has to put out, so that the expression can be computed on
 * the rows of `root`. Without `with_keys` it leaves out those that are only matched as keys. */
void logical_prune(LogicalPlan *plan, LogicalOp *root, const Expr *expr, bool with_keys);

/* Adds one more, which the operator must offer. */
void logical_need(LogicalPlan *plan, LogicalOp *op, const LogicalColumn *column);

/* Passes over the operators on top that compute nothing that is needed. */
LogicalOp *logical_skip_idle(LogicalOp *op);

/* select.c: the SQL of pruned operators. Beside the needed columns, every SELECT has one called
 * `node`, with the datanode on which each row is, or NULL if it is on none in particular. */

/* The input whose rows stay where they are as they pass through the operator; or NULL. */
LogicalOp *logical_home(const LogicalOp *op);

/* `inputs` are the SELECTs of the operator's inputs. */
const char *logical_select(Region *region, const LogicalOp *op, const char *const inputs[SIDES]);

/* A statement with which DuckDB computes `selected` and `clauses` on the rows of `root`, all by
 * itself. It prunes the plan. */
const char *logical_statement(LogicalPlan *plan, LogicalOp *root, Expr selected, Expr clauses);
