#include "harness/options/sql_options.h"

#include "datasets/sql/load_sql.h"
#include "harness/host/host_memory.h"
#include "kernels/base/messages.h"
#include "kernels/base/numbers.h"

#include <omp.h>
#include <strings.h>

const char *const join_order_names[] = {"optimized", "written", NULL};

void sql_options_add(Options *options, SqlOptions *sql) {
    const Option list[] = {
        {"sql", "FILE", "one SELECT, over the tables that --table names", OPTION_TEXT,
         .target = &sql->path},
        {"table", "NAME=PATH", "a text or Parquet file, or a folder of them; may be repeated",
         OPTION_LIST, .target = &sql->tables},
        {"stored-by", "NAME=COLS",
         "where a table's rows start: by these columns, row-id (default),\nround-robin or "
         "replicated",
         OPTION_LIST, .target = &sql->stored_by},
        {"columns", "NAME=COLS", "names for the columns of a table that has no header", OPTION_LIST,
         .target = &sql->columns},
        {"table-option", "NAME.OPTION", "one of the options below for one table, as orders.null=NA",
         OPTION_LIST, .target = &sql->table_options},
        {"key-type", "TYPE",
         "whether doubtful spellings such as 007 are numbers: loose, strict or text", OPTION_CHOICE,
         &sql->key_type, .choices = key_type_names},
        {"join-order", "ORDER",
         "optimized, as DuckDB's optimiser chooses; or written.\nThe default is optimized, but "
         "written for ClickHouse",
         OPTION_TEXT, .target = &sql->given_join_order},
    };
    options_add(options, TOPIC_TABLES, list, LENGTH(list));
    file_flags_add_dialect(options, "", &sql->common);
}

/* What follows the table's name and the mark, or NULL if `given` is for another table. */
static const char *for_table(const char *given, const char *name, char mark) {
    size_t length = strlen(name);
    return strncasecmp(given, name, length) == 0 && given[length] == mark ? given + length + 1
                                                                          : NULL;
}

static const char *find_one(const Names *list, const char *option, const char *name, Error *error) {
    const char *found = NULL;
    for (size_t i = 0; i < list->count; i++) {
        const char *value = for_table(list->items[i], name, '=');
        if (value && (found || !*value)) {
            error_set(error, STATUS_BAD_INPUT, "--%s takes one value for %s", option, name);
        }
        found = value ? value : found;
    }
    return found;
}

static void read_file_options(const SqlOptions *sql, Region *region, TableRequest *table,
                              Error *error) {
    LIST(char *) words = {0};
    LIST_ADD_IN(region, &words, region_printf(region, "--table-option"));
    for (size_t i = 0; i < sql->table_options.count; i++) {
        const char *option = for_table(sql->table_options.items[i], table->name, '.');
        if (option) {
            LIST_ADD_IN(region, &words, region_printf(region, "--%s", option));
        }
    }
    LIST_ADD_IN(region, &words, NULL);
    Options *options = region_new(region, sizeof *options);
    options->region = region;
    FileFlags own = {0};
    file_flags_add_dialect(options, "", &own);
    options_parse(options, (int)words.count - 1, words.items, false, error);
    FileFlags flags = file_flags_merge(&own, &sql->common);
    file_flags_read(&flags, &table->options, error);
}

static void require_tables(const SqlOptions *sql, const Names *list, const char *option, char mark,
                           Error *error) {
    for (size_t i = 0; i < list->count; i++) {
        bool is_known = false;
        for (size_t t = 0; t < sql->resolved.count; t++) {
            is_known |= for_table(list->items[i], sql->resolved.items[t].name, mark) != NULL;
        }
        if (!is_known) {
            error_set(error, STATUS_BAD_INPUT,
                      "--%s must start with the NAME of a --table and '%c', which '%s' does not",
                      option, mark, list->items[i]);
        }
    }
}

static void read_tables(SqlOptions *sql, Region *region, Error *error) {
    for (size_t i = 0; i < sql->tables.count && error->status == STATUS_OK; i++) {
        const char *given = sql->tables.items[i];
        int length = (int)strcspn(given, "=");
        TableRequest table = {.name = region_printf(region, "%.*s", length, given)};
        if (!length || !given[length] || !given[length + 1] || !span_is_utf8(span_of(table.name))) {
            error_set(error, STATUS_BAD_INPUT, "--table takes NAME=PATH, not '%s'", given);
        }
        table.path = find_one(&sql->tables, "table", table.name, error);
        table.stored_by = find_one(&sql->stored_by, "stored-by", table.name, error);
        table.columns = find_one(&sql->columns, "columns", table.name, error);
        read_file_options(sql, region, &table, error);
        LIST_ADD_IN(region, &sql->resolved, table);
    }
    require_tables(sql, &sql->stored_by, "stored-by", '=', error);
    require_tables(sql, &sql->columns, "columns", '=', error);
    require_tables(sql, &sql->table_options, "table-option", '.', error);
}

Status sql_options_resolve(SqlOptions *sql, Region *region, Error *error) {
    if (!sql->path != !sql->tables.count) {
        return error_set(error, STATUS_BAD_INPUT, "--sql FILE and --table NAME=PATH go together");
    }
    if (sql->key_type == KEY_TYPE_NUMBER) {
        return error_set(
            error, STATUS_BAD_INPUT,
            "with --sql, --key-type is loose, strict or text; CAST a column to make it a number");
    }
    if (sql->given_join_order) {
        sql->join_order =
            (JoinOrder)parse_choice("--join-order", sql->given_join_order, join_order_names, error);
    }
    read_tables(sql, region, error);
    size_t piped = sql->path && strcmp(sql->path, "-") == 0;
    for (size_t i = 0; i < sql->resolved.count && error->status == STATUS_OK; i++) {
        piped += strcmp(sql->resolved.items[i].path, "-") == 0;
    }
    return piped > 1
               ? error_set(error, STATUS_BAD_INPUT, "only one file can come from standard input")
               : error->status;
}

JoinOrder sql_options_join_order(const SqlOptions *sql, const DatabaseChoice *database) {
    bool is_written = database_is_named(database) && databases[database->id]->joins_as_written;
    return is_written && !sql->given_join_order ? JOIN_ORDER_WRITTEN : sql->join_order;
}

Status sql_options_load(const Cluster *cluster, const SqlOptions *sql,
                        const DatabaseChoice *database, uint32_t predicted_nodes,
                        LoadedQuery *loaded, Error *error) {
    const SqlRequest request = {.path = sql->path,
                                .tables = sql->resolved.items,
                                .table_count = sql->resolved.count,
                                .key_type = sql->key_type,
                                .threads = omp_get_max_threads(),
                                .memory_bytes = host_memory_share(cluster),
                                /* The host's other ranks hold no rows until then. */
                                .answer_bytes = host_memory_available("") / 10 * 9,
                                .database = database,
                                .join_order = sql_options_join_order(sql, database),
                                .predicts = predicted_nodes > 0};
    progress("reading the tables");
    sql_load(cluster, &request, predicted_nodes ? predicted_nodes : (uint32_t)cluster->size, loaded,
             error);
    return error->status;
}
