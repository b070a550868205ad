#include "datasets/generate/examples.h"
#include "harness/cli/commands.h"
#include "harness/cli/messages.h"
#include "harness/cli/query_choice.h"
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
    "Usage: skewbench generate WORKLOAD --output DIR [options]\n"
    "       skewbench generate QUERY --output DIR [--scale F]\n\n"
    "Writes a join's tables as left.csv and right.csv, with the header id,key; NULL is empty.\n"
    "Rows wider than 16 bytes get a third column, payload, to give to --left-carry or "
    "--right-carry.\n"
    "For inspect, greenplum writes sales.csv and analyticdb writes orders.csv (see --left-rows).\n"
    "A built-in query writes TABLE.csv for each of its tables, and its SQL as query.sql.\n";

enum {
    BLOCK_BYTES = 1 << 21,
    NUMBERS_BYTES = 4 * (LONGEST_INTEGER + 1),
    LONGEST_LINE = NUMBERS_BYTES + MOST_WIDTH
};

#define NARROW_HEADER "id,key\n"
#define WIDE_HEADER "id,key,payload\n"

/* One file's rows: a workload's side, an example, or a table of a query. */
typedef struct {
    char *path;
    uint64_t rows;
    const Generator *generator;
    Side side;
    const Example *example;
    Zipf stores;
    const BuiltinData *data;
    const BuiltinTable *table;
} Contents;

static size_t payload_bytes(const Contents *contents) {
    return !contents->generator ? 0 : contents->generator->workload.payload_bytes[contents->side];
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

static char *format_query_row(const Contents *contents, uint64_t id, char *out) {
    Word words[MOST_BUILTIN_COLUMNS];
    const Word *word = words;
    contents->table->make(contents->data, id - 1, words);
    for (const BuiltinColumn *column = contents->table->columns; column->name; column++) {
        out = (column->spell ? column->spell : format_integer)(out, *word++);
        *out++ = column[1].name ? ',' : '\n';
    }
    return out;
}

static char *format_line(const Contents *contents, uint64_t id, char *out) {
    if (contents->table) {
        return format_query_row(contents, id, out);
    }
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
    text_printf(&header, !contents->generator      ? ""
                         : payload_bytes(contents) ? WIDE_HEADER
                                                   : NARROW_HEADER);
    for (const ExampleColumn *column = contents->example ? contents->example->columns : NULL;
         column && column->name; column++) {
        text_printf(&header, "%s%c", column->name, column[1].name ? ',' : '\n');
    }
    for (const BuiltinColumn *column = contents->table ? contents->table->columns : NULL;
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
    if (!contents->generator) {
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

/* A query's rows depend on the scale and the seed, so its files are marked. */
static const FileKind MARKED_TABLE = {"a generated table", file_is_marked, &MARKED_TABLE};

/* The header is not enough: somebody's own orders.csv may well have the same one. */
static bool was_generated(FILE *file, const void *contents) {
    enum { ROWS_CHECKED = 1 << 20 };
    char line[LONGEST_LINE + 1];
    Text header = format_header(contents);
    bool matches = fgets(line, sizeof line, file) &&
                   (!((const Contents *)contents)->generator
                        ? strcmp(line, header.data) == 0
                        : strcmp(line, NARROW_HEADER) == 0 || strcmp(line, WIDE_HEADER) == 0);
    for (uint64_t id = 1; matches && id <= ROWS_CHECKED && fgets(line, sizeof line, file); id++) {
        matches = could_be_row(contents, id, line);
    }
    free(header.data);
    return matches || file_is_marked(file, &MARKED_TABLE);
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
        if (contents->table) {
            file_mark(path, &MARKED_TABLE);
        }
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
    Contents tables[MOST_BUILTIN_TABLES];
    for (size_t i = 0; i < data->table_count; i++) {
        const BuiltinTable *table = &data->builtin->tables[i];
        tables[i] = (Contents){.path = memory_printf("%s/%s.csv", folder, table->name),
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
    if (write_tables(cluster, tables, data->table_count, claims, error) == STATUS_OK &&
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

static Status resolve(Request *request, QueryChoice *choice, const Example *example,
                      const Options *options, Error *error) {
    const char *name = options->operand_count == 1 ? options->operands[0] : "";
    choice->builtin =
        builtin_query(options_choose("query", name, builtin_query_names(), &(Error){0}));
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
    return unfit ? error_set(error, STATUS_BAD_INPUT, "--%s is for a join's workloads, not %s",
                             unfit, name)
                 : STATUS_OK;
}

Status command_generate(const Cluster *cluster, int argc, char **argv, Error *error) {
    Request request = request_new();
    QueryChoice choice = {0};
    const char *folder = "";
    uint64_t threads = 0;
    Claims claims = {0};
    Options options = {.usage = USAGE};
    const Option own[] = {
        {"output", "DIR", "the folder to write in", OPTION_TEXT, .target = &folder},
        FORCE_OPTION(&claims),
        {"threads", "N", "threads per rank", OPTION_COUNT, &threads, 1, .max = MAX_THREADS}};
    options_add(&options, "", own, LENGTH(own));
    query_choice_add_scale_option(&choice, &options);
    request_add_workload_options(&request, &options);
    if (options_parse(&options, argc, argv, cluster->rank == 0, error) != STATUS_OK ||
        options.help_wanted) {
        return error->status;
    }
    const Example *example = example_named(&options);
    BuiltinData data = {0};
    if (resolve(&request, &choice, example, &options, error) != STATUS_OK ||
        (choice.builtin && query_choice_data(&choice, request.seed, &data, error) != STATUS_OK)) {
        return error->status;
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
    return choice.builtin ? write_query(cluster, folder, &data, &claims, error)
           : example      ? write_example(cluster, folder, example, &request, &claims, error)
                          : write_workload(cluster, folder, &request, &claims, error);
}
