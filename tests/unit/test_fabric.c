/* The cluster that a prediction is for, beyond the hosts that were measured. */
#include "harness/calibrate/fabric.h"
#include "harness/calibrate/target.h"
#include "mpi/plan/cost/stage.h"
#include "tests/unit/support/random.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    double gigabits, hosts, ranks, pair_bytes, microseconds;
} Measurement;

static Measurement read_measurement(char *line) {
    double values[5];
    char *next = strchr(line, ',');
    for (size_t i = 0; i < LENGTH(values); i++) {
        values[i] = strtod(next + 1, &next);
    }
    return (Measurement){values[0], values[1], values[2], values[3], values[4]};
}

/* One round in one call, as a user who knows only the link's rate and latency would predict it. */
static Forecast predict_call(Measurement call) {
    uint32_t ranks = (uint32_t)call.ranks;
    TargetOptions given = {.gigabits = call.gigabits,
                           .microseconds = 1,
                           .ranks_per_host = (uint64_t)(call.ranks / call.hosts)};
    Target target =
        target_of(&(Calibration){speeds_nominal(1), 1, .is_brief = true}, &given, ranks);
    double pair_bytes = fmax(call.pair_bytes, sizeof(Row));
    uint64_t bytes = (uint64_t)pair_bytes * (ranks - 1);
    Stage stage = stage_open(&target.speeds, ranks);
    stage_add_node(&stage, &(StepCounts){0}, (Traffic){bytes, bytes, 0});
    return stage_forecast(
        &stage,
        &(CommCost){.exchanges = 1, .peer_bytes = pair_bytes, .peers_per_call = (int)ranks});
}

static void the_range_holds_most_published_times(void **state) {
    (void)state;
    FILE *file = fopen("tests/data/alltoallv.csv", "r");
    assert_non_null(file);
    int points = 0;
    int held = 0;
    for (char line[200]; fgets(line, sizeof line, file);) {
        if (line[0] != '#') {
            Measurement call = read_measurement(line);
            Forecast time = predict_call(call);
            assert_true(time.low_seconds <= time.seconds && time.seconds <= time.high_seconds);
            assert_true(time.high_seconds <= 5 * time.low_seconds);
            held += time.low_seconds <= 1e-6 * call.microseconds &&
                    1e-6 * call.microseconds <= time.high_seconds;
            points++;
        }
    }
    (void)fclose(file);
    print_message("the range holds %d of %d\n", held, points);
    assert_true(points >= 75 && held >= 0.8 * points);
}

static void assert_near(double value, double expected) {
    assert_true(fabs(value / expected - 1) < 1e-6);
}

/* A byte takes 1 ns one way. Both ways it takes 1.1 on two hosts, 2.2 on four and 3.3 on all. */
static Calibration on_eight_hosts(void) {
    Calibration calibration = {speeds_nominal(1), 8,
                               .fabric = {{.hosts = 2}, {.hosts = 4}, {.hosts = 8}},
                               .fabric_points = 3};
    calibration.speeds.network = (Link){1e-9, .duplex = 2.3};
    fabric_fit(&calibration, (double[]){1.1e-9, 2.2e-9});
    return calibration;
}

static void congestion_is_measured_then_extrapolated(void **state) {
    (void)state;
    Calibration calibration = on_eight_hosts();
    assert_near(calibration.speeds.network.duplex, 0.1);
    const double expected[][2] = {{1, 1}, {2, 1}, {4, 2}, {6, 2.5}, {8, 3}, {32, 6}};
    for (size_t i = 0; i < LENGTH(expected); i++) {
        assert_near(fabric_congestion(&calibration, (uint32_t)expected[i][0]), expected[i][1]);
    }
}

static void calibrating_narrows_the_range(void **state) {
    (void)state;
    Calibration calibration = on_eight_hosts();
    double last = 1;
    for (uint32_t hosts = 8; hosts <= 4096; hosts *= 2) {
        double uncertainty = fabric_uncertainty(&calibration, hosts);
        assert_true(last <= uncertainty && uncertainty < UNMEASURED_NETWORK);
        last = uncertainty;
    }
    assert_true(fabric_uncertainty(&calibration, 8) < last / 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_range_holds_most_published_times),
        cmocka_unit_test(congestion_is_measured_then_extrapolated),
        cmocka_unit_test(calibrating_narrows_the_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
