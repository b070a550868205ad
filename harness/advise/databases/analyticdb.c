/* AnalyticDB for MySQL. Neither level of partitions can be altered, and a primary key cannot be
 * added to a copy later, so the user creates the new table and switches to it.
 *
 * Only version 2.0 lets one choose the number of partitions. A design that has one gets that
 * version's clauses for CREATE TABLE, and any other the clauses of version 3.0 and a copy. */
#include "harness/advise/databases/dialect.h"

#include <inttypes.h>

/* Version 2.0 sub-partitions by an integer, which needs a column of its own. */
static const char *clauses(const DesignSql *sql) {
    const TableDesign *design = sql->design;
    Text text = {0};
    text_printf(&text, "PARTITION BY HASH KEY (%s) PARTITION NUM %u", sql->key, design->partitions);
    if (design->period_column) {
        const char *name = region_printf(sql->region, "%s%s%s", design->period_column,
                                         design->period_grain ? "_" : "",
                                         design->period_grain ? design->period_grain : "");
        const char *column = sql_identifier(sql->region, QUOTING_BACKQUOTES, name);
        text_printf(&text,
                    "\nSUBPARTITION BY LIST KEY (%s long)\n"
                    "SUBPARTITION OPTIONS (available_partition_num = %" PRIu64 ")",
                    column, design->kept_periods);
    }
    return region_text(sql->region, &text);
}

static void add_periods(Text *text, const DesignSql *sql) {
    const TableDesign *design = sql->design;
    const char *column = sql_identifier(sql->region, QUOTING_BACKQUOTES, design->period_column);
    const char *grain = design->period_grain;
    if (grain) {
        text_printf(text, "\n    PARTITION BY VALUE(DATE_FORMAT(%s, '%%Y%s'))", column,
                    strcmp(grain, "day") == 0     ? "%m%d"
                    : strcmp(grain, "month") == 0 ? "%m"
                                                  : "");
    } else {
        text_printf(text, "\n    PARTITION BY VALUE(%s)", column);
    }
    if (design->drops_periods) {
        text_printf(text, " LIFECYCLE %" PRIu64, design->kept_periods);
    }
}

static const char *with_copy(const DesignSql *sql) {
    Text text = {0};
    text_printf(&text,
                "Create %s from SHOW CREATE TABLE %s. Keep its primary key and indexes, with:\n"
                "    DISTRIBUTED BY ",
                sql->copy, sql->table);
    text_printf(&text, sql->design->storage_kind == STORE_BY_KEY ? "HASH(%s)" : "BROADCAST",
                sql->key);
    if (sql->design->period_column) {
        add_periods(&text, sql);
    }
    return sql_manual_copy(sql, region_text(sql->region, &text),
                           region_printf(sql->region,
                                         "INSERT INTO %s SELECT * FROM %s\n"
                                         "WHERE NOT EXISTS (SELECT 1 FROM %s);",
                                         sql->copy, sql->table, sql->copy),
                           "");
}

static const char *rekey(const DesignSql *sql) {
    return sql->design->partitions ? clauses(sql) : with_copy(sql);
}

/* AnalyticDB cannot hash a whole row. It never reads a join's input twice, so a random salt is
 * safe. */
const SqlDialect dialect_analyticdb = {
    .database = DATABASE_analyticdb,
    .quoting = QUOTING_BACKQUOTES,
    .statements =
        {
            [STORE_BY_KEY] = {rekey,
                              "The rows are copied into a table that you create, and nothing is "
                              "renamed. Stop writers first. The primary key cannot be added later, "
                              "and must contain every partition column: if yours does not, keep "
                              "the table as it is. Run ANALYZE TABLE afterwards."},
            [STORE_REPLICATED] = {with_copy,
                                  "It copies the rows into a table that you create, and renames "
                                  "nothing. Stop writers first. Every node then stores and writes "
                                  "each row. Run ANALYZE TABLE afterwards."},
        },
    .has_one_key_column = true,
    .partition_levels = 2,
    .most_replicated_rows = 20000,
    .joins.reads_columns = true};
