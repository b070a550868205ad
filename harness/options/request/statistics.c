/* The part of request.h that takes a join's tables from a database's statistics. */
#include "datasets/statistics/catalog.h"
#include "harness/options/request/parts.h"

Status request_check_statistics(const Request *request, Error *error) {
    const FileSide *sides = request->files;
    if (!request->statistics.path) {
        return request->statistics.rows.count
                   ? error_set(
                         error, STATUS_BAD_INPUT,
                         "--rows goes with --stats; a workload takes --left-rows and --right-rows")
                   : error->status;
    }
    for (Side side = LEFT; side < SIDES; side++) {
        if (!sides[side].path || !sides[side].key) {
            error_set(error, STATUS_BAD_INPUT,
                      "with --stats, name the join: --left TABLE --left-key COLS --right TABLE "
                      "--right-key COLS");
        }
        FileFlags flags = file_flags_merge(&request->given.sides[side], &request->given.common);
        if (flags.count_column || flags.node_column) {
            error_set(
                error, STATUS_BAD_INPUT,
                "--count-column and --node-column need the rows, which statistics do not have");
        }
    }
    return error->status;
}

/* Unless the user has said how a table is stored, the export may. */
static FileSide side_of(const Request *request, const Catalog *catalog, Side side) {
    FileSide given = request->files[side];
    size_t at = named_tables_find(&catalog->names, span_of(given.path), &(Error){0});
    const char *rule = at < catalog->tables.count ? catalog->tables.items[at].stored_by : NULL;
    if (rule && !request->given.stored_by[side] && !request->given.stored_by[SIDES]) {
        int chosen = parse_choice("", rule, storage_names, &(Error){0});
        Error unknown = {0};
        if (chosen < 0) {
            named_table_columns(&catalog->names.items[at], rule, (size_t[MAX_KEY_PARTS]){0},
                                MAX_KEY_PARTS, &unknown);
        }
        given.storage = chosen >= 0      ? (Storage)chosen
                        : unknown.status ? given.storage
                                         : STORED_BY_COLUMN;
        given.stored_by = rule;
    }
    return given;
}

Status request_load_statistics(const Request *request, const Cluster *cluster,
                               const LoadRules *rules, Dataset *dataset, Error *error) {
    const char *path = request->statistics.path;
    Catalog catalog;
    if (catalog_read(&catalog, path, source_name(path), &request->files[LEFT].options, error) ==
            STATUS_OK &&
        statistics_options_apply(&request->statistics, &catalog, error) == STATUS_OK) {
        FileSide sides[SIDES] = {side_of(request, &catalog, LEFT),
                                 side_of(request, &catalog, RIGHT)};
        if (sides[LEFT].storage == STORED_REPLICATED && sides[RIGHT].storage == STORED_REPLICATED) {
            error_set(error, STATUS_BAD_INPUT,
                      "both tables are replicated, so there is nothing to distribute");
        } else {
            load_statistics(cluster, &catalog, sides, rules, dataset, error);
        }
    }
    catalog_free(&catalog);
    return error->status;
}
