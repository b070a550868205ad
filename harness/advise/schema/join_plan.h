/* The quickest plan that any of the databases has for a join whose tables are stored in given ways:
 * each side stays, is hashed to other nodes, or is broadcast. */
#pragma once

#include "harness/advise/schema/given_joins.h"
#include "harness/results/storage.h"

/* A way to store a table. */
typedef struct {
    const TableSummary *table;
    StorageKind storage_kind;
    const KeyProfile *key;    /* for STORE_BY_KEY */
    const KeyProfile *spread; /* how its rows then lie; NULL if evenly */
} TableStorage;

/* Which of two even keys is ahead depends on the hash and on tomorrow's rows, so a choice between
 * them takes both as perfect. */
typedef enum { SKEW_AS_COUNTED, SKEW_WITHOUT_NOISE } SkewModel;

typedef struct {
    Flow flows[SIDES];
    CostEstimate cost;
} JoinChoice;

JoinChoice join_plan_choose(const TableJoin *join, const TableStorage sides[SIDES], SkewModel skew);

/* Whether this pair of the join's columns can make it local. */
bool join_types_match(const TableJoin *join, const TableSummary *const tables[SIDES], size_t part);
