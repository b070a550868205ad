#include "datasets/statistics/export.h"

#include "datasets/values/vocabulary.h"
#include "kernels/base/memory.h"

#include <stdlib.h>

static const char GAUSSDB_DISTRIBUTION[] =
    "(SELECT CASE pclocatortype WHEN 'R' THEN 'REPLICATION'\n"
    "            WHEN 'N' THEN 'ROUNDROBIN'\n"
    "            WHEN 'H' THEN 'HASH (' || getdistributekey(c.oid) || ')' END\n"
    "         FROM pgxc_class WHERE pcrelid = c.oid)";

static const char *const distributions[DATABASES] = {
    [DATABASE_greenplum] = "pg_get_table_distributedby(c.oid)",
    [DATABASE_gaussdb] = GAUSSDB_DISTRIBUTION,
    [DATABASE_postgres] = "pg_get_partkeydef(c.oid)"};

/* Partitions are left out, as their parent has statistics of them all. Older servers give a parent
 * no count of rows. */
char *export_query(DatabaseId database) {
    return memory_printf(
        "COPY (\n"
        "    SELECT s.schemaname, s.tablename, s.attname, s.inherited, s.null_frac, s.avg_width,\n"
        "        s.n_distinct, s.most_common_vals, s.most_common_freqs, s.histogram_bounds,\n"
        "        a.attnum, format_type(a.atttypid, a.atttypmod) AS column_type,\n"
        "        greatest(c.reltuples, parts.reltuples) AS reltuples,\n"
        "        %s AS distributed_by\n"
        "    FROM pg_stats s\n"
        "    JOIN pg_namespace n ON n.nspname = s.schemaname\n"
        "    JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = s.tablename\n"
        "    JOIN pg_attribute a ON a.attrelid = c.oid AND a.attname = s.attname\n"
        "    LEFT JOIN (SELECT inhparent, sum(greatest(reltuples, 0)) AS reltuples\n"
        "               FROM pg_inherits JOIN pg_class ON pg_class.oid = inhrelid\n"
        "               GROUP BY inhparent) parts ON parts.inhparent = c.oid\n"
        "    WHERE c.relkind IN ('r', 'p', 'm') AND c.oid NOT IN (SELECT inhrelid FROM "
        "pg_inherits)\n"
        "        AND s.schemaname !~ '^(pg_|information_schema$)'\n"
        ") TO STDOUT WITH CSV HEADER;",
        distributions[database] ? distributions[database] : "NULL::text");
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
