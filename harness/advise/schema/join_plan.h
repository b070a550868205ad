/* The quickest plan that any of the databases has for a join whose tables are stored in given ways:
 * each side stays, is hashed to other nodes, or is broadcast. */
#pragma once

#include "harness/advise/schema/given_tables.h"
#include "harness/results/storage.h"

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
