#include "kernels/base/memory.h"
#include "mpi/plan/sampling/ranking.h"
#include "tests/unit/support/support.h"

/* The variance of the rows on a line, when `rows` random ones are counted in `slots`. */
static double variance_of_lines(Random *random, size_t rows, uint32_t lines, uint32_t slots) {
    uint64_t *hashes = memory_new(rows + slots + 1 + lines, sizeof *hashes);
    uint64_t *before = hashes + rows;
    uint64_t *on_line = before + slots + 1;
    for (size_t i = 0; i < rows; i++) {
        hashes[i] = ranking_hash(7, random_below(random, UINT32_MAX));
        before[1 + hash_pick(hashes[i], slots)]++;
    }
    for (uint32_t slot = 0; slot < slots; slot++) {
        before[slot + 1] += before[slot];
    }
    for (size_t i = 0; i < rows; i++) {
        uint32_t line = ranking_line((Ranking){before, slots}, hashes[i], lines);
        assert_in_range(line, 0, lines - 1);
        on_line[line]++;
    }
    double variance = 0;
    for (uint32_t line = 0; line < lines; line++) {
        variance += pow((double)on_line[line] - (double)rows / lines, 2) / lines;
    }
    free(hashes);
    return variance;
}

static void lines_vary_as_little_as_the_planner_expects(void **state) {
    (void)state;
    enum { ROWS = 100000, LINES = 400 };
    Random random = {1};
    for (uint32_t slots = 1; slots <= ROWS; slots = slots == 1 ? LINES : slots * 6) {
        double ratio =
            variance_of_lines(&random, ROWS, LINES, slots) / ranking_variance(ROWS, LINES, slots);
        assert_in_range(100 * ratio, 65, 150);
    }
}

static void the_last_hash_is_on_a_line(void **state) {
    (void)state;
    const uint64_t before[] = {0, 5, 5};
    assert_in_range(ranking_line((Ranking){before, 2}, UINT64_MAX, 3), 0, 2);
    assert_int_equal(ranking_line((Ranking){before, 2}, 0, 3), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_vary_as_little_as_the_planner_expects),
        cmocka_unit_test(the_last_hash_is_on_a_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
