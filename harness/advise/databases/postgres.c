/* PostgreSQL's hash partitions, from version 12. A partition key cannot be altered, so the table is
 * made anew, in one transaction. */
#include "harness/advise/databases/dialect.h"

#include <inttypes.h>
#include <stdlib.h>

/* A partition is named after the table and its new key, so that it differs from the old ones, and
 * is short enough to keep its number. */
static char *partition_prefix(const DesignSql *sql) {
    enum { MOST_BYTES = 48 };
    Strings parts = sql_table_parts(sql->design->table);
    const char *name = parts.items[parts.count - 1];
    int length = (int)strnlen(name, MOST_BYTES);
    while ((name[length] & 0xc0) == 0x80) {
        length--;
    }
    char *prefix = memory_printf("%.*s_%04" PRIx64 "_", length, name,
                                 (span_hash(span_of(sql->key)) + span_hash(span_of(name))) >> 48);
    char *literal = sql_literal(QUOTING_STANDARD, prefix);
    free(prefix);
    strings_free(&parts);
    return literal;
}

/* The server does the rest from its catalog, since a file shows none of it. */
static const char REFUSE_LOSSES[] =
    "    IF EXISTS (SELECT FROM pg_partition_tree(source)\n"
    "               JOIN pg_partitioned_table ON partrelid = relid WHERE partstrat <> 'h')\n"
    "        OR EXISTS (SELECT FROM pg_inherits WHERE inhrelid = source)\n"
    "        OR (SELECT relrowsecurity OR (relkind = 'r' AND relhassubclass)\n"
    "            FROM pg_class WHERE oid = source) THEN\n"
    "        RAISE 'a copy of % would lose its range or list partitions, inheritance or row '\n"
    "            'security', source;\n"
    "    END IF;\n";

static const char KEEP_OWNER[] =
    "    FOR c IN SELECT relid, relowner::regrole AS owner\n"
    "             FROM pg_partition_tree(target), pg_class WHERE oid = source LOOP\n"
    "        EXECUTE format('ALTER TABLE %s OWNER TO %s', c.relid, c.owner);\n"
    "    END LOOP;\n";

/* An identity would start again from 1, and a serial's sequence be dropped with the old table. */
static const char KEEP_COUNTERS[] =
    "    FOR c IN SELECT attname, attidentity, pg_get_serial_sequence(source::text, attname) "
    "counter\n"
    "             FROM pg_attribute WHERE attrelid = source AND attnum > 0 AND NOT attisdropped "
    "LOOP\n"
    "        CONTINUE WHEN c.counter IS NULL;\n"
    "        EXECUTE CASE WHEN c.attidentity = ''\n"
    "            THEN format('ALTER SEQUENCE %s OWNED BY %s.%I', c.counter, target, c.attname)\n"
    "            ELSE format('SELECT setval(%L, last_value, is_called) FROM %s',\n"
    "                        pg_get_serial_sequence(target::text, c.attname), c.counter) END;\n"
    "    END LOOP;\n";

/* Generated columns take no values. */
static const char COPY_ROWS[] =
    "    EXECUTE (SELECT format('INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE SELECT %2$s FROM "
    "%s',\n"
    "                           target, string_agg(quote_ident(attname), ', '), source)\n"
    "             FROM pg_attribute WHERE attrelid = source AND attnum > 0\n"
    "                 AND NOT attisdropped AND attgenerated = '');\n";

static void add_partitions(Text *text, const DesignSql *sql) {
    const TableDesign *design = sql->design;
    char *schema =
        memory_printf("%.*s", (int)(strlen(sql->table) - strlen(sql->bare_table)), sql->table);
    char *literal = sql_literal(QUOTING_STANDARD, schema), *prefix = partition_prefix(sql);
    uint32_t count = design->partitions ? design->partitions : design->nodes;
    text_printf(text,
                "    FOR i IN 0..%u LOOP\n"
                "        EXECUTE format('CREATE TABLE %%s%%I PARTITION OF %%s FOR VALUES WITH '\n"
                "            '(MODULUS %u, REMAINDER %%s)', %s, %s || i, target, i);\n"
                "    END LOOP;\n",
                count - 1, count, literal, prefix);
    free(prefix);
    free(literal);
    free(schema);
}

/* The block that partitions and fills the copy. */
static void add_block(Text *text, const DesignSql *sql) {
    char *source = sql_literal(QUOTING_STANDARD, sql->table);
    char *target = sql_literal(QUOTING_STANDARD, sql->fresh);
    Text body = {0}, tag = {0};
    text_printf(&body,
                " DECLARE source regclass := %s; target regclass := %s; c record;\nBEGIN\n%s",
                source, target, REFUSE_LOSSES);
    add_partitions(&body, sql);
    text_printf(&body, "%s%s%sEND ", KEEP_OWNER, KEEP_COUNTERS, COPY_ROWS);
    for (text_printf(&tag, "$$"); strstr(body.data, tag.data); text_printf(&tag, "x$")) {
        tag.length--;
    }
    text_printf(text, "DO %s%s%s;\n", tag.data, body.data, tag.data);
    free(tag.data);
    free(body.data);
    free(target);
    free(source);
}

static char *rekey(const DesignSql *sql) {
    Text text = {0};
    text_printf(&text,
                "BEGIN;\n"
                "LOCK TABLE %s;\n"
                "CREATE TABLE %s (LIKE %s INCLUDING ALL) PARTITION BY HASH (%s);\n",
                sql->table, sql->fresh, sql->table, sql->key);
    add_block(&text, sql);
    text_printf(&text,
                "ALTER TABLE %s RENAME TO %s;\n"
                "ALTER TABLE %s RENAME TO %s;\n"
                "COMMIT;",
                sql->table, sql->bare_retired, sql->fresh, sql->bare_table);
    return text.data;
}

const SqlDialect dialect_postgres = {
    .database = DATABASE_postgres,
    .statements[STORE_BY_KEY] =
        {rekey, "It rewrites the table into a copy under an exclusive lock. Every primary key and "
                "unique constraint must contain the key. Views, foreign keys, triggers and grants "
                "stay with the old table. Run ANALYZE afterwards."},
    .partition_levels = 1,
    .joins.caveat = "Partitions are priced as servers of their own; on one server no rows travel, "
                    "so measure it first."};
