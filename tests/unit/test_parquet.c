/* Parquet files and folders, against the same rows as CSV. */
#include "datasets/load/load.h"
#include "tests/unit/support/duck.h"
#include "tests/unit/support/reading.h"
#include "tests/unit/support/support.h"
#include "tests/unit/support/transcript.h"

#include <stdlib.h>
#include <unistd.h>

static char *folder;

static const char *path_of(const char *name) {
    static char *paths[2];
    static size_t turn;
    free(paths[turn % 2]);
    return paths[turn++ % 2] = memory_printf("%s/%s", folder, name);
}

static void export(const char *query, const char *name, const char *options) {
    Duck *duck = support_open_duck(1, 0);
    support_run_sql(duck, "COPY (%s) TO '%s' (%s)", query, path_of(name), options);
    duck_close(duck);
}

static void assert_column(const char *name, const char *column, const char *expected) {
    assert_reads_as(read_column_of(path_of(name), column, (FileOptions){0}), expected);
}

static void each_type_reads_as_its_text(void **state) {
    (void)state;
    static const char *const CASES[][2] = {
        {"-5::TINYINT", "[-5];"},
        {"4294967295::UINTEGER", "[4294967295];"},
        {"18446744073709551615::UBIGINT", "[18446744073709551615];"},
        {"NULL::BIGINT", "NULL;"},
        {"''", "[];"},
        {"'a longer text, with \"é\"'", "[a longer text, with \"é\"];"},
        {"-0.5::DECIMAL(9,3)", "[-0.500];"},
        {"12345678901234567890.5::DECIMAL(30,2)", "[12345678901234567890.50];"},
        {"0.1::FLOAT", "[0.1];"},
        {"-7::DECIMAL(18,0)", "[-7];"},
        {"-0.000000012::DECIMAL(18,9)", "[-0.000000012];"},
        {"1234567890.12::DECIMAL(18,2)", "[1234567890.12];"},
        {"0.05::DECIMAL(2,2)", "[0.05];"},
        {"DATE '-infinity'", "[-infinity];"},
        {"TIMESTAMP '0044-03-15 (BC) 11:00:00.000001'", "[0044-03-15 (BC) 11:00:00.000001];"},
        {"DATE '10000-01-01'", "[10000-01-01];"},
        {"true", "[true];"},
        {"DATE '2024-02-29'", "[2024-02-29];"},
        {"TIMESTAMP '2024-03-01 06:00:00.5'", "[2024-03-01 06:00:00.5];"},
        {"TIMESTAMPTZ '2024-03-01 06:00:00+01'", "[2024-03-01 05:00:00+00];"},
        {"'123e4567-e89b-12d3-a456-426614174000'::UUID", "[123e4567-e89b-12d3-a456-426614174000];"},
        {"encode('é')", "[é];"},
        {"'\\xFF'::BLOB", "[\\xFF];"},
        {"encode('\\xFF')", "[\\x5CxFF];"},
        {"[1]", "t: column k is nested"},
        {"{a: 1}", "t: column k is nested"},
        {"MAP {1: 2}", "t: column k is nested"},
    };
    for (size_t i = 0; i < LENGTH(CASES); i++) {
        char *query = memory_printf("SELECT [0] AS other, %s AS k", CASES[i][0]);
        export(query, "a [1].parquet", "FORMAT parquet");
        assert_column("a [1].parquet", i % 2 ? "K" : "2", CASES[i][1]);
        free(query);
    }
}

/* A column of that name hides the one by which row groups are told apart. */
static void row_groups_read_as_the_csv_does(void **state) {
    (void)state;
    Cluster alone = cluster_alone();
    for (int hides = 0; hides < 2; hides++) {
        char *query = memory_printf("SELECT i %% 9 - 4 AS %s, nullif('v' || i %% 7, 'v3') AS b, "
                                    "DATE '1600-01-01' + (i * 17)::INT AS c, "
                                    "TIMESTAMP '1969-01-01' + to_milliseconds(i * i * 250) AS d, "
                                    "((i - 9000) / 8)::DECIMAL(12, 3) AS e FROM range(20000) t(i)",
                                    hides ? "file_row_number" : "a");
        export(query, "groups", "FORMAT parquet, ROW_GROUP_SIZE 2048");
        export(query, "groups.csv", "FORMAT csv");
        char *read = transcript_of(&alone, path_of("groups"), &(FileOptions){0},
                                   (ScanRequest){.split_bytes = 1000});
        char *expected =
            transcript_of(&alone, path_of("groups.csv"), &(FileOptions){0}, (ScanRequest){0});
        *strstr(read, " rows of t: Parquet") = *strstr(expected, " rows of t") = '\0';
        assert_string_equal(read, expected);
        free(read);
        free(expected);
        free(query);
    }
}

static void a_folder_has_columns_in_any_order_and_in_its_names(void **state) {
    (void)state;
    export("FROM (VALUES (1, 'a b', 'x'), (2, NULL, 'y')) t(k, place, v)", "hive",
           "FORMAT parquet, PARTITION_BY place");
    free(support_write_file(folder, "hive/place=z/empty", "", 0));
    free(support_write_file(folder, "hive/_SUCCESS", "", 0));
    export("SELECT 'z' AS v, 3::SMALLINT AS k", "hive/place=z/part", "FORMAT parquet");
    assert_column("hive", "k", "[2];[1];[3];");
    assert_column("hive", "place", "NULL;[a b];[z];");
    export("SELECT 4 AS j", "hive/place=z/part", "FORMAT parquet");
    assert_column("hive", "k", "place=z/part has no column 'k'");
    free(support_write_file(folder, "hive/place=z/part", "k\n1\n", 4));
    assert_column("hive", "k", "place=z/part is damaged, or is not a Parquet file");
    export("SELECT i AS k FROM range(1000) t(i)", "cut", "FORMAT parquet");
    assert_int_equal(truncate(path_of("cut"), 500), 0);
    assert_column("cut", "k", "t is damaged");
    free(support_write_file(folder, "text", "PAR1,k\n1,2\n", 11));
    assert_column("text", "k", "[2];");
}

static void a_null_changes_no_other_binary_value(void **state) {
    (void)state;
    export("SELECT unnest(['\\xFF'::BLOB, NULL, '\\xFE\\x00', 'a\\x00', 'a']) AS k",
           "binary.parquet", "FORMAT parquet");
    assert_column("binary.parquet", "k", "[\\xFF];NULL;[\\xFE\\x00];[a\\x00];[a];");
}

static void what_duckdb_cannot_read_exactly_is_refused(void **state) {
    (void)state;
    duck_close(support_open_duck(1, 0));
    static const char *const CASES[][3] = {
        {"nanoseconds", "local",
         "[2024-01-01 00:00:00.000000001];[2024-01-01 00:00:00.000000002];"},
        {"nanoseconds", "id", "[1];[2];"},
        {"nanoseconds", "zoned", "column zoned has times whose nanoseconds cannot be read"},
        {"nanoseconds", "clock", "column clock has times whose nanoseconds cannot be read"},
        {"nanoseconds", "big", "column big has decimals of over 38 digits"},
        {"int96", "k", "column k has INT96 timestamps"},
        {"int96-spark", "k", "[2024-01-01 00:00:00.000001];[2024-01-01 00:00:00.000002];"},
        {"lzo", "k", "t: not supported: "},
    };
    for (size_t i = 0; i < LENGTH(CASES); i++) {
        char *path = memory_printf("tests/data/%s.parquet", CASES[i][0]);
        assert_reads_as(read_column_of(path, CASES[i][1], (FileOptions){0}), CASES[i][2]);
        free(path);
    }
}

static void keys_match_by_their_own_types(void **state) {
    (void)state;
    static const struct {
        const char *left, *right, *right_name;
        bool match;
    } CASES[] = {
        {"7", "7.0", "r.csv", true},
        {"'7'", "7", "r.parquet", true},
        {"1.000::DECIMAL(9,3)", "1", "r.csv", true},
        {"1e21::DOUBLE", "1000000000000000000000", "r.csv", true},
        {"DATE '2024-03-01'", "TIMESTAMP '2024-03-01'", "r.parquet", true},
        {"TIMESTAMPTZ '2024-03-01 06:00:00+01'", "'2024-03-01T05:00:00Z'", "r.csv", true},
        {"'NULL'", "'NULL'", "r.parquet", true},
        {"'1.10'", "'1.1'", "r.parquet", false},
        {"'007'", "'7'", "r.parquet", false},
    };
    Cluster alone = cluster_alone();
    for (size_t i = 0; i < LENGTH(CASES); i++) {
        for (Side side = LEFT; side < SIDES; side++) {
            char *query =
                memory_printf("SELECT %s AS k", side == LEFT ? CASES[i].left : CASES[i].right);
            export(query, side == LEFT ? "l.parquet" : CASES[i].right_name, "USE_TMP_FILE false");
            free(query);
        }
        FileSide files[] = {{path_of("l.parquet"), .key = "k"},
                            {path_of(CASES[i].right_name), .key = "k"}};
        Dataset dataset = {0};
        Error error = {0};
        load_files(&alone, files, &(LoadRules){KEY_TYPE_DETECT, 1, GIB, .method = METHOD_EXACT},
                   &dataset, &error);
        assert_string_equal(error.message, "");
        assert_int_equal(dataset.tables[LEFT].shards->keyed.rows->key ==
                             dataset.tables[RIGHT].shards->keyed.rows->key,
                         CASES[i].match);
        dataset_free(&dataset);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_type_reads_as_its_text),
        cmocka_unit_test(row_groups_read_as_the_csv_does),
        cmocka_unit_test(a_folder_has_columns_in_any_order_and_in_its_names),
        cmocka_unit_test(a_null_changes_no_other_binary_value),
        cmocka_unit_test(what_duckdb_cannot_read_exactly_is_refused),
        cmocka_unit_test(keys_match_by_their_own_types),
    };
    folder = support_make_folder();
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    support_remove_folder(folder);
    return failed;
}
