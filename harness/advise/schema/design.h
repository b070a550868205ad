/* Chooses the distribution keys of joined tables together. */
#pragma once

#include "harness/advise/schema/given_tables.h"

/* join_plan.c: the quickest plan that any of the databases has for a join whose tables are stored
 * in given ways: each side stays, is hashed to other nodes, or is broadcast. */

/* A way to store a table. */
typedef struct {
    const TableSummary *table;
    StorageKind storage_kind;
    const KeyProfile *key;    /* for STORE_BY_KEY */
    const KeyProfile *spread; /* how its rows then lie; NULL if evenly */
} StorageOption;

/* The difference between two even keys is noise from the hash and from today's rows, so the search
 * treats both as perfectly even. */
typedef enum { SKEW_AS_COUNTED, SKEW_WITHOUT_NOISE } SkewModel;

JoinPlanRecord join_plan_choose(const TableJoin *join, const StorageOption sides[SIDES],
                                SkewModel skew);

/* Whether this pair of the join's columns can make it local. */
bool join_plan_types_match(const TableJoin *join, const TableSummary *const tables[SIDES],
                           size_t part);

/* design.c: chooses how all the joined tables are stored, for the least predicted time of their
 * joins. */

typedef struct {
    StorageOption present, advised;
    const KeyList *keys;     /* that joins could use; a table without any takes no part */
    bool has_larger_partner; /* design_choose sets it */
} DesignedTable;

typedef struct {
    DesignedTable *tables;
    size_t table_count;
    const GivenJoins *joins;
    uint64_t replicate_limit;
    bool is_best; /* or else only the best that was found */
} Design;

/* Sets each table's `advised`. It differs from `present` only if that makes the joins faster. */
void design_choose(Design *design);

JoinPlanRecord design_join_plan(const Design *design, const TableJoin *join, bool as_advised);

static inline bool design_changes(const DesignedTable *table) {
    return table->advised.storage_kind != table->present.storage_kind ||
           table->advised.key != table->present.key ||
           table->advised.spread != table->present.spread;
}

static inline bool storage_option_is_even(const StorageOption *storage) {
    return !storage->spread || summary_is_nearly_even(storage->spread);
}

/* design_advice.c: turns the design of a schema into records: of its joins, and of what each table
 * should do. */

/* How the table is stored, as far as is known. */
StorageOption design_present_storage(const GivenTable *given);

DesignRecord design_record(const Design *design);

/* Gives a joined table's record its best key and its advice. `whole` is the design's own finding,
 * and `partitions` is 0 unless the tables have them.
 */
void design_advise(TableRecord *record, const Design *design, size_t table, const Finding *whole,
                   uint32_t partitions);
