/* The joins that --join and --sql name, and the keys that could make them local. */
#pragma once

#include "datasets/sql/workload/workload_joins.h"
#include "harness/advise/schema/given_tables.h"

typedef struct {
    TableJoin join;
    uint64_t times; /* that it is named, which is its weight */
} CountedJoin;

typedef LIST(CountedJoin) GivenJoins;

/* Chooses the joined tables, and gives them their `joined` keys. The joins last as long as the
 * tables. */
Status given_joins_read(GivenJoins *joins, GivenTables *tables, const SchemaRequest *schema,
                        Error *error);

/* The columns that the join pairs with a side's `key`. None unless it joins on all of the key. */
KeyColumns given_joins_partner_key(const TableJoin *join, Side side, const KeyColumns *key);
