#include "datasets/profile/key_profile.h"
#include "datasets/profile/value_counts.h"
#include "harness/results/samples.h"
#include "tests/unit/support/support.h"

#include <stdlib.h>

static void greenplum_figures_count_empty_nodes(void **state) {
    (void)state;
    Evenness evenness = evenness_of((const uint64_t[]){4000, 0, 0, 0}, 4, 4);
    assert_int_equal(evenness.empty_nodes, 3);
    assert_int_equal(evenness.off_nodes, 4);
    assert_float_equal(evenness.skew_coefficient, 200, 1e-4);
    assert_float_equal(evenness.idle_fraction, 0.75, 1e-6);
    assert_true(evenness.is_uneven);
}

static void a_node_just_over_ten_percent_is_uneven(void **state) {
    (void)state;
    assert_true(evenness_of((const uint64_t[]){111000, 96000, 96000, 97000}, 4, 4).is_uneven);
    assert_false(evenness_of((const uint64_t[]){109000, 97000, 97000, 97000}, 4, 4).is_uneven);
    assert_false(evenness_of((const uint64_t[]){20000, 20000, 10000}, 3, 5).is_uneven);
}

static void chance_in_small_tables_is_not_skew(void **state) {
    (void)state;
    Random random = {1};
    int alarms = 0;
    for (int table = 0; table < 300; table++) {
        uint64_t rows[96] = {0};
        for (uint64_t left = random_below(&random, 20000); left > 0; left--) {
            rows[random_below(&random, LENGTH(rows))]++;
        }
        alarms += evenness_of(rows, LENGTH(rows), LENGTH(rows)).is_uneven;
    }
    assert_int_equal(alarms, 0);
}

static void counts_past_their_memory_keep_common_values(void **state) {
    (void)state;
    ValueCounts counts = value_counts_open(64 * KIB);
    uint64_t common = 0;
    for (uint64_t i = 0; i < 500000; i++) {
        value_counts_add(&counts, hash_mix(i + 1), 1);
        common = i % 100 == 0 ? value_counts_add(&counts, 0, 1) : common;
        assert_true(i > 1000 || value_counts_distinct(&counts) == i + 2);
    }
    assert_false(value_counts_are_exact(&counts));
    assert_in_range(5000, common, common + counts.undercount);
    assert_in_range(value_counts_distinct(&counts), 485000, 515000);
    value_counts_close(&counts);
}

static void the_median_interval_is_the_textbook_one(void **state) {
    (void)state;
    Samples samples = {0};
    for (int value = 20; value > 0; value--) {
        LIST_ADD(&samples, value);
    }
    Interval interval = samples_median_interval(&samples);
    assert_float_equal(samples_median(&samples), 10.5, 0);
    assert_true(interval.low == 6 && interval.high == 15);
    assert_float_equal(interval.confidence, 0.9586, 1e-4);
    samples.count = 1;
    assert_true(samples_median_interval(&samples).high == 1);
    free(samples.items);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(greenplum_figures_count_empty_nodes),
        cmocka_unit_test(a_node_just_over_ten_percent_is_uneven),
        cmocka_unit_test(chance_in_small_tables_is_not_skew),
        cmocka_unit_test(counts_past_their_memory_keep_common_values),
        cmocka_unit_test(the_median_interval_is_the_textbook_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
