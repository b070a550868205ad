/* The counts behind inspect, whatever the pattern of the keys. */
#include "datasets/profile/value_counts.h"
#include "tests/unit/support/support.h"

enum { VALUES = 30000, PATTERNS = 5 };

/* They count up, count down, share their low bits, come in runs, or are hashes. */
static uint64_t key_in(int pattern, uint64_t value) {
    const uint64_t keys[PATTERNS] = {value, 100 - value, value << 32,
                                     value / 500 << 20 | value % 500, hash_mix(value)};
    return keys[pattern];
}

static void counts_are_exact_while_they_fit(void **state) {
    (void)state;
    for (int pattern = 0; pattern < PATTERNS; pattern++) {
        ValueCounts counts = value_counts_open(GIB);
        for (uint64_t value = 0; value < VALUES; value++) {
            assert_int_equal(value_counts_add(&counts, key_in(pattern, value), 5), 5);
            assert_int_equal(value_counts_add(&counts, key_in(pattern, value / 2), 1),
                             6 + value % 2);
        }
        assert_true(value_counts_are_exact(&counts));
        assert_int_equal(value_counts_distinct(&counts), VALUES);
        assert_int_equal(counts.scrambles, pattern == 2 || pattern == 3);
        value_counts_close(&counts);
    }
}

static void common_values_outlast_the_memory(void **state) {
    (void)state;
    enum { COMMON = 20, TIMES = VALUES / COMMON };
    for (int pattern = 0; pattern < PATTERNS; pattern++) {
        ValueCounts counts = value_counts_open(32 * KIB);
        for (uint64_t value = 0; value < VALUES; value++) {
            value_counts_add(&counts, key_in(pattern, COMMON + value), 1);
            value_counts_add(&counts, key_in(pattern, value % COMMON), 1);
        }
        for (uint64_t value = 0; value < COMMON; value++) {
            assert_int_equal(value_counts_add(&counts, key_in(pattern, value), 1), TIMES + 1);
        }
        assert_false(value_counts_are_exact(&counts));
        assert_in_range(value_counts_distinct(&counts), VALUES / 100 * 97, VALUES / 100 * 103);
        value_counts_close(&counts);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_are_exact_while_they_fit),
        cmocka_unit_test(common_values_outlast_the_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
