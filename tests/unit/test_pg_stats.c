/* Reading pg_stats, and what is concluded from it. */
#include "datasets/statistics/catalog.h"
#include "datasets/statistics/histogram.h"
#include "tests/unit/support/support.h"

#include <math.h>
#include <stdlib.h>

#define HEADER                                                                                     \
    "tablename,attname,reltuples,null_frac,n_distinct,most_common_vals,most_common_freqs,"         \
    "histogram_bounds\n"

static Catalog read_text(const char *text, Error *error) {
    char *folder = support_make_folder();
    char *path = support_write_file(folder, "stats.csv", text, strlen(text));
    Catalog catalog;
    catalog_read(&catalog, path, "stats.csv", &(FileOptions){0}, error);
    free(path);
    support_remove_folder(folder);
    return catalog;
}

static Catalog read_sound(const char *text) {
    Error error = {0};
    Catalog catalog = read_text(text, &error);
    assert_string_equal(error.message, "");
    return catalog;
}

static void assert_near(double value, double due) {
    assert_true(fabs(value - due) <= 1e-4 * due);
}

static Histogram histogram_at(const TableStatistics *table, const size_t *columns, size_t count) {
    TypedColumn parts[2];
    for (size_t part = 0; part < count; part++) {
        parts[part] = typed_column_of(table, columns[part], NULL, NULL, KEY_TYPE_DETECT);
    }
    return histogram_of(table->rows, parts, count, NULLS_APART);
}

static void arrays_lose_their_quoting(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"{}", ""},
        {"{1,-2.5}", "[1][-2.5]"},
        {"{\"a b\",\"\",\"x,y\",\"{1,2}\"}", "[a b][][x,y][{1,2}]"},
        {"{\"say \\\"hi\\\"\",\"c:\\\\\"}", "[say \"hi\"][c:\\]"},
        {"{NULL,\"NULL\",it's}", "[NULL][it's]"},
        {" {1, \"2\"} ", "[1][2]"},
        {"{1,2", NULL},
        {"1,2}", NULL},
        {"{1,}", NULL},
        {"{,1}", NULL},
        {"{\"a}", NULL},
        {"{\"a\\\"}", NULL},
        {"{\"a\"b}", NULL},
        {"{{1},{2}}", NULL},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        Strings elements = {0};
        assert_int_equal(array_literal_parse(span_of(cases[i][0]), &elements), !!cases[i][1]);
        Text shown = {0};
        text_add(&shown, "", 0);
        for (size_t at = 0; cases[i][1] && at < elements.count; at++) {
            text_printf(&shown, "[%s]", elements.items[at]);
        }
        assert_string_equal(shown.data, cases[i][1] ? cases[i][1] : "");
        free(shown.data);
        strings_free(&elements);
    }
}

static void rows_are_grouped_by_table_whatever_their_order(void **state) {
    (void)state;
    Catalog catalog = read_sound(
        "attname,n_dndistinct,N_DISTINCT,most_common_freqs,most_common_vals,null_frac,inherited,"
        "tablename,schemaname,partitionname,attnum\n"
        "b,0,5,,,0,f,t,public,,2\n"
        "a,0,9,,,0,f,t,dw,,1\n"
        "oid,0,-1,,,0,f,pg_class,pg_catalog,,1\n"
        "b,0,7,,,0,t,t,public,,2\n"
        "a,0,3,,,0,f,t,dw,p1,1\n"
        "a,0,6,NULL,NULL,0,t,t,public,,1\n");
    assert_int_equal(catalog.tables.count, 2);
    const TableStatistics *tables = catalog.tables.items;
    assert_true(tables[0].columns.count == 1 && tables[0].columns.items[0].distinct == 9);
    assert_true(tables[1].columns.count == 2 && !tables[1].has_rows);
    assert_true(tables[1].columns.items[0].distinct == 6 &&
                tables[1].columns.items[1].distinct == 7);
    assert_int_equal(named_tables_find(&catalog.names, span_of("T"), &(Error){0}), 1);
    assert_int_equal(named_tables_find(&catalog.names, span_of("DW.\"t\""), &(Error){0}), 0);
    assert_int_equal(named_tables_find(&catalog.names, span_of("dw.u"), &(Error){0}), 2);
    catalog_free(&catalog);
}

static void damage_is_named(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {HEADER, "no statistics of a user's table"},
        {"tablename,attname,null_frac\nt,a,0\n", "no column n_distinct"},
        {HEADER "t,a,9,\"0,5\",1,,,\n", "line 2: null_frac must be a number from 0 to 1"},
        {HEADER "t,a,9,nan,1,,,\n", "null_frac must be"},
        {HEADER "t,a,9,0,-2,,,\n", "n_distinct must be"},
        {HEADER "t,a,1e30,0,1,,,\n", "reltuples must be"},
        {HEADER "t,a,9,0,2,\"{1,2\",{0.5},\n", "most_common_vals must be a whole array"},
        {HEADER "t,a,9,0,2,\"{1,2}\",{0.5},\n", "has 2 values, and most_common_freqs has 1"},
        {HEADER "t,a,9,0.5,2,{1},{0.9},\n", "add up to 1.40"},
        {HEADER "t,a,9,0,2,,,\nt,a,9,0,3,,,\n", "column a of t twice"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        Error error = {0};
        Catalog catalog = read_text(cases[i][0], &error);
        assert_int_equal(error.status, STATUS_BAD_INPUT);
        assert_string_equal(strstr(error.message, cases[i][1]) ? "" : error.message, "");
        catalog_free(&catalog);
    }
}

static void a_histogram_accounts_for_every_row(void **state) {
    (void)state;
    Catalog catalog =
        read_sound(HEADER "t,hot,1e+06,0.1,-0.01,\"{7,8}\",\"{0.4,0.0002}\",\n"
                          "t,day,1e+06,0,61,,,\"{2024-02-01,2024-03-01,2024-04-01}\"\n"
                          "t,gaps,1e+06,0,30,,,\"{1,30,60}\"\n"
                          "t,flag,1e+06,0,2,\"{t,f}\",\"{0.75,0.25}\",\n");
    const TableStatistics *table = catalog.tables.items;
    Histogram hot = histogram_at(table, (size_t[]){0}, 1);
    assert_true(hot.common_count == 1 && hot.known.items[0].key == 7 && hot.other_values == 9998);
    assert_near(hot.null_rows, 1e5);
    assert_near(hot.known.items[0].rows, 4e5);
    assert_near(hot.known.items[1].rows, 5e5 / 9999); /* chance explains 6 of 30,000 */
    assert_near(hot.known.items[1].rows + hot.other_rows, 5e5);

    Histogram day = histogram_at(table, (size_t[]){1}, 1);
    assert_true(day.known.count == 61 && day.other_values == 0);
    assert_string_equal(histogram_text(&day, &day.known.items[60]), "2024-03-31");
    Histogram gaps = histogram_at(table, (size_t[]){2}, 1);
    assert_true(gaps.known.count == 3 && gaps.other_values == 27);

    Histogram both = histogram_at(table, (size_t[]){0, 3}, 2);
    assert_memory_equal(histogram_text(&both, &both.known.items[0]), "7\0t", 4);
    assert_near(both.known.items[0].rows, 3e5);
    assert_near(histogram_distinct(&both), 20000);
    for (Histogram **each = (Histogram *[]){&hot, &day, &gaps, &both, NULL}; *each; each++) {
        histogram_free(*each);
    }
    catalog_free(&catalog);
}

static void values_meet_unless_ranges_rule_it_out(void **state) {
    (void)state;
    Catalog catalog = read_sound(
        HEADER "facts,k,1e+07,0,40003,\"{0,1,2000000}\",\"{0.3,0.2,0.1}\",\"{50,400000,999000}\"\n"
               "ids,k,1e+06,0,-1,,,\"{31,500000,999980}\"\n");
    Histogram sides[SIDES] = {histogram_at(&catalog.tables.items[0], (size_t[]){0}, 1),
                              histogram_at(&catalog.tables.items[1], (size_t[]){0}, 1)};
    Overlap overlap = overlap_of(sides);
    assert_true(overlap.known[0].rows[RIGHT] == 0 && overlap.known[1].rows[RIGHT] == 1 &&
                overlap.known[2].rows[RIGHT] == 0);
    double rows[SIDES] = {0}, pairs = 0;
    for (size_t i = 0; i < overlap.known_count + VALUE_CLASSES; i++) {
        const ValueClass *values = i < VALUE_CLASSES ? &overlap.others[i] : NULL;
        const double *each = values ? values->rows : overlap.known[i - VALUE_CLASSES].rows;
        double count = values ? values->count : 1;
        rows[LEFT] += count * each[LEFT];
        rows[RIGHT] += count * each[RIGHT];
        pairs += count * each[LEFT] * each[RIGHT];
    }
    assert_near(rows[LEFT], 1e7);
    assert_near(rows[RIGHT], 1e6);
    assert_near(pairs, 6e6);
    free(overlap.known);
    histogram_free(&sides[LEFT]);
    histogram_free(&sides[RIGHT]);
    catalog_free(&catalog);
}

static KeyProfile estimated(const TableStatistics *table, KeyProfile key, uint32_t nodes) {
    TypedColumn *columns = typed_columns_of(table, NULL, KEY_TYPE_DETECT);
    key.layout = (Layout){nodes, nodes};
    profile_estimate(&key, table->rows, columns, NULL);
    uint64_t rows = 0;
    for (uint32_t node = 0; node < nodes; node++) {
        rows += key.node_rows[node];
    }
    assert_int_equal(rows, table->rows);
    free(columns);
    key_profile_free(&key);
    return key;
}

static void unnamed_values_fall_as_they_typically_would(void **state) {
    (void)state;
    Catalog catalog = read_sound(HEADER "t,id,1e+06,0,-1,,,\nt,lumpy,1e+06,0,960,,,\n"
                                        "t,sparse,1e+06,0.9,-0.1,,,\nt,few,1e+06,0,3,,,\n");
    const TableStatistics *table = catalog.tables.items;
    for (uint32_t nodes = 1; nodes < 5000; nodes = nodes * 3 + 1) {
        assert_true(estimated(table, (KeyProfile){{0}, .column_count = 1}, nodes).is_good);
    }
    /* The fullest of 96 nodes with 10 values each on average has 19 of them. */
    KeyProfile lumpy = estimated(table, (KeyProfile){{1}, .column_count = 1}, 96);
    assert_true(lumpy.verdict == VERDICT_SUITABLE && fabs(key_profile_load(&lumpy) - 1.9) < 0.05);
    KeyProfile sparse = estimated(table, (KeyProfile){{2}, .column_count = 1}, 96);
    assert_true(sparse.verdict == VERDICT_SKEWED && sparse.nulls == 900000 &&
                sparse.distinct == 100000);
    assert_int_equal(
        estimated(table, (KeyProfile){{3}, .column_count = 1}, 96).evenness.empty_nodes, 93);
    /* A key that is NULL in one part is spread by the other. */
    assert_true(estimated(table, (KeyProfile){{2, 0}, .column_count = 2}, 96).is_good);
    assert_false(estimated(table, (KeyProfile){{2, 3}, .column_count = 2}, 96).is_good);
    catalog_free(&catalog);
}

static void each_databases_clause_names_the_storage(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"DISTRIBUTED BY (id)", "\"id\""},
        {"DISTRIBUTED BY (a cdbhash_int4_ops, \"B, (\"\"c\")", "\"a\",\"B, (\"\"c\""},
        {"HASH (replicated)", "\"replicated\""},
        {"DISTRIBUTED REPLICATED", "replicated"},
        {"REPLICATION", "replicated"},
        {"DISTRIBUTED RANDOMLY", "round-robin"},
        {"ROUNDROBIN", "round-robin"},
        {"RANGE (day)", "?"},
        {"", "?"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        char *rule = export_storage_rule(span_of(cases[i][0]));
        assert_string_equal(rule ? rule : "?", cases[i][1]);
        free(rule);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arrays_lose_their_quoting),
        cmocka_unit_test(rows_are_grouped_by_table_whatever_their_order),
        cmocka_unit_test(damage_is_named),
        cmocka_unit_test(unnamed_values_fall_as_they_typically_would),
        cmocka_unit_test(each_databases_clause_names_the_storage),
        cmocka_unit_test(a_histogram_accounts_for_every_row),
        cmocka_unit_test(values_meet_unless_ranges_rule_it_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
