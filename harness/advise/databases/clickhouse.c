/* ClickHouse 23.2 and later. A table is a Distributed one over a local table on each shard, and its
 * sharding key cannot be altered. A script has no transaction in which to check what depends on the
 * tables, so the user creates the new ones and switches to them. */
#include "harness/advise/databases/dialect.h"

/* Since 25.7 each shard would by default copy its own rows, and ignore the new key. Without `final`
 * the versions of a row could part, and deduplication would drop blocks that are equal. */
static const char *with_copy(const DesignSql *sql, const char *instructions) {
    return sql_manual_copy(
        sql, instructions,
        region_printf(
            sql->region,
            "INSERT INTO %s SELECT * FROM %s\n"
            "WHERE NOT throwIf((SELECT count() FROM %s) > 0, 'the new table has rows')\n"
            "SETTINGS parallel_distributed_insert_select = 0, insert_distributed_sync = 1,\n"
            "    skip_unavailable_shards = 0, insert_deduplicate = 0, final = 1;",
            sql->copy, sql->table, sql->copy),
        " SETTINGS final = 1");
}

static const char *reshard(const DesignSql *sql, const char *expression, const char *merging_rule) {
    const char *table = sql->design->table;
    Strings parts = sql_table_parts(sql->region, table);
    const char *local = sql_table(sql->region, QUOTING_CLICKHOUSE, table, "_new_local");
    const char *bare_name =
        region_printf(sql->region, "%s_new_local", parts.items[parts.count - 1]);
    const char *name = sql_literal(sql->region, QUOTING_CLICKHOUSE, bare_name);
    const char *database =
        parts.count > 1 ? sql_literal(sql->region, QUOTING_CLICKHOUSE, parts.items[parts.count - 2])
                        : "currentDatabase()";
    const char *instructions = region_printf(
        sql->region,
        "On every shard, create %s from SHOW CREATE TABLE of the local table. Keep its\n"
        "engine, and give it a Keeper path of its own if it is replicated. An engine that merges\n"
        "rows, such as ReplacingMergeTree, does so only within a shard: %s.\n"
        "Create %s from SHOW CREATE TABLE %s, with your cluster's name in:\n"
        "    ENGINE = Distributed('{cluster}', %s, %s, %s)",
        local, merging_rule, sql->copy, sql->table, database, name, expression);
    return with_copy(sql, instructions);
}

static const char *rekey(const DesignSql *sql) {
    Sharding sharding = sql->design->key->count == 1 ? sql->design->sharding : SHARDING_CITY_HASH;
    const char *expression =
        sharding == SHARDING_PLAIN
            ? sql->key
            : region_printf(sql->region, "%s(%s)",
                            sharding == SHARDING_INT_HASH ? "intHash64" : "cityHash64", sql->key);
    return reshard(sql, expression, "ORDER BY must have the key");
}

static const char *scatter(const DesignSql *sql) {
    return reshard(sql, "rand()", "it cannot do without a key");
}

/* With no shard in its path, every server is a replica of one table. */
static const char *replicate(const DesignSql *sql) {
    return with_copy(
        sql, region_printf(
                 sql->region,
                 "On every server, create %s from SHOW CREATE TABLE of the local table. Keep its\n"
                 "ORDER BY, and take the Replicated form of its engine "
                 "(ReplicatedReplacingMergeTree for\n"
                 "ReplacingMergeTree), with these two arguments before the engine's own:\n"
                 "    '/clickhouse/tables/{uuid}/all', '{shard}-{replica}'",
                 sql->copy));
}

#define COST                                                                                       \
    "It copies the rows into a table that you create, and renames nothing. Stop writers and run "  \
    "SYSTEM FLUSH DISTRIBUTED first. MATERIALIZED columns are computed anew. When you switch, "    \
    "move the materialized views and whatever else names the old local table."

const SqlDialect dialect_clickhouse = {
    .database = DATABASE_clickhouse,
    .quoting = QUOTING_CLICKHOUSE,
    .statements = {[STORE_BY_KEY] = {rekey, COST},
                   [STORE_REPLICATED] = {replicate,
                                         COST " Every server then stores and writes each row."},
                   [STORE_WITHOUT_KEY] = {scatter, COST}},
    .refuses_null_keys = true,
    .local_join_needs =
        "distributed_product_mode = 'local', and one cluster and sharding function for both tables",
    .joins = {.planner.counts_in_stages = true,
              .is_tested = true,
              .broadcasts_right = true,
              .reads_columns = true,
              .caveat = "As in any join, a missing partner gives NULLs only with "
                        "join_use_nulls = 1."}};
