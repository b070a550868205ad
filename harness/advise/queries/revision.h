/* A query with the changes that advice makes to it, and the mapping from its operators to its text.
 * An operator that cannot be located without ambiguity is not edited. */
#pragma once

#include "datasets/queries/loaded_query.h"
#include "harness/advise/queries/script.h"
#include "harness/advise/rewrite/rewrite.h"

typedef struct {
    const LoadedQuery *loaded;
    const SqlDialect *dialect;
    Script *script;
    const Fragment *fragment; /* whose operators and columns the functions below take */

    /* So far. */
    SqlChange change;
    SplitSettings split; /* zeroed to leave the settings alone */
    bool forces_split;
} Revision;

/* The scan's table in the syntax tree; zeroed if it is not found. */
ScriptNode revision_table_node(const Revision *revision, size_t scan);

TableText revision_table_text(const Revision *revision, const json_t *table);

/* The name of the table, or with `by_alias` of this mention of it, as the database has it. */
const char *revision_stored_name(const Revision *revision, const json_t *table, bool by_alias);

/* The scan of which this is a column as it is stored; or MAX_OPERATORS. */
size_t revision_scan_of(const Revision *revision, Column column);

/* The name of a stored column, or NULL; and a name as the query writes it. */
const char *revision_column_name(const Revision *revision, Column column);
const char *revision_column_sql(const Revision *revision, const char *name);

/* Sets the members for a hint on an operator's rows and these of its columns, where the text
 * allows. */
void revision_locate_hint(const Revision *revision, size_t number, const Columns *columns,
                          InputText *input);

/* The tables below an operator, as in ((a JOIN b) JOIN c). */
const char *revision_join_order(const Revision *revision, size_t number);

/* The settings and the statement. */
const char *revision_sql(const Revision *revision);

/* locate_join.c: finds a join operator in the text. */

Columns revision_key_columns(const Join *join, Side side);

/* Finds what the remedy needs to know of the join operator `number`. */
JoinText revision_locate_join(const Revision *revision, size_t number, const JoinCase *join,
                              const Remedy *remedy);

/* join_outputs.c: lets a SELECT read a subquery in place of the join that is its whole FROM. */

/* Sets `outputs`, `alias` and `renames`, unless the SELECT's columns cannot be told apart. `first`
 * is the side that the text names first. */
void revision_name_outputs(Script *script, const json_t *select, Side first, JoinText *text);

/* edit_distinct.c: rewrites count(DISTINCT) as two aggregates. The first also groups by the counted
 * value, which spreads a hot group, and the second counts those groups. */

/* Returns false unless one SELECT alone counts distinct values, all of one expression, without a
 * FILTER and without grouping sets. */
bool query_edit_distinct(Script *script, SqlChange *change);
