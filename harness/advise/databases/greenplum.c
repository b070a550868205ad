/* Greenplum 6 and later, and Cloudberry. */
#include "harness/advise/databases/dialect.h"

static const char *rekey(const DesignSql *sql) {
    return region_printf(sql->region, "ALTER TABLE %s SET DISTRIBUTED BY (%s);", sql->table,
                         sql->key);
}

static const char *replicate(const DesignSql *sql) {
    return region_printf(sql->region, "ALTER TABLE %s SET DISTRIBUTED REPLICATED;", sql->table);
}

/* Without REORGANIZE, only rows that are added later are dealt at random. */
static const char *scatter(const DesignSql *sql) {
    return region_printf(
        sql->region, "ALTER TABLE %s SET WITH (REORGANIZE=TRUE) DISTRIBUTED RANDOMLY;", sql->table);
}

const SqlDialect dialect_greenplum = {
    .database = DATABASE_greenplum,
    .joins_type_families = true,
    .joins.planner = {.broadcasts_by_cost = true,
                      .broadcasts_not_in = true,
                      .counts_in_stages = true},
    .statements = {
        [STORE_BY_KEY] = {rekey, "It rewrites the table under an exclusive lock. Every primary key "
                                 "and unique constraint must contain the key. Run ANALYZE "
                                 "afterwards."},
        [STORE_REPLICATED] = {replicate,
                              "It rewrites the table under an exclusive lock, and every segment "
                              "then stores and writes each row. Run ANALYZE afterwards."},
        [STORE_WITHOUT_KEY] = {scatter, "It rewrites the table under an exclusive lock. The table "
                                        "can have no primary key or unique constraint. Run ANALYZE "
                                        "afterwards."},
    }};
