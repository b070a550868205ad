/* GaussDB(DWS) 8.1 and later. */
#include "harness/advise/databases/dialect.h"

static char *rekey(const DesignSql *sql) {
    return memory_printf("ALTER TABLE %s DISTRIBUTE BY HASH (%s);", sql->table, sql->key);
}

static char *replicate(const DesignSql *sql) {
    return memory_printf("ALTER TABLE %s DISTRIBUTE BY REPLICATION;", sql->table);
}

static char *scatter(const DesignSql *sql) {
    return memory_printf("ALTER TABLE %s DISTRIBUTE BY ROUNDROBIN;", sql->table);
}

const SqlDialect dialect_gaussdb = {
    .database = DATABASE_gaussdb,
    .statements = {
        [STORE_BY_KEY] = {rekey, "It rewrites the table under an exclusive lock. Every primary key "
                                 "and unique constraint must contain the key, whose columns cannot "
                                 "be updated. Run ANALYZE afterwards."},
        [STORE_REPLICATED] = {replicate,
                              "It rewrites the table under an exclusive lock, and every datanode "
                              "then stores and writes each row. Run ANALYZE afterwards."},
        [STORE_WITHOUT_KEY] = {scatter, "It rewrites the table under an exclusive lock. The table "
                                        "can have no primary key or unique constraint. Run ANALYZE "
                                        "afterwards."},
    }};
