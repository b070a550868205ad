/* SQL over Parquet keeps every value exact, or refuses the column. */
#include "tests/unit/support/duck.h"
#include "tests/unit/support/reading.h"
#include "tests/unit/support/sql_case.h"
#include "tests/unit/support/support.h"

#include <stdlib.h>

/* Each of `exports` is a SELECT, for one part of the Parquet table t. */
static void check_parquet(const char *const *exports, const Example *example) {
    Duck *duck = support_open_duck(1, 0);
    char *folder = support_make_folder();
    for (size_t i = 0; exports[i]; i++) {
        support_run_sql(duck, "COPY (%s) TO '%s/%zu.parquet'", exports[i], folder, i);
    }
    char *path = memory_printf("%s/query.sql", folder);
    Error error = {0};
    char *csv =
        sql_case_run(&(SqlRequest){path, &(TableRequest){"t", .path = folder}, 1, .threads = 1},
                     example->sql, &error);
    assert_reads_as(csv ? csv : text_copy(error.message), example->expected);
    free(path);
    support_remove_folder(folder);
    duck_close(duck);
}

static void parquet_values_are_exact_or_refused(void **state) {
    (void)state;
    check_parquet((const char *[]){"FROM (VALUES (1, INTERVAL 1 MONTH, 0.0::DOUBLE), (2, INTERVAL "
                                   "30 DAY, -(0.0::DOUBLE))) t(k, i, x)",
                                   NULL},
                  &(Example){"select b.k, a.i, a.x from t a join t b using (k)",
                             "k,i,x\n1,1 month,0.0\n2,30 days,-0.0\n"});
    check_parquet(
        (const char *[]){
            "SELECT encode('Köln') AS bytes, 'Köln' AS name, 0.1::FLOAT AS f, 0.1::DOUBLE AS d",
            NULL},
        &(Example){"select b.name from t a join t b on a.bytes = b.name and a.f = b.d",
                   "name\nKöln\n"});
    const char *mixed[] = {"SELECT 9007199254740993 AS k, 3::BIGINT AS small",
                           "SELECT 9007199254740992::DOUBLE AS k, 0.5::DOUBLE AS small", NULL};
    check_parquet(mixed, &(Example){"select count(distinct k) from t",
                                    "cannot hold its value 9007199254740993"});
    check_parquet(mixed, &(Example){"select small from t", "small\n0.5\n3.0\n"});
}

static void parquet_values_keep_their_signs_and_meanings(void **state) {
    (void)state;
    const char *zeros[] = {
        "SELECT k, x, [x] AS list FROM (VALUES (1, 0.0::DOUBLE), (2, -(0.0::DOUBLE))) t(k, x)",
        NULL};
    check_parquet(zeros, &(Example){"select k, list from t", "k,list\n1,[0.0]\n2,[-0.0]\n"});
    check_parquet(
        (const char *[]){"SELECT [{'s': 'a, ''b', 'i': i}] AS v FROM (VALUES (INTERVAL 1 MONTH), "
                         "(INTERVAL 30 DAY)) t(i)",
                         NULL},
        &(Example){"select cast(v as varchar) like '%30 days%' d from t", "d\nfalse\ntrue\n"});
    check_parquet(zeros, &(Example){"select x from t where k = 2", "x\n-0.0\n"});
    check_parquet(zeros, &(Example){"select count(distinct list) from t", "are equal in SQL"});
    const char *parts[] = {
        "SELECT true AS a, 0.1::FLOAT AS b, TIMESTAMP '2024-03-01' AS c",
        "SELECT 1 AS a, 0.1::DOUBLE AS b, TIMESTAMPTZ '2024-03-01 00:00:00Z' AS c", NULL};
    check_parquet(parts, &(Example){"select a from t", "cannot hold its value true"});
    check_parquet(parts, &(Example){"select b from t", "cannot hold its value 0.1"});
    check_parquet(parts, &(Example){"select c from t", "cannot hold its value 2024-03-01"});
}

static void parquet_numbers_of_different_types_join_exactly(void **state) {
    (void)state;
    const char *numbers[] = {
        "SELECT d::DOUBLE AS d, i, f::FLOAT AS f, w::DECIMAL(38, 0) AS wide, 1::DECIMAL(38, 30) AS "
        "fine "
        "FROM (VALUES (1, 1, 1, '1'), (2, 3, 4, repeat('9', 38))) t(d, i, f, w)",
        NULL};
    check_parquet(numbers, &(Example){"select k, count(*) n from (select d k from t) full join "
                                      "(select i k from t) using (k) group by k",
                                      "k,n\n1.0,1\n2.0,1\n3.0,1\n"});
    check_parquet(
        numbers,
        &(Example){"select k from (select f k from t) full join (select i k from t) using (k)",
                   "k\n1.0\n3.0\n4.0\n"});
    check_parquet(numbers,
                  &(Example){"select count(*) n from t a join t b on a.wide = b.fine", "n\n2\n"});
}

static void folders_of_parquet_give_typed_columns(void **state) {
    (void)state;
    Duck *duck = support_open_duck(1, 0);
    char *folder = support_make_folder();
    support_run_sql(
        duck,
        "COPY (FROM (VALUES (1, DATE '2024-03-01', 'it''s', 0.5), (2, NULL, '007', 1.5), "
        "(3, DATE '2024-03-02', 'a/b', NULL)) t(k, day, tag, x)) "
        "TO '%s/x=9' (FORMAT parquet, PARTITION_BY (day, tag))",
        folder);
    free(support_write_file(folder, "x=9/day=2024-03-03/tag=none/empty.parquet", "", 0));
    char *paths[] = {memory_printf("%s/x=9", folder), memory_printf("%s/query.sql", folder)};
    const SqlRequest request = {paths[1], &(TableRequest){"t", .path = paths[0]}, 1, .threads = 1};
    Error error = {0};
    char *csv = sql_case_run(&request, "select *, day + 1 as next from t", &error);
    assert_string_equal(error.message, "");
    assert_string_equal(csv, "k,x,day,tag,next\n1,0.5,2024-03-01,it's,2024-03-02\n2,1.5,,007,\n"
                             "3,,2024-03-02,a/b,2024-03-03\n");
    free(csv);
    free(paths[0]);
    free(paths[1]);
    support_remove_folder(folder);
    duck_close(duck);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parquet_values_are_exact_or_refused),
        cmocka_unit_test(parquet_values_keep_their_signs_and_meanings),
        cmocka_unit_test(parquet_numbers_of_different_types_join_exactly),
        cmocka_unit_test(folders_of_parquet_give_typed_columns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
