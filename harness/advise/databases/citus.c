/* Citus 10 and later. Its functions take a table as SQL within a string, and a column by its plain
 * name. */
#include "harness/advise/databases/dialect.h"

#include <stdlib.h>

static char *rekey(const DesignSql *sql) {
    const TableDesign *design = sql->design;
    char *table = sql_literal(QUOTING_STANDARD, sql->table);
    char *column = sql_literal(QUOTING_STANDARD, design->key->items[0]);
    Text text = {0};
    if (design->is_replicated_now) {
        text_printf(&text, "SELECT undistribute_table(%s);\n", table);
    }
    text_printf(&text, "SELECT %s_distributed_table(%s, distribution_column := %s",
                design->is_replicated_now ? "create" : "alter", table, column);
    if (design->joined_to) {
        char *name = sql_table(QUOTING_STANDARD, design->joined_to, "");
        char *partner = sql_literal(QUOTING_STANDARD, name);
        text_printf(&text, ", colocate_with := %s", partner);
        free(partner);
        free(name);
    }
    text_printf(&text, ");");
    free(column);
    free(table);
    return text.data;
}

static char *replicate(const DesignSql *sql) {
    char *table = sql_literal(QUOTING_STANDARD, sql->table);
    char *text = memory_printf("SELECT undistribute_table(%s);\nSELECT create_reference_table(%s);",
                               table, table);
    free(table);
    return text;
}

const SqlDialect dialect_citus = {
    .database = DATABASE_citus,
    .statements =
        {
            [STORE_BY_KEY] = {rekey,
                              "It rewrites the table under an exclusive lock, and may drop its "
                              "foreign keys. Every primary key and unique constraint must contain "
                              "the key, which cannot be updated. Run ANALYZE afterwards."},
            [STORE_REPLICATED] = {replicate,
                                  "It rewrites the table twice, through the coordinator, and "
                                  "foreign keys must be dropped for that. Every worker then stores "
                                  "and writes each row. Run ANALYZE afterwards."},
        },
    .has_one_key_column = true,
    .refuses_null_keys = true,
    .joins = {.fence = " OFFSET 0",
              .caveat = "Unless the tables are co-located, it needs "
                        "citus.enable_repartition_joins, and Citus gathers one side of an outer "
                        "join on the coordinator."}};
