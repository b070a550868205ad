/* Each kind of step in DuckDB's plans. Every run also compares its result with DuckDB's own. */
#include "tests/unit/support/sql_case.h"
#include "tests/unit/support/support.h"

#include <stdlib.h>

static void check(const Example *examples, size_t count) {
    sql_case_check(T, U, KEY_TYPE_DETECT, examples, count);
}

static void joins_take_any_condition(void **state) {
    (void)state;
    static const Example examples[] = {
        {"select count(*) n from t, u", "n\n12\n"},
        {"select x, y from t join u on x < y * 10", "x,y\n10,1.25\n10,2.00\n"},
        {"select x, y from t left join u on t.k = u.k and x > y", "x,y\n10,\n20,0.50\n40,\n,\n"},
        {"select x, y from t right join u on t.k = u.k and x < y", "x,y\n,0.50\n,1.25\n,2.00\n"},
        {"select count(x) a, count(y) b, count(*) c from t full join u on t.k = u.k and x < y",
         "a,b,c\n3,3,7\n"},
        {"select x, y from t join u on t.k is not distinct from u.k",
         "x,y\n20,0.50\n40,2.00\n,0.50\n"},
        {"select *, typeof(1e3) n from u join t on u.k = t.k and x > 1e0",
         "k,y,k,x,s,n\n2,0.50,2,20,b,DOUBLE\n"},
        {"select u.y from u join t on t.k = u.k and x > y join t b on b.k = t.k",
         "y\n0.50\n0.50\n"},
        {"select x, y from t asof join u on t.k >= u.k", "x,y\n20,0.50\n,0.50\n"},
        {"select x, y from t, lateral (from u where u.k = t.k + 1)",
         "x,y\n10,0.50\n20,1.25\n,1.25\n"},
        {"select count(*) n from t a cross join t b right join u on u.k = b.k", "n\n10\n"},
        {"select count(*) n from t a, t b, t c, t d, t e, t f, t g, t h where a.k = b.k and b.k = "
         "c.k and c.k = d.k and d.k = e.k and e.k = f.k and f.k = g.k and g.k = h.k",
         "n\n257\n"},
    };
    check(examples, LENGTH(examples));
}

static void subqueries_may_stand_anywhere(void **state) {
    (void)state;
    static const Example examples[] = {
        {"select x from t where x > 10 * (select max(y) from u)", "x\n40\n"},
        {"select x, (select count(*) from u where u.k = t.k) n from t",
         "x,n\n10,0\n20,1\n40,0\n,1\n"},
        {"select x, k in (select k from u) a, k in (select k from u where y < 2) b from t",
         "x,a,b\n10,,false\n20,true,true\n40,,\n,true,true\n"},
        {"select x from t where x > all (select y * 10 from u)", "x\n40\n"},
        {"select x from t a where exists (from t b where b.k = a.k and b.s <> a.s)", "x\n20\n\n"},
        {"select x from t a where not exists (from t b where b.k = a.k and b.s > a.s)",
         "x\n10\n20\n40\n"},
        {"with w as (select k, count(*) n from t group by k) select k from w where n = (select "
         "max(n) from w)",
         "k\n2\n"},
        {"select (select x from t where t.k = u.k) from u", "More than one row"},
        /* The inner k is that of t, though u has one too. */
        {"select (select max(n) from (select k as n), u) m from t where x = 10", "m\n1\n"},
    };
    check(examples, LENGTH(examples));
}

static void duckdb_computes_the_steps_that_the_ranks_lack(void **state) {
    (void)state;
    static const Example examples[] = {
        {"select 1 n, []::int[] m", "n,m\n1,[]\n"},
        {"select k from t where false", "k\n"},
        {"select k from t union select k from u", "k\n1\n2\n3\n\n"},
        {"select k from t intersect select k from u", "k\n2\n\n"},
        {"select k from t except all select k from u", "k\n1\n2\n"},
        {"select sum(x) over (order by x range 10 preceding) a, lag(x, 2, 0) over (order by x) b "
         "from t where x > 0",
         "a,b\n10,0\n30,0\n40,10\n"},
        {"select distinct on (k) x from t order by k, x", "x\n10\n20\n40\n"},
        {"select x from (from t limit 2) join u using (k)", "x\n20\n"},
        {"select median(x) a, string_agg(s, '-' order by x) b, quantile_disc(x, [0.1, 0.9]) c, "
         "sum(distinct k) d from t",
         "a,b,c,d\n20.0,a-b-,\"[10, 40]\",3\n"},
        {"select unnest([k, x]) v from t join range(2) r(n) on k = n", "v\n1\n10\n"},
        {"select v from (values (1, 'one'), (7, 'seven')) w(k, v) join t using (k)", "v\none\n"},
        {"select t from t where x = 10", "t\n\"{'k': 1, 'x': 10, 's': a}\"\n"},
    };
    check(examples, LENGTH(examples));
}

static void everyday_expressions_work(void **state) {
    (void)state;
    static const Example examples[] = {
        {"select sum(x * y) s from t join u using (k)", "s\n10.00\n"},
        {"select sum(x / 8) s, avg(-x / 8) a from t where k > 0", "s,a\n3.75,-1.875\n"},
        {"select sum(1 / (x - 10)) s from t", "s\ninf\n"},
        {"select sum(pow(2, -x * 25)) * pow(2, 1000) s from t group by k having k is null",
         "s\n1.0\n"},
        {"select count(*) n from public.t join dw.sales.u using (k) where current_date > date "
         "'2020-01-01'",
         "n\n2\n"},
        /* The join drops the rows on which the cast fails. */
        {"select sum(cast(if(x = 20, '5', s) as int)) n from t join u on t.k = u.k and x > y",
         "n\n5\n"},
        {"select sum(cast(if(k = 2, '5', s) as int)) n from t join u using (k)", "n\n10\n"},
        {"select sum(cast(s as int)) from t join u using (k)", "Conversion Error"},
        {"select interval 3 day a, '-inf'::double b, '\\xFF'::blob c, [1, 2] d, {'a': 1} e, time "
         "'10:00:01.5' f, "
         "18446744073709551615::ubigint g, 'infinity'::date h, uuid "
         "'80000000-0000-0000-0000-000000000001' i, "
         "timestamp_ns '1969-12-31 23:59:59.123456789' j",
         "a,b,c,d,e,f,g,h,i,j\n3 days,-inf,\\xFF,\"[1, 2]\",{'a': "
         "1},10:00:01.5,18446744073709551615,infinity,"
         "80000000-0000-0000-0000-000000000001,1969-12-31 23:59:59.123456789\n"},
    };
    check(examples, LENGTH(examples));
}

static void the_order_of_a_subquery_is_kept(void **state) {
    (void)state;
    static const Example examples[] = {
        {"with r as (select k, sum(x) s from t where k > 0 group by k order by s desc) select k "
         "from r limit 1",
         "k\n2\n"},
        {"select first(k) f from (select k from t where k > 0 order by x desc)", "f\n2\n"},
        {"select k, row_number() over () n from (select k from u order by y desc) where k > 0",
         "k,n\n2,2\n3,1\n"},
        {"with r as (select a.k from u a join u b on a.k = b.k order by a.y desc) select (select k "
         "from r limit 1) f, count(*) n from r",
         "f,n\n3,2\n"},
    };
    check(examples, LENGTH(examples));
}

/* DuckDB adds the rows in turn and gets 0.6000000000000001, and the exact sum is nearer to 0.6. */
static void a_rounded_sum_may_differ_in_its_last_place(void **state) {
    (void)state;
    static const Example examples[] = {
        {"select ceil(sum(x::double) * 10)::int n from t", "n\n6\n"},
        {"select sum(x::double) > 0.6::double from t", "CAST its argument to DECIMAL"},
    };
    sql_case_check("k,x\n1,0.1\n1,0.2\n1,0.3\n", U, KEY_TYPE_DETECT, examples, LENGTH(examples));
}

static void a_result_is_compared_with_duckdbs_own(void **state) {
    (void)state;
    static const char t[] = "k,x\n1,3\n1,2\n1,1\n";
    static const Example examples[] = {
        /* DuckDB by itself keeps 3, which is as right. */
        {"select x from t order by k limit 1", "x\n1\n"},
        {"select x from t, u a left join u b on a.k = b.k order by t.k limit 1", "x\n1\n"},
        {"select x, now() > date '2020-01-01' b from t order by all limit 1", "x,b\n1,true\n"},
        {"select x from (select distinct on (k) x from t)",
         "it has (1) where DuckDB has (3). The query uses DISTINCT ON"},
    };
    sql_case_check(t, U, KEY_TYPE_DETECT, examples, LENGTH(examples));
}

static void the_rest_is_refused_by_name(void **state) {
    (void)state;
    static const Example examples[] = {
        {"with recursive r(n) as (select 1 union select n + 1 from r where n < 3) from r",
         "WITH RECURSIVE"},
        {"from t using sample 1", "SAMPLE"},
        {"from t positional join u", "POSITIONAL JOIN"},
        {"select list_transform([k], v -> v + 1) from t", "the function list_transform"},
        {"from t, unnest([k, x])", "put unnest() in a select list"},
        {"from t limit (select 2)", "a LIMIT that is no constant"},
        {"from t where k = $1", "a parameter"},
        {"select `k` from t", "The dialect is DuckDB's: write \"name\" for `name`"},
        {"select t.k from t GLOBAL LEFT JOIN u on t.k = u.k",
         "The dialect is DuckDB's: leave out GLOBAL"},
        {"from t left semi join u using (k)", "write SEMI JOIN or ANTI JOIN without LEFT"},
    };
    check(examples, LENGTH(examples));
}

/* `part` is repeated, with its number for each %1$d. */
static void check_repeated(const char *start, const char *part, int count, const char *end,
                           const char *refusal) {
    Text sql = {0};
    text_printf(&sql, "%s", start);
    for (int i = 1; i <= count; i++) {
        text_printf(&sql, part, i);
    }
    text_printf(&sql, "%s", end);
    check(&(Example){sql.data, refusal}, 1);
    free(sql.data);
}

static void limits_are_named(void **state) {
    (void)state;
    check_repeated("select 1 from u", ", u u%1$d", 256, "", "more than 256 tables");
    check_repeated("select u.y from u", " left join t t%1$d on t%1$d.x = u.k", 32, "",
                   "more than 64 tables, joins and aggregates");
    check_repeated("select 0", ", sum(x + %1$d)", 49, " from t", "more than 48 aggregates");
    check_repeated("select 0", ", sum(x + %1$d)", 130, " from t", "more than 255 columns");
    check_repeated("select 1 from t group by k", ", x + %1$d", 32, "",
                   "more than 32 columns to group by");
    check_repeated("select 1 from t, u where true", " and x + %1$d = u.k * %1$d", 17, "",
                   "more than 16 keys");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(joins_take_any_condition),
        cmocka_unit_test(subqueries_may_stand_anywhere),
        cmocka_unit_test(duckdb_computes_the_steps_that_the_ranks_lack),
        cmocka_unit_test(everyday_expressions_work),
        cmocka_unit_test(the_order_of_a_subquery_is_kept),
        cmocka_unit_test(a_rounded_sum_may_differ_in_its_last_place),
        cmocka_unit_test(a_result_is_compared_with_duckdbs_own),
        cmocka_unit_test(the_rest_is_refused_by_name),
        cmocka_unit_test(limits_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
