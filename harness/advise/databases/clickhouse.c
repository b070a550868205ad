/* ClickHouse. A table is a Distributed one over a local table on each shard. Its sharding key
 * cannot be altered, so both are made anew. */
#include "harness/advise/databases/dialect.h"

#include <stdlib.h>

#define ON_CLUSTER " ON CLUSTER '{cluster}'"

static void add_swap(Text *text, const DesignSql *sql) {
    text_printf(text,
                "INSERT INTO %s SELECT * FROM %s SETTINGS insert_distributed_sync = 1;\n"
                "RENAME TABLE %s TO %s, %s TO %s" ON_CLUSTER ";",
                sql->fresh, sql->table, sql->table, sql->retired, sql->fresh, sql->table);
}

static char *reshard(const DesignSql *sql, const char *expression) {
    const char *table = sql->design->table;
    Strings parts = sql_table_parts(table);
    char *local = sql_table(QUOTING_CLICKHOUSE, table, "_local");
    char *fresh_local = sql_table(QUOTING_CLICKHOUSE, table, "_new_local");
    char *bare_name = memory_printf("%s_new_local", parts.items[parts.count - 1]);
    char *name = sql_literal(QUOTING_CLICKHOUSE, bare_name);
    char *database = parts.count > 1 ? sql_literal(QUOTING_CLICKHOUSE, parts.items[parts.count - 2])
                                     : memory_printf("currentDatabase()");
    Text text = {0};
    text_printf(&text,
                "CREATE TABLE %s" ON_CLUSTER " AS %s;\n"
                "CREATE TABLE %s" ON_CLUSTER " AS %s\n"
                "    ENGINE = Distributed('{cluster}', %s, %s, %s);\n",
                fresh_local, local, sql->fresh, local, database, name, expression);
    add_swap(&text, sql);
    free(database);
    free(name);
    free(bare_name);
    free(fresh_local);
    free(local);
    strings_free(&parts);
    return text.data;
}

static char *rekey(const DesignSql *sql) {
    Sharding sharding = sql->design->key->count == 1 ? sql->design->sharding : SHARDING_CITY_HASH;
    char *expression =
        sharding == SHARDING_PLAIN
            ? memory_printf("%s", sql->key)
            : memory_printf("%s(%s)", sharding == SHARDING_INT_HASH ? "intHash64" : "cityHash64",
                            sql->key);
    char *text = reshard(sql, expression);
    free(expression);
    return text;
}

static char *scatter(const DesignSql *sql) {
    return reshard(sql, "rand()");
}

/* With no shard in its path, every server is a replica of one table. */
static char *replicate(const DesignSql *sql) {
    Text text = {0};
    text_printf(&text,
                "CREATE TABLE %s" ON_CLUSTER " AS %s\n"
                "    ENGINE = ReplicatedMergeTree('/clickhouse/tables/{uuid}/all', "
                "'{shard}-{replica}')\n"
                "    ORDER BY tuple();\n",
                sql->fresh, sql->table);
    add_swap(&text, sql);
    return text.data;
}

static const char COST[] =
    "It rewrites the table into a copy; stop writers first. It takes the local table's name to end "
    "in _local, and needs the macro {cluster}. A replicated local table needs a Keeper path of its "
    "own, and an engine that merges equal rows does so only within a shard.";

const SqlDialect dialect_clickhouse = {
    .database = DATABASE_clickhouse,
    .quoting = QUOTING_CLICKHOUSE,
    .statements = {[STORE_BY_KEY] = {rekey, COST},
                   [STORE_REPLICATED] = {replicate,
                                         "It rewrites the table into a copy; stop writers first. "
                                         "It needs Keeper and the macros that it names, and every "
                                         "server then stores and writes each row."},
                   [STORE_WITHOUT_KEY] = {scatter, COST}},
    .refuses_null_keys = true,
    .joins = {.broadcasts_right = true,
              .needs_no_stages = true,
              .caveat = "As in any join, a missing partner gives NULLs only with "
                        "join_use_nulls = 1."}};
