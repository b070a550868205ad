#include "harness/options/schema_options.h"

#include "kernels/base/numbers.h"
#include "mpi/relation/table.h"

void schema_request_add_options(SchemaRequest *request, Options *options) {
    const Option list[] = {
        {"table", "NAME", "the table's name in SQL (default: the file's); for several, NAME=PATH",
         OPTION_LIST, .target = &request->tables},
        {"join", "T.COLS=U.COLS", "choose the tables' keys together for this join; may be repeated",
         OPTION_LIST, .target = &request->joins},
        {"sql", "FILE", "the same for the joins in this file of SQL", OPTION_TEXT,
         .target = &request->sql_path},
        {"stored-by", "T=COLS", "a table's present key, or replicated or round-robin", OPTION_LIST,
         .target = &request->stored_by},
        {"columns", "T=COLS", "names for the columns of a table that has no header", OPTION_LIST,
         .target = &request->columns},
        {"replicate-limit", "N",
         "the most rows of a table that may be replicated\n(default: a tenth of the largest "
         "table's, up to 1M)",
         OPTION_COUNT, &request->replicate_limit, .max = MAX_ROWS},
    };
    options_add(options, TOPIC_TABLES, list, LENGTH(list));
    statistics_options_add(options, &request->statistics);
}

const char *schema_request_path(const SchemaRequest *request, const Options *options, size_t at) {
    const char *equals = strchr(request->tables.items[at], '=');
    bool may_have_path = !options->operand_count || schema_request_has_joins(request);
    return equals && may_have_path && !request->statistics.path ? equals + 1 : NULL;
}

void schema_request_claim_inputs(const SchemaRequest *request, const Options *options,
                                 Claims *claims) {
    claim_input(claims, request->sql_path);
    claim_input(claims, request->statistics.path);
    for (size_t i = 0; i < request->tables.count; i++) {
        claim_input(claims, schema_request_path(request, options, i));
    }
    for (int i = 0; i < options->operand_count && !request->statistics.path; i++) {
        claim_input(claims, options->operands[i]);
    }
}
