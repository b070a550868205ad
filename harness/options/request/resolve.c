/* The part of request.h that checks the options, and fills in the request. */
#include "datasets/read/table_file.h"
#include "harness/host/whole_file.h"
#include "harness/options/request/parts.h"
#include "kernels/base/messages.h"
#include "kernels/base/numbers.h"

#include <inttypes.h>
#include <string.h>

const char *const storage_names[] = {"row-id",     "join-key", "round-robin",
                                     "replicated", "in-order", NULL};

static Status resolve_widths(Request *request, Error *error) {
    const uint64_t *given = request->given.widths;
    for (Side side = LEFT; side <= SIDES; side++) {
        if (given[side] % sizeof(uint64_t)) {
            return error_set(error, STATUS_BAD_INPUT, "--%s must be a multiple of 8, not %" PRIu64,
                             width_options[side], given[side]);
        }
    }
    for (Side side = LEFT; side < SIDES; side++) {
        uint64_t width = max_u64(given[side] ? given[side] : given[SIDES], sizeof(Row));
        request->workload.payload_bytes[side] = (uint32_t)(width - sizeof(Row));
    }
    return STATUS_OK;
}

static Status resolve_workload(Request *request, const char *name, Error *error) {
    int chosen = parse_choice("workload", name, workload_names(KNOBS), error);
    if (chosen < 0) {
        return error->status;
    }
    if (request->given.common.carry || request->given.sides[LEFT].carry ||
        request->given.sides[RIGHT].carry) {
        return error_set(error, STATUS_BAD_INPUT, "--carry is for files; a workload takes --width");
    }
    if (request->database.column_types.count) {
        return error_set(error, STATUS_BAD_INPUT,
                         "--column-type is for files; a workload's keys are int8");
    }
    Workload *workload = &request->workload;
    *workload = workloads[chosen];
    workload->style = request->given.style >= 0 ? (KeyStyle)request->given.style : workload->style;
    for (Side side = LEFT; side < SIDES; side++) {
        workload->rows[side] = request->given.rows[side] == NOT_GIVEN ? workload->rows[side]
                                                                      : request->given.rows[side];
    }
    request->storages[LEFT] = workload->left_storage;
    if (request->given.hot_count) {
        request->given.knobs[KNOB_HOT_COUNT] = (double)request->given.hot_count;
    }
    return resolve_widths(request, error) == STATUS_OK
               ? workload_tune(workload, request->given.knobs, error)
               : error->status;
}

const char *request_shaping_option(const Request *request) {
    for (Side side = LEFT; side <= SIDES; side++) {
        if (request->given.widths[side]) {
            return width_options[side];
        }
    }
    for (Knob knob = 0; knob < KNOBS; knob++) {
        if (request->given.knobs[knob] >= 0) {
            return knob_names[knob];
        }
    }
    return request->given.hot_count    ? knob_names[KNOB_HOT_COUNT]
           : request->given.style >= 0 ? "keys"
                                       : NULL;
}

/* The query that lists a table's most frequent keys. */
static const char *frequent_keys_query(Region *region, const FileSide *file) {
    const char *table = region_keep(region, table_file_table_name(file->path));
    Strings columns = csv_split(file->key);
    const char *key = "";
    for (size_t i = 0; i < columns.count; i++) {
        key =
            region_printf(region, "%s%s%s", key, i ? ", " : "", sql_name(region, columns.items[i]));
    }
    strings_free(&columns);
    return region_printf(region, FREQUENT_KEYS_QUERY("%1$s", "%2$s"), key, sql_name(region, table));
}

static Status resolve_table_rows(Request *request, Side side, Error *error) {
    FileSide *file = &request->files[side];
    const char *name = side_name(side);
    file->table_rows = request->given.rows[side];
    if (!request->given.nodes || request->statistics.path) {
        return error_set(error, STATUS_BAD_INPUT,
                         "--%s-rows is for workloads, and for a histogram in 'predict'", name);
    }
    if (!file->count_column) {
        return error_set(error, STATUS_BAD_INPUT,
                         "--%s-rows goes with a list of the most frequent keys; export it with %s, "
                         "and add --%s-count-column n",
                         name, frequent_keys_query(&request->region, file), name);
    }
    if (!file->table_rows || file->node_column) {
        return error_set(error, STATUS_BAD_INPUT,
                         "--%s-rows must be at least 1, and cannot go with --node-column", name);
    }
    return STATUS_OK;
}

static Status resolve_file(Request *request, Side side, Error *error) {
    FileSide *file = &request->files[side];
    if (!file->path || !file->key) {
        return error_set(error, STATUS_BAD_INPUT, "a join on files needs --%s%s", side_name(side),
                         file->path ? "-key COLS" : " FILE");
    }
    if (request_shaping_option(request)) {
        return error_set(error, STATUS_BAD_INPUT, "--%s is for workloads, not files",
                         request_shaping_option(request));
    }
    if (request->files[other_side(side)].path && strcmp(file->path, "-") == 0 &&
        strcmp(request->files[other_side(side)].path, "-") == 0) {
        return error_set(error, STATUS_BAD_INPUT, "only one table can come from standard input");
    }
    FileFlags flags = file_flags_merge(&request->given.sides[side], &request->given.common);
    file->any_null_matters = request->given.type == JOIN_NOT_IN;
    file->count_column = flags.count_column;
    file->node_column = flags.node_column;
    file->carry = flags.carry;
    if (request->given.rows[side] != NOT_GIVEN &&
        resolve_table_rows(request, side, error) != STATUS_OK) {
        return error->status;
    }
    return file_flags_read(&flags, &file->options, error);
}

static Status resolve_storage(Request *request, Side side, Error *error) {
    FileSide *file = &request->files[side];
    const char *rule = request->given.stored_by[request->given.stored_by[side] ? side : SIDES];
    if (rule && file->node_column) {
        return error_set(error, STATUS_BAD_INPUT,
                         "--stored-by and --node-column both say where the %s rows are; give one",
                         side_name(side));
    }
    if (rule) {
        /* For a file, a word that names no rule names columns. */
        int chosen = parse_choice("--stored-by", rule, storage_names,
                                  request->on_files ? &(Error){0} : error);
        request->storages[side] = chosen < 0 ? STORED_BY_COLUMN : (Storage)chosen;
        file->stored_by = chosen < 0 ? rule : NULL;
    }
    file->storage = request->storages[side] =
        file->node_column ? STORED_BY_COLUMN : request->storages[side];
    if (request->storages[LEFT] == STORED_REPLICATED &&
        request->storages[RIGHT] == STORED_REPLICATED) {
        error_set(error, STATUS_BAD_INPUT,
                  "with both tables replicated there is nothing to distribute; use "
                  "--left-stored-by or --right-stored-by");
    }
    return error->status;
}

static Status resolve_join(Request *request, const Options *options, Error *error) {
    if (request_check_statistics(request, error) != STATUS_OK) {
        return error->status;
    }
    const FileSide *files = request->files;
    request->on_files =
        files[LEFT].path || files[RIGHT].path || files[LEFT].key || files[RIGHT].key;
    if (options->operand_count > !request->on_files) {
        return error_set(error, STATUS_BAD_INPUT,
                         "unexpected '%s': give one workload, or --left and --right",
                         options->operands[options->operand_count - 1]);
    }
    if (!request->on_files && options->operand_count == 0) {
        return error_set(error, STATUS_BAD_INPUT,
                         "name a workload, such as zipf, or give files; --help says how");
    }
    if (!request->on_files) {
        resolve_workload(request, options->operands[0], error);
    }
    for (Side side = LEFT; side < SIDES && error->status == STATUS_OK; side++) {
        if (!request->on_files || resolve_file(request, side, error) == STATUS_OK) {
            resolve_storage(request, side, error);
        }
    }
    request->type =
        request->given.type >= 0 ? (JoinType)request->given.type : request->workload.type;
    return error->status;
}

Status request_resolve(Request *request, const Options *options, Error *error) {
    request->schedule.transport = transport_chosen(request->given.exchange);
    request->local_join = registry_local_join(plugins_registry(), request->given.local_join);
    if (request->local_join && (request->is_query || request->given.nodes)) {
        warn_once("queries and predictions use the hash join, and not %s",
                  request->local_join->name);
        request->local_join = NULL;
    }
    if (request->schedule.transport >= TRANSPORTS && request->given.nodes) {
        warn_once("a plug-in's exchange is priced as alltoallv; for its own speed, calibrate with "
                  "it and give --machine");
    }
    if ((request->is_query ? request_resolve_query : resolve_join)(request, options, error) ==
            STATUS_OK &&
        request_resolve_strategies(request, error) == STATUS_OK) {
        database_options_resolve(&request->database, &request->region, error);
    }
    return error->status;
}

void request_claim_inputs(const Request *request, Claims *claims) {
    claim_input(claims, request->target.path);
    claim_input(claims, request->statistics.path);
    for (Side side = LEFT; side < SIDES && !request->statistics.path; side++) {
        claim_input(claims, request->files[side].path);
    }
    const SqlOptions *sql = &request->query.sql;
    claim_input(claims, sql->path);
    for (size_t i = 0; i < sql->resolved.count; i++) {
        claim_input(claims, sql->resolved.items[i].path);
    }
}

bool request_reads_stream(const Request *request) {
    const SqlOptions *sql = &request->query.sql;
    bool reads = sql->path && whole_file_is_stream(sql->path);
    for (size_t i = 0; i < sql->resolved.count; i++) {
        reads |= whole_file_is_stream(sql->resolved.items[i].path);
    }
    for (Side side = LEFT; side < SIDES && request->on_files; side++) {
        reads |= whole_file_is_stream(request->files[side].path);
    }
    return reads;
}
