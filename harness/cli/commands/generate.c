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
    "Rows wider than 16 bytes get a third column, payload, to give to --left-carry or "
    "--right-carry.\n"
    "For inspect, greenplum writes sales.csv and analyticdb writes orders.csv (see --left-rows).\n";

enum {
    BLOCK_BYTES = 1 << 21,
    NUMBERS_BYTES = 4 * (LONGEST_INTEGER + 1),
    LONGEST_LINE = NUMBERS_BYTES + MOST_WIDTH
};

#define NARROW_HEADER "id,key\n"
#define WIDE_HEADER "id,key,payload\n"

/* One file's rows: a workload's side, or an example. */
typedef struct {
    char *path;
    uint64_t rows;
    const Generator *generator;
    Side side;
    const Example *example;
    Zipf stores;
} Contents;

static size_t payload_bytes(const Contents *contents) {
    return contents->example ? 0 : contents->generator->workload.payload_bytes[contents->side];
}

static uint64_t block_rows(const Contents *contents) {
    return BLOCK_BYTES / (NUMBERS_BYTES + payload_bytes(contents));
}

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
    if (payload_bytes(contents)) {
        *out++ = ',';
        generator_payload(contents->generator, contents->side, id, out);
        out += payload_bytes(contents);
    }
    *out++ = '\n';
    return out;
}

static Text format_header(const Contents *contents) {
    Text header = {0};
    text_printf(&header, contents->example         ? ""
                         : payload_bytes(contents) ? WIDE_HEADER
                                                   : NARROW_HEADER);
    for (const ExampleColumn *column = contents->example ? contents->example->columns : NULL;
         column && column->name; column++) {
        text_printf(&header, "%s%c", column->name, column[1].name ? ',' : '\n');
    }
    return header;
}

static uint64_t write_header(const Cluster *cluster, const Contents *contents, SharedFile *file) {
    Text header = format_header(contents);
    shared_file_write(file, 0, header.data, cluster->rank == 0 ? header.length : 0);
    free(header.data);
    return header.length;
}

/* An example's rows are always the same. A workload's are numbered, and may have any key and width.
 */
static bool could_be_row(const Contents *contents, uint64_t id, const char *line) {
    char own[LONGEST_LINE + 1] = "";
    if (contents->example) {
        format_line(contents, id, own);
        return strcmp(line, own) == 0;
    }
    size_t length = (size_t)(format_integer(own, (int64_t)id) - own);
    own[length++] = ',';
    if (strncmp(line, own, length) != 0) {
        return false;
    }
    const char *rest = line + length + strspn(line + length, "-0123456789");
    return strcmp(*rest == ',' ? rest + 1 + strspn(rest + 1, "abcdefghijklmnop") : rest, "\n") == 0;
}

/* The header is not enough: somebody's own orders.csv may well have the same one. */
static bool was_generated(FILE *file, const void *contents) {
    enum { ROWS_CHECKED = 1 << 20 };
    char line[LONGEST_LINE + 1];
    Text header = format_header(contents);
    bool matches = fgets(line, sizeof line, file) &&
                   (((const Contents *)contents)->example
                        ? strcmp(line, header.data) == 0
                        : strcmp(line, NARROW_HEADER) == 0 || strcmp(line, WIDE_HEADER) == 0);
    for (uint64_t id = 1; matches && id <= ROWS_CHECKED && fgets(line, sizeof line, file); id++) {
        matches = could_be_row(contents, id, line);
    }
    free(header.data);
    return matches;
}

static size_t format_block(const Contents *contents, uint64_t first, char *text) {
    char *out = text;
    for (uint64_t row = first; row < min_u64(first + block_rows(contents), contents->rows); row++) {
        out = format_line(contents, row + 1, out);
    }
    return (size_t)(out - text);
}

/* In each step all threads of all ranks format consecutive blocks, which are written side by side.
 */
static void write_rows(const Cluster *cluster, const Contents *contents, SharedFile *file) {
    size_t threads = (size_t)omp_get_max_threads();
    uint64_t rank_rows = threads * block_rows(contents);
    char(*texts)[BLOCK_BYTES] = memory_new(threads, sizeof *texts);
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
                contents, done + rank_rows * (uint64_t)cluster->rank + i * block_rows(contents),
                texts[i]);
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

static Status write_table(const Cluster *cluster, const Contents *contents, Error *error) {
    const char *path = contents->path;
    SharedFile file;
    if (shared_file_open(cluster, &file, path, error) == STATUS_OK) {
        write_rows(cluster, contents, &file);
    }
    if (shared_file_close(cluster, &file, error) == STATUS_OK && cluster->rank == 0) {
        progress_done();
        printf("%s: %s rows\n", path, format_count(contents->rows).text);
    }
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

/* Takes the tables' paths. */
static Status write_tables(const Cluster *cluster, const Contents *tables, size_t count,
                           Claims *claims, Error *error) {
    for (size_t i = 0; cluster->rank == 0 && i < count; i++) {
        claim_output(claims, tables[i].path,
                     &(FileKind){"a generated table", was_generated, &tables[i]}, error);
    }
    claims_free(claims);
    cluster_agree(cluster, error);
    for (size_t i = 0; i < count; i++) {
        if (error->status == STATUS_OK) {
            write_table(cluster, &tables[i], error);
        }
        free(tables[i].path);
    }
    return error->status;
}

static Status write_example(const Cluster *cluster, const char *folder, const Example *example,
                            const Request *request, Claims *claims, Error *error) {
    uint64_t rows = request->given.rows[LEFT];
    Contents table = {.path = memory_printf("%s/%s.csv", folder, example->table),
                      .rows = rows <= MAX_ROWS ? rows : example->rows,
                      .example = example,
                      .stores = example_stores()};
    return write_tables(cluster, &table, 1, claims, error);
}

static Status write_workload(const Cluster *cluster, const char *folder, const Request *request,
                             Claims *claims, Error *error) {
    Generator generator = generator_open(&request->workload, request->seed);
    Contents tables[SIDES];
    for (Side side = LEFT; side < SIDES; side++) {
        tables[side] = (Contents){.path = memory_printf("%s/%s.csv", folder, side_name(side)),
                                  .rows = request->workload.rows[side],
                                  .generator = &generator,
                                  .side = side};
    }
    return write_tables(cluster, tables, SIDES, claims, error);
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
    Claims claims = {0};
    Options options = {.usage = USAGE};
    const Option own[] = {
        {"output", "DIR", "the folder to write in", OPTION_TEXT, .target = &folder},
        FORCE_OPTION(&claims),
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
    if (example && request_shaping_option(&request)) {
        return error_set(error, STATUS_BAD_INPUT, "--%s is for a join's workloads, not %s",
                         request_shaping_option(&request), example->name);
    }
    if (!*folder) {
        return error_set(error, STATUS_BAD_INPUT, "generate needs --output DIR");
    }
    Pinning pinning = pinning_open();
    pinning_apply(&pinning, cluster, (int)threads);
    pinning_close(&pinning);
    if (make_folder(cluster, folder, error) != STATUS_OK) {
        return error->status;
    }
    return example ? write_example(cluster, folder, example, &request, &claims, error)
                   : write_workload(cluster, folder, &request, &claims, error);
}
