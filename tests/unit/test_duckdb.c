#include "datasets/duckdb/duck.h"
#include "tests/unit/support/duck.h"
#include "tests/unit/support/support.h"

#include <stdlib.h>
#include <unistd.h>

static void assert_fails(Duck *duck, const char *sql, Status status, const char *text) {
    Error error = {0};
    assert_int_equal(duck_run(duck, sql, &error), status);
    if (!strstr(error.message, text) || strchr(error.message, '\n')) {
        fail_msg("%s: %s", sql, error.message);
    }
}

/* The library's numbers and layouts are declared by us, so each is checked against its name. */
static void every_type_is_read_as_declared(void **state) {
    (void)state;
    static const struct {
        const char *value;
        DuckType type;
        int64_t stored;
    } cases[] = {
        {"true", DUCK_BOOLEAN, 1},
        {"-7::TINYINT", DUCK_INT8, -7},
        {"-700::SMALLINT", DUCK_INT16, -700},
        {"-70000", DUCK_INT32, -70000},
        {"-7000000000", DUCK_INT64, -7000000000},
        {"200::UTINYINT", DUCK_UINT8, 200},
        {"60000::USMALLINT", DUCK_UINT16, 60000},
        {"4000000000::UINTEGER", DUCK_UINT32, 4000000000},
        {"7::UBIGINT", DUCK_UINT64, 7},
        {"-7::HUGEINT", DUCK_INT128, -7},
        {"-1.25", DUCK_DECIMAL, -125},
        {"-1.25::DECIMAL(30, 3)", DUCK_DECIMAL, -1250},
        {"DATE '1969-12-30'", DUCK_DATE, -2},
        {"TIME '00:00:01'", DUCK_TIME, 1000000},
        {"TIMESTAMP '1970-01-01 00:00:02'", DUCK_TIMESTAMP, 2000000},
        {"TIMESTAMPTZ '1970-01-01 00:00:03+00'", DUCK_TIMESTAMP_TZ, 3000000},
    };
    Duck *duck = support_open_duck(1, 0);
    for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
        char *sql = memory_printf("SELECT %s AS v, 0.5::DOUBLE, ''::BLOB", cases[c].value);
        Error error = {0};
        DuckRows rows;
        duck_query(duck, sql, &rows, &error);
        assert_true(duck_rows_next(&rows, &error));
        assert_string_equal(rows.columns[0].name, "v");
        assert_int_equal(rows.columns[0].type, cases[c].type);
        assert_true(duck_integer(&rows.columns[0], 0) == cases[c].stored);
        assert_true(rows.columns[1].type == DUCK_DOUBLE && rows.columns[2].type == DUCK_BLOB);
        duck_rows_close(&rows);
        free(sql);
    }
    duck_close(duck);
}

static void rows_come_back_as_they_were_written(void **state) {
    (void)state;
    enum { ROWS = 5000 };
    static const char letters[] = "it's \"text\"; -- and more of it";
    Duck *duck = support_open_duck(2, 0), *other = duck_connect(duck);
    support_run_sql(duck, "CREATE TABLE \"a b\" (n DECIMAL(38, 2), t VARCHAR)");
    Error error = {0};
    DuckWriter *writer = duck_writer_open(duck, "a b", &error);
    for (size_t r = 0; r < ROWS; r++) {
        r % 7 ? duck_put_integer(writer, 0, (DuckInteger)r << 70) : duck_put_null(writer, 0);
        duck_put_text(writer, 1, (Span){letters, r % sizeof letters});
        duck_end_row(writer, &error);
    }
    assert_int_equal(duck_writer_close(writer, &error), STATUS_OK);
    DuckRows rows;
    size_t r = 0;
    duck_query(other, "FROM \"a b\"", &rows, &error);
    while (duck_rows_next(&rows, &error)) {
        for (size_t i = 0; i < rows.count; i++, r++) {
            assert_int_equal(duck_is_null(&rows.columns[0], i), r % 7 == 0);
            assert_true(r % 7 == 0 || duck_integer(&rows.columns[0], i) == (DuckInteger)r << 70);
            Span text = duck_text(&rows.columns[1], i);
            assert_int_equal(text.length, r % sizeof letters);
            assert_memory_equal(text.data, letters, text.length);
        }
    }
    assert_true(r == ROWS && rows.columns[0].scale == 2);
    duck_rows_close(&rows);
    duck_close(other);
    duck_close(duck);
}

static void failures_are_one_line_wherever_they_arise(void **state) {
    (void)state;
    Duck *duck = support_open_duck(1, 0);
    assert_fails(duck, "SELEC 1", STATUS_BAD_INPUT, "syntax error");
    assert_fails(duck, "SELECT 1; SELECT 2", STATUS_BAD_INPUT, "multiple statements");
    assert_fails(duck, "SELECT if(range < 900000, 1, error('late')) FROM range(1000000)",
                 STATUS_BAD_INPUT, "late");
    duck_close(duck);
}

static void it_keeps_to_its_memory_and_spills_nothing(void **state) {
    (void)state;
    Duck *duck = support_open_duck(1, 8 * MIB);
    assert_fails(duck, "CREATE TABLE t AS SELECT hash(range) FROM range(9000000)", STATUS_NO_MEMORY,
                 "do not fit");
    assert_int_not_equal(access(".tmp", F_OK), 0);
    assert_fails(duck,
                 "SELECT error(concat_ws(' ', current_setting('threads'), "
                 "current_setting('autoinstall_known_extensions'), "
                 "current_setting('autoload_known_extensions')))",
                 STATUS_BAD_INPUT, "1 false false");
    duck_close(duck);
}

static void a_confined_database_reads_only_its_files(void **state) {
    (void)state;
    Duck *duck = support_open_duck(1, 0);
    char *folder = support_make_folder();
    char *named = memory_printf("%s/it's[1].parquet", folder);
    support_run_sql(duck, "COPY (SELECT 'named' v) TO '%s/it''s[1].parquet'", folder);
    support_run_sql(duck, "COPY (SELECT 'other' v) TO '%s/it''s1.parquet'", folder);
    Error error = {0};
    assert_int_equal(duck_confine(duck, (const char *[]){named}, 1, &error), STATUS_OK);
    Text sql = {0};
    text_printf(&sql, "SELECT error(string_agg(v)) FROM read_parquet(");
    duck_add_path(&sql, named);
    text_printf(&sql, ")");
    assert_fails(duck, sql.data, STATUS_BAD_INPUT, "Error: named");
    char *other = memory_printf("FROM '%s/it''s1.parquet'", folder);
    assert_fails(duck, other, STATUS_BAD_INPUT, "Permission");
    assert_fails(duck, "SET enable_external_access = true", STATUS_BAD_INPUT, "Cannot");
    assert_fails(duck, "SET allowed_directories = ['/']", STATUS_BAD_INPUT, "Cannot");
    free(other);
    free(sql.data);
    free(named);
    support_remove_folder(folder);
    duck_close(duck);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type_is_read_as_declared),
        cmocka_unit_test(rows_come_back_as_they_were_written),
        cmocka_unit_test(failures_are_one_line_wherever_they_arise),
        cmocka_unit_test(it_keeps_to_its_memory_and_spills_nothing),
        cmocka_unit_test(a_confined_database_reads_only_its_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
