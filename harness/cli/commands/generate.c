#include "harness/cli/commands.h"
#include "harness/cli/generated_tables.h"
#include "harness/host/pinning.h"
#include "harness/host/whole_file.h"
#include "harness/options/request.h"
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char USAGE[] =
    "Usage: skewbench generate WORKLOAD --output DIR [options]\n"
    "       skewbench generate QUERY --output DIR [--scale F] [--keys STYLE]\n\n"
    "Writes a join's tables as left.csv and right.csv, with the header id,key; NULL is empty.\n"
    "Rows wider than 16 bytes get a third column, payload, to give to --left-carry or "
    "--right-carry.\n"
    "For inspect, greenplum writes sales.csv and analyticdb writes orders.csv (see --left-rows).\n"
    "A built-in query writes TABLE.csv for each of its tables, and its SQL as query.sql.\n";

static Status make_folder(const Cluster *cluster, const char *folder, Error *error) {
    char *path = memory_printf("%s/", folder);
    for (char *slash = strchr(path + 1, '/'); cluster->rank == 0 && slash;
         slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST) {
            error_set(error, STATUS_BAD_INPUT, "cannot make the folder %s: %s", path,
                      strerror(errno));
        }
        *slash = '/';
    }
    free(path);
    return cluster_agree(cluster, error);
}

static Status write_example(const Cluster *cluster, const char *folder, const Example *example,
                            const Request *request, Claims *claims, Error *error) {
    uint64_t rows = request->given.rows[LEFT];
    GeneratedTable table = {.path = memory_printf("%s/%s.csv", folder, example->table),
                            .rows = rows <= MAX_ROWS ? rows : example->rows,
                            .example = example,
                            .stores = example_stores()};
    return generated_tables_write(cluster, &table, 1, claims, error);
}

static Status write_workload(const Cluster *cluster, const char *folder, const Request *request,
                             Claims *claims, Error *error) {
    Generator generator = generator_open(&request->workload, request->seed);
    GeneratedTable tables[SIDES];
    for (Side side = LEFT; side < SIDES; side++) {
        tables[side] = (GeneratedTable){.path = memory_printf("%s/%s.csv", folder, side_name(side)),
                                        .rows = request->workload.rows[side],
                                        .generator = &generator,
                                        .side = side};
    }
    return generated_tables_write(cluster, tables, SIDES, claims, error);
}

static bool is_builtin_sql(FILE *file, const void *unused) {
    (void)unused;
    char text[4096] = "";
    bool is_ours = false;
    size_t length = fread(text, 1, sizeof text - 1, file);
    for (int number = 0; builtin_query_names()[number]; number++) {
        is_ours |= span_equals((Span){text, length}, builtin_query(number)->sql);
    }
    return is_ours;
}

static Status write_query(const Cluster *cluster, const char *folder, const BuiltinData *data,
                          Claims *claims, Error *error) {
    GeneratedTable tables[MOST_BUILTIN_TABLES];
    for (size_t i = 0; i < data->table_count; i++) {
        const BuiltinTable *table = &data->builtin->tables[i];
        tables[i] = (GeneratedTable){.path = memory_printf("%s/%s.csv", folder, table->name),
                                     .rows = data->rows[i],
                                     .data = data,
                                     .table = table};
    }
    char *path = memory_printf("%s/query.sql", folder);
    if (cluster->rank == 0) {
        claim_output(claims, path, &(FileKind){"a built-in query's SQL", is_builtin_sql, NULL},
                     error);
    }
    WholeFile file;
    if (generated_tables_write(cluster, tables, data->table_count, claims, error) == STATUS_OK &&
        cluster->rank == 0 && whole_file_open(&file, path, error) == STATUS_OK) {
        fputs(data->builtin->sql, file.stream);
        if (whole_file_close(&file, error) == STATUS_OK) {
            puts(path);
        }
    }
    free(path);
    return cluster_agree(cluster, error);
}

static const Example *example_named(const Options *options) {
    static const Example *const examples[] = {&example_greenplum, &example_analyticdb};
    for (size_t i = 0; options->operand_count == 1 && i < LENGTH(examples); i++) {
        if (strcmp(options->operands[0], examples[i]->name) == 0) {
            return examples[i];
        }
    }
    return NULL;
}

static Status resolve(Request *request, const Example *example, const Options *options,
                      Error *error) {
    QueryChoice *choice = &request->query;
    const char *name = options->operand_count == 1 ? options->operands[0] : "";
    choice->builtin =
        builtin_query(parse_choice("query", name, builtin_query_names(), &(Error){0}));
    if (!choice->builtin && choice->scale >= 0) {
        return error_set(error, STATUS_BAD_INPUT, "--scale is for built-in queries, such as star");
    }
    if (!choice->builtin && !example) {
        return request_resolve(request, options, error);
    }
    const char *unfit = !choice->builtin                         ? request_shaping_option(request)
                        : request->given.rows[LEFT] <= MAX_ROWS  ? "left-rows"
                        : request->given.rows[RIGHT] <= MAX_ROWS ? "right-rows"
                                                                 : request_shaping_option(request);
    return unfit && !(choice->builtin && strcmp(unfit, "keys") == 0)
               ? error_set(error, STATUS_BAD_INPUT, "--%s is for a join's workloads, not %s", unfit,
                           name)
               : STATUS_OK;
}

Status command_generate(const Cluster *cluster, int argc, char **argv, Error *error) {
    Request request = request_new();

    const char *folder = "";
    uint64_t threads = 0;
    Claims claims = {0};
    Options options = {.usage = USAGE};
    const Option own[] = {
        {"output", "DIR", "the folder to write in", OPTION_TEXT, .target = &folder},
        FORCE_OPTION(&claims),
        {"threads", "N", "threads per rank", OPTION_COUNT, &threads, 1, .max = MAX_THREADS}};
    options_add(&options, TOPIC_COMMON, own, LENGTH(own));
    request_add_scale_option(&request, &options);
    request_add_workload_options(&request, &options);
    if (options_parse(&options, argc, argv, cluster->rank == 0, error) != STATUS_OK ||
        options.help_wanted) {
        return error->status;
    }
    const Example *example = example_named(&options);
    BuiltinData data = {0};
    if (resolve(&request, example, &options, error) != STATUS_OK ||
        (request.query.builtin && request_builtin_data(&request, &data, error) != STATUS_OK)) {
        return error->status;
    }
    if (!*folder || strcmp(folder, "-") == 0) {
        return error_set(error, STATUS_BAD_INPUT, "generate needs --output DIR%s",
                         *folder ? ", as its tables cannot go to standard output" : "");
    }
    Pinning pinning = pinning_open();
    pinning_apply(&pinning, cluster, (int)threads);
    pinning_close(&pinning);
    if (make_folder(cluster, folder, error) != STATUS_OK) {
        return error->status;
    }
    return request.query.builtin ? write_query(cluster, folder, &data, &claims, error)
           : example             ? write_example(cluster, folder, example, &request, &claims, error)
                                 : write_workload(cluster, folder, &request, &claims, error);
}
