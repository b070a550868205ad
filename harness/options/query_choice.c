#include "harness/options/query_choice.h"

#include "kernels/base/numbers.h"

#include <stdlib.h>

void query_choice_add_scale_option(QueryChoice *choice, Options *options) {
    enum { MOST_SCALE = 1000000 };
    choice->scale = -1;
    options_add(options, "",
                &(Option){"scale", "F", "multiplies the rows of a built-in query (default 1)",
                          OPTION_NUMBER, &choice->scale, .max = MOST_SCALE},
                1);
}

void query_choice_add_options(QueryChoice *choice, Request *request, Options *options) {
    query_choice_add_scale_option(choice, options);
    request_add_seed_option(request, options);
    request_add_strategy_options(request, options);
    sql_options_add(options, &choice->sql);
    options->operand_help = "Built-in queries: {}";
    options->operand_choices = builtin_query_names();
}

Status query_choice_resolve(QueryChoice *choice, Request *request, const Options *options,
                            Error *error) {
    int used = !choice->name && !choice->sql.path && options->operand_count > 0;
    choice->name = used ? options->operands[0] : choice->name;
    if (options->operand_count > used || (choice->name && choice->sql.path)) {
        return error_set(error, STATUS_BAD_INPUT,
                         "unexpected '%s': give one built-in query, or --sql",
                         options->operand_count > used ? options->operands[used] : choice->name);
    }
    if (sql_options_check(&choice->sql, error) != STATUS_OK) {
        return error->status;
    }
    if (choice->sql.path && choice->scale >= 0) {
        return error_set(error, STATUS_BAD_INPUT, "--scale is for built-in queries, not --sql");
    }
    if (!choice->sql.path && !choice->name) {
        return error_set(error, STATUS_BAD_INPUT,
                         "name a query, such as star, or give --sql; --help says how");
    }
    if (choice->name) {
        choice->builtin =
            builtin_query(options_choose("query", choice->name, builtin_query_names(), error));
    }
    if (choice->builtin && request->database.given.column_types.count) {
        error_set(error, STATUS_BAD_INPUT,
                  "--column-type is for --sql; a built-in query's integers are int8");
    }
    if (choice->builtin) {
        query_choice_data(choice, request->seed, &(BuiltinData){0}, error);
    }
    choice->sql.database = &request->database.choice;
    return request_resolve_strategies(request, error);
}

void query_choice_free(QueryChoice *choice) {
    sql_options_free(&choice->sql);
}

Status query_choice_data(const QueryChoice *choice, uint64_t seed, BuiltinData *data,
                         Error *error) {
    *data = builtin_data(choice->builtin, choice->scale < 0 ? 1 : choice->scale, seed);
    return choice->scale == 0 ? error_set(error, STATUS_BAD_INPUT, "--scale must be above 0")
                              : STATUS_OK;
}

char *query_choice_name(const QueryChoice *choice) {
    const char *path = choice->sql.path;
    return memory_printf("%s", !path                ? choice->name
                               : strrchr(path, '/') ? strrchr(path, '/') + 1
                                                    : path);
}

char *query_choice_benchmark_name(const QueryChoice *choice, const Request *request,
                                  const Strategy *strategy, uint32_t nodes, int threads) {
    Text subject = {0};
    char *name = query_choice_name(choice);
    text_printf(&subject, choice->scale >= 0 ? "%s/scale:%g" : "%s", name, choice->scale);
    for (size_t i = 0; i < choice->sql.stored_by.count; i++) {
        text_printf(&subject, "/stored:%s", choice->sql.stored_by.items[i]);
    }
    free(name);
    name = request_name_for(request, subject.data, "query", strategy, nodes, threads);
    free(subject.data);
    return name;
}
