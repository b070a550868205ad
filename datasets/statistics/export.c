/* The query that exports a database's statistics, and what it adds to pg_stats. */
#include "datasets/statistics/catalog.h"

#include "datasets/values/vocabulary.h"
#include "kernels/base/memory.h"

#include <stdlib.h>

static const char GAUSSDB_DISTRIBUTION[] =
    "(SELECT CASE pclocatortype WHEN 'R' THEN 'REPLICATION'\n"
    "            WHEN 'N' THEN 'ROUNDROBIN'\n"
    "            WHEN 'H' THEN 'HASH (' || getdistributekey(c.oid) || ')'\n"
    "            ELSE 'RANGE OR LIST' END\n"
    "         FROM pgxc_class WHERE pcrelid = c.oid)";

static const char POSTGRES_DISTRIBUTION[] =
    "coalesce(pg_get_partkeydef(c.oid),\n"
    "            CASE WHEN size.tables > 1 THEN 'INHERITANCE' ELSE 'NONE' END)";

/* NULL for the databases that have no pg_stats of their tables. */
static const char *const distributions[DATABASES] = {[NO_DATABASE] = "NULL::text",
                                                     [DATABASE_greenplum] =
                                                         "pg_get_table_distributedby(c.oid)",
                                                     [DATABASE_gaussdb] = GAUSSDB_DISTRIBUTION,
                                                     [DATABASE_postgres] = POSTGRES_DISTRIBUTION};

/* Partitions and children are left out, as the root's inherited statistics cover them all. Its size
 * is the sum over its tree. A parent without storage may repeat its partitions' count, and ANALYZE
 * of a parent does not count its children. A table without statistics gets one row, with no column.
 */
// clang-format off
static const char QUERY[] =
"COPY (\n"
"    WITH RECURSIVE tree(root, member) AS (\n"
"        SELECT oid, oid FROM pg_class\n"
"        WHERE relkind IN ('r', 'p', 'm') AND oid NOT IN (SELECT inhrelid FROM pg_inherits)\n"
"        UNION SELECT root, inhrelid FROM tree JOIN pg_inherits ON inhparent = member\n"
"    ), size AS (\n"
"        SELECT root, count(*) AS tables, sum(CASE\n"
"            WHEN relhassubclass AND pg_relation_size(member) = 0 THEN 0\n"
"            WHEN reltuples > 0 THEN reltuples::float8\n"
"            ELSE pg_stat_get_live_tuples(member) END) AS tuples\n"
"        FROM tree JOIN pg_class ON pg_class.oid = member GROUP BY root)\n"
"    SELECT n.nspname AS schemaname, c.relname AS tablename, s.attname, s.inherited, s.null_frac,\n"
"        s.avg_width, s.n_distinct, s.most_common_vals, s.most_common_freqs, s.histogram_bounds,\n"
"        a.attnum, format_type(a.atttypid, a.atttypmod) AS column_type,\n"
"        coalesce(nullif(size.tuples, 0), c.reltuples) AS reltuples,\n"
"        %s AS distributed_by\n"
"    FROM size JOIN pg_class c ON c.oid = size.root\n"
"    JOIN pg_namespace n ON n.oid = c.relnamespace\n"
"    LEFT JOIN pg_stats s ON s.schemaname = n.nspname AND s.tablename = c.relname\n"
"        AND (s.inherited = (size.tables > 1) OR %s)\n"
"    LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND a.attname = s.attname\n"
"    WHERE n.nspname !~ '^(pg_|information_schema$)'\n"
") TO STDOUT WITH CSV HEADER;";
// clang-format on

/* Greenplum 6 may not mark the statistics of a partitioned table as inherited. */
char *export_query(DatabaseId database, Error *error) {
    if (distributions[database]) {
        return memory_printf(QUERY, distributions[database],
                             database == DATABASE_postgres ? "false"
                                                           : "pg_relation_size(c.oid) = 0");
    }
    error_set(error, STATUS_BAD_INPUT,
              "%s has no pg_stats of its distributed tables, so there is no --stats-query for it; "
              "export the rows, or SELECT KEY, count(*) AS n ... GROUP BY KEY for --count-column n",
              databases[database]->title);
    return NULL;
}

/* A column may be followed by its operator class. */
static char *quoted_columns(Span list) {
    Text rule = {0};
    bool is_inside = false, is_past_name = false, is_at_start = true;
    text_printf(&rule, "\"");
    for (const char *at = list.data; at < list.data + list.length; at++) {
        bool is_doubled = is_inside && at[0] == '"' && at[1] == '"';
        if (*at == '"' && !is_doubled) {
            is_inside = !is_inside;
        } else if (*at == ',' && !is_inside) {
            text_printf(&rule, "\",\"");
            is_past_name = false;
            is_at_start = true;
        } else if (*at == ' ' && !is_inside) {
            is_past_name = !is_at_start;
        } else if (!is_past_name) {
            text_add(&rule, at, 1 + is_doubled);
            is_at_start = false;
        }
        at += is_doubled;
    }
    text_printf(&rule, "\"");
    return rule.data;
}

char *export_storage_rule(Span clause) {
    const char *open = memchr(clause.data, '(', clause.length);
    const char *close = memrchr(clause.data, ')', clause.length);
    if (open && close > open) {
        Span kind = span_trimmed((Span){clause.data, (size_t)(open - clause.data)});
        return span_matches_any(kind, "distributed by|*hash")
                   ? quoted_columns((Span){open + 1, (size_t)(close - open - 1)})
                   : NULL;
    }
    return span_matches_any(clause, "*replicated|*replication") ? memory_printf("replicated")
           : span_matches_any(clause, "*randomly|*roundrobin")  ? memory_printf("round-robin")
                                                                : NULL;
}
