/* The part of request.h that checks which query is meant. */
#include "harness/options/request/parts.h"

Status request_resolve_query(Request *request, const Options *options, Error *error) {
    QueryChoice *choice = &request->query;
    int used = !choice->name && !choice->sql.path && options->operand_count > 0;
    choice->name = used ? options->operands[0] : choice->name;
    if (options->operand_count > used || (choice->name && choice->sql.path)) {
        return error_set(error, STATUS_BAD_INPUT,
                         "unexpected '%s': give one built-in query, or --sql",
                         options->operand_count > used ? options->operands[used] : choice->name);
    }
    if (sql_options_resolve(&choice->sql, &request->region, error) != STATUS_OK) {
        return error->status;
    }
    if (choice->sql.path && (choice->scale >= 0 || request->given.style >= 0)) {
        return error_set(error, STATUS_BAD_INPUT, "--%s is for built-in queries, not --sql",
                         choice->scale >= 0 ? "scale" : "keys");
    }
    if (!choice->sql.path && !choice->name) {
        return error_set(error, STATUS_BAD_INPUT,
                         "name a query, such as star, or give --sql; --help says how");
    }
    if (choice->name) {
        choice->builtin =
            builtin_query(parse_choice("query", choice->name, builtin_query_names(), error));
    }
    if (choice->builtin && request->database.column_types.count) {
        error_set(error, STATUS_BAD_INPUT,
                  "--column-type is for --sql; a built-in query's integers are int8");
    }
    if (choice->builtin) {
        request_builtin_data(request, &(BuiltinData){0}, error);
    }
    return error->status;
}

Status request_builtin_data(const Request *request, BuiltinData *data, Error *error) {
    const QueryChoice *choice = &request->query;
    *data = builtin_data(choice->builtin, choice->scale < 0 ? 1 : choice->scale, request->seed);
    data->is_sparse = request->given.style == KEYS_SPARSE;
    if (request->given.style > KEYS_DENSE) {
        return error_set(error, STATUS_BAD_INPUT, "a built-in query's --keys are dense or sparse");
    }
    return choice->scale == 0 ? error_set(error, STATUS_BAD_INPUT, "--scale must be above 0")
                              : STATUS_OK;
}
