/* The field cases of storage skew, profiled as `inspect` would but without a file. */
#include "harness/suite/entry.h"

#include "datasets/generate/examples.h"
#include "harness/advise/storage/summary.h"
#include "kernels/base/messages.h"
#include "kernels/base/numbers.h"

#include <inttypes.h>
#include <string.h>

const char *const storage_case_names[] = {"greenplum", "analyticdb", NULL};

typedef struct {
    const Example *example;
    Layout layout;
    size_t columns[2];
    const char *reported;
} StorageCase;

static const StorageCase CASES[] = {
    {&example_greenplum,
     {96, 96},
     {1, 3},
     "16,655 rows on one of 96 segments; new keys took the batch from 3 hours to 2"},
    {&example_analyticdb,
     {8, 256},
     {0, 1},
     "80 million orders in 256 partitions: a key is skewed if a value has over 312,500 rows"},
};

enum { BLOCK_ROWS = 4096 };

static void spell(const void *values, const KeyProfile *key, size_t row, Text *text) {
    (void)key;
    text_printf(text, "%" PRId64, ((const int64_t *)values)[row]);
}

static void profile_column(const StorageCase *study, size_t column, KeyProfile *key) {
    const Example *example = study->example;
    Zipf stores = example_stores();
    int64_t values[BLOCK_ROWS];
    *key = (KeyProfile){.columns = {column}, .column_count = 1};
    key_profile_start(key, study->layout, 64 * MIB, 1);
    for (uint64_t done = 0; done < example->rows; done += BLOCK_ROWS) {
        progress("profiling %s", example->columns[column].name);
        size_t count = min_u64(BLOCK_ROWS, example->rows - done);
        for (size_t i = 0; i < count; i++) {
            values[i] = example->columns[column].value(&stores, done + i + 1);
        }
        key_profile_add(
            key, 0, &(KeyRows){count, (const uint64_t *)values, NULL, NULL, spell, values, NULL});
    }
    key_profile_finish(key);
}

const StorageRecord *storage_case_run(const char *case_name, const char *name, Result *result) {
    for (size_t i = 0; i < result->storage.count; i++) {
        if (strcmp(result->storage.items[i].name, name) == 0) {
            return &result->storage.items[i];
        }
    }
    const StorageCase *study = &CASES[strcmp(case_name, storage_case_names[0]) != 0];
    StorageRecord record = {.name = text_copy(name), .reported = text_copy(study->reported)};
    Strings columns = {0};
    for (const ExampleColumn *column = study->example->columns; column->name; column++) {
        strings_add(&columns, span_of(column->name));
    }
    for (size_t i = 0; i < LENGTH(study->columns); i++) {
        KeyProfile key;
        profile_column(study, study->columns[i], &key);
        LIST_ADD(&record.keys, key_record_of(study->example->table, &columns, &key));
        key_profile_free(&key);
    }
    strings_free(&columns);
    LIST_ADD(&result->storage, record);
    return &result->storage.items[result->storage.count - 1];
}
