#include "tests/unit/support/transcript.h"

#include "kernels/base/numbers.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    size_t columns;
    Text kept; /* for each piece, its place and then its text with a zero */
} Transcript;

static void *open_page(void *context) {
    (void)context;
    return memory_new(1, sizeof(Text));
}

static void close_page(void *context, void *page) {
    (void)context;
    free(((Text *)page)->data);
    free(page);
}

static void clear_page(void *context, void *page) {
    (void)context;
    ((Text *)page)->length = 0;
}

static Status write_rows(void *context, void *page, const RowBatch *batch, Error *error) {
    const Transcript *transcript = context;
    for (size_t row = 0; row < batch->rows; row++) {
        for (size_t choice = 0; choice < transcript->columns; choice++) {
            const Value *value = &row_batch_column(batch, choice)[row];
            if (span_equals(value->text, "poison")) {
                return row_batch_fail(batch, row, error, "the sink refuses it");
            }
            char digits[INTEGER_BYTES];
            Span text = value->is_integer ? integer_spell(value->integer, digits) : value->text;
            text_add(page,
                     value->is_null  ? "NULL"
                     : value->quoted ? "\""
                                     : "",
                     value->is_null ? 4 : value->quoted);
            text_add(page, text.data, text.length);
            text_add(page, choice + 1 < transcript->columns ? "|" : ";", 1);
        }
    }
    return STATUS_OK;
}

static Status keep_pages(void *context, const Piece *pieces, size_t count, Error *error) {
    Transcript *transcript = context;
    for (size_t i = 0; i < count; i++) {
        const Text *page = pieces[i].state;
        text_printf(&transcript->kept, "%016" PRIx64 "%.*s", pieces[i].place, (int)page->length,
                    page->length ? page->data : "");
        text_add(&transcript->kept, "", 1);
    }
    return error->status;
}

static int compare_pages(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void join_pages(const Cluster *readers, const Text *kept, Text *whole) {
    enum { PLACE_DIGITS = 16 };
    Bytes all = cluster_gather_all(readers, kept->data, kept->length);
    char **pages = memory_new(all.size / PLACE_DIGITS, sizeof *pages);
    size_t count = 0;
    for (size_t at = 0; at < all.size; at += strlen(pages[count++]) + 1) {
        pages[count] = (char *)all.data + at;
    }
    qsort(pages, count, sizeof *pages, compare_pages);
    for (size_t i = 0; i < count; i++) {
        text_printf(whole, "%s", pages[i] + PLACE_DIGITS);
    }
    free(pages);
    free(all.data);
}

char *transcript_of(const Cluster *readers, const char *path, const FileOptions *options,
                    ScanRequest how) {
    static const size_t FIRST[] = {0, 1, 2, 3, 4, 5, 6, 7};
    TableFile file;
    Error error = {0};
    Transcript transcript = {0};
    Text whole = {0};
    if (table_file_open(&file, path, "t", options, &(Strings){0}, &error) == STATUS_OK) {
        how.columns = FIRST;
        how.count = transcript.columns = min_u64(file.columns.count, LENGTH(FIRST));
        scanner_run(
            readers, &file, &how,
            &(RowSink){&transcript, open_page, close_page, clear_page, write_rows, keep_pages},
            &error);
    }
    if (error.status == STATUS_OK) {
        join_pages(readers, &transcript.kept, &whole);
        char *description = table_file_describe(&file);
        text_printf(&whole, " %" PRIu64 " rows of %s", file.rows, description);
        free(description);
    } else {
        text_printf(&whole, "%s", error.message);
    }
    table_file_close(&file);
    free(transcript.kept.data);
    return whole.data;
}
