/* PostgreSQL's hash partitions, from version 12.
 *
 * A partition key cannot be altered, so a new table takes the old one's name. Our input shows
 * nothing of what depends on the table, so the server reads that from its catalog. It moves what is
 * listed here to the new table, and refuses if it finds anything else. All of it is one DO block,
 * which fails as a whole even in a client that goes on after an error. */
#include "harness/advise/databases/dialect.h"

#include <inttypes.h>

// clang-format off
/* Definitions are saved as text, and only these settings print every constant exactly. */
static const char PIN_FORMATS[] =
"    SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres;\n"
"    SET LOCAL extra_float_digits = 3; SET LOCAL array_nulls = on;\n";

static const char FIND_PARTS[] =
"    tree := ARRAY(SELECT relid FROM pg_partition_tree(source) UNION SELECT source);\n"
"    named := source::oid || ARRAY(SELECT objid FROM pg_depend JOIN pg_class ON oid = objid\n"
"        WHERE classid = class AND refobjid = source AND deptype = 'i' AND relkind = 'S');\n";

/* pg_depend has views, rules, triggers, policies, functions, other tables' foreign keys, children
 * and whatever an extension adds, so kinds of object that we do not know are refused too. A
 * publication of a whole schema or database has no entry there. */
static const char REFUSE_LOSSES[] =
"    SELECT string_agg(DISTINCT what, ', ') INTO lost FROM (\n"
"        SELECT pg_describe_object(classid, objid, 0) FROM pg_depend\n"
"        WHERE deptype <> 'i' AND (refclassid = class AND refobjid = ANY (tree)\n"
"            OR refclassid = 'pg_type'::regclass AND refobjid IN (\n"
"                SELECT unnest(ARRAY[oid, typarray]) FROM pg_type WHERE typrelid = ANY (tree)))\n"
"        AND NOT CASE classid\n"
"            WHEN class THEN deptype <> 'n' AND (refobjid = source\n"
"                OR (SELECT relispartition FROM pg_class WHERE oid = objid))\n"
"            WHEN 'pg_attrdef'::regclass THEN refobjsubid > 0\n"
"            WHEN 'pg_constraint'::regclass THEN (SELECT conrelid = source\n"
"                OR conrelid = ANY (tree) AND NOT conislocal FROM pg_constraint WHERE oid = objid)\n"
"            ELSE false END\n"
"        UNION SELECT 'its link to ' || pg_describe_object(refclassid, refobjid, 0) FROM pg_depend\n"
"        WHERE (classid, objid, objsubid) = (class, source, 0)\n"
"            AND refclassid <> 'pg_namespace'::regclass\n"
"        UNION SELECT 'publication ' || pubname FROM pg_publication_tables\n"
"        WHERE format('%I.%I', schemaname, tablename)::text IN (\n"
"            SELECT (pg_identify_object(class, unnest(tree), 0)).identity)\n"
"        UNION SELECT 'replication slot ' || slot_name FROM pg_replication_slots\n"
"        WHERE database = current_database() AND plugin <> 'pgoutput'\n"
"        UNION SELECT format('settings of %s.%I', own.attrelid::regclass, attname)\n"
"        FROM pg_attribute own JOIN pg_attribute root USING (attname)\n"
"        LEFT JOIN pg_attrdef ON (adrelid, adnum) = (own.attrelid, own.attnum)\n"
"        WHERE own.attrelid = ANY (tree) AND root.attrelid = source\n"
"            AND (own.attnotnull > root.attnotnull OR own.attstorage <> root.attstorage\n"
"                OR own.attstattarget NOT IN (-1, coalesce(root.attstattarget, -1))\n"
"                OR adbin IS NOT NULL AND pg_get_expr(adbin, adrelid) NOT IN (\n"
"                    SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef\n"
"                    WHERE (adrelid, adnum) = (source, root.attnum)))\n"
"        UNION SELECT CASE\n"
"            WHEN relkind NOT IN ('r', 'p', 'i', 'I', 'S', 't') OR relpersistence <> 'p'\n"
"                THEN 'kind'\n"
"            WHEN partstrat <> 'h' THEN 'range or list partitions'\n"
"            WHEN relrowsecurity OR relforcerowsecurity THEN 'row security'\n"
"            WHEN relkind IN ('r', 'p') AND relreplident <> 'd' THEN 'replica identity'\n"
"            WHEN oid IN (SELECT srrelid FROM pg_subscription_rel) THEN 'subscription'\n"
"            WHEN oid IN (SELECT objoid FROM pg_seclabel) THEN 'security label'\n"
"            WHEN grantor <> relowner THEN 'grants by ' || grantor::regrole\n"
"            WHEN relispartition AND (grantee <> owner OR relowner <> owner OR oid IN (\n"
"                SELECT objoid FROM pg_description WHERE classoid = class))\n"
"                THEN 'grants, owner or comments'\n"
"            WHEN reltablespace <> 0 THEN 'tablespace'\n"
"            WHEN indisclustered OR NOT indisvalid OR attoptions IS NOT NULL\n"
"                OR indrelid IS NOT NULL AND attstattarget > 0 OR reloptions IS NOT NULL\n"
"                AND (indrelid IS NULL OR oid IN (SELECT conindid FROM pg_constraint))\n"
"                THEN 'settings' END || ' of ' || oid::regclass\n"
"        FROM pg_class LEFT JOIN pg_index ON indexrelid = oid\n"
"        LEFT JOIN pg_partitioned_table ON partrelid = oid\n"
"        LEFT JOIN pg_attribute ON attrelid = oid\n"
"        LEFT JOIN aclexplode(relacl || attacl) ON true\n"
"        WHERE oid = ANY (tree || named) OR indrelid = ANY (tree)\n"
"            OR oid IN (SELECT reltoastrelid FROM pg_class WHERE oid = ANY (tree))) AS found(what);\n"
"    IF lost IS NOT NULL THEN\n"
"        RAISE 'a copy of % would lose: %', source, lost USING HINT =\n"
"            'Nothing was changed. Remove these, run this again, and then restore them.';\n"
"    END IF;\n";

/* These statements name their objects, so after the renaming they apply to the new table. The old
 * one gives up its indexes, whose names are needed, and its foreign keys, which would block changes
 * to the tables that they refer to. */
static const char SAVE_DEFINITIONS[] =
"    SELECT array_agg(undo ORDER BY step DESC), array_agg(redo ORDER BY step)\n"
"    INTO drops, adds FROM (\n"
"        SELECT 1 + 2 * (contype = 'f')::int,\n"
"            format('ALTER TABLE %s DROP CONSTRAINT %I', source, conname),\n"
"            format('ALTER TABLE %s ADD CONSTRAINT %I ', source, conname)\n"
"                || pg_get_constraintdef(oid)\n"
"        FROM pg_constraint WHERE conrelid = source AND conparentid = 0 AND contype <> 'n'\n"
"        UNION SELECT 2, 'DROP INDEX ' || oid::regclass, replace(pg_get_indexdef(oid),\n"
"            format('INDEX %I ON ONLY ', relname), format('INDEX %I ON ', relname))\n"
"        FROM pg_index JOIN pg_class ON oid = indexrelid WHERE indrelid = source\n"
"            AND oid NOT IN (SELECT conindid FROM pg_constraint WHERE contype <> 'f')\n"
"        UNION SELECT 4, '',\n"
"            format('ALTER TABLE %s ALTER %I SET STATISTICS %s', source, attname, attstattarget)\n"
"        FROM pg_attribute WHERE attrelid = source AND attnum > 0 AND NOT attisdropped\n"
"            AND attstattarget >= 0\n"
"        UNION SELECT 4, '', format('COMMENT ON %s %s IS %L', replace(type, 'table c', 'c'),\n"
"            identity, description)\n"
"        FROM pg_description, pg_identify_object(classoid, objoid, 0) WHERE objsubid = 0\n"
"            AND (classoid, objoid) IN (SELECT class, unnest(named)\n"
"                UNION SELECT class, indexrelid FROM pg_index WHERE indrelid = source\n"
"                UNION SELECT tableoid, oid FROM pg_constraint WHERE conrelid = source)\n"
"        UNION SELECT 5, '', format('REVOKE ALL ON %s FROM %s', oid::regclass, owner)\n"
"        FROM pg_class WHERE oid = ANY (named) AND relacl IS NOT NULL\n"
"        UNION SELECT 6, '', format('GRANT %s %s ON %s TO %s %s',\n"
"            privilege_type, part, oid::regclass,\n"
"            CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,\n"
"            CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END)\n"
"        FROM (SELECT oid, '', relacl FROM pg_class WHERE oid = ANY (named)\n"
"            UNION ALL SELECT source, format('(%I)', attname), attacl FROM pg_attribute\n"
"            WHERE attrelid = source AND NOT attisdropped) AS acls(oid, part, acl), aclexplode(acl)\n"
"    ) AS steps(step, undo, redo);\n"
"    FOREACH statement IN ARRAY coalesce(drops, '{}') LOOP EXECUTE statement; END LOOP;\n"
"    FOR c IN SELECT oid::regclass, relname FROM pg_class\n"
"        WHERE oid = ANY (tree) AND oid <> source LOOP\n"
"        EXECUTE format('ALTER TABLE %s RENAME TO %I', c.oid, c.relname || '_old');\n"
"    END LOOP;\n";

/* ALTER DEFAULT PRIVILEGES may have opened the new tables to roles that could not read the old. */
static const char KEEP_OWNER[] =
"    FOR c IN SELECT relid FROM pg_partition_tree(target) LOOP\n"
"        EXECUTE format('ALTER TABLE %s OWNER TO %s', c.relid, owner);\n"
"    END LOOP;\n"
"    FOR c IN SELECT DISTINCT oid::regclass, grantee::regrole\n"
"        FROM pg_class, aclexplode(relacl) WHERE grantee <> owner AND (oid = target OR oid IN (\n"
"            SELECT objid FROM pg_depend WHERE classid = class AND refobjid = target)) LOOP\n"
"        EXECUTE format('REVOKE ALL ON %s FROM %s', c.oid,\n"
"            CASE c.grantee WHEN 0 THEN 'PUBLIC' ELSE c.grantee::text END);\n"
"    END LOOP;\n";

/* A serial's sequence changes hands. An identity's cannot, so the new one takes its value and its
 * name; ALTER SEQUENCE keeps nextval() out meanwhile. */
static const char KEEP_SEQUENCES[] =
"    FOR c IN SELECT oid::regclass, relname, attname, atttypid::regtype, deptype,\n"
"            pg_get_serial_sequence(target::text, attname) AS successor\n"
"        FROM pg_depend JOIN pg_class ON oid = objid AND classid = class AND relkind = 'S'\n"
"        JOIN pg_attribute ON (attrelid, attnum) = (refobjid, refobjsubid) WHERE refobjid = source\n"
"    LOOP\n"
"        EXECUTE format(CASE c.deptype WHEN 'a' THEN 'ALTER SEQUENCE %s OWNED BY %s.%I' ELSE\n"
"            'ALTER SEQUENCE %s NO CYCLE; SELECT setval(%4$L, last_value, is_called) FROM %1$s; '\n"
"            'ALTER TABLE %5$s ALTER %3$I DROP IDENTITY; ALTER SEQUENCE %4$s AS %7$s; '\n"
"            'ALTER SEQUENCE %4$s RENAME TO %6$I' END,\n"
"            c.oid, target, c.attname, c.successor, source, c.relname, c.atttypid);\n"
"    END LOOP;\n";

/* Generated columns take no values. */
static const char COPY_ROWS[] =
"    EXECUTE (SELECT format('INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE SELECT %2$s FROM %s',\n"
"            target, string_agg(quote_ident(attname), ', '), source)\n"
"        FROM pg_attribute WHERE attrelid = source AND attnum > 0 AND NOT attisdropped\n"
"            AND attgenerated = '');\n";
// clang-format on

/* A partition is named after the table, and is short enough to keep its number. The hash tells
 * apart tables whose long names start alike. */
static const char *partition_prefix(const DesignSql *sql) {
    enum { MOST_BYTES = 48 };
    Strings parts = sql_table_parts(sql->region, sql->design->table);
    const char *name = parts.items[parts.count - 1];
    int length = (int)strnlen(name, MOST_BYTES);
    while ((name[length] & 0xc0) == 0x80) {
        length--;
    }
    const char *prefix =
        region_printf(sql->region, "%.*s_%04" PRIx64 "_", length, name,
                      (span_hash(span_of(sql->key)) + span_hash(span_of(name))) >> 48);
    return sql_literal(sql->region, QUOTING_STANDARD, prefix);
}

/* An unqualified name is created in the first schema of search_path, so that is made the table's
 * own for this step. */
static void add_new_table(Text *body, const DesignSql *sql) {
    const TableDesign *design = sql->design;
    const char *target = sql_literal(sql->region, QUOTING_STANDARD, sql->copy),
               *prefix = partition_prefix(sql);
    uint32_t count = design->partitions ? design->partitions : design->nodes;
    text_printf(body,
                "    PERFORM set_config('search_path', home::text, true),\n"
                "        set_config('default_tablespace', '', true);\n"
                "    CREATE TABLE %s (LIKE %s INCLUDING ALL) PARTITION BY HASH (%s);\n"
                "    target := %s;\n"
                "    FOR i IN 0..%u LOOP\n"
                "        EXECUTE format('CREATE TABLE %%I PARTITION OF %%s FOR VALUES WITH '\n"
                "            '(MODULUS %u, REMAINDER %%s)', %s || i, target, i);\n"
                "    END LOOP;\n"
                "    PERFORM set_config('search_path', path, true);\n",
                sql->copy, sql->table, sql->key, target, count - 1, count, prefix);
}

/* Autovacuum never analyses a partitioned table. */
static void add_swap(Text *body, const DesignSql *sql) {
    const char *name = sql_bare_table(sql->region, QUOTING_STANDARD, sql->design->table, "");
    const char *old_name =
        sql_bare_table(sql->region, QUOTING_STANDARD, sql->design->table, "_old");
    text_printf(body,
                "    ALTER TABLE %s RENAME TO %s;\n"
                "    ALTER TABLE %s RENAME TO %s;\n"
                "    FOREACH statement IN ARRAY coalesce(adds, '{}') LOOP EXECUTE statement; "
                "END LOOP;\n"
                "    ANALYZE %s;\n",
                sql->table, old_name, sql->copy, name, sql->table);
}

/* At a stricter isolation level, the copy would miss rows that were written while it waited for the
 * lock. */
static const char *rekey(const DesignSql *sql) {
    const char *source = sql_literal(sql->region, QUOTING_STANDARD, sql->table);
    Text body = {0};
    text_printf(
        &body,
        " DECLARE\n"
        "    source regclass; target regclass; class regclass := 'pg_class'; owner regrole;\n"
        "    home regnamespace; path text := current_setting('search_path'); c record;\n"
        "    tree oid[]; named oid[]; lost text; drops text[]; adds text[]; statement text;\n"
        "BEGIN\n"
        "    LOCK TABLE %s;\n"
        "    source := %s;\n"
        "    SELECT relowner, relnamespace INTO owner, home FROM pg_class WHERE oid = source;\n"
        "%s%s%s%s",
        sql->table, source, PIN_FORMATS, FIND_PARTS, REFUSE_LOSSES, SAVE_DEFINITIONS);
    add_new_table(&body, sql);
    text_printf(&body, "%s%s%s", KEEP_OWNER, KEEP_SEQUENCES, COPY_ROWS);
    add_swap(&body, sql);
    text_printf(&body, "END ");
    const char *block = sql_do_block(sql->region, region_text(sql->region, &body));
    return region_printf(sql->region, "BEGIN ISOLATION LEVEL READ COMMITTED;\n%s\nCOMMIT;", block);
}

static const char *salt_of_row(Region *region, const char *columns) {
    return region_printf(region, "get_byte(decode(md5(CAST(ROW(%s) AS text)), 'hex'), 0) %% %d",
                         columns, SALTS);
}

/* The planner would expect 1,000 rows of each generate_series whose end is not a constant. */
static const char *salted_copies(Region *region, const char *predicate) {
    return region_printf(region,
                         "unnest(CASE WHEN %s\n            THEN ARRAY(SELECT generate_series(0, "
                         "%d)) ELSE ARRAY[0] END)",
                         predicate, SALTS - 1);
}

const SqlDialect dialect_postgres = {
    .database = DATABASE_postgres,
    .statements[STORE_BY_KEY] =
        {rekey, "It copies the table under an exclusive lock, with its indexes, constraints, "
                "sequences, owner and grants, leaves the old rows in a table whose name ends "
                "in _old, and commits. If anything else would be lost, such as a view or a "
                "trigger, it names "
                "that and changes nothing. Every primary key and unique constraint must contain "
                "the key. In a partitioned table, ONLY finds no rows and COPY TO needs a SELECT."},
    .has_no_default_key = true,
    .partition_levels = 1,
    .local_join_needs = "enable_partitionwise_join = on, and equal numbers of partitions",
    .joins = {.planner = {.broadcasts_by_cost = true, .broadcasts_not_in = true},
              .is_tested = true,
              .salting = &(const Salting){salt_of_row, salted_copies},
              .caveat = "Partitions are priced as servers of their own; on one server no rows "
                        "travel, so measure it first."}};
