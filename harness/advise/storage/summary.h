/* What is known of a table's columns and candidate keys, whether from its rows or from a database's
 * statistics. Keys are ranked and advice is given from this alone. */
#pragma once

#include "datasets/databases/stored_column.h"
#include "datasets/profile/key_profile.h"
#include "harness/advise/databases/dialect.h"
#include "harness/results/storage.h"
#include "mpi/plan/cost/speeds.h"

/* How suitable a column is as a key, apart from skew, from best to worst. Timestamps change when a
 * row is updated, and are rarely joined on, as are amounts. Databases refuse to hash JSON, and some
 * refuse floats. */
typedef enum { ROLE_IDENTIFIER, ROLE_PLAIN, ROLE_POOR, ROLE_UNFIT } ColumnRole;

typedef struct {
    ColumnRole role;
    bool is_used;  /* by joins or predicates */
    bool is_named; /* as a key by the user, who may know better than `role` */

    /* Its type in the database. `kind` and `has_zone` tell apart the types that StoredType does
     * not. */
    StoredColumn stored;
    ValueKind kind;
    bool has_zone;
    const char *type_name; /* optional */
} ColumnSummary;

typedef enum {
    PARTITIONING_HASH, /* or however else a distributed database deals out rows */
    PARTITIONING_NONE,
    PARTITIONING_OTHER, /* by range, list, expression or inheritance, which no advice replaces */
    PARTITIONING_UNKNOWN
} Partitioning;

typedef struct {
    char *table;
    Strings names;
    ColumnSummary *columns;

    /* Those asked for, then those tried in search of a better one. The first is how the table is
     * taken to be stored now. Each has been through key_profile_judge. */
    LIST(KeyProfile) keys;
    size_t asked_count;
    size_t *ranking; /* of all keys, best first */

    Partitioning partitioning;
    bool present_is_assumed;
    bool lists_placement_last; /* the node column was detected, and not named by the user */
    size_t placing_column;     /* that a real placement follows, plus one; 0 if none does */
    bool has_more_columns;     /* some columns were not profiled, so a better key may exist */
    bool is_estimate;
    DatabaseChoice database;
    Speeds speeds;
} TableSummary;

KeyProfile *summary_add_key(TableSummary *summary, KeyProfile key);
void summary_drop_keys_from(TableSummary *summary, size_t first);
void summary_free(TableSummary *summary);

/* The key that has these columns in this order, or this column alone; NULL if there is none. */
const KeyProfile *summary_find_key(const TableSummary *summary, const size_t *columns,
                                   size_t count);

static inline const KeyProfile *summary_single_key(const TableSummary *summary, size_t column) {
    return summary_find_key(summary, &column, 1);
}

/* The names of the key's columns. The caller frees them. */
Strings summary_key_names(const TableSummary *summary, const KeyProfile *key);

/* Whether joins or predicates use all of the key's columns. */
bool summary_is_used(const TableSummary *summary, const KeyProfile *key);

static inline const SqlDialect *summary_dialect(const TableSummary *summary) {
    return sql_dialect(summary->database.id, DATABASE_greenplum);
}

/* Whether the database joins tables in place that are stored by these two columns. */
bool summary_types_match(const SqlDialect *dialect, const ColumnSummary *a, const ColumnSummary *b);

/* Whether the key has enough distinct values, and a load ratio that can be tolerated. */
bool summary_is_nearly_even(const KeyProfile *key);

/* How suitable a key is, from best to worst. A key that the database would refuse has GRADE_NONE.
 */
typedef enum { GRADE_EVEN, GRADE_NEARLY_EVEN, GRADE_LAST_RESORT, GRADE_NONE } KeyGrade;

KeyGrade summary_grade(const TableSummary *summary, const KeyProfile *key);

/* Sets `ranking`. */
void summary_rank(TableSummary *summary);

/* The first in the ranking among those of the best grade, or NULL if none does. */
const KeyProfile *summary_best(const TableSummary *summary);
bool summary_has_even_key(const TableSummary *summary);

/* table_record.c: turns the summary of a table into records: figures for each key, and advice for
 * the table. */

KeyRecord key_record_of(const char *table, const Strings *columns, const KeyProfile *key);

KeyRecord key_record_in_summary(const TableSummary *summary, const KeyProfile *key);

/* How the table is stored now. Adds the keys that were asked for to `keys`, best first. The summary
 * is ranked already. */
TableRecord table_record_of(const TableSummary *summary, KeyRecords *keys);

/* key_advice.c: decides whether a table should be stored otherwise, and says how. */

/* The key that the table is stored by, as far as is known; NULL for a real placement that follows
 * no column. */
const KeyProfile *key_advice_present(const TableSummary *summary);

/* The cost of one scan and of one join on each used column, if the table were stored by `key`, or
 * at random for NULL. `load` replaces the key's own load ratio unless it is 0. */
CostEstimate key_advice_cost(const TableSummary *summary, const KeyProfile *key, double load);

/* Adds a finding to the table's advice, and sets `needs_new_key` and `best`. `design` has the
 * partitions that new storage should get. */
void key_advice_give(TableRecord *table, const TableSummary *summary, TableDesign design);

/* For a sentence: the key's columns, and the share of the nodes' time that it leaves idle, in %. */
DisplayText key_advice_shown(const TableSummary *summary, const KeyProfile *key);
double key_advice_idle(const KeyProfile *key);

/* Adds a sentence on the settings that a join of co-located tables needs, if there are any. */
void key_advice_add_needs(Finding *finding, const SqlDialect *dialect, bool doubts_types);

/* Gives a finding the statements that store the table by `key`. For NULL it is stored at random,
 * unless `design` replicates it. */
void key_advice_set_sql(Finding *finding, const TableSummary *summary, const KeyProfile *key,
                        TableDesign design);
