/* Spark SQL 3.1 and later. A table's buckets stand for nodes. SQL cannot check a table's format,
 * partitions and properties, so the user creates the new table and switches to it. */
#include "harness/advise/databases/dialect.h"

#include "kernels/base/numbers.h"

static const char *with_copy(const DesignSql *sql, const char *clause, const char *hint) {
    return sql_manual_copy(
        sql,
        region_printf(sql->region,
                      "Create %s from SHOW CREATE TABLE %s, in a LOCATION of its own, %s",
                      sql->copy, sql->table, clause),
        region_printf(sql->region,
                      "INSERT INTO %s SELECT /*+ %s */ * FROM %s\n"
                      "WHERE (SELECT assert_true(count(*) = 0, 'the new table has rows') FROM %s) "
                      "IS NULL;",
                      sql->copy, hint, sql->table, sql->copy),
        "");
}

/* Without the hint, every task writes a file for every bucket. */
static const char *rekey(const DesignSql *sql) {
    uint32_t buckets = sql->design->partitions ? sql->design->partitions : sql->design->nodes;
    return with_copy(sql,
                     region_printf(sql->region, "with:\n    CLUSTERED BY (%s) INTO %u BUCKETS",
                                   sql->key, buckets),
                     sql_breaks_comment(sql->key)
                         ? region_printf(sql->region, "REPARTITION(%u)", buckets)
                         : region_printf(sql->region, "REPARTITION(%u, %s)", buckets, sql->key));
}

static const char *scatter(const DesignSql *sql) {
    return with_copy(sql, "without CLUSTERED BY.",
                     region_printf(sql->region, "REPARTITION(%u)", sql->design->nodes));
}

/* The hint would broadcast each of several tables, and not their join, so it is written only for
 * one. */
static const char *broadcast_hint(Region *region, const Strings *tables) {
    const char *name = sql_identifier(region, QUOTING_BACKQUOTES, tables->items[0]);
    return tables->count == 1 ? region_printf(region, "BROADCAST(%s)", name) : "";
}

static const char *set_split(Region *region, SplitSettings split, bool forces) {
    return region_printf(region,
                         "SET " SPARK_SPLIT_FACTOR " = %.0f;\n"
                         "SET " SPARK_SPLIT_THRESHOLD " = %.0f;\n"
                         "SET " SPARK_SPLIT_SIZE " = %.0f;%s",
                         split.factor, split.threshold, split.size,
                         forces ? "\nSET spark.sql.adaptive.forceOptimizeSkewedJoin = true;" : "");
}

static const char *salt_of_row(Region *region, const char *columns) {
    return region_printf(region, "CAST(pmod(xxhash64(%s), %d) AS int)", columns, SALTS);
}

/* A UNION ALL or a CROSS JOIN would multiply the size that Spark expects of this side. */
static const char *salted_copies(Region *region, const char *predicate) {
    return region_printf(region, "explode(sequence(0, CASE WHEN %s THEN %d ELSE 0 END))", predicate,
                         SALTS - 1);
}

static const char COST[] = "It copies the rows into a table that you create, and renames nothing. "
                           "Stop writers first, and run ANALYZE TABLE afterwards.";

const SqlDialect dialect_spark = {
    .database = DATABASE_spark,
    .quoting = QUOTING_BACKQUOTES,
    .statements = {[STORE_BY_KEY] = {rekey, COST}, [STORE_WITHOUT_KEY] = {scatter, COST}},
    .partition_levels = 1,
    .local_join_needs = "spark.sql.sources.bucketing.enabled = true, and equal numbers of buckets",
    .joins = {.planner = {.broadcast_bytes = 10 * MIB,
                          .broadcasts_not_in = true,
                          .split = {5, 256 * MIB, 64 * MIB},
                          .counts_in_stages = true},
              .set_split = set_split,
              .broadcast_hint = broadcast_hint,
              .is_tested = true,
              .reads_columns = true,
              .salting = &(const Salting){salt_of_row, salted_copies}}};
