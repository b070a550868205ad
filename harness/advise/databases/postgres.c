/* PostgreSQL's hash partitions, from version 11. A partition key cannot be altered, so the table is
 * made anew, in one transaction. */
#include "harness/advise/databases/dialect.h"

#include <inttypes.h>
#include <stdlib.h>

/* A partition is named after the table and its new key, so that it differs from the old ones, and
 * is short enough to keep its number. */
static char *partition_prefix(const DesignSql *sql) {
    enum { MOST_BYTES = 48 };
    Words parts = sql_table_parts(sql->design->table);
    const char *name = parts.items[parts.count - 1];
    int length = (int)strnlen(name, MOST_BYTES);
    while ((name[length] & 0xc0) == 0x80) {
        length--;
    }
    char *prefix = memory_printf("%.*s_%04" PRIx64 "_", length, name,
                                 (span_hash(span_of(sql->key)) + span_hash(span_of(name))) >> 48);
    char *literal = sql_literal(QUOTING_STANDARD, prefix);
    free(prefix);
    words_free(&parts);
    return literal;
}

static void add_partitions(Text *text, const DesignSql *sql) {
    const TableDesign *design = sql->design;
    char *schema =
        memory_printf("%.*s", (int)(strlen(sql->table) - strlen(sql->bare_table)), sql->table);
    char *literals[] = {sql_literal(QUOTING_STANDARD, schema), partition_prefix(sql),
                        sql_literal(QUOTING_STANDARD, sql->fresh)};
    uint32_t count = design->partitions ? design->partitions : design->nodes;
    char *body = memory_printf(
        " BEGIN FOR i IN 0..%u LOOP EXECUTE format(\n"
        "    'CREATE TABLE %%s%%I PARTITION OF %%s FOR VALUES WITH (MODULUS %u, REMAINDER %%s)',\n"
        "    %s, %s || i, %s, i);\n"
        "END LOOP; END ",
        count - 1, count, literals[0], literals[1], literals[2]);
    Text tag = {0};
    for (text_printf(&tag, "$$"); strstr(body, tag.data); text_printf(&tag, "x$")) {
        tag.length--;
    }
    text_printf(text, "DO %s%s%s;\n", tag.data, body, tag.data);
    free(tag.data);
    free(body);
    for (size_t i = 0; i < 3; i++) {
        free(literals[i]);
    }
    free(schema);
}

static char *rekey(const DesignSql *sql) {
    Text text = {0};
    text_printf(&text,
                "BEGIN;\n"
                "LOCK TABLE %s;\n"
                "CREATE TABLE %s (LIKE %s INCLUDING ALL) PARTITION BY HASH (%s);\n",
                sql->table, sql->fresh, sql->table, sql->key);
    add_partitions(&text, sql);
    text_printf(&text,
                "INSERT INTO %s OVERRIDING SYSTEM VALUE SELECT * FROM %s;\n"
                "ALTER TABLE %s RENAME TO %s;\n"
                "ALTER TABLE %s RENAME TO %s;\n"
                "COMMIT;",
                sql->fresh, sql->table, sql->table, sql->bare_retired, sql->fresh, sql->bare_table);
    return text.data;
}

const SqlDialect dialect_postgres = {
    .database = DATABASE_postgres,
    .statements[STORE_BY_KEY] =
        {rekey, "It rewrites the table into a copy under an exclusive lock. Every primary key and "
                "unique constraint must contain the key. Views, foreign keys, triggers, grants and "
                "identity counters stay with the old table. Run ANALYZE afterwards."},
    .partition_levels = 1,
    .joins.caveat = "Partitions are priced as servers of their own; on one server no rows travel, "
                    "so measure it first."};
