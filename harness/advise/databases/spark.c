/* Spark SQL 3 and later. A table's buckets stand for nodes. */
#include "harness/advise/databases/dialect.h"

#include <stdlib.h>

/* Takes the clause. */
static char *remake(const DesignSql *sql, char *clause) {
    char *text = memory_printf("CREATE TABLE %s USING parquet %s * FROM %s;\n"
                               "ALTER TABLE %s RENAME TO %s;\n"
                               "ALTER TABLE %s RENAME TO %s;",
                               sql->fresh, clause, sql->table, sql->table, sql->retired, sql->fresh,
                               sql->table);
    free(clause);
    return text;
}

/* Without the hint, every task writes a file for every bucket. */
static char *rekey(const DesignSql *sql) {
    uint32_t buckets = sql->design->partitions ? sql->design->partitions : sql->design->nodes;
    return remake(sql, memory_printf("CLUSTERED BY (%s) INTO %u BUCKETS\n"
                                     "    AS SELECT /*+ REPARTITION(%u, %s) */",
                                     sql->key, buckets, buckets, sql->key));
}

static char *scatter(const DesignSql *sql) {
    return remake(sql, memory_printf("AS SELECT /*+ REPARTITION(%u) */", sql->design->nodes));
}

/* Several names would each be broadcast, which is not the same as their join. */
static char *broadcast_hint(const Strings *tables) {
    char *name = sql_identifier(QUOTING_BACKQUOTES, tables->items[0]);
    char *hint = memory_printf(tables->count == 1 ? "BROADCAST(%s)" : "%.0s", name);
    free(name);
    return hint;
}

static const Salting SALTING = {"pmod(hash(*), 256)", "SELECT id AS salt FROM range(256)", "0",
                                "1"};

static const char COST[] =
    "It rewrites the table into a Parquet copy, without its PARTITIONED BY "
    "clause or properties; stop writers first. Run ANALYZE TABLE afterwards.";

const SqlDialect dialect_spark = {
    .database = DATABASE_spark,
    .quoting = QUOTING_BACKQUOTES,
    .statements = {[STORE_BY_KEY] = {rekey, COST}, [STORE_WITHOUT_KEY] = {scatter, COST}},
    .partition_levels = 1,
    .joins = {broadcast_hint, .hints_subqueries = true, .needs_no_stages = true,
              .salting = &SALTING,
              .caveat = "With spark.sql.adaptive.skewJoin.enabled, Spark may split a large "
                        "partition by itself."}};
