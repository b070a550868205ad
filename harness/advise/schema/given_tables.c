#include "harness/advise/schema/given_tables.h"

#include "kernels/base/format.h"
#include "kernels/base/messages.h"

#include <stdlib.h>

const char *inspect_table_path(const InspectRequest *request, size_t at) {
    const char *equals = strchr(request->tables.items[at], '=');
    bool may_have_path = !request->operand_count || inspect_has_joins(request);
    return equals && may_have_path && !request->statistics.path ? equals + 1 : NULL;
}

/* Unless columns are resolved here, a file's faults are left for its inspection to name. */
static void add_file(GivenTables *tables, const char *name, const char *path, Error *error) {
    Region *region = &tables->region;
    GivenTable table = {name ? name : region_keep(region, table_file_table_name(path)), path,
                        region_keep(region, source_make_rereadable(path, error)),
                        .is_chosen = true};
    NamedTable names = {"", .name = table.name};
    TableFile file = {0};
    if (error->status == STATUS_OK &&
        table_file_open(&file, table.copy, source_name(path), &tables->request.file_options,
                        &(Strings){0}, tables->are_resolved ? error : &(Error){0}) == STATUS_OK) {
        table.has_header = file.has_header;
        strings_add_all(&names.columns, &file.columns);
    }
    table_file_close(&file);
    LIST_ADD_IN(region, tables, table);
    LIST_ADD_IN(region, &tables->names, names);
}

static void add_files(GivenTables *tables, Error *error) {
    const InspectRequest *request = &tables->request;
    const char *only_name = NULL;
    for (size_t i = 0; i < request->tables.count && error->status == STATUS_OK; i++) {
        const char *text = request->tables.items[i], *path = inspect_table_path(request, i);
        if (path) {
            add_file(tables, region_printf(&tables->region, "%.*s", (int)(path - text - 1), text),
                     path, error);
        } else if (request->operand_count != 1 || (only_name && strcmp(only_name, text) != 0)) {
            error_set(error, STATUS_BAD_INPUT,
                      "--table names one table; give its parts as one folder, or several tables "
                      "as --table NAME=PATH");
        } else {
            only_name = text;
        }
    }
    for (int i = 0; i < request->operand_count && error->status == STATUS_OK; i++) {
        add_file(tables, only_name, request->operands[i], error);
    }
}

static void drop_files(GivenTables *tables) {
    for (size_t i = 0; i < tables->count; i++) {
        strings_free(&tables->names.items[i].columns);
    }
    tables->count = 0;
}

static Status add_statistics(GivenTables *tables, const char *path, const char *name,
                             Error *error) {
    Catalog *catalog = &tables->catalog;
    const InspectRequest *request = &tables->request;
    if (request->period_column || request->predicates.count || request->flags.node_column ||
        request->flags.count_column || request->columns.count) {
        return error_set(error, STATUS_BAD_INPUT,
                         "--subpartition-by, --where, --node-column, --count-column and --columns "
                         "need the rows, which statistics do not have");
    }
    if (catalog_read(catalog, path, name, &request->file_options, error) != STATUS_OK ||
        statistics_options_apply(&request->statistics, catalog, error) != STATUS_OK) {
        return error->status;
    }
    tables->names = catalog->names;
    tables->are_resolved = true;
    for (const TableStatistics *at = catalog->tables.items;
         at < catalog->tables.items + catalog->tables.count; at++) {
        LIST_ADD_IN(
            &tables->region, tables,
            {region_keep(&tables->region, catalog_table_name(catalog, at)), .statistics = at});
    }
    return STATUS_OK;
}

static void recognise_statistics(GivenTables *tables, Error *error) {
    for (size_t i = 0; i < tables->count; i++) {
        GivenTable file = tables->items[i];
        if (!catalog_has_header(&tables->names.items[i].columns)) {
            continue;
        }
        warn_once("%s is an export of pg_stats, so it is %s", source_name(file.path),
                  tables->count == 1 ? "read as --stats reads one"
                                     : "left out; --stats takes it in place of the other files");
        tables->items[i].is_chosen = false;
        if (tables->count == 1) {
            drop_files(tables);
            add_statistics(tables, file.copy, source_name(file.path), error);
            return;
        }
    }
    if (tables->request.statistics.rows.count) {
        error_set(error, STATUS_BAD_INPUT, "--rows goes with --stats; a file's rows are counted");
    }
}

static void choose_named(GivenTables *tables, const char *name, Error *error) {
    size_t at = named_tables_find(&tables->names, span_of(name), error);
    if (at < tables->count) {
        tables->items[at].is_chosen = true;
        table_statistics_need_rows(tables->items[at].statistics, error);
    }
}

static void warn_of_unanalysed(const GivenTables *tables) {
    enum { MOST_NAMED = 10 };
    Text names = {0};
    size_t count = 0;
    for (const GivenTable *table = tables->items; table < tables->items + tables->count; table++) {
        if (!table->statistics->columns.count && count++ < MOST_NAMED) {
            text_printf(&names, "%s%s", names.data ? ", " : "",
                        span_shown(span_of(table->name), 64).text);
        }
    }
    if (count) {
        warn_once("%s table(s) without statistics are left out: %s%s. Unless they are empty, run "
                  "ANALYZE on them, which autovacuum never does for a partitioned table",
                  format_count(count).text, names.data, count > MOST_NAMED ? " and more" : "");
    }
    free(names.data);
}

/* Chooses every table that has statistics and a size, and one of the --key keys if any are given.
 */
static void choose_rest(GivenTables *tables, Error *error) {
    const GivenTable *unsized = NULL;
    size_t chosen = 0, left_out = 0;
    for (GivenTable *table = tables->items; table < tables->items + tables->count; table++) {
        bool is_wanted = table->statistics->columns.count &&
                         (!tables->request.keys.count || table->has_named_key);
        table->is_chosen = is_wanted && table->statistics->has_rows;
        chosen += table->is_chosen;
        left_out += is_wanted && !table->is_chosen;
        unsized = !unsized && is_wanted && !table->is_chosen ? table : unsized;
    }
    if (!chosen) {
        table_statistics_need_rows((unsized ? unsized : tables->items)->statistics, error);
        return;
    }
    warn_of_unanalysed(tables);
    if (unsized) {
        warn_once("%s table(s) of unknown size are left out, such as %s; --rows TABLE=N gives one",
                  format_count(left_out).text, span_shown(span_of(unsized->name), 64).text);
    }
}

static void choose_statistics(GivenTables *tables, Error *error) {
    const InspectRequest *request = &tables->request;
    int operands = request->statistics.path ? request->operand_count : 0;
    for (int i = 0; i < operands; i++) {
        choose_named(tables, request->operands[i], error);
    }
    for (size_t i = 0; i < request->tables.count; i++) {
        choose_named(tables, request->tables.items[i], error);
    }
    if (!operands && !request->tables.count && !inspect_has_joins(request)) {
        choose_rest(tables, error);
    }
}

Status given_tables_open(GivenTables *tables, const InspectRequest *request, Error *error) {
    *tables = (GivenTables){.request = *request,
                            .names.source = "the files given",
                            .are_resolved = inspect_has_joins(request) ||
                                            request->stored_by.count || request->columns.count};
    const char *path = request->statistics.path;
    if (path) {
        add_statistics(tables, path, source_name(path), error);
    } else {
        add_files(tables, error);
        recognise_statistics(tables, error);
    }
    if (error->status == STATUS_OK && tables->are_resolved &&
        given_tables_resolve_keys(tables, error) == STATUS_OK && tables->catalog.tables.count) {
        choose_statistics(tables, error);
    }
    return error->status;
}

void given_tables_close(GivenTables *tables) {
    if (!tables->catalog.tables.count) {
        drop_files(tables);
    }
    catalog_free(&tables->catalog);
    region_free(&tables->region);
}
