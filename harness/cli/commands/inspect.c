#include "harness/advise/inspect.h"
#include "datasets/statistics/catalog.h"
#include "harness/cli/commands.h"
#include "harness/host/host_memory.h"
#include "harness/host/pinning.h"
#include "harness/report/report.h"
#include "harness/results/file_kinds.h"
#include "kernels/base/numbers.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char USAGE[] =
    "Usage: skewbench inspect FILE... --nodes N [options]\n"
    "       skewbench inspect --stats FILE [TABLE...] --nodes N [options]\n\n"
    "Shows how each table would lie on N nodes by each candidate key, and advises on the key.\n"
    "With --join or --sql, it chooses the keys of all the joined tables together.\n"
    "A FILE may be a folder of parts, or - for standard input.\n";

typedef struct {
    InspectRequest request;
    const char *json_path;
    Claims claims;
    bool fails_on_skew, prints_query;
    uint64_t threads;
} InspectCommand;

static void add_table_options(InspectRequest *request, Options *options) {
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

static void add_options(InspectCommand *command, Options *options) {
    InspectRequest *request = &command->request;
    const Option list[] = {
        {"nodes", "N", "the datanodes (segments)", OPTION_COUNT, &request->nodes, 1,
         .max = MAX_NODES},
        {"key", "COLS",
         "a candidate key; may be repeated, the present one first\n(default: every column)",
         OPTION_LIST, .target = &request->keys},
        {"used-by", "COLS", "columns that joins and predicates use; even ones rank first",
         OPTION_LIST, .target = &request->used_by},
        {"partitions", "N", "rows hash to this many partitions, which are dealt to the nodes",
         OPTION_COUNT, &request->partitions, 1, .max = 16 * MIB},
        {"subpartition-by", "COL", "the date column of second-level partitions", OPTION_TEXT,
         .target = &request->period_column},
        {"keep", "N", "how many of the newest of those are kept", OPTION_COUNT, &request->keep, 1,
         .max = UINT32_MAX},
        {"where", "COL=VALUE", "show what this predicate scans; may be repeated", OPTION_LIST,
         .target = &request->predicates},
        {"fail-on-skew", NULL, "exit with 1 if a table needs a new key", OPTION_FLAG,
         .target = &command->fails_on_skew},
        {"json", "FILE", "write the figures; with - they are all that is printed", OPTION_TEXT,
         .target = &command->json_path},
        FORCE_OPTION(&command->claims),
        {"memory-limit", "SIZE",
         "for counting values; past it distinct counts are estimates\n(default: half of what is "
         "free)",
         OPTION_COUNT, &request->memory, 1, .max = INT64_MAX},
        {"key-type", "TYPE",
         "text: do not take 7 and 7.0 as one value; loose: take 007 and 7 as one", OPTION_CHOICE,
         &request->key_type, .choices = key_type_names},
        {"threads", "N", "threads that read and count (default: all cores)", OPTION_COUNT,
         &command->threads, 1, .max = MAX_THREADS},
        {"stats-query", NULL, "print the SQL that exports the statistics of --database",
         OPTION_FLAG, .target = &command->prints_query},
    };
    options_add(options, TOPIC_COMMON, list, LENGTH(list));
    add_table_options(request, options);
    database_options_add(options, &request->database);
    file_flags_add(options, "", &request->flags);
}

static void claim_inputs(const InspectRequest *request, Claims *claims) {
    claim_input(claims, request->sql_path);
    claim_input(claims, request->statistics.path);
    for (size_t i = 0; i < request->tables.count; i++) {
        claim_input(claims, inspect_table_path(request, i));
    }
    for (int i = 0; i < request->operand_count && !request->statistics.path; i++) {
        claim_input(claims, request->operands[i]);
    }
}

static Status check(InspectCommand *command, const Options *options, Error *error) {
    InspectRequest *request = &command->request;
    request->operands = options->operands;
    request->operand_count = options->operand_count;
    if (!(options->operand_count || request->tables.count || request->statistics.path) ||
        !request->nodes) {
        return error_set(error, STATUS_BAD_INPUT, "inspect needs a file and --nodes N");
    }
    if (inspect_has_joins(request) && (request->period_column || request->predicates.count)) {
        return error_set(
            error, STATUS_BAD_INPUT,
            "--subpartition-by and --where are for a table by itself, without --join or --sql");
    }
    if (request->keep && !request->period_column) {
        return error_set(error, STATUS_BAD_INPUT, "--keep needs --subpartition-by COL");
    }
    for (size_t i = 0; i < request->predicates.count; i++) {
        const char *text = request->predicates.items[i];
        if (text[strcspn(text, "=<>!")] != '=') {
            return error_set(error, STATUS_BAD_INPUT,
                             "--where takes COL=VALUE and no other comparison, not '%s'", text);
        }
    }
    claim_inputs(request, &command->claims);
    if (claim_output(&command->claims, command->json_path, &kind_inspection, error) != STATUS_OK) {
        return error->status;
    }
    file_flags_read(&request->flags, &request->file_options, error);
    request->file_options.memory = host_memory_available("") / 2;
    request->memory = request->memory ? request->memory : request->file_options.memory;
    return error->status;
}

static void run(const InspectCommand *command, Error *error) {
    bool prints = !command->json_path || strcmp(command->json_path, "-") != 0;
    InspectResult result = {0};
    if (command->threads) {
        omp_set_num_threads((int)command->threads);
    }
    inspect_tables(&command->request, prints ? print_table_findings : NULL, &result, error);
    if (error->status == STATUS_OK && prints && result.tables.count) {
        print_inspection(&result, command->request.database.choice.id != NO_DATABASE);
    }
    if (error->status == STATUS_OK && command->json_path) {
        schema_write(&inspect_result_schema, &result, command->json_path, error);
    }
    if (command->fails_on_skew && result.tables.count && result.tables.items[0].needs_new_key) {
        error_set(error, STATUS_WRONG, "%s needs a new distribution key",
                  result.tables.items[0].table);
    }
    schema_free(&inspect_result_schema, &result);
}

Status command_inspect(const Cluster *cluster, int argc, char **argv, Error *error) {
    (void)cluster;
    InspectCommand command = {.request.replicate_limit = USUAL_LIMIT};
    Region region = {0};
    Options options = {.usage = USAGE, .region = &region};
    add_options(&command, &options);
    if (options_parse(&options, argc, argv, true, error) == STATUS_OK && !options.help_wanted &&
        database_options_resolve(&command.request.database, &region, error) == STATUS_OK) {
        if (command.prints_query) {
            char *query = export_query(command.request.database.choice.id, error);
            if (query) {
                puts(query);
            }
            free(query);
        } else if (check(&command, &options, error) == STATUS_OK) {
            run(&command, error);
        }
    }
    region_free(&region);
    claims_free(&command.claims);
    return error->status;
}
