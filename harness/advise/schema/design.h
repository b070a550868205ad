/* Chooses how all the joined tables are stored, for the least predicted time of their joins. */
#pragma once

#include "harness/advise/schema/join_plan.h"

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
