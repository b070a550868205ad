#include "datasets/generate/workload.h"
#include "tests/unit/support/support.h"

enum { LEFT_ROWS = 20000, RIGHT_ROWS = 1500 };

typedef struct {
    Knob knob;
    double value;
} Setting;

#define SETTINGS(...) ((const Setting[]){__VA_ARGS__, {KNOBS, 0}})

static Status tune(Workload *workload, const char *name, const Setting *settings) {
    *workload = *workload_named(name);
    workload->rows[LEFT] = LEFT_ROWS;
    workload->rows[RIGHT] = RIGHT_ROWS;
    workload->style = KEYS_DENSE;
    double values[KNOBS];
    for (Knob knob = 0; knob < KNOBS; knob++) {
        values[knob] = -1;
    }
    for (; settings->knob < KNOBS; settings++) {
        values[settings->knob] = settings->value;
    }
    return workload_tune(workload, values, &(Error){0});
}

typedef struct {
    double null, matched;      /* of the left rows, and of those that are not NULL */
    double first_three[SIDES]; /* of a side's rows, those with the keys 1 to 3 */
} Shares;

static Shares shares_of(const char *name, const Setting *settings) {
    Workload workload;
    assert_int_equal(tune(&workload, name, settings), STATUS_OK);
    Generator generator = generator_open(&workload, 5);
    bool on_right[4 * RIGHT_ROWS] = {0};
    Shares shares = {0};
    uint64_t key = 0;
    for (uint64_t id = 1; id <= RIGHT_ROWS; id++) {
        assert_true(generator_key(&generator, RIGHT, id, &key));
        on_right[key] = true;
        shares.first_three[RIGHT] += (key <= 3) / (double)RIGHT_ROWS;
    }
    uint64_t keyed = 0;
    for (uint64_t id = 1; id <= LEFT_ROWS; id++) {
        if (generator_key(&generator, LEFT, id, &key)) {
            keyed++;
            shares.matched += key < LENGTH(on_right) && on_right[key];
            shares.first_three[LEFT] += (key <= 3) / (double)LEFT_ROWS;
        }
    }
    assert_true(keyed == LEFT_ROWS || workload.has_nulls);
    shares.null = 1 - (double)keyed / LEFT_ROWS;
    shares.matched /= (double)max_u64(keyed, 1);
    return shares;
}

#define assert_near(share, expected, margin) assert_float_equal((float)(share), expected, margin)

static void every_workload_has_the_share_of_nulls_asked_for(void **state) {
    (void)state;
    for (size_t i = 0; i < WORKLOADS; i++) {
        assert_near(shares_of(workloads[i].name, SETTINGS({KNOB_NULL_SHARE, 0})).null, 0, 0);
        assert_near(shares_of(workloads[i].name, SETTINGS({KNOB_NULL_SHARE, 1})).null, 1, 0);
        assert_near(shares_of(workloads[i].name, SETTINGS({KNOB_NULL_SHARE, 0.3})).null, 0.3F,
                    0.001F);
    }
}

static void the_match_rate_is_of_the_rows_that_are_not_null(void **state) {
    (void)state;
    for (const char *const *name = workload_names(KNOB_MATCH_RATE); *name; name++) {
        assert_near(shares_of(*name, SETTINGS({KNOB_MATCH_RATE, 0})).matched, 0, 0);
        assert_near(shares_of(*name, SETTINGS({KNOB_MATCH_RATE, 1})).matched, 1, 0);
        Shares both = shares_of(*name, SETTINGS({KNOB_MATCH_RATE, 0.2}, {KNOB_NULL_SHARE, 0.6}));
        assert_near(both.matched, 0.2F, 0.003F);
        assert_near(both.null, 0.6F, 0.001F);
    }
}

static void hot_keys_hold_their_share_together(void **state) {
    (void)state;
    Shares three = shares_of("warm-keys", SETTINGS({KNOB_HOT_COUNT, 3}, {KNOB_HOT_SHARE, 0.2}));
    assert_near(three.first_three[LEFT], 0.2F, 0.001F);
    assert_near(three.matched, 1, 0);
    assert_near(shares_of("warm-keys", SETTINGS({KNOB_HOT_COUNT, 6})).first_three[LEFT], 0.25F,
                0.01F);
    assert_near(shares_of("warm-keys", SETTINGS({KNOB_HOT_SHARE, 0})).first_three[LEFT], 0, 0);
    assert_near(shares_of("warm-keys", SETTINGS({KNOB_HOT_SHARE, 1})).first_three[LEFT], 0.075F,
                0.01F);
}

static void the_right_side_may_have_its_own_exponent(void **state) {
    (void)state;
    const float first_three_at_2 = 0.828F; /* (1 + 1/4 + 1/9) / (pi^2 / 6) */
    Shares same = shares_of("both-hot", SETTINGS({KNOB_ZIPF, 2}));
    Shares own = shares_of("both-hot", SETTINGS({KNOB_ZIPF, 2}, {KNOB_RIGHT_ZIPF, 0}));
    assert_near(same.first_three[RIGHT], first_three_at_2, 0.04F);
    assert_near(own.first_three[LEFT], first_three_at_2, 0.01F);
    assert_near(own.first_three[RIGHT], 3.0F / RIGHT_ROWS, 0.005F);
}

static void a_knob_that_makes_no_sense_is_refused(void **state) {
    (void)state;
    Workload workload;
    assert_int_equal(tune(&workload, "both-hot", SETTINGS({KNOB_MATCH_RATE, 1})), STATUS_BAD_INPUT);
    assert_int_equal(tune(&workload, "zipf", SETTINGS({KNOB_RIGHT_ZIPF, 1})), STATUS_BAD_INPUT);
    assert_int_equal(tune(&workload, "uniform", SETTINGS({KNOB_HOT_SHARE, 1})), STATUS_BAD_INPUT);
    assert_int_equal(tune(&workload, "warm-keys", SETTINGS({KNOB_HOT_COUNT, RIGHT_ROWS})),
                     STATUS_BAD_INPUT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_workload_has_the_share_of_nulls_asked_for),
        cmocka_unit_test(the_match_rate_is_of_the_rows_that_are_not_null),
        cmocka_unit_test(hot_keys_hold_their_share_together),
        cmocka_unit_test(the_right_side_may_have_its_own_exponent),
        cmocka_unit_test(a_knob_that_makes_no_sense_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
