/* GaussDB(DWS) 8.1 and later. */
#include "harness/advise/databases/dialect.h"

#include "datasets/sql/syntax.h"

static const char *rekey(const DesignSql *sql) {
    return region_printf(sql->region, "ALTER TABLE %s DISTRIBUTE BY HASH (%s);", sql->table,
                         sql->key);
}

static const char *replicate(const DesignSql *sql) {
    return region_printf(sql->region, "ALTER TABLE %s DISTRIBUTE BY REPLICATION;", sql->table);
}

static const char *scatter(const DesignSql *sql) {
    return region_printf(sql->region, "ALTER TABLE %s DISTRIBUTE BY ROUNDROBIN;", sql->table);
}

/* GaussDB parses hints with a separate lexer, which has these keywords. */
static void add_names(Region *region, Text *hint, const Strings *names, bool has_parentheses) {
    text_printf(hint, has_parentheses ? "(" : "");
    for (size_t i = 0; i < names->count; i++) {
        const char *name = sql_identifier(region, QUOTING_STANDARD, names->items[i]);
        bool is_keyword = word_list_contains(
            "blockname broadcast gather hashjoin indexonlyscan indexscan mergejoin multinode "
            "nestloop no no_expand no_gpc predpush redistribute rewrite_rule rows set skew "
            "tablescan use_cplan use_gplan",
            name);
        text_printf(hint, is_keyword ? "%s\"%s\"" : "%s%s", i ? " " : "", name);
    }
    text_printf(hint, has_parentheses ? ")" : "");
}

static const char *skew_hint(Region *region, const Strings *tables, const Strings *columns,
                             const char *values) {
    Text hint = {0};
    text_printf(&hint, "skew(");
    add_names(region, &hint, tables, tables->count > 1);
    text_printf(&hint, " ");
    add_names(region, &hint, columns, true);
    text_printf(&hint, values ? " (%s))" : ")", values);
    return region_text(region, &hint);
}

/* The hint grammar has no negative numbers, and in Oracle mode an empty string is NULL. */
static bool hint_takes(const char *value, bool is_number) {
    return *value && !(is_number && *value == '-') && !sql_breaks_comment(value);
}

const SqlDialect dialect_gaussdb = {
    .database = DATABASE_gaussdb,
    .joins_type_families = true,
    .joins = {.planner = {.broadcasts_by_cost = true, .broadcasts_not_in = true},
              .skew_hint = skew_hint,
              .hint_takes = hint_takes,
              .most_hinted = 10},
    .statements = {
        [STORE_BY_KEY] = {rekey, "It rewrites the table under an exclusive lock. Every primary key "
                                 "and unique constraint must contain the key, whose columns cannot "
                                 "be updated. Run ANALYZE afterwards."},
        [STORE_REPLICATED] = {replicate,
                              "It rewrites the table under an exclusive lock, and every datanode "
                              "then stores and writes each row. Run ANALYZE afterwards."},
        [STORE_WITHOUT_KEY] = {scatter, "It rewrites the table under an exclusive lock. The table "
                                        "can have no primary key or unique constraint. Run ANALYZE "
                                        "afterwards."},
    }};
