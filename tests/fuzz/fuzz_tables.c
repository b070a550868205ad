/* Reads any bytes as a table, and joins it with itself across two columns. The first two bytes
 * choose the options. It must end in rows or in a message, and in the same when it is read in
 * splits. */
#include "datasets/load/load.h"
#include "datasets/read/scanner.h"
#include "kernels/base/numbers.h"
#include "tests/unit/support/transcript.h"

#include <omp.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static Status touch_row(void *context, const RowBatch *batch, size_t row, Error *error) {
    for (size_t i = 0; i < *(const size_t *)context; i++) {
        if (!span_is_utf8(row_batch_column(batch, i)[row].text)) {
            abort();
        }
    }
    return error->status;
}

static void read_every_column(const char *path, const FileOptions *options) {
    TableFile file;
    Error error = {0};
    if (table_file_open(&file, path, "t", options, &(Strings){0}, &error) == STATUS_OK) {
        size_t count = min_u64(file.columns.count, 4);
        scanner_run_serially(&file, (size_t[]){0, 1, 2, 3}, count, touch_row, &count, &error);
    }
    table_file_close(&file);
}

/* A file's last bytes are never cut, so its lines after the first are repeated until it is long. */
static void compare_readings(int descriptor, const char *path, const FileOptions *options,
                             Span table) {
    const char *feed = memchr(table.data, '\n', table.length);
    Span body = feed ? (Span){feed + 1, table.length - (size_t)(feed + 1 - table.data)} : table;
    Text more = {0};
    while (body.length && more.length < SOURCE_TAIL_BYTES + 1500) {
        text_add(&more, body.data, body.length);
    }
    if (more.length && write(descriptor, more.data, more.length) > 0) {
        Cluster alone = cluster_alone();
        char *expected = transcript_of(&alone, path, options,
                                       (ScanRequest){.is_serial = true, .only_libcsv = true});
        char *read = transcript_of(&alone, path, options, (ScanRequest){.split_bytes = 300});
        if (strcmp(read, expected) != 0) {
            abort();
        }
        free(read);
        free(expected);
    }
    free(more.data);
}

static void join(const char *path, const FileOptions *options, bool by_name, KeyType key_type) {
    Cluster cluster = cluster_alone();
    FileSide files[] = {{path, by_name ? "k" : "1", .options = *options},
                        {path, by_name ? "v" : "2", .options = *options}};
    Dataset dataset = {0};
    Error error = {0};
    if (load_files(&cluster, files, &(LoadRules){key_type, 2, GIB, .method = METHOD_EXACT},
                   &dataset, &error) != STATUS_OK &&
        !error.message[0]) {
        abort();
    }
    dataset_free(&dataset);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int descriptor = memfd_create("table", 0);
    omp_set_num_threads(1);
    if (size >= 2 && write(descriptor, data + 2, size - 2) >= 0) {
        char *path = memory_printf("/dev/fd/%d", descriptor);
        FileOptions options = {.format =
                                   data[0] & 1 ? (Format)(data[0] / 2 % FORMATS) : FORMAT_DETECT,
                               .header = data[1] % 8 == 1,
                               .no_header = data[1] % 8 == 2,
                               .odd_rows = data[1] % 8 == 3 ? ROWS_SKIP : ROWS_DETECT};
        read_every_column(path, &options);
        join(path, &options, data[1] & 8, (KeyType)(data[1] / 16 % (KEY_TYPE_STRICT + 1)));
        compare_readings(descriptor, path, &options, (Span){(const char *)data + 2, size - 2});
        free(path);
    }
    close(descriptor);
    return 0;
}
