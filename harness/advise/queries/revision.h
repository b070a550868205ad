/* A query with the edits that advice makes to it, and the mapping from its operators to its text.
 * An operator that cannot be located without ambiguity is not edited. */
#pragma once

#include "datasets/queries/loaded_query.h"
#include "harness/advise/databases/dialect.h"
#include "harness/advise/queries/script.h"

/* A change to a query: edits, and hints that each follow a SELECT. */
typedef struct {
    TokenEdits edits, hints;
} QueryEdit;

typedef struct {
    const LoadedQuery *loaded;
    const SqlDialect *dialect;
    Script script;
    QueryEdit change;         /* so far */
    const Fragment *fragment; /* whose operators and columns the functions below take */
} Revision;

/* Where a FROM names a table. */
typedef struct {
    TokenRange range; /* with its alias; empty if it was not found */
    size_t select;
    const char *table, *alias; /* as written */
    const char *stored_name;   /* of the table, as the database has it */
} TablePlace;

TablePlace revision_find_table(const Revision *revision, size_t scan);

/* The scan of which this is a column as it is stored; or MAX_OPERATORS. */
size_t revision_scan_of(const Revision *revision, Column column);

/* The name of a stored column, and that name as the query writes it. */
const char *revision_column_name(const Revision *revision, Column column);
const char *revision_column_sql(const Revision *revision, Column column);

/* Adds the names of all the tables that are joined to make an operator's rows, and returns the
 * SELECT that has them all; or else NO_TOKEN. */
size_t revision_find_tables(const Revision *revision, size_t number, Strings *names);

/* Adds the columns' names as a hint needs them. Returns false unless each is a stored column whose
 * name is unique in the operator's output. */
bool revision_name_columns(const Revision *revision, size_t number, const Columns *columns,
                           Strings *names);

/* Adds a hint after a SELECT. Returns false if it cannot stand in a comment. */
bool query_edit_add_hint(Region *region, QueryEdit *change, size_t select, const char *hint);

/* Applies the edits, unless they overlap earlier ones. */
bool revision_accept(Revision *revision, const QueryEdit *change);

const char *revision_sql(const Revision *revision);
