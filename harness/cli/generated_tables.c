#include "harness/cli/generated_tables.h"

#include "harness/host/whole_file.h"
#include "harness/results/file_kinds.h"
#include "kernels/base/format.h"
#include "kernels/base/messages.h"
#include "kernels/base/numbers.h"

#include <omp.h>
#include <stdlib.h>

enum {
    BLOCK_BYTES = 1 << 21,
    NUMBERS_BYTES = 4 * (LONGEST_INTEGER + 1),
    LONGEST_LINE = NUMBERS_BYTES + MOST_WIDTH
};

#define NARROW_HEADER "id,key\n"
#define WIDE_HEADER "id,key,payload\n"

static size_t payload_bytes(const GeneratedTable *contents) {
    return !contents->generator ? 0 : contents->generator->workload.payload_bytes[contents->side];
}

static uint64_t block_rows(const GeneratedTable *contents) {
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

static char *format_query_row(const GeneratedTable *contents, uint64_t id, char *out) {
    Word words[MOST_BUILTIN_COLUMNS];
    const Word *word = words;
    builtin_make_row(contents->data, contents->table, id - 1, words);
    for (const BuiltinColumn *column = contents->table->columns; column->name; column++) {
        out = (column->spell ? column->spell : format_integer)(out, *word++);
        *out++ = column[1].name ? ',' : '\n';
    }
    return out;
}

static char *format_line(const GeneratedTable *contents, uint64_t id, char *out) {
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

static Text format_header(const GeneratedTable *contents) {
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

static uint64_t write_header(const Cluster *cluster, const GeneratedTable *contents,
                             SharedFile *file) {
    Text header = format_header(contents);
    shared_file_write(file, 0, header.data, cluster->rank == 0 ? header.length : 0);
    free(header.data);
    return header.length;
}

/* An example's rows are always the same. A workload's are numbered, and may have any key and width.
 */
static bool could_be_row(const GeneratedTable *contents, uint64_t id, const char *line) {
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
                   (!((const GeneratedTable *)contents)->generator
                        ? strcmp(line, header.data) == 0
                        : strcmp(line, NARROW_HEADER) == 0 || strcmp(line, WIDE_HEADER) == 0);
    for (uint64_t id = 1; matches && id <= ROWS_CHECKED && fgets(line, sizeof line, file); id++) {
        matches = could_be_row(contents, id, line);
    }
    free(header.data);
    return matches || file_is_marked(file, &MARKED_TABLE);
}

static size_t format_block(const GeneratedTable *contents, uint64_t first, char *text) {
    char *out = text;
    for (uint64_t row = first; row < min_u64(first + block_rows(contents), contents->rows); row++) {
        out = format_line(contents, row + 1, out);
    }
    return (size_t)(out - text);
}

/* In each step all threads of all ranks format consecutive blocks, which are written side by side.
 */
static void write_rows(const Cluster *cluster, const GeneratedTable *contents, SharedFile *file) {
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
        for (uint64_t i = 0, offset = cluster_take_range(cluster, total, &end); i < threads;
             offset += lengths[i++]) {
            shared_file_write(file, offset, texts[i], lengths[i]);
        }
        failed = file->failure != 0;
        cluster_max(cluster, &failed, 1);
    }
    free(lengths);
    free(texts);
}

static Status write_table(const Cluster *cluster, const GeneratedTable *contents, Error *error) {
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

Status generated_tables_write(const Cluster *cluster, const GeneratedTable *tables, size_t count,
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
