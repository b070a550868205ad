#include "datasets/generate/examples.h"
#include "harness/cli/commands.h"
#include "harness/cli/messages.h"
#include "harness/cli/request.h"
#include "harness/host/pinning.h"
#include "harness/host/shared_file.h"
#include "harness/report/terminal/format.h"
#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

#include <errno.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char USAGE[] =
    "Usage: skewbench generate WORKLOAD --output DIR [options]\n\n"
    "Writes a join's tables as left.csv and right.csv, with the header id,key; NULL is empty.\n"
    "Workloads: " WORKLOAD_NAMES "\n"
    "For inspect, greenplum writes sales.csv and analyticdb writes orders.csv (see --left-rows).\n";

enum { BLOCK_ROWS = 1 << 15, LONGEST_LINE = 4 * (LONGEST_INTEGER + 1) };

/* One file's rows: a workload's side, or an example. */
typedef struct {
    const char *table;
    uint64_t rows;
    const Generator *generator;
    Side side;
    const Example *example;
    Zipf stores;
} Contents;

static char *format_date(char *out, int64_t date) {
    char digits[LONGEST_INTEGER];
    format_integer(digits, date);
    const char *digit = digits;
    for (const char *shape = "####-##-##"; *shape; shape++) {
        *out++ = (char)(*shape == '#' ? *digit++ : *shape);
    }
    return out;
}

static char *format_line(const Contents *contents, uint64_t id, char *out) {
    if (contents->example) {
        for (const ExampleColumn *column = contents->example->columns; column->name; column++) {
            out = (column->is_date ? format_date
                                   : format_integer)(out, column->value(&contents->stores, id));
            *out++ = column[1].name ? ',' : '\n';
        }
        return out;
    }
    uint64_t key = 0;
    out = format_integer(out, (int64_t)id);
    *out++ = ',';
    out = generator_key(contents->generator, contents->side, id, &key)
              ? format_integer(out, (int64_t)key)
              : out;
    *out++ = '\n';
    return out;
}

static uint64_t write_header(const Cluster *cluster, const Contents *contents, SharedFile *file) {
    Text header = {0};
    text_printf(&header, contents->example ? "" : "id,key\n");
    for (const ExampleColumn *column = contents->example ? contents->example->columns : NULL;
         column && column->name; column++) {
        text_printf(&header, "%s%c", column->name, column[1].name ? ',' : '\n');
    }
    shared_file_write(file, 0, header.data, cluster->rank == 0 ? header.length : 0);
    free(header.data);
    return header.length;
}

static size_t format_block(const Contents *contents, uint64_t first, char *text) {
    char *out = text;
    for (uint64_t row = first; row < min_u64(first + BLOCK_ROWS, contents->rows); row++) {
        out = format_line(contents, row + 1, out);
    }
    return (size_t)(out - text);
}

/* In each step all threads of all ranks format consecutive blocks, which are written side by side.
 */
static void write_rows(const Cluster *cluster, const Contents *contents, SharedFile *file) {
    size_t threads = (size_t)omp_get_max_threads();
    uint64_t rank_rows = threads * BLOCK_ROWS;
    char(*texts)[BLOCK_ROWS * LONGEST_LINE] = memory_new(threads, sizeof *texts);
    size_t *lengths = memory_new(threads, sizeof *lengths);
    uint64_t end = write_header(cluster, contents, file);
    uint64_t failed = 0;
    for (uint64_t done = 0; done < contents->rows && !failed;
         done += rank_rows * (uint64_t)cluster->size) {
        progress("writing %s: row %s", file->path, format_count(done).text);
        uint64_t total = 0;
#pragma omp parallel for reduction(+ : total)
        for (size_t i = 0; i < threads; i++) {
            lengths[i] = format_block(
                contents, done + rank_rows * (uint64_t)cluster->rank + i * BLOCK_ROWS, texts[i]);
            total += lengths[i];
        }
        for (uint64_t i = 0, offset = shared_file_place(cluster, total, &end); i < threads;
             offset += lengths[i++]) {
            shared_file_write(file, offset, texts[i], lengths[i]);
        }
        failed = file->failure != 0;
        cluster_max(cluster, &failed, 1);
    }
    free(lengths);
    free(texts);
}

static Status write_table(const Cluster *cluster, const char *folder, const Contents *contents,
                          Error *error) {
    char *path = memory_printf("%s/%s.csv", folder, contents->table);
    SharedFile file;
    if (shared_file_open(cluster, &file, path, error) == STATUS_OK) {
        write_rows(cluster, contents, &file);
    }
    if (shared_file_close(cluster, &file, error) == STATUS_OK && cluster->rank == 0) {
        progress_done();
        printf("%s: %s rows\n", path, format_count(contents->rows).text);
    }
    free(path);
    return error->status;
}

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

static const Example *example_named(const Options *options) {
    static const Example *const examples[] = {&example_greenplum, &example_analyticdb};
    for (size_t i = 0; options->operand_count == 1 && i < LENGTH(examples); i++) {
        if (strcmp(options->operands[0], examples[i]->name) == 0) {
            return examples[i];
        }
    }
    return NULL;
}

Status command_generate(const Cluster *cluster, int argc, char **argv, Error *error) {
    Request request = request_new();
    const char *folder = "";
    uint64_t threads = 0;
    Options options = {.usage = USAGE};
    const Option own[] = {
        {"output", "DIR", "the folder to write in", OPTION_TEXT, .target = &folder},
        {"threads", "N", "threads per rank", OPTION_COUNT, &threads, 1, .max = MAX_THREADS}};
    options_add(&options, "", own, LENGTH(own));
    request_add_workload_options(&request, &options);
    if (options_parse(&options, argc, argv, cluster->rank == 0, error) != STATUS_OK ||
        options.help_wanted) {
        return error->status;
    }
    const Example *example = example_named(&options);
    if (!example && request_resolve(&request, &options, error) != STATUS_OK) {
        return error->status;
    }
    if (!*folder) {
        return error_set(error, STATUS_BAD_INPUT, "generate needs --output DIR");
    }
    Pinning pinning = pinning_open();
    pinning_apply(&pinning, cluster, (int)threads);
    pinning_close(&pinning);
    if (make_folder(cluster, folder, error) == STATUS_OK && example) {
        uint64_t rows =
            request.given.rows[LEFT] <= MAX_ROWS ? request.given.rows[LEFT] : example->rows;
        return write_table(cluster, folder,
                           &(Contents){.table = example->table,
                                       .rows = rows,
                                       .example = example,
                                       .stores = example_stores()},
                           error);
    }
    for (Side side = LEFT; side < SIDES && error->status == STATUS_OK; side++) {
        Generator generator = generator_open(&request.workload, request.seed);
        write_table(cluster, folder,
                    &(Contents){.table = side_name(side),
                                .rows = request.workload.rows[side],
                                .generator = &generator,
                                .side = side},
                    error);
    }
    return error->status;
}
