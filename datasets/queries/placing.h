/* A database's placement of a query's rows: the hash with which each scan is stored, and each join
 * and aggregate exchanges. */
#pragma once

#include "datasets/databases/stored_column.h"
#include "datasets/read/text/records.h"
#include "kernels/base/region.h"
#include "mpi/query/column_hash.h"
#include "mpi/query/query.h"

/* Writes a word as its value, in at most LONGEST_SPELLING bytes that need no quotes in CSV. */
typedef char *Spelling(char *out, Word word);
enum { LONGEST_SPELLING = 48 };

/* How a column's words become the values that the database hashes. */
typedef struct {
    StoredType type;
    int scale;          /* of a number */
    bool is_wide;       /* a number's high word follows it in every list of columns */
    const Datum *coded; /* if the words are places in a dictionary, from 1 */
    Spelling *spell;    /* if a function gives their text */
} WordForm;

/* Starts zeroed, which leaves every operator to our own hash. */
typedef struct {
    const ColumnHash *hashes[MAX_OPERATORS];
    NodeNote note; /* on the first rank */
    Strings node_names;
    Region memory;
} QueryPlacing;

/* Each array has a place for every column, of which a wide number uses its low one's. */

/* Takes the types of the scans' columns, and gives the other columns theirs. A guessed type gives
 * way to the one that it is joined to. */
Status query_settle_types(const Query *query, StoredColumn *columns, Error *error);

NodeNote query_node_note(const DatabaseChoice *choice, const Query *query,
                         const StoredColumn *columns, const WordForm *forms);

/* The columns whose forms will be asked for. */
Columns query_hashed_columns(const Query *query);

void query_placing_choose(QueryPlacing *placing, const DatabaseChoice *choice, const Query *query,
                          const WordForm *forms, uint32_t nodes);
void query_placing_free(QueryPlacing *placing);
