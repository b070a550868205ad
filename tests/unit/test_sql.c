/* A query and its answer, or a query and the words with which it is refused. */
#include "tests/unit/support/duck.h"
#include "tests/unit/support/sql_case.h"
#include "tests/unit/support/support.h"

#include <stdlib.h>

static void names_are_bound_as_duckdb_binds_them(void **state) {
    (void)state;
    static const Example examples[] = {
        {"FROM t NATURAL JOIN u", "k,x,s,y\n2,20,b,0.50\n2,,\"\",0.50\n"},
        {"select u.*, K from T full join u using (k) where x = 10 or y = 1.25",
         "k,y,K\n3,1.25,3\n,,1\n"},
        {"select p + 1 as q, q * 2 r from t v(p) where q > 2 group by all", "q,r\n3,6\n"},
        {"select -k as k from t where k > 0 order by k limit 1", "k\n-2\n"},
        {"select -k as k from t where k > 0 order by k + 0 limit 1", "k\n-1\n"},
        {"select k, sum(x) as x from t group by 1 having x > 15 order by all desc",
         "k,x\n2,20\n,40\n"},
        {"select count(*) as k from t group by k having k = 1", "k\n1\n"},
        {"with t(j) as (select k + 1 from t), w as materialized (from t) select count(*) from t "
         "join w using (j)",
         "count_star()\n5\n"},
        {"select x from t where exists (select 1 from u where y > 1 and k = 3) and x < 20",
         "x\n10\n"},
        {"select x from t where (k, 0.5) in (select k, y from u) and x > 0", "x\n20\n"},
        {"select k from t group by k having k in (select k from u)", "k\n2\n"},
        {"select 1 as one from t having true", "one\n1\n"},
        {"select k + 1 a, j b from (select k, k + 1 j from t where k = 1) group by rollup (k, j)",
         "a,b\n2,2\n2,\n,\n"},
        {"select x from t join u on t.k = u.k where x > y", "x\n20\n"},
        {"select count(*) n from t left join u on t.k = u.k where x = u.k * 10 or 1 = 0", "n\n1\n"},
    };
    sql_case_check(T, U, KEY_TYPE_DETECT, examples, LENGTH(examples));
}

static void literals_keep_their_types_and_text_stays_text(void **state) {
    (void)state;
    static const Example examples[] = {
        {"select 1e3 a, 0.10 b, .5 c, -5 - -x d, 12345678901234567890123 e, 5. f, "
         "-9223372036854775808 g "
         "from t where x = 10;",
         "a,b,c,d,e,f,g\n1000.0,0.10,.5,5,12345678901234567890123,5,-9223372036854775808\n"},
        {"select date '2024-01-31' + interval '1' month a, position('a' in s) b, substring(s from "
         "1 for 1) c, "
         "trim(both 'b' from s) d, extract(year from date '2024-01-31') e from t where s like 'a%'",
         "a,b,c,d,e\n2024-02-29 00:00:00,1,a,a,2024\n"},
        {"select \"a\"\" drop ?\" || '''?\"lower\":1' as \"b,'\" from t where \"v0\" = 1",
         "\"b,'\"\n\"') --'?\"\"lower\"\":1\"\n"},
    };
    sql_case_check(T, U, KEY_TYPE_DETECT, examples, 2);
    sql_case_check("v0,\"a\"\" drop ?\"\n1,') --\n", U, KEY_TYPE_DETECT, examples + 2, 1);
}

static void only_one_select_over_the_named_tables_is_taken(void **state) {
    (void)state;
    static const Example examples[] = {
        {"", "has 0 statements"},
        {"from t; from u", "has 2 statements"},
        {"select k\nfrom t wher x", "line 2: syntax error"},
        {"select nothing from t", "\"nothing\" not found"},
        {"copy t to 'out.csv'", "other than a SELECT"},
        {"set threads = 9; from t", "other than a SELECT"},
        {"install httpfs", "other than a SELECT"},
        {"from 'u.csv'", "reads the table u.csv"},
        {"from \"=t\"", "reads the table =t"},
        {"from duckdb_tables", "reads the table duckdb_tables"},
        {"from (with duckdb_tables as (from t) from t), duckdb_tables", "reading duckdb_tables"},
        {"from read_csv('u.csv')", "a table function"},
        {"from information_schema.tables", "reads the table tables"},
        {"describe t", "DESCRIBE"},
        {"select current_setting('home_directory') from t", "the function current_setting"},
        {"select getenv('HOME') from t", "getenv"},
        {"select random() from t", "the function random"},
        {"from a.t, b.t x", "a table t in two schemas"},
    };
    sql_case_check(T, U, KEY_TYPE_DETECT, examples, LENGTH(examples));
}

static void columns_of_text_files_get_sound_types(void **state) {
    (void)state;
    static const char typed[] = "n;big;price;day;time;zip;flag;sex;none;cost\n"
                                "-9223372036854775808;99999999999999999999;1.234,5;31/01/2024;"
                                "2024-01-31T06:00:00+01:00;007;true;F;;$5\n"
                                "NA;1;0,20;01/02/2024;2024-02-01 00:00:00Z;12;false;F;;$6\n";
    static const Example examples[] = {
        {"select min(n) a, count(n) b, sum(big) c, sum(price) d, max(day) e, min(time) f from t",
         "a,b,c,d,e,f\n-9223372036854775808,1,100000000000000000000,1234.70,2024-02-01,"
         "2024-01-31 05:00:00+00\n"},
        {"select zip, sex, cost from t where flag", "zip,sex,cost\n007,F,$5\n"},
        {"select count(*) a, sum(none) b, max(none) c from t where none is distinct from 'x'",
         "a,b,c\n2,,\n"},
        {"select zip, y from t left join u on zip = k", "zip,y\n007,\n12,\n"},
        {"select count(*) a, sum(y) b from u where k like 'a%' and y > 1.5", "a,b\n0,\n"},
    };
    sql_case_check(typed, "k,y\n", KEY_TYPE_DETECT, examples, LENGTH(examples));
}

static void doubts_about_a_file_are_asked_only_of_columns_that_are_named(void **state) {
    (void)state;
    static const char doubtful[] = "k,day,n,name,code\n1,01/02/2024,\"1,000\",NULL,ab \n"
                                   "2,03/04/2024,\"2,500\",Ann,cd\n";
    static const char codes[] = "code,v,v\nab,1,2\ncd,3,4\n";
    static const char joined[] = "select count(*) n from t join u using (code)";
    static const Example asked[] = {
        {"select max(day) from t", "--date-order dmy or mdy"},
        {"select sum(n) from t", "--decimal-mark point or comma"},
        {"select count(name) from t", "column name: the key 'NULL' may mean NULL"},
        {"select v from u", "two columns named 'v'"},
        {joined,
         "joining t.code to u.code: the left key 'ab ' and the right key 'ab' may be one value"},
        {"from t where k = 1", "k,day,n,name,code\n1,01/02/2024,\"1,000\",NULL,ab \n"},
    };
    sql_case_check(doubtful, codes, KEY_TYPE_DETECT, asked, LENGTH(asked));
    sql_case_check(doubtful, codes, KEY_TYPE_LOOSE, &(Example){joined, "n\n2\n"}, 1);
    sql_case_check(doubtful, codes, KEY_TYPE_STRICT, &(Example){joined, "n\n1\n"}, 1);
}

static void columns_have_the_values_that_a_join_would_see(void **state) {
    (void)state;
    static const char t[] =
        "at,month,id,name,cost,fine\n"
        "9:30:00,02,123E4567-E89B-12D3-A456-426614174000,Jose\u0301,$5,1e-30\n"
        "23:00:00,11,123e4567e89b12d3a456426614174000,Jos\u00e9,$6,9007199254740993\n";
    static const char u[] = "at,month,code,n\n09:30,02,1.0,1\n23:00,11,1,2\n";
    static const Example examples[] = {
        {"select max(t.at) m from t", "m\n23:00:00\n"},
        {"select t.at a, u.n from t join u on t.at = u.at", "a,n\n09:30:00,1\n23:00:00,2\n"},
        {"select count(*) n from t a join t b using (id, name)", "n\n4\n"},
        {"select name from t where name like 'Jose%' and id = "
         "'123E4567-E89B-12D3-A456-426614174000'",
         "name\nJose\u0301\n"},
        {"select substr(t.at, 1, 2) h from t where month >= 2 and cost like '$%'", "h\n23\n9:\n"},
        {"select t.month m from t, u where t.month >= 3 and u.month like '0%' and n = t.month - 10",
         "m\n11\n"},
        {"select month || '!' m from t", "m\n02!\n11!\n"},
        {"select t.month, u.month m from t join u using (month) where t.month between 2 and 10",
         "month,m\n2,02\n"},
        {"select sum(cost) from t", "it computes with t.cost, which is text"},
        {"select fine from t", "t.fine, whose numbers need over 37 digits"},
        {"select count(*) n from t join u on fine = n", "n\n0\n"},
        {"select count(*) n from t join (select distinct n from u) on n = cost", "n\n0\n"},
        {"select count(*) n from t join (select distinct code from u) on code = name",
         "several spellings of '1'"},
    };
    sql_case_check(t, u, KEY_TYPE_DETECT, examples, LENGTH(examples));
    sql_case_check("n;k\n1\u00a0234,5;1\n20,25;2\n", u, KEY_TYPE_DETECT,
                   &(Example){"select sum(n) s from t", "s\n1254.75\n"}, 1);
    sql_case_check("k,word\n1,\"DE\"\n2,\"NA\"\n3,NA\n", u, KEY_TYPE_DETECT,
                   &(Example){"from t", "k,word\n1,DE\n2,NA\n3,\n"}, 1);
}

static void columns_of_two_tables_are_equal_wherever_they_would_join(void **state) {
    (void)state;
    static const char t[] = "id,n,zip\nA0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11,1,007\n";
    static const char u[] = "id,n,zip\na0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11,1,7\n,A12,8\n";
    static const Example examples[] = {
        {"select t.id = u.id a, t.id <> u.id b from t join u using (id)", "a,b\ntrue,false\n"},
        {"select count(*) c from t where n in (select n from u)", "c\n1\n"},
        {"select n from t where id in (select max(id) from u)", "n\n1\n"},
        {"select n from t where zip in (select min(zip) from u)", "may be one value"},
        {"select n from t where id in (select max(id) from t)", "n\n1\n"},
    };
    sql_case_check(t, u, KEY_TYPE_DETECT, examples, LENGTH(examples));
}

static void texts_that_hold_numbers_are_not_silently_ordered_as_texts(void **state) {
    (void)state;
    static const char t[] = "end_of_day,month,even,hours,cost,x,street\n"
                            "9:30:00,02,02,9:30:00,$9,9.5,9 Elm Road\n"
                            "24:00:00,9,09,100:00:00,$10,-inf,10 Elm Road\n"
                            "23:00:00,10,10,23:00:00,$11,10.5,11 Elm Road\n";
    static const Example examples[] = {
        {"select max(end_of_day) a, max(even) b, max(street) c from t",
         "a,b,c\n24:00:00,10,9 Elm Road\n"},
        {"select max(month) from t", "it orders t.month, which is text, so that 9 comes after 10"},
        {"select min(hours) from t", "23:00:00 comes after 100:00:00"},
        {"select max(x) from t", "9.5 comes after 10.5"},
        {"select cost from t order by cost limit 1", "$9 comes after $11"},
    };
    sql_case_check(t, U, KEY_TYPE_DETECT, examples, LENGTH(examples));
    sql_case_check(t, U, KEY_TYPE_LOOSE, &(Example){"select max(month) m from t", "m\n10\n"}, 1);
    sql_case_check(t, U, KEY_TYPE_STRICT, &(Example){"select max(month) m from t", "m\n9\n"}, 1);
}

static void values_that_sql_takes_for_equal_come_back_as_they_were(void **state) {
    (void)state;
    static const char t[] = "k,span,x\n1,1 month,0\n2,30 days,-0\n";
    static const Example examples[] = {
        {"select k, i from (select k, cast(span as interval) i from t group by all)",
         "1 month and 30 days are equal"},
        {"select k from t join u using (k) where cast(span as interval) = interval 1 month",
         "k\n2\n"},
        {"select count(*) n from t join u on cast(t.k + 0.4 as decimal(38, 10)) = cast(u.k as "
         "decimal(38, 0))",
         "n\n0\n"},
    };
    sql_case_check(t, U, KEY_TYPE_DETECT, examples, LENGTH(examples));
}

/* Runs the query on three nodes, over a table t that has the rows of another query. */
static Status status_of(const char *rows, const char *sql, SqlRequest request,
                        const Strategy *strategy) {
    Duck *duck = support_open_duck(1, 0);
    char *folder = support_make_folder();
    char *paths[] = {memory_printf("%s/t.csv", folder), memory_printf("%s/query.sql", folder)};
    support_run_sql(duck, "COPY (%s) TO '%s'", rows, paths[0]);
    request.path = paths[1];
    request.tables = &(TableRequest){"t", .path = paths[0]};
    request.table_count = 1;
    request.threads = 1;
    Error error = {0};
    free(sql_case_run_on(&request, sql, 3, strategy, &error));
    free(paths[0]);
    free(paths[1]);
    support_remove_folder(folder);
    duck_close(duck);
    return error.status;
}

static void tables_beyond_the_memory_do_not_fit(void **state) {
    (void)state;
    assert_int_equal(status_of("SELECT repeat('x', 200) || range AS s FROM range(60000)",
                               "select distinct s from t", (SqlRequest){.memory_bytes = 8 * MIB},
                               &strategy_redistribute),
                     STATUS_NO_MEMORY);
}

static void duckdbs_own_answer_may_take_more_memory_than_its_other_steps(void **state) {
    (void)state;
    const char *rows = "SELECT 1 AS k, range * range AS x FROM range(1200)";
    const char *sql = "select count(*) from (select distinct a.x, b.x from t a join t b using (k))";
    SqlRequest request = {.memory_bytes = 24 * MIB};
    assert_int_equal(status_of(rows, sql, request, &strategy_redistribute), STATUS_NO_MEMORY);
    request.answer_bytes = GIB;
    assert_int_equal(status_of(rows, sql, request, &strategy_redistribute), STATUS_OK);
}

static void place_by_position(const PlacementFunction *function, Batch batch, uint32_t nodes,
                              uint32_t *places) {
    (void)function;
    for (uint32_t i = 0; i < batch.count; i++) {
        places[i] = i % nodes;
    }
}

/* Equal keys do not meet. */
static void plan_wrongly(Plan *plan, const Statistics *statistics, const JoinSpec *spec) {
    static const PlacementFunction by_position = {place_by_position};
    (void)statistics;
    (void)spec;
    plan->placement.function = &by_position;
}

static void a_limit_whose_ties_are_broken_excuses_no_wrong_result(void **state) {
    (void)state;
    const char *rows = "SELECT range AS k, range + 1 AS next FROM range(100)";
    const char *sql = "select a.k from t a join t b on a.k = b.next order by 1 limit 30";
    const Strategy wrong = {"wrong", SKEWBENCH_SIZES, .plan = plan_wrongly};
    assert_int_equal(status_of(rows, sql, (SqlRequest){0}, &strategy_redistribute), STATUS_OK);
    assert_int_equal(status_of(rows, sql, (SqlRequest){0}, &wrong), STATUS_WRONG);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_are_bound_as_duckdb_binds_them),
        cmocka_unit_test(literals_keep_their_types_and_text_stays_text),
        cmocka_unit_test(only_one_select_over_the_named_tables_is_taken),
        cmocka_unit_test(columns_of_text_files_get_sound_types),
        cmocka_unit_test(columns_have_the_values_that_a_join_would_see),
        cmocka_unit_test(columns_of_two_tables_are_equal_wherever_they_would_join),
        cmocka_unit_test(texts_that_hold_numbers_are_not_silently_ordered_as_texts),
        cmocka_unit_test(values_that_sql_takes_for_equal_come_back_as_they_were),
        cmocka_unit_test(tables_beyond_the_memory_do_not_fit),
        cmocka_unit_test(duckdbs_own_answer_may_take_more_memory_than_its_other_steps),
        cmocka_unit_test(a_limit_whose_ties_are_broken_excuses_no_wrong_result),
        cmocka_unit_test(doubts_about_a_file_are_asked_only_of_columns_that_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
