/* The search for a schema's keys, against trying every combination. */
#include "harness/advise/schema/search.h"
#include "kernels/base/region.h"
#include "tests/unit/support/random.h"

#include <math.h>

enum { MOST_TABLES = 400 };

/* Whole numbers, so that sums are exact and ties are common. */
static void draw_costs(Random *random, double *costs, size_t count, uint64_t range) {
    for (size_t i = 0; i < count; i++) {
        costs[i] = (double)random_below(random, range);
    }
}

static CostFunction random_problem(Random *random, Region *region, size_t count, size_t pairs) {
    CostFunction all = {count, .value_counts = region_new(region, count * sizeof(size_t))};
    uint64_t range = one_in(random, 3) ? 4 : 1000;
    for (size_t variable = 0; variable < count; variable++) {
        size_t options = all.value_counts[variable] = 1 + random_below(random, 4);
        double *costs = cost_function_add_term(region, &all, &variable, 1).costs;
        draw_costs(random, costs, options, range);
        if (options > 1 && one_in(random, 4)) {
            costs[random_below(random, options)] = INFINITY;
        }
    }
    for (size_t i = 0; i < pairs; i++) {
        size_t first = random_below(random, count);
        size_t second = (first + 1 + random_below(random, count - 1)) % count;
        draw_costs(random, cost_function_add_term(region, &all, (size_t[]){first, second}, 2).costs,
                   all.value_counts[first] * all.value_counts[second], range);
    }
    return all;
}

static double least_of_all(const CostFunction *all) {
    size_t options[MOST_TABLES] = {0};
    double least = INFINITY;
    for (size_t at = 0; at < all->variable_count;) {
        least = fmin(least, cost_function_total(all, options));
        for (at = 0; at < all->variable_count && ++options[at] == all->value_counts[at]; at++) {
            options[at] = 0;
        }
    }
    return least;
}

static void the_search_finds_the_least_total(void **state) {
    (void)state;
    Random random = {1};
    for (uint64_t i = 0; i < case_count(1000); i++) {
        Region region = {0};
        CostFunction all = random_problem(&random, &region, 2 + random_below(&random, 7),
                                          random_below(&random, 24));
        size_t options[MOST_TABLES];
        assert_true(search_least(&all, SEARCH_EFFORT, options));
        assert_true(cost_function_total(&all, options) == least_of_all(&all));
        region_free(&region);
    }
}

static void with_too_little_effort_it_comes_close_and_says_so(void **state) {
    (void)state;
    Random random = {2};
    size_t doubted = 0, missed = 0;
    for (uint64_t i = 0; i < case_count(200); i++) {
        Region region = {0};
        CostFunction all = random_problem(&random, &region, 9, 30);
        size_t options[MOST_TABLES];
        bool is_least = search_least(&all, 32, options);
        double total = cost_function_total(&all, options), least = least_of_all(&all);
        assert_true(total <= (is_least ? 1 : 1.15) * least);
        doubted += !is_least;
        missed += total > least;
        region_free(&region);
    }
    assert_true(doubted > case_count(50) && missed <= doubted / 20);
}

static void in_a_large_tangle_no_single_change_is_better(void **state) {
    (void)state;
    Random random = {3};
    Region region = {0};
    CostFunction all = random_problem(&random, &region, MOST_TABLES, 1600);
    size_t options[MOST_TABLES];
    assert_false(search_least(&all, SEARCH_EFFORT, options));
    double total = cost_function_total(&all, options);
    for (size_t i = 0; i < MOST_TABLES; i++) {
        size_t chosen = options[i];
        for (options[i] = 0; options[i] < all.value_counts[i]; options[i]++) {
            assert_true(cost_function_total(&all, options) >= total);
        }
        options[i] = chosen;
    }
    region_free(&region);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_search_finds_the_least_total),
        cmocka_unit_test(with_too_little_effort_it_comes_close_and_says_so),
        cmocka_unit_test(in_a_large_tangle_no_single_change_is_better),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
