#include "harness/advise/storage/findings.h"
#include "harness/advise/storage/partitioning.h"
#include "harness/cli/commands.h"
#include "harness/cli/messages.h"
#include "harness/host/claims.h"
#include "harness/host/host_memory.h"
#include "harness/host/pinning.h"
#include "harness/report/terminal/chart.h"
#include "harness/report/terminal/print_inspection.h"
#include "kernels/base/numbers.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

static const char USAGE[] =
    "Usage: skewbench inspect FILE... --nodes N [options]\n\n"
    "Shows how each table would lie on N nodes by each candidate key, and advises on the key.\n"
    "A FILE may be a folder of parts, or - for standard input.\n";

typedef struct {
    InspectRequest request;
    const char *json_path;
    Claims claims;
    bool fails_on_skew;
    uint64_t threads;
} InspectCommand;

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
        {"table", "NAME", "the table's name in SQL (default: the file's)", OPTION_TEXT,
         .target = &request->table_name},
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
    };
    options_add(options, "", list, LENGTH(list));
    database_options_add(options, &request->database);
    file_flags_add(options, "", &request->flags);
}

static Status check(InspectCommand *command, const Options *options, Error *error) {
    InspectRequest *request = &command->request;
    if (options->operand_count == 0 || request->nodes == 0) {
        return error_set(error, STATUS_BAD_INPUT, "inspect needs a file and --nodes N");
    }
    if (request->table_name && options->operand_count > 1) {
        return error_set(error, STATUS_BAD_INPUT,
                         "--table names one table; give its parts as one folder");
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
    for (int i = 0; i < options->operand_count; i++) {
        claim_input(&command->claims, options->operands[i]);
    }
    if (claim_output(&command->claims, command->json_path, &kind_inspection, error) != STATUS_OK) {
        return error->status;
    }
    request->has_many_tables = options->operand_count > 1;
    database_options_resolve(&request->database, error);
    file_flags_read(&request->flags, &request->file_options, error);
    request->file_options.memory = host_memory_available("") / 2;
    request->memory = request->memory ? request->memory : request->file_options.memory;
    return error->status;
}

/* A table is as bad as the rows that its fullest node has beyond an even share. */
static double excess_rows(const TableRecord *table) {
    double mean = (double)table->rows / (double)table->current.node_rows.count;
    return table->needs_new_key ? 1 + mean / (1 - table->current.idle_fraction) - mean : 0;
}

static void insert_by_badness(InspectResult *result, const TableRecord *table) {
    LIST_ADD(&result->tables, *table);
    TableRecord *tables = result->tables.items;
    size_t at = result->tables.count - 1;
    for (; at > 0 && excess_rows(&tables[at - 1]) < excess_rows(table); at--) {
        tables[at] = tables[at - 1];
    }
    tables[at] = *table;
}

static void inspect_table(const InspectRequest *request, const char *path, bool prints,
                          InspectResult *result, Error *error) {
    Inspection inspection;
    if (inspection_run(&inspection, request, path, error) == STATUS_OK) {
        for (size_t i = 0; i < inspection.notes.count; i++) {
            warn_once("%s", inspection.notes.items[i]);
        }
        size_t first_key = result->keys.count;
        TableRecord table =
            findings_of_table(&inspection.summary, partitioning_design(&inspection), &result->keys);
        partitioning_describe(&table, &inspection);
        if (prints) {
            print_table_findings(&table, result->keys.items + first_key,
                                 result->keys.count - first_key, request->has_many_tables);
        }
        insert_by_badness(result, &table);
    }
    inspection_close(&inspection);
}

static void print_conclusions(const InspectRequest *request, const InspectResult *result) {
    const TableRecord *tables = result->tables.items;
    if (request->database.choice.id == NO_DATABASE) {
        print_wrapped(
            "",
            tables[0].current.real_placement
                ? "Node numbers of candidate keys come from skewbench's hash, not the database's."
                : "Node numbers come from skewbench's hash, not the database's: the spread carries "
                  "over, the numbers do not. --database gives its numbers, and --node-column takes "
                  "the real placement.");
    }
    if (tables[0].current_is_assumed) {
        print_wrapped("", "The first column is taken as the present key; --key names another.");
    }
    printf("\n");
    if (request->has_many_tables) {
        print_tables_needing_keys(result);
    }
    for (size_t i = 0; i < result->tables.count; i++) {
        print_advice(&tables[i], request->has_many_tables);
    }
}

static void run(const InspectCommand *command, const Options *options, Error *error) {
    bool prints = !command->json_path || strcmp(command->json_path, "-") != 0;
    InspectResult result = {0};
    if (command->threads) {
        omp_set_num_threads((int)command->threads);
    }
    for (int i = 0; i < options->operand_count && error->status == STATUS_OK; i++) {
        inspect_table(&command->request, options->operands[i], prints, &result, error);
    }
    if (error->status == STATUS_OK && prints && result.tables.count) {
        print_conclusions(&command->request, &result);
    }
    if (error->status == STATUS_OK && command->json_path) {
        inspect_result_write(&result, command->json_path, error);
    }
    if (command->fails_on_skew && result.tables.count && result.tables.items[0].needs_new_key) {
        error_set(error, STATUS_WRONG, "%s needs a new distribution key",
                  result.tables.items[0].table);
    }
    inspect_result_free(&result);
}

Status command_inspect(const Cluster *cluster, int argc, char **argv, Error *error) {
    (void)cluster;
    InspectCommand command = {0};
    Options options = {.usage = USAGE};
    add_options(&command, &options);
    if (options_parse(&options, argc, argv, true, error) == STATUS_OK && !options.help_wanted &&
        check(&command, &options, error) == STATUS_OK) {
        run(&command, &options, error);
    }
    database_options_free(&command.request.database);
    claims_free(&command.claims);
    free(command.request.keys.items);
    free(command.request.predicates.items);
    free(command.request.used_by.items);
    free(command.request.flags.nulls.items);
    return error->status;
}
