/* Finding the joins of a file of SQL. */
#include "datasets/sql/workload/workload_joins.h"
#include "tests/unit/support/duck.h"
#include "tests/unit/support/support.h"

#include <stdlib.h>

static const char *const table_names[] = {"a", "b", "c"};
static const char *const table_columns[] = {"id,x,y", "id,a_id,y", "k,b_id"};
static NamedTable tables[LENGTH(table_names)];
static Text found;

static void take(void *context, const TableJoin *join) {
    (void)context;
    static const char *const marks[] = {"=", " left ", " right ", " full ", " semi "};
    for (Side side = LEFT; side < SIDES; side++) {
        const NamedTable *table = &tables[join->tables[side]];
        text_printf(&found, "%s%s", side == LEFT ? "" : marks[join->type], table->name);
        for (size_t i = 0; i < join->column_count; i++) {
            text_printf(&found, "%c%s", i ? ',' : '.',
                        table->columns.items[join->columns[side][i]]);
        }
    }
    text_printf(&found, ";");
}

static void note(const char *format, ...) {
    (void)format;
    text_printf(&found, "?");
}

static const char *const cases[][2] = {
    {"select * from a join b on a.id = b.a_id", "a.id=b.a_id;"},
    {"select 1 from a p, B q, c where a_id = p.id and q.y = p.y and q.id = b_id and x = 3",
     "a.id,y=b.a_id,y;b.id=c.b_id;"},
    {"select 1 from a left join b using (y) full join c on b_id = b.id",
     "a.y left b.y;b.id full c.b_id;"},
    {"select 1 from a natural right join b", "a.id,y right b.id,y;"},
    {"select 1 from a one, a two where one.x = two.id and one.x = one.y", "a.x=a.id;"},
    {"select 1 from a, b where (a.id = a_id and x = 1) or (a.y = b.y and a_id = a.id)",
     "a.id=b.a_id;"},
    {"select 1 from a, b where a.id = a_id or x = 1", "?"},
    {"select 1 from a, b where a.id + 1 = a_id and not a.y = b.y", "?"},
    {"select 1 from a where not exists (select 1 from b where a_id = x)", "a.x semi b.a_id;"},
    {"select 1 from a where id in (select a_id from b)", "a.id semi b.a_id;"},
    {"select 1 from a where (id, y) in (select a_id, y from b)", "a.id,y semi b.a_id,y;"},
    {"select (select max(k) from c where b_id = id), rank() over () from b", "b.id semi c.b_id;"},
    {"with w(n) as (select a_id, count(*) from b group by 1) select 1 from a, w where n = id",
     "a.id=b.a_id;"},
    {"with a as (select id as z from a) select 1 from a p join a q using (z)", "a.id=a.id;"},
    {"select 1 from (select b.*, k from b join c on id = b_id) s, a where s.a_id = a.id and k = x",
     "b.id=c.b_id;b.a_id=a.id;c.k=a.x;"},
    {"select x from a, c where x = k union all select k from b, c where y = k", "a.x=c.k;b.y=c.k;"},
    {"with recursive r as (select id from a union select b.id from r, b, c where b.id = b_id) "
     "select * from r",
     "b.id=c.b_id;"},
    {"select 1 from dw.a, c where dw.a.x = k and y = $1; select 1 from a, c where x = k;",
     "a.x=c.k;a.x=c.k;"},
    {"select 1 from a, lost l, c where l.id = a.id and x = k", "?a.x=c.k;"},
    {"select 1 from a, b, c where (x, 1, a.y) = (k, 2, b.y)", "a.x=c.k;a.y=b.y;"},

    /* As PostgreSQL prints views. */
    {"SELECT 1 FROM (a JOIN b ON (((a.x)::text = (b.y)::text)))", "a.x=b.y;"},
    {"select 1 from a, b, c where (x)::bpchar = a_id::character varying(9) and cast(k as bigint) = "
     "(b.id)::numeric and (a.y)::text = ANY ((ARRAY['p'::character varying])::text[])",
     "a.x=b.a_id;b.id=c.k;"},
    {"select 1 from a, (select k::text as n from c) s where x::text in (select y::text from b) "
     "and n = a.y",
     "a.y=c.k;a.x semi b.y;"},

    /* What cannot be used is named, unless the same tables are joined otherwise. */
    {"select 1 from a, b where x::date = a_id", "?"},
    {"select 1 from a, b where lower(x) = lower(a_id)", "?"},
    {"select 1 from a join b on a.gone = b.id", "?"},
    {"select 1 from a where x in (select k + 1 from c)", "?"},
    {"select 1 from a, (select k from c union select y from b) u where u.k = x", "?"},
    {"select 1 from a, b where x < a_id and a.y = b.y and a.id = 1", "a.y=b.y;"},
    {"select from where; select 1 from a, c where x = k", "a.x=c.k;?"},

    /* Other statements. */
    {"SET search_path = 'a;b'; BEGIN; \\timing on\nselect 1 from a, c where x = k for update of a "
     "\\g\n"
     "create function f() returns int as $f$ select 1; $f$ language sql; grant select on a to u;"
     "COPY a FROM stdin;\nit's\n\\.\nselect $1 from b, c where y = k and b_id = $1; -- ;",
     "a.x=c.k;b.y=c.k;?"},
    {"update a set x = 1 where y = 2; insert into a values (1); create table t (n int)", "?"},
    {"update only a p set y = (select max(k) from c where k = x), x = p.id is distinct from 2 "
     "from b where a_id = p.id returning *",
     "a.id=b.a_id;a.x semi c.k;"},
    {"with w as (select k from c) delete from a using w where x = k", "a.x=c.k;"},
    {"delete from a where id in (select a_id from b)", "a.id semi b.a_id;"},
    {"insert into a (x) select k from b join c on y = k on conflict do nothing", "b.y=c.k;"},
    {"merge into a using c on x = k when matched then delete when not matched then insert values "
     "(1)",
     "a.x right c.k;"},
    {"create view v with (security_barrier) as select 1 from a, c where x = k with check option",
     "a.x=c.k;"},
    {"create table t as (with w as (table c) select 1 from a, w where x = k) with no data",
     "a.x=c.k;"},
    {"explain (analyze) update a set y = 1 from c where x = k", "a.x=c.k;"},
    {"copy (select 1 from a, c where x = k) to stdout", "a.x=c.k;"},
};

static void joins_are_found(void **state) {
    (void)state;
    duck_close(support_open_duck(1, 0));
    for (size_t i = 0; i < LENGTH(tables); i++) {
        tables[i] = (NamedTable){"", table_names[i], csv_split(table_columns[i])};
    }
    char *folder = support_make_folder();
    for (size_t i = 0; i < LENGTH(cases); i++) {
        char *path = support_write_file(folder, "q.sql", cases[i][0], strlen(cases[i][0]));
        found.length = 0;
        text_add(&found, "", 0);
        Error error = {0};
        workload_joins_read(path, &(NamedTables){tables, LENGTH(tables), .source = "the test"},
                            (JoinConsumer){take, NULL, note}, &error);
        assert_string_equal(error.message, "");
        assert_string_equal(found.data, cases[i][1]);
        free(path);
    }
    support_remove_folder(folder);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(joins_are_found)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
