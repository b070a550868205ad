/* Profiles one table's candidate keys and ranks them. */
#pragma once

#include "datasets/profile/scan.h"
#include "datasets/statistics/catalog.h"
#include "harness/advise/inspect.h"
#include "harness/advise/storage/summary.h"

static inline Layout request_layout(const InspectRequest *request) {
    return (Layout){(uint32_t)request->nodes,
                    (uint32_t)(request->partitions ? request->partitions : request->nodes)};
}

typedef struct {
    InspectRequest request;
    Region region; /* owns the arrays below */
    TableSummary summary;
    Strings wanted, notes;
    bool has_empty_last_column; /* lines end with a delimiter */
    KeyReading *readings;
    bool *is_settled;  /* the column has been seen whole, and its reading is final */
    bool *is_left_out; /* nested or unreadable, so it is no candidate */
    Notation notation;
    ColumnType *types;
    ProfileScan scan; /* what the passes share */
    ProfilePlacing placing;
    Periods periods;
    bool ignores_segments; /* a gp_segment_id that nobody named is not of this cluster */
} Inspection;

/* One that has read nothing yet, under the request's `table_name`. */
Inspection inspection_start(const InspectRequest *request);

/* Close it even after an error. */
Status inspection_run(Inspection *inspection, const InspectRequest *request, Error *error);
void inspection_close(Inspection *inspection);

/* Reads the table, and profiles the keys from `first` on. `sample` may be NULL. */
Status inspection_pass(Inspection *inspection, size_t first, RowSample *sample, Error *error);

/* The key that the table is taken to be stored by: the first given, or else the first column. */
const KeyProfile *inspection_stored_by(const Inspection *inspection);

/* Makes further passes in search of a better key, and leaves the summary ranked. `sample` is from
 * the first pass. */
void inspection_search_keys(Inspection *inspection, RowSample *sample);

/* Starts an inspection of a database's statistics in place of rows. It has no keys yet, and takes
 * the table's name from the request. */
Status inspection_open_statistics(Inspection *inspection, const InspectRequest *request,
                                  const TableStatistics *table, Error *error);

/* Profiles the keys that have been added. If none is even, it tries a few
 * combinations. */
void inspection_estimate(Inspection *inspection, const TableStatistics *table);

/* columns.c: turns the column names of an inspect command into the keys and columns of one table.
 */

/* Sets up the inspection's scan and its first keys. */
Status columns_choose(Inspection *inspection, const TableFile *file, Error *error);

/* Adds each column that is not yet a key by itself, or only those that joins and predicates use. */
void columns_add_singles(Inspection *inspection, bool only_used);

/* Sets the role and the type of a key's column, if it has only one. `type_name` may be NULL. */
void columns_describe(TableSummary *summary, const KeyProfile *key, const ColumnType *type,
                      StoredColumn stored, const char *type_name);

/* partitioning.c: judges a table's two levels of partitions, and what a query would scan of them.
 */

/* Adds `partitions`, `subpartitions` and `pruning`, as far as they were asked for, and advice. */
void partitioning_describe(TableRecord *table, const Inspection *inspection);

/* Only `partitions` and its advice, without a statement. */
void partitioning_judge_count(TableRecord *table, const Inspection *inspection);

/* The partitions that the table should have. */
TableDesign partitioning_design(const Inspection *inspection);
