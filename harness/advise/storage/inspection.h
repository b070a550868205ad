/* Profiles one table's candidate keys and ranks them. */
#pragma once

#include "datasets/profile/scan.h"
#include "datasets/statistics/catalog.h"
#include "harness/advise/storage/summary.h"
#include "harness/options/database_options.h"
#include "harness/options/file_options.h"

/* The command line. */
typedef struct {
    uint64_t nodes, partitions, keep, memory;
    Names keys, predicates, used_by;
    const char *period_column, *table_name;
    const char *copy;            /* the table's file, or for a pipe a copy that can be read again */
    const Strings *column_names; /* optional: in place of the file's */
    int key_type;
    DatabaseOptions database;
    FileFlags flags;
    FileOptions file_options;
    bool has_many_tables; /* so a --used-by column need not be in each */
} InspectRequest;

static inline Layout request_layout(const InspectRequest *request) {
    return (Layout){(uint32_t)request->nodes,
                    (uint32_t)(request->partitions ? request->partitions : request->nodes)};
}

typedef struct {
    const InspectRequest *request;
    TableSummary summary;
    const char *name; /* of the file, for messages */
    const char *path; /* that can be read again */
    Strings wanted, notes, predicate_values;
    bool has_empty_last_column; /* lines end with a delimiter */
    KeyReading *readings;
    bool *is_settled;  /* the column has been seen whole, and its reading is final */
    bool *is_left_out; /* nested or unreadable, so it is no candidate */
    Notation notation;
    ColumnType *types;
    Predicate *predicates;
    ProfileScan scan; /* what the passes share */
    ProfilePlacing placing;
    Periods periods;
    bool ignores_segments; /* a gp_segment_id that nobody named is not of this cluster */
} Inspection;

/* One that has read nothing yet, under the request's `table_name`. */
Inspection inspection_start(const InspectRequest *request);

/* Close it even after an error. */
Status inspection_run(Inspection *inspection, const InspectRequest *request, const char *path,
                      Error *error);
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
