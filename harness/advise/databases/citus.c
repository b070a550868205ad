/* Citus 10 and later. Its functions take a table as SQL within a string, and a column by its plain
 * name. */
#include "harness/advise/databases/dialect.h"

/* Describes the table and all that depends on it, directly or not. TOAST tables and internal
 * triggers are named after object ids, and are made anew with the table. */
// clang-format off
static const char DESCRIBE[] =
"        WITH RECURSIVE part(class, id) AS (\n"
"            SELECT 'pg_class'::regclass::oid, source::regclass::oid\n"
"            UNION SELECT CASE WHEN ev_class IS NULL THEN classid ELSE 'pg_class'::regclass END,\n"
"                coalesce(ev_class, objid)\n"
"            FROM part JOIN pg_depend ON (refclassid, refobjid) = (class, id)\n"
"            LEFT JOIN pg_rewrite r ON (r.tableoid, r.oid, rulename)\n"
"                = (classid, objid, '_RETURN'))\n"
"        SELECT array_agg(concat_ws(' ', pg_describe_object(class, id, 0), relowner::regrole,\n"
"            (SELECT array_agg(a::text ORDER BY a::text) FROM unnest(relacl) a), reloptions,\n"
"            relreplident, relrowsecurity, relforcerowsecurity,\n"
"            nullif(reltablespace, 0), tgenabled,\n"
"            (SELECT array_agg(attname || attacl::text ORDER BY attname) FROM pg_attribute\n"
"                WHERE attrelid = c.oid AND attacl IS NOT NULL AND NOT attisdropped),\n"
"            (SELECT array_agg(description ORDER BY description) FROM pg_description\n"
"                WHERE (classoid, objoid) = (class, id))))\n"
"        INTO after FROM part LEFT JOIN pg_class c ON (c.tableoid, c.oid) = (class, id)\n"
"        LEFT JOIN pg_trigger t ON (t.tableoid, t.oid) = (class, id)\n"
"        WHERE tgisinternal IS NOT TRUE\n"
"            AND relnamespace IS DISTINCT FROM 'pg_toast'::regnamespace;\n";
// clang-format on

/* The functions replace the table, and drop with no more than a warning what they cannot carry
 * over, such as foreign keys. So the block compares the catalog before and after the calls, and
 * undoes them by failing. */
static const char *guarded(const DesignSql *sql, const char *table, const char *calls) {
    const char *body = region_printf(
        sql->region,
        " DECLARE source text := %s; before text[]; after text[]; lost text;\n"
        "BEGIN\n"
        "    LOOP\n"
        "%s"
        "        EXIT WHEN before IS NOT NULL;\n"
        "        before := after;\n"
        "%s"
        "    END LOOP;\n"
        "    SELECT string_agg(what, ', ') INTO lost FROM unnest(before) what WHERE what <> ALL "
        "(after);\n"
        "    IF lost IS NOT NULL THEN\n"
        "        RAISE 'a copy of %% would lose or change: %%', source, lost USING HINT =\n"
        "            'Nothing was changed. Remove these, run this again, and then restore them.';\n"
        "    END IF;\n"
        "END ",
        table, DESCRIBE, calls);
    return sql_do_block(sql->region, body);
}

static const char *rekey(const DesignSql *sql) {
    const TableDesign *design = sql->design;
    const char *table = sql_literal(sql->region, QUOTING_STANDARD, sql->table);
    const char *column = sql_literal(sql->region, QUOTING_STANDARD, design->key->items[0]);
    Text calls = {0};
    if (design->is_replicated_now) {
        text_printf(&calls, "        PERFORM undistribute_table(%s);\n", table);
    }
    text_printf(&calls, "        PERFORM %s_distributed_table(%s, distribution_column := %s",
                design->is_replicated_now ? "create" : "alter", table, column);
    if (design->joined_to) {
        const char *name = sql_table(sql->region, QUOTING_STANDARD, design->joined_to, "");
        const char *partner = sql_literal(sql->region, QUOTING_STANDARD, name);
        text_printf(&calls, ", colocate_with := %s", partner);
    }
    text_printf(&calls, ");\n");
    return guarded(sql, table, region_text(sql->region, &calls));
}

static const char *replicate(const DesignSql *sql) {
    const char *table = sql_literal(sql->region, QUOTING_STANDARD, sql->table);
    const char *calls = region_printf(sql->region,
                                      "        PERFORM undistribute_table(%s);\n"
                                      "        PERFORM create_reference_table(%s);\n",
                                      table, table);
    return guarded(sql, table, calls);
}

const SqlDialect dialect_citus = {
    .database = DATABASE_citus,
    .statements =
        {
            [STORE_BY_KEY] = {rekey,
                              "It rewrites the table under an exclusive lock, and is undone if "
                              "anything is lost, such as a foreign key. Every primary key and "
                              "unique constraint must contain the key, which cannot be updated. "
                              "Run ANALYZE afterwards."},
            [STORE_REPLICATED] = {replicate,
                                  "It rewrites the table twice, through the coordinator, and is "
                                  "undone if anything is lost, such as a foreign key. Every worker "
                                  "then stores and writes each row. Run ANALYZE afterwards."},
        },
    .has_one_key_column = true,
    .refuses_null_keys = true,
    .local_join_needs = "both tables in one co-location group (colocate_with)",
    .joins = {.gathers_subqueries = true}};
