/* Random SQL gives DuckDB's own answer, to the last character, on any number of nodes. */
#include "datasets/duckdb/duck.h"
#include "tests/unit/support/duck.h"
#include "tests/unit/support/random_sql.h"
#include "tests/unit/support/sql_case.h"

#include <stdlib.h>

enum { TABLES = 3, USUAL_CASES = 100 };

/* The first two have the types that a text file's values get. The last becomes Parquet. */
static const char *const definitions[TABLES] = {
    "a BIGINT, b BIGINT, d DECIMAL(18,2), h HUGEINT, s VARCHAR",
    "a BIGINT, b BIGINT, d DECIMAL(18,2), h HUGEINT, s VARCHAR",
    "a INTEGER, b SMALLINT, d DECIMAL(9,3), h UBIGINT, s VARCHAR",
};

static void make_table(Duck *duck, int table, const char *path) {
    support_run_sql(duck, "CREATE TABLE t%d (%s)", table, definitions[table]);
    support_run_sql(
        duck,
        "INSERT INTO t%d SELECT [0, 1, 1, 1, 2, 3, %d, NULL][range %% 8 + 1], "
        "[-1, 1, 2, 2, 3, %s][(range * %d // 2) %% 6 + 1], [1, 1.5, 2.25, -0.5, NULL][range %% 5 + "
        "1], "
        "[1, 2, 18446744073709551615, 9223372036854775809, NULL, 1, 3][range %% 7 + 1], "
        "['a', 'b', 'B', 'a,\"b\"', 'é%d', NULL, 'a', 'ab', 'it''s'][(range * 2) %% 9 + 1] FROM "
        "range(%d)",
        table, 4 + table, table ? "NULL" : "0", 1 + 2 * table, table, 9 + 2 * table);
    support_run_sql(duck, "COPY t%d TO '%s'", table, path);
}

static int compare_lines(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Sorts the lines below the header. */
static const char *sorted(Region *region, const char *csv) {
    LIST(char *) lines = {0};
    char *rest = region_printf(region, "%s", csv);
    do {
        LIST_ADD_IN(region, &lines, strsep(&rest, "\n"));
    } while (rest);
    qsort(lines.items + 1, lines.count - 1, sizeof(char *), compare_lines);
    Text text = {0};
    for (size_t i = 0; i < lines.count; i++) {
        text_printf(&text, "%s\n", lines.items[i]);
    }
    return region_text(region, &text);
}

/* NULL if DuckDB has none. */
static const char *answer_of_duckdb(Region *region, Duck *duck, const char *sql,
                                    const char *folder) {
    const char *path = region_printf(region, "%s/answer.csv", folder);
    if (duck_run(duck, region_printf(region, "COPY (%s) TO '%s'", sql, path), &(Error){0})) {
        return NULL;
    }
    FILE *file = fopen(path, "r");
    char *text = NULL;
    assert_true(getdelim(&text, &(size_t){0}, '\0', file) > 0);
    fclose(file);
    return region_keep(region, text);
}

/* Returns whether the answers could be compared. */
static bool check_case(Duck *duck, const SqlRequest *request, const char *folder, uint64_t seed) {
    Region region = {0};
    bool is_ordered = false;
    const char *sql = random_sql(&region, &(Random){seed << 20}, &is_ordered);
    const char *expected = answer_of_duckdb(&region, duck, sql, folder);
    Error error = {0};
    const char *own =
        expected
            ? region_keep(&region, sql_case_run_on(request, sql, 1 + seed % 4,
                                                   strategies[seed % SOUND_STRATEGIES], &error))
            : NULL;
    if (expected && !own) {
        fail_msg("seed %zu: %s\n%s", (size_t)seed, error.message, sql);
    }
    if (own && strcmp(is_ordered ? own : sorted(&region, own),
                      is_ordered ? expected : sorted(&region, expected)) != 0) {
        fail_msg("seed %zu: %s\nDuckDB:\n%.300s\nOurs:\n%.300s", (size_t)seed, sql, expected, own);
    }
    region_free(&region);
    return own != NULL;
}

static void random_sql_gives_the_answer_of_duckdb(void **state) {
    (void)state;
    Duck *duck = support_open_duck(1, 0);
    Region region = {0};
    char *folder = support_make_folder();
    TableRequest tables[TABLES];
    for (int t = 0; t < TABLES; t++) {
        tables[t] = (TableRequest){
            region_printf(&region, "t%d", t),
            region_printf(&region, "%s/t%d.%s", folder, t, t < 2 ? "csv" : "parquet"),
            .stored_by = t ? NULL : "a"};
        make_table(duck, t, tables[t].path);
    }
    SqlRequest request = {region_printf(&region, "%s/query.sql", folder), tables, TABLES,
                          .threads = 1};
    const char *factor = getenv("PROPERTY_FACTOR");
    uint64_t cases = (uint64_t)(USUAL_CASES * (factor ? strtod(factor, NULL) : 1)), compared = 0;
    for (uint64_t seed = 0; seed < cases; seed++) {
        request.join_order = seed % 5 ? JOIN_ORDER_OPTIMIZED : JOIN_ORDER_WRITTEN;
        compared += check_case(duck, &request, folder, seed);
    }
    assert_in_range(compared, cases / 2, cases);
    region_free(&region);
    support_remove_folder(folder);
    duck_close(duck);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_sql_gives_the_answer_of_duckdb)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
