/* Reading a table in splits, on any ranks and threads, against reading it line by line. */
#include "datasets/load/load.h"
#include "tests/unit/support/support.h"
#include "tests/unit/support/transcript.h"

#include <inttypes.h>
#include <omp.h>
#include <stdlib.h>
#include <zlib.h>

static Cluster world;
static char folder[256];

typedef struct {
    Random random;
    FileOptions options;
    size_t width;
    const char *line_end;
    uint64_t oddness; /* one field in this many is odd */
    bool is_faulty;
} Habits;

static Habits draw_habits(uint64_t seed) {
    Habits habits = {.random = {seed << 32}};
    Random *random = &habits.random;
    habits.options = (FileOptions){.delimiter = ",,;\t"[random_below(random, 4)],
                                   .header = true,
                                   .no_quotes = one_in(random, 6),
                                   .escapes = (Escapes)random_below(random, ESCAPES_ALL + 1),
                                   .odd_rows = ROWS_SKIP};
    habits.options.format = habits.options.delimiter == '\t' ? FORMAT_SPREADSHEET : FORMAT_DETECT;
    habits.width = 1 + random_below(random, 5);
    habits.line_end =
        (const char *[]){"\n", "\n", "\n", "\r\n", "\r\n", "\r\r\n", "\r"}[random_below(random, 7)];
    habits.oddness = (uint64_t[]){2, 10, 100}[random_below(random, 3)];
    habits.is_faulty = one_in(random, 3);
    return habits;
}

/* % stands for the delimiter, and ~ for a whole row within a value, which misleads a guess. */
static void add_odd_field(Text *text, Habits *habits) {
    static const char *const ANYWHERE[] = {"",      " ",    "-7",  "é",    "5\"",
                                           "a\\tb", "\\\\", "007", "Total"};
    static const char *const QUOTED[] = {"\"\"",     "\"a%b\"",   "\"a\"\"b\"", "\"\"\"\"",
                                         "\"a\nb\"", "\"\r\n\"",  "\"a\rb\"",   "\"\n~~~~~~\"",
                                         "\"12\"",   "\"%\"\"%\""};
    static const char *const ESCAPED[] = {"\"a\\\"b\"", "a\\%b", "a\\\n~b"};
    Random *random = &habits->random;
    const char *pattern = ANYWHERE[random_below(random, LENGTH(ANYWHERE))];
    if (!habits->options.no_quotes && one_in(random, 2)) {
        pattern = QUOTED[random_below(random, LENGTH(QUOTED))];
    } else if (habits->options.escapes == ESCAPES_ALL && one_in(random, 2)) {
        pattern = ESCAPED[random_below(random, LENGTH(ESCAPED))];
    }
    bool is_quoted = *pattern == '"';
    for (; *pattern; pattern++) {
        for (size_t column = 0; *pattern == '~' && is_quoted && column < habits->width; column++) {
            text_printf(text, "9%c", column + 1 < habits->width ? habits->options.delimiter : '\n');
        }
        text_add(text, *pattern == '%' ? &habits->options.delimiter : pattern, *pattern != '~');
    }
}

static void add_header(Text *text, const Habits *habits) {
    for (size_t column = 0; column < habits->width; column++) {
        text_printf(text, "%.*sname%zu", column > 0, &habits->options.delimiter, column);
    }
    text_printf(text, "%s", habits->line_end);
}

static void add_line(Text *text, Habits *habits) {
    static const char *const FAULTS[] = {"\"open", "\"a\"b", "\xff", "poison", "\\N", "a,;\tb"};
    Random *random = &habits->random;
    if (one_in(random, 50 * habits->oddness)) {
        add_header(text, habits);
    }
    for (size_t column = 0; column < habits->width; column++) {
        text_add(text, &habits->options.delimiter, column > 0);
        if (habits->is_faulty && text->length > 3000 && one_in(random, 700)) {
            text_printf(text, "%s", FAULTS[random_below(random, LENGTH(FAULTS))]);
        } else if (text->length > 200 && one_in(random, habits->oddness)) {
            add_odd_field(text, habits);
        } else {
            text_printf(text, "%" PRIu64, random_next(random) >> random_below(random, 64));
        }
    }
    text_printf(text, "%s%s", habits->line_end,
                one_in(random, 20 * habits->oddness) ? habits->line_end : "");
}

static void write_part(const char *name, Habits *habits, bool is_compressed) {
    Text text = {0};
    add_header(&text, habits);
    for (size_t size = random_below(&habits->random, 24000); text.length < size;) {
        add_line(&text, habits);
    }
    text_printf(&text, "%s", one_in(&habits->random, 4) ? "(5 rows)\n" : "");
    text.length -= one_in(&habits->random, 4);
    char *path = support_write_file(folder, name, text.data, text.length);
    if (is_compressed) {
        gzFile file = gzopen(path, "w1");
        gzwrite(file, text.data, (unsigned)text.length);
        gzclose(file);
    }
    free(path);
    free(text.data);
}

/* Returns its path. */
static char *write_table(uint64_t seed, Habits *habits) {
    size_t parts = seed % 4 ? 0 : 4;
    char *name = memory_printf("%" PRIu64, seed);
    for (size_t part = 0; world.rank == 0 && part < max_u64(parts, 1); part++) {
        char *part_name = memory_printf(parts ? "%s/p=%zu/part" : "%s", name, part);
        write_part(part_name, habits, one_in(&habits->random, parts ? 3 : 20));
        free(part_name);
    }
    cluster_barrier(&world);
    char *path = memory_printf("%s/%s", folder, name);
    free(name);
    return path;
}

static void splits_read_as_one_thread_does(void **state) {
    (void)state;
    const uint64_t cases = world.size == 1 ? 400 : 40;
    uint64_t failures = 0;
    for (uint64_t seed = 0; seed < cases; seed++) {
        Habits habits = draw_habits(seed);
        char *path = write_table(seed, &habits);
        Cluster alone = cluster_alone();
        char *expected = transcript_of(&alone, path, &habits.options,
                                       (ScanRequest){.is_serial = true, .only_libcsv = true});
        omp_set_num_threads(world.size == 1 && seed % 8 == 1 ? 3 : 1);
        size_t split_bytes = (size_t)(seed % 16 ? 700 : 90) + seed % 300;
        char *read =
            transcript_of(&world, path, &habits.options, (ScanRequest){.split_bytes = split_bytes});
        if (strcmp(read, expected) != 0) {
            print_error("seed %" PRIu64 "\n", seed);
        }
        assert_string_equal(read, expected);
        failures += !strstr(expected, " rows of t");
        free(read);
        free(expected);
        free(path);
    }
    assert_in_range(failures, cases / 10, cases / 2);
}

/* Line n of the table has the key "key n % 97", the count n % 3, and a text of n % 40 bytes. */
static char *write_histogram(uint64_t lines) {
    Text text = {0};
    text_printf(&text, "k,n,text\n");
    for (uint64_t line = 0; line < lines; line++) {
        text_printf(&text, "key %" PRIu64 ",%" PRIu64 ",\"%*s\"\n", line % 97, line % 3,
                    (int)(line % 40), line % 40 ? "\n" : "");
    }
    if (world.rank == 0) {
        free(support_write_file(folder, "histogram", text.data, text.length));
    }
    cluster_barrier(&world);
    free(text.data);
    return memory_printf("%s/histogram", folder);
}

/* Of every three lines, the second makes one row and the third two. */
static bool is_as_written(const Table *table, Row row) {
    uint64_t id = table_row_id(table, row);
    uint64_t line = (id - 1) / 3 * 3 + ((id - 1) % 3 ? 2 : 1);
    Text payload = {0};
    text_printf(&payload, "key %" PRIu64 "%c%*s", line % 97, '\0', (int)(line % 40),
                line % 40 ? "\n" : "");
    const Tuple *tuple = tuple_at(row.ref);
    bool is_right = tuple_bytes(tuple) == tuple_bytes_for(payload.length) &&
                    memcmp(tuple->payload, payload.data, payload.length) == 0 &&
                    row.key == span_hash(span_of(payload.data));
    free(payload.data);
    return is_right;
}

static void rows_keep_their_numbers_and_payloads(void **state) {
    (void)state;
    enum { LINES = 6000 };
    char *path = write_histogram(LINES);
    omp_set_num_threads(2);
    for (Storage storage = STORED_BY_ID; storage < STORED_BY_COLUMN; storage++) {
        FileSide files[] = {{path, "k", "n", .carry = "text,k", .storage = storage},
                            {path, "k", .storage = STORED_BY_ID}};
        LoadRules rules = {KEY_TYPE_DETECT, (uint32_t)world.size, GIB, .split_bytes = 4000};
        Dataset dataset = {0};
        assert_int_equal(load_files(&world, files, &rules, &dataset, &(Error){0}), STATUS_OK);
        const Table *table = &dataset.tables[LEFT];
        const Rows *rows = &table->shards[0].keyed;
        uint64_t wrong = 0;
        for (size_t i = 0; i < rows->count; i++) {
            wrong +=
                !is_as_written(table, rows->rows[i]) ||
                (i && table_row_id(table, rows->rows[i]) <= table_row_id(table, rows->rows[i - 1]));
        }
        cluster_sum(&world, &wrong, 1);
        assert_int_equal(wrong, 0);
        assert_int_equal(table->total_rows, LINES);
        dataset_free(&dataset);
    }
    assert_true(scanner_can_share(&world, path, 4000));
    assert_int_equal(scanner_can_share(&world, world.rank ? folder : path, 4000), world.size == 1);
    assert_false(scanner_can_share(&world, "-", 4000));
    free(path);
}

int main(int argc, char **argv) {
    world = support_start_ranks(&argc, &argv);
    char *made = world.rank == 0 ? support_make_folder() : NULL;
    strncpy(folder, made ? made : "", sizeof folder - 1);
    cluster_broadcast(&world, folder, sizeof folder, 0);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(splits_read_as_one_thread_does),
        cmocka_unit_test(rows_keep_their_numbers_and_payloads),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    if (made) {
        support_remove_folder(made);
    }
    cluster_stop(&world);
    return failed;
}
