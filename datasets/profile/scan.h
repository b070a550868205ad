/* One pass over a table that profiles many keys at once. */
#pragma once

#include "datasets/databases/node_labels.h"
#include "datasets/databases/stored_column.h"
#include "datasets/keys/reading.h"
#include "datasets/profile/key_profile.h"
#include "datasets/values/notation.h"
#include "kernels/base/key_index.h"
#include "kernels/base/text.h"

/* combine.c: looks for columns that are even together, in a sample of rows. */

/* Each row gets a random priority, and those with the lowest are kept, so the order of the rows
 * plays no part. */
typedef struct {
    uint64_t *rows; /* each is its priority and then the keys of its columns */
    size_t columns, count, capacity;
    unsigned zeros; /* that a kept priority starts with */
} RowSample;

RowSample row_sample_open(size_t columns);

static inline bool row_sample_wants(const RowSample *sample, uint64_t priority) {
    return priority <= UINT64_MAX >> sample->zeros;
}

/* Where the keys of a row with a wanted priority go, or NULL if it is not kept after all. */
uint64_t *row_sample_place(RowSample *sample, uint64_t priority);

/* How many sampled rows repeat an earlier one's value in `column`; but 0 if any two with equal
 * values there differ in `dependent`. */
size_t row_sample_repeats(const RowSample *sample, size_t column, size_t dependent);

enum { MOST_COMBINED = 4, COMBINATIONS = MOST_COMBINED - 1 };

/* Fills `combinations` with the most promising two of `columns`, then three, then four, and returns
 * how many there are. Earlier columns win ties. */
size_t combine_columns(const RowSample *sample, const size_t *columns, size_t count,
                       KeyProfile combinations[COMBINATIONS]);

/* periods.c: second-level partitions: a table's rows by the day, or other period, that a column
 * names. */

typedef enum { GRAIN_DAY, GRAIN_MONTH, GRAIN_OTHER } Grain;

/* Dates are the numbers YYYYMMDD or YYYYMM, so that all periods sort as integers. */
typedef struct {
    int64_t period;
    uint64_t rows;
    uint64_t reached, matching; /* the rows that a query's first-level pruning leaves, and wants */
} Period;

/* Starts zeroed. */
typedef struct {
    KeyIndex index;
    Period *items;
    size_t count, capacity;
} Periods;

enum { MAX_PERIODS = 1 << 20 };

/* Rows without a date share a period that is never dropped. */
static const int64_t NULL_PERIOD = INT64_MIN;

/* Reads a whole number, a month or a date; a time of day is ignored. 01/02/2024 needs an order. */
bool period_parse_in_order(Span text, DateOrder order, int64_t *period);

static inline bool period_parse(Span text, int64_t *period) {
    return period_parse_in_order(text, ORDER_UNKNOWN, period);
}

Grain period_grain(int64_t period);

/* NULL past MAX_PERIODS. */
Period *periods_find(Periods *periods, int64_t period);

/* False past MAX_PERIODS. */
bool periods_merge(Periods *periods, const Periods *more);

/* Newest first. No period can be added afterwards. */
void periods_sort(Periods *periods);
void periods_free(Periods *periods);

/* placing.c: how the rows of a profiled table find their nodes: by a node column, or by a
 * database's hash.
 *
 * Both depend on what the whole column holds. A pass goes by what its first round has shown, and is
 * repeated in the rare case that later rows say otherwise. */

/* What the passes over one table share. */
typedef struct {
    const DatabaseChoice *database;
    KeyType key_type;
    StoredType *declared;  /* these three per column */
    StoredColumn *columns; /* only if a database is named */
    bool *is_final;
    NodeLabels labels;
    Numbering numbering;
    bool is_stale; /* the latest pass must be repeated */
} ProfilePlacing;

/* `node_column` is its name, or NULL. */
ProfilePlacing profile_placing_open(const DatabaseChoice *database, KeyType key_type,
                                    const char *table, const TableFile *file,
                                    const char *node_column);
void profile_placing_close(ProfilePlacing *placing);

/* These take in what has been seen so far. `is_in_use` says that rows have been placed already. */
void profile_placing_learn_type(ProfilePlacing *placing, const TableFile *file, size_t column,
                                const ColumnType *seen, bool is_in_use);
Status profile_placing_learn_labels(ProfilePlacing *placing, const TableFile *file,
                                    const NodeLabels *more, uint32_t nodes, bool is_in_use,
                                    Error *error);

/* Once a column has been seen whole. Fails if it is not as declared. */
Status profile_placing_fix_type(ProfilePlacing *placing, const TableFile *file, size_t column,
                                const ColumnType *seen, Error *error);

/* Sets the key's note and the names of its nodes. */
void profile_placing_describe(const ProfilePlacing *placing, const TableFile *file,
                              KeyProfile *key);

/* scan.c: the pass itself. */

#define MISSING_COLUMN SIZE_MAX

typedef struct {
    size_t column;
    const char *value;
} Predicate;

/* Columns are indexes into the file's. */
typedef struct {
    Layout layout;
    size_t memory; /* for all keys' counts together */
    size_t count_column, node_column, period_column;
    KeyProfile *keys;
    size_t key_count;
    const KeyReading *readings; /* per column */

    /* A query whose rows to count in `periods`; the key is the one that the table is stored by. */
    const Predicate *predicates;
    size_t predicate_count;
    const KeyProfile *stored_by;

    /* These are filled; the last two may be NULL. */
    ColumnType *types; /* per column */
    ProfilePlacing *placing;
    Periods *periods; /* without a period column, a single one */
    RowSample *sample;
} ProfileScan;

/* Starts, fills and finishes the keys. */
Status scan_table(TableFile *file, const ProfileScan *scan, Error *error);

/* Whether the predicates fix every column of the key, so that one partition holds their rows. */
bool scan_prunes_partitions(const ProfileScan *scan);

const Predicate *scan_predicate_on(const ProfileScan *scan, size_t column);
