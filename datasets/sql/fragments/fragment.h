/* A plan, cut wherever DuckDB has to compute a step. Each fragment is a tree of joins and
 * aggregates for the ranks. Each of its scans is a SELECT, over the user's tables and over the
 * results of earlier fragments, which are tables in DuckDB too. All this is on the first rank
 * alone. */
#pragma once

#include "datasets/queries/loaded_query.h"
#include "datasets/sql/plan/logical_plan.h"

/* A value that a fragment's operators carry: a column of its Query, or two. */
typedef struct ValueSlot {
    const LogicalColumn *column;
    SqlType type;
    ValueColumns value;

    /* An average is these two, which are divided when the result is taken. */
    struct ValueSlot *sum, *count;
    bool divides_in_double;

    /* Slots that are compared must have the same words for the same values. They form a domain,
     * which one of them stands for, and has the rest. */
    struct ValueSlot *domain;
    bool is_compared, is_wide;
    bool is_coded_by_text; /* values that SQL takes for equal keep their own codes */
} ValueSlot;

typedef LIST(ValueSlot *) ValueSlots;

typedef struct {
    LogicalOp *op;
    size_t inputs[SIDES];

    /* A scan's. */
    const char *select;
    ValueSlots slots, stored_by;
    const LogicalOp *home; /* the table or the fragment's root whose nodes its rows keep; or NULL */
    UntimedSteps untimed;
} FragmentOperator;

typedef struct CutPlan CutPlan;

typedef struct {
    CutPlan *cut;
    size_t number;
    LIST(FragmentOperator) operators; /* numbered as in its Query */
    ValueSlots slots, outputs;
    bool reads_fragments;
    Names shared_tables; /* statements that can be run once its result is there */
    RowLayout layout;    /* of that result */
} SqlFragment;

struct CutPlan {
    Session *session;
    Region *region;
    const SqlRequest *request;
    LogicalPlan *plan;
    LIST(SqlFragment *) fragments;
    Names shared_tables; /* statements that need no fragment's result */
    const char *select;  /* of the rows from which the outputs are computed */
    const char *final_steps;
};

/* cut.c: there is always a fragment, if only a scan. */
void cut_plan(CutPlan *cut);

/* slots.c */

/* Adds one if the fragment has none for the column. */
ValueSlot *fragment_slot(SqlFragment *fragment, const LogicalColumn *column);

/* Adds the slots of a join's keys or an aggregate's results, and joins their domains. */
void fragment_add_slots(SqlFragment *fragment, const LogicalOp *op);

/* The slot whose low word this is; or NULL. */
ValueSlot *fragment_find_slot(const SqlFragment *fragment, Column column);

ValueSlot *slot_domain(ValueSlot *slot);

/* encoding.c: turns SQL's values into words. A number is its own word, scaled, or two words if some
 * value of its domain needs them. Any other value's word is its place in its domain's sorted
 * dictionary. */

/* Has DuckDB compute each scan's rows into a table. Then makes the dictionaries, and finds the
 * domains that are wide. */
void encoding_stage(SqlFragment *fragment);
const char *encoding_staged_table(Region *region, size_t scan);

/* A table of `code` and `value`, for a slot that is no number. */
const char *encoding_dictionary_table(const SqlFragment *fragment, ValueSlot *slot);

/* A staged scan's rows in order: a column for each slot, and then the node. */
DuckRows encoding_read_scan(const SqlFragment *fragment, size_t scan);

/* The value as the user would write it. The caller frees it. */
char *encoding_describe(const SqlFragment *fragment, Column column, Word word);

/* storage.c: where a scan's rows start. */

/* Notes the columns that --stored-by names as used, and fails if the table lacks one. */
void storage_check(Session *session, const SqlTable *table);

/* Sets a new scan's home, and has it put out the columns by which a table is stored. */
void storage_find_home(SqlFragment *fragment, FragmentOperator *scan);

/* Sets the scan's storage, once the fragment that it reads has run. */
void storage_choose(const SqlFragment *fragment, const FragmentOperator *own, Scan *scan);

/* Sends a staged scan's rows to their nodes. `fragment` is NULL on all ranks but the first.
 * Collective. */
void storage_fill(const Cluster *cluster, const SqlFragment *fragment, BaseTable *table);

/* lowering.c: makes the Query of a staged fragment. A scan's columns are in the order of its slots,
 * the low word first. */
void lowering_fill(SqlFragment *fragment, Query *query);

/* placing.c: finds out what the words are to the database that --database names. */

/* Fails if --column-type names a column that neither a table nor a fragment has. */
void sql_check_declared_types(const CutPlan *cut, const SqlTables *tables);

/* Fills loaded->placing, while the scans are still staged. `fragment` is NULL on all ranks but the
 * first, and a failure is left in its session. Collective. */
void sql_place(const Cluster *cluster, const SqlRequest *request, SqlFragment *fragment,
               uint32_t nodes, Fragment *loaded);

/* results.c: turns a fragment's words back into values. */

const char *results_table(Region *region, size_t fragment);
void results_store(SqlFragment *fragment, const Query *query, ResultRows rows);
