#include "harness/report/views/groups.h"
#include "kernels/base/numbers.h"
#include "tests/unit/support/support.h"

enum { POINTS = 4 };

/* The nodes at the knee, or 0. A time of 0 is that of a plan that does not fit. */
static uint64_t knee_of(const uint64_t nodes[POINTS], const double seconds[POINTS]) {
    Benchmark records[POINTS];
    const Benchmark *items[POINTS];
    for (size_t i = 0; i < POINTS; i++) {
        records[i] = (Benchmark){.ranks = nodes[i],
                                 .predicted = true,
                                 .execution.forecast.predicted_seconds = seconds[i]};
        items[i] = &records[i];
    }
    const Benchmark *knee = curve_knee(&(Benchmarks){items, POINTS, POINTS});
    return knee ? knee->ranks : 0;
}

static void the_knee_is_the_last_count_that_gains_enough(void **state) {
    (void)state;
    const struct {
        uint64_t nodes[POINTS];
        double seconds[POINTS];
        uint64_t knee;
    } cases[] = {{{1, 2, 4, 8}, {8, 4, 2, 1}, 8},          {{1, 2, 4, 8}, {8, 4, 3.9, 3.8}, 2},
                 {{1, 2, 4, 8}, {8, 4, 5, 9}, 2},          {{1, 2, 4, 8}, {8, 9, 4, 2}, 8},
                 {{96, 97, 98, 99}, {99, 98, 97, 96}, 99}, {{1, 2, 4, 1024}, {8, 4, 2, 1.5}, 4},
                 {{1, 2, 4, 8}, {0, 0, 2, 2}, 4},          {{1, 2, 4, 8}, {0, 0, 0, 0}, 0}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_int_equal(knee_of(cases[i].nodes, cases[i].seconds), cases[i].knee);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_knee_is_the_last_count_that_gains_enough),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
