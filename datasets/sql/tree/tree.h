/* The tree of scans, joins and aggregates that a statement comes to, while its values are still
 * SQL's. lowering.h turns it into a Query once the data has shown how to make words of them.
 *
 * Operators compute nothing but aggregates. Any other expression that one needs is computed by
 * DuckDB on the rows of one table, and is carried up from that table's scan in a slot. */
#pragma once

#include "datasets/sql/tables/tables.h"
#include "datasets/sql/tree/expression.h"

typedef struct {
    const char *name;
    bool is_number; /* a boolean, an integer or a decimal: it is its own word */
    int scale;
} SqlType;

/* A value that operators carry: a column of the Query, or two. */
typedef struct ValueSlot {
    size_t number;
    const char *label;
    SqlType type;
    const Expr *expr; /* if a scan makes it */

    /* An average is these two, and only the coordinator divides them. */
    struct ValueSlot *sum, *count;
    bool divides_in_double;

    /* Slots that are compared must have the same words for the same values. They form a domain,
     * which one of them stands for. */
    struct ValueSlot *domain;
    bool is_wide;          /* of the one that stands for its domain */
    bool is_coded_by_text; /* likewise: values that SQL takes for equal keep their own codes */
    ValueColumns value;
} ValueSlot;

typedef LIST(ValueSlot *) ValueSlots;

typedef struct {
    ValueSlot *sides[SIDES];
    ValueSlot *merged; /* optional */
} TreeKey;

typedef struct {
    Function function;
    ValueSlot *argument, *result;
    const Expr *expr; /* the result's */
} TreeAggregate;

/* A number's range is known at once. Another value's is that of the codes that pass `test`. */
typedef struct {
    ValueSlot *slot;
    Wide least, most;
    bool keeps_null;
    const Expr *test;
} TreeRange;

typedef struct {
    OperatorKind kind;
    size_t inputs[SIDES];
    NodeSet subtree; /* itself, and all below it */
    LIST(TreeRange) ranges;

    /* A scan's outputs; a join's slots that it may pad with a value; an aggregate's groups. */
    ValueSlots slots;

    const SqlTable *table;
    const char *name;
    Exprs columns; /* all the table's */
    Exprs filters;
    ValueSlots stored_by;

    JoinType type;
    LIST(TreeKey) keys;

    LIST(uint32_t) sets; /* none for a plain GROUP BY */
    ValueSlot *set_number;
    LIST(TreeAggregate) aggregates;
} TreeNode;

/* How two columns that are joined compare. Without `spellings`, SQL's equality does. */
typedef struct {
    const SqlColumn *columns[SIDES];
    const char *spellings[SIDES]; /* SQL for texts that are equal exactly if the keys match */
} JoinedColumns;

/* The last node is never used, and stands in after a failure. */
enum { NOWHERE = MAX_OPERATORS - 1 };

typedef struct {
    Session *session;
    Region *region;
    const SqlRequest *request;
    LIST(JoinedColumns) joined;
    TreeNode nodes[MAX_OPERATORS];
    size_t node_count;
    ValueSlots slots;
    size_t leaf_count;
} Tree;

/* Each returns the new node's number. */
size_t tree_add_scan(Tree *tree, const SqlTable *table, const char *name);
size_t tree_add_join(Tree *tree, JoinType type, size_t left, size_t right);
size_t tree_add_aggregate(Tree *tree, size_t input);

static inline bool node_pads(const TreeNode *join, Side side) {
    return join->type == JOIN_FULL || join->type == (side == LEFT ? JOIN_RIGHT : JOIN_LEFT);
}

/* Whether a function of the aggregate's groups can as well be computed before it. */
static inline bool node_keeps_groups(const TreeNode *aggregate) {
    return aggregate->slots.count && !aggregate->sets.count;
}

/* Whether the expression depends on no rows but those of the node and below. */
static inline bool tree_covers(const Tree *tree, size_t node, const Expr *expr) {
    return !(expr->anchors & ~tree->nodes[node].subtree);
}

/* As DuckDB has it. */
SqlType tree_type_of(Tree *tree, const Expr *expr);

/* The table's column that an expression is, or NULL. A join key in another spelling is none. */
const SqlColumn *tree_column_of(const Tree *tree, const Expr *expr);

/* Fails if it is a column of text whose order would surprise, as 9 after 10 does. */
void tree_check_order(Tree *tree, const Expr *expr);

ValueSlot *tree_add_slot(Tree *tree, const char *label, SqlType type);

/* The expression for a slot that this node makes. */
const Expr *tree_result(Tree *tree, size_t node, ValueSlot *slot);

/* The expression as it is above a join that may pad this side. */
const Expr *tree_guard(Tree *tree, size_t join, Side side, const Expr *expr);

/* Whether the node's output can hold the expression. */
bool tree_can_carry(const Tree *tree, size_t node, const Expr *expr);

/* Makes it do so, or refuses the expression in its `role`, such as "GROUP BY". */
ValueSlot *tree_carry(Tree *tree, size_t node, const Expr *expr, const char *role);

/* Refuses an expression that cannot be carried, and says why. */
void tree_refuse(Tree *tree, size_t node, const Expr *expr, const char *role);

ValueSlot *slot_domain(ValueSlot *slot);
void slot_share_domain(ValueSlot *a, ValueSlot *b);

/* Its place, or slots->count. */
size_t slots_find(const ValueSlots *slots, const ValueSlot *slot);

/* Adds it unless it is there, and returns its place. */
size_t slots_add(Region *region, ValueSlots *slots, ValueSlot *slot);
