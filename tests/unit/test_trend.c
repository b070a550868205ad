/* The search for steps and drifts, on seeded histories whose truth is known. With a PROPERTY_FACTOR
 * it prints the rates that docs/figures.md gives. */
#include "harness/regress/history/history.h"
#include "harness/regress/history/trend.h"
#include "kernels/base/numbers.h"
#include "tests/unit/support/random.h"

#include <math.h>
#include <stdlib.h>

enum { RUNS = 60, DOZENS = 48 };

static const double NOISE = 0.03;

static double uniform(Random *random) {
    return ((double)(random_next(random) >> 11) + 0.5) * 0x1p-53;
}

static double normal(Random *random) {
    double radius = sqrt(-2 * log(uniform(random)));
    return radius * cos(2 * M_PI * uniform(random));
}

/* Student's t with three degrees of freedom, at a standard deviation of one. */
static double heavy_tailed(Random *random) {
    double squares = 0;
    for (int i = 0; i < 3; i++) {
        squares += pow(normal(random), 2);
    }
    return normal(random) / sqrt(squares);
}

/* One run in twenty is a fifth to four fifths slower. */
static double disturbed(Random *random) {
    double delay = one_in(random, 20) ? log(1.2 + 0.6 * uniform(random)) / NOISE : 0;
    return normal(random) + delay;
}

static double silent(Random *random) {
    (void)random;
    return 0;
}

typedef double Noise(Random *random);

static const struct {
    const char *name;
    Noise *draw;
} NOISES[] = {{"normal", normal}, {"heavy-tailed", heavy_tailed}, {"disturbed", disturbed}};

static const size_t SERIES_COUNTS[] = {1, DOZENS};

/* From `first` to `last` the level changes by `factor`. A list ends where `first` is zero. */
typedef struct {
    size_t first, last;
    double factor;
} Truth;

static Trend search(Random *random, Noise *noise, size_t runs, const Truth *truths,
                    size_t series_count) {
    Samples values = {0};
    for (size_t i = 0; i < runs; i++) {
        double value = NOISE * noise(random);
        for (const Truth *truth = truths; truth->first > 0; truth++) {
            double done =
                ((double)i + 1 - (double)truth->first) / (double)(truth->last + 1 - truth->first);
            value += log(truth->factor) * fmin(fmax(done, 0), 1);
        }
        LIST_ADD(&values, value);
    }
    Trend trend = trend_of(&values, (TrendRules){log1p(HISTORY_THRESHOLD), series_count, false});
    free(values.items);
    return trend;
}

/* Just these steps, each within two runs of its place, and each rise undone or not as said. */
static bool has_steps(Trend trend, const Truth *truths, bool undone) {
    size_t count = 0;
    bool matches = true;
    for (; truths[count].first > 0 && matches; count++) {
        const Shift *shift = count < trend.shifts.count ? &trend.shifts.items[count] : NULL;
        bool rises = truths[count].factor > 1;
        matches = shift && shift->first == shift->last && shift->first + 2 >= truths[count].first &&
                  shift->first <= truths[count].first + 2 && (shift->to > shift->from) == rises &&
                  shift->was_undone == (rises && undone);
    }
    free(trend.shifts.items);
    return matches && count == trend.shifts.count;
}

typedef bool Trial(Random *random, Noise *noise, size_t series_count);

static void assert_rate(const char *what, Trial *trial, uint64_t usual, double least) {
    for (size_t noise = 0; noise < LENGTH(NOISES); noise++) {
        for (size_t size = 0; size < LENGTH(SERIES_COUNTS); size++) {
            Random random = {1};
            /* Fewer would be too few to show a rate. */
            uint64_t cases = max_u64(case_count(usual), usual);
            double passed = 0;
            for (uint64_t i = 0; i < cases; i++) {
                passed += trial(&random, NOISES[noise].draw, SERIES_COUNTS[size]);
            }
            if (cases > usual || passed < least * (double)cases) {
                print_message("%s, %s noise, %zu series: %.1f%%\n", what, NOISES[noise].name,
                              SERIES_COUNTS[size], 100 * passed / (double)cases);
            }
            assert_true(passed >= least * (double)cases);
        }
    }
}

static bool stays_silent(Random *random, Noise *noise, size_t series_count) {
    bool is_silent = true;
    for (size_t i = 0; i < series_count; i++) {
        const Truth none[] = {{0}};
        is_silent &= has_steps(search(random, noise, RUNS, none, series_count), none, false);
    }
    return is_silent;
}

static bool finds_step(Random *random, Noise *noise, size_t series_count) {
    size_t at = 5 + random_below(random, RUNS - 9);
    const Truth truths[] = {{at, at, 1.1}, {0}};
    return has_steps(search(random, noise, RUNS, truths, series_count), truths, false);
}

static bool finds_three_steps(Random *random, Noise *noise, size_t series_count) {
    const Truth truths[] = {{15, 15, 1.1}, {30, 30, 1.1}, {45, 45, 1.1}, {0}};
    return has_steps(search(random, noise, RUNS, truths, series_count), truths, false);
}

static bool sees_mending(Random *random, Noise *noise, size_t series_count) {
    const Truth truths[] = {{20, 20, 1.1}, {40, 40, 1 / 1.1}, {0}};
    return has_steps(search(random, noise, RUNS, truths, series_count), truths, true);
}

static bool finds_drift(Random *random, Noise *noise, size_t series_count) {
    Trend trend = search(random, noise, RUNS, (Truth[]){{1, RUNS - 1, 1.2}, {0}}, series_count);
    const Shift *shift = trend.shifts.items;
    bool is_found = trend.shifts.count == 1 && shift->last > shift->first &&
                    fabs(shift->to - shift->from - log(1.2)) < 0.06;
    free(trend.shifts.items);
    return is_found;
}

static void few_histories_have_a_false_alarm(void **state) {
    (void)state;
    assert_rate("no false alarm", stays_silent, 100, 0.9);
}

/* Noise that is not independent and normal. Sizes are ratios: 0.03 is 3%. */
typedef struct {
    double deviation, correlation; /* of an AR(1) process */
    double gap, slow_share;        /* a second mode, into which each run falls by chance */
    double last_rise;              /* a true step, in the last four runs */
} RoughNoise;

static bool is_called_regressed(Random *random, RoughNoise noise, size_t runs) {
    Samples values = {0};
    double wander = normal(random);
    for (size_t i = 0; i < runs; i++) {
        wander = noise.correlation * wander + sqrt(1 - pow(noise.correlation, 2)) * normal(random);
        double mode = uniform(random) < noise.slow_share ? log1p(noise.gap) : 0;
        LIST_ADD(&values,
                 noise.deviation * wander + mode + (i + 4 >= runs) * log1p(noise.last_rise));
    }
    Trend trend = trend_of(&values, (TrendRules){log1p(HISTORY_THRESHOLD), 1, false});
    bool is_regressed = false;
    for (size_t i = 0; i < trend.shifts.count; i++) {
        const Shift *shift = &trend.shifts.items[i];
        is_regressed |= shift->to > shift->from && !shift->was_undone;
    }
    free(trend.shifts.items);
    free(values.items);
    return is_regressed;
}

static void assert_few_false_alarms(RoughNoise noise) {
    static const size_t LENGTHS[] = {8, 12, 20, 30, 60, 120};
    for (size_t i = 0; i < LENGTH(LENGTHS); i++) {
        Random random = {1};
        uint64_t usual = LENGTHS[i] < RUNS ? 1000 : 200;
        uint64_t cases = max_u64(case_count(usual), usual);
        double rate = 0;
        for (uint64_t trial = 0; trial < cases; trial++) {
            rate += is_called_regressed(&random, noise, LENGTHS[i]) / (double)cases;
        }
        if (cases > usual || rate > 0.02) {
            print_message("correlation %g, a mode %g slower in %g of %zu runs: %.1f%% regressed\n",
                          noise.correlation, noise.gap, noise.slow_share, LENGTHS[i], 100 * rate);
        }
        assert_true(rate <= 0.02);
    }
}

static void autocorrelated_noise_is_seldom_a_regression(void **state) {
    (void)state;
    const double correlations[] = {0.3, 0.5, 0.7, 0.8, 0.95};
    for (size_t i = 0; i < LENGTH(correlations); i++) {
        assert_few_false_alarms((RoughNoise){NOISE, .correlation = correlations[i]});
    }
}

static void two_modes_are_seldom_a_regression(void **state) {
    (void)state;
    assert_few_false_alarms((RoughNoise){0.01, .gap = 0.3, .slow_share = 0.5});
    assert_few_false_alarms((RoughNoise){0.01, .gap = 0.1, .slow_share = 0.5});
    assert_few_false_alarms((RoughNoise){0.03, .gap = 0.3, .slow_share = 0.3});
    assert_few_false_alarms((RoughNoise){0.02, .gap = 1, .slow_share = 0.75});
}

static void a_step_above_both_modes_is_a_regression(void **state) {
    (void)state;
    Random random = {1};
    for (int trial = 0; trial < 300; trial++) {
        RoughNoise noise = {0.01, .gap = 0.3, .slow_share = 0.5, .last_rise = 1 + trial % 20};
        assert_true(is_called_regressed(&random, noise, 10 + random_below(&random, 50)));
    }
}

static void a_slowdown_that_returns_is_no_second_mode(void **state) {
    (void)state;
    const Truth truths[] = {{10, 10, 1.1}, {20, 20, 1 / 1.1}, {30, 30, 1.1}, {0}};
    Trend trend = search(NULL, silent, 40, truths, 1);
    assert_int_equal(trend.shifts.count, 3);
    assert_false(trend.shifts.items[2].was_undone);
    free(trend.shifts.items);
}

static void a_step_is_found_within_two_runs(void **state) {
    (void)state;
    assert_rate("a step", finds_step, 400, 0.9);
}

static void three_steps_are_not_taken_for_a_drift(void **state) {
    (void)state;
    assert_rate("three steps", finds_three_steps, 200, 0.8);
}

static void a_slowdown_that_was_mended_is_known(void **state) {
    (void)state;
    assert_rate("a mended step", sees_mending, 200, 0.8);
}

static void a_slow_drift_is_found_whole(void **state) {
    (void)state;
    assert_rate("a drift", finds_drift, 200, 0.75);
}

static void one_or_two_outliers_are_no_step(void **state) {
    (void)state;
    for (size_t width = 1; width <= 2; width++) {
        for (size_t at = 0; at + width <= 20; at++) {
            const Truth spike[] = {{at, at, 3}, {at + width, at + width, 1. / 3}, {0}};
            Trend trend = search(NULL, silent, 20, at ? spike : spike + 1, 1);
            assert_int_equal(trend.shifts.count, 0);
            assert_int_equal(trend.ends_high, at + width == 20);
        }
    }
}

static void three_runs_make_a_level(void **state) {
    (void)state;
    const Truth truths[] = {{3, 3, 1.1}, {6, 6, 1.1}, {9, 9, 1.1}, {0}};
    assert_true(has_steps(search(NULL, silent, 12, truths, DOZENS), truths, false));
}

static void small_steps_add_up(void **state) {
    (void)state;
    Trend one = search(NULL, silent, RUNS, (Truth[]){{20, 20, 1.04}, {0}}, 1);
    assert_int_equal(one.shifts.count, 0);
    Trend two = search(NULL, silent, RUNS, (Truth[]){{20, 20, 1.04}, {40, 40, 1.04}, {0}}, 1);
    assert_int_equal(two.shifts.count, 1);
    assert_int_equal(two.shifts.items[0].first, 20);
    assert_int_equal(two.shifts.items[0].last, 40);
    free(two.shifts.items);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(few_histories_have_a_false_alarm),
        cmocka_unit_test(autocorrelated_noise_is_seldom_a_regression),
        cmocka_unit_test(two_modes_are_seldom_a_regression),
        cmocka_unit_test(a_step_above_both_modes_is_a_regression),
        cmocka_unit_test(a_slowdown_that_returns_is_no_second_mode),
        cmocka_unit_test(a_step_is_found_within_two_runs),
        cmocka_unit_test(three_steps_are_not_taken_for_a_drift),
        cmocka_unit_test(a_slowdown_that_was_mended_is_known),
        cmocka_unit_test(a_slow_drift_is_found_whole),
        cmocka_unit_test(one_or_two_outliers_are_no_step),
        cmocka_unit_test(three_runs_make_a_level),
        cmocka_unit_test(small_steps_add_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
