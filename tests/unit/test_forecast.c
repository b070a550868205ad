/* The model of time, on work whose time can be worked out by hand, and the fit of its rates. */
#include "harness/calibrate/calibration.h"
#include "harness/calibrate/trials.h"
#include "mpi/plan/cost/stage.h"
#include "tests/unit/support/random.h"

#include <stdlib.h>

enum { GIGABYTE = 1000000000 };

/* A byte takes a nanosecond on the network, and a probed row takes one on a core. */
static Speeds plain_speeds(void) {
    return (Speeds){.step_seconds = {[STEP_PROBE] = 1e-9, [STEP_OUTPUT] = 1e-9},
                    .machine.threads = 1,
                    .threads_per_core = 1,
                    .network = {1e-9, .hop = 1, .call = 1},
                    .ranks_per_host = 1,
                    .congestion = 1,
                    .memory_bandwidth = INFINITY,
                    .uncertainty = {1, 1}};
}

typedef struct {
    double rows;
    Traffic traffic;
} Node;

static const CommCost ONE_EXCHANGE = {.exchanges = 1, .peer_bytes = 1e6, .peers_per_call = 1};

static Forecast forecast_under(CommCost comm, const Speeds *speeds, const Node nodes[4],
                               StepTiming timing) {
    Stage stage = stage_open(speeds, 4);
    for (const Node *node = nodes; node < nodes + 4; node++) {
        StepCounts counts = {0};
        step_counts_append(&counts, (StepCount){STEP_PROBE, PHASE_PROBE, timing, node->rows});
        stage_add_node(&stage, &counts, node->traffic);
    }
    Forecast forecast = stage_forecast(&stage, &comm);
    double by_phase = 0;
    double by_bound = 0;
    for (Phase phase = 0; phase < PHASES; phase++) {
        by_phase += forecast.phase_seconds[phase];
    }
    for (Bottleneck bound = 0; bound < BOTTLENECKS; bound++) {
        by_bound += forecast.bound_seconds[bound];
    }
    assert_true(fabs(by_phase - forecast.seconds) < 1e-6);
    assert_true(fabs(by_bound - forecast.seconds) < 1e-6);
    return forecast;
}

static Forecast forecast_of(const Speeds *speeds, const Node nodes[4], StepTiming timing) {
    return forecast_under(ONE_EXCHANGE, speeds, nodes, timing);
}

static void expect(Forecast forecast, double seconds, Bottleneck bound) {
    assert_true(fabs(forecast.seconds - seconds) < 1e-4);
    assert_int_equal(forecast_bottleneck(&forecast), bound);
}

#define SENDS(sent, received)                                                                      \
    .traffic = {(uint64_t)(sent)*GIGABYTE, (uint64_t)(received)*GIGABYTE, 0}

static const Node EVEN[] = {
    {1e9, SENDS(3, 3)}, {1e9, SENDS(3, 3)}, {1e9, SENDS(3, 3)}, {1e9, SENDS(3, 3)}};

static void the_busiest_link_and_the_slowest_core_set_the_time(void **state) {
    (void)state;
    Speeds speeds = plain_speeds();
    const Node nodes[] = {
        {1e9, SENDS(0, 6)}, {2e9, SENDS(2, 0)}, {1e9, SENDS(2, 0)}, {1e9, SENDS(2, 0)}};
    expect(forecast_of(&speeds, nodes, OUTSIDE_EXCHANGE), 6 + 2, BOTTLENECK_LINK);
    speeds.network.byte_seconds /= 10;
    expect(forecast_of(&speeds, nodes, OUTSIDE_EXCHANGE), 0.6 + 2, BOTTLENECK_ROWS);
    speeds.threads_per_core = 2;
    expect(forecast_of(&speeds, nodes, OUTSIDE_EXCHANGE), 0.6 + 2 + 1, BOTTLENECK_ROWS);
}

static void ranks_share_their_hosts_link(void **state) {
    (void)state;
    Speeds speeds = plain_speeds();
    speeds.ranks_per_host = 2; /* two of each rank's three gigabytes leave the host */
    expect(forecast_of(&speeds, EVEN, OUTSIDE_EXCHANGE), 2 * 2 + 1, BOTTLENECK_LINK);
    speeds.ranks_per_host = 4;
    speeds.memory.byte_seconds = 1e-10;
    expect(forecast_of(&speeds, EVEN, OUTSIDE_EXCHANGE), 0.3 + 1, BOTTLENECK_ROWS);
}

static void each_round_pays_for_an_announcement_and_its_calls(void **state) {
    (void)state;
    Speeds speeds = plain_speeds();
    speeds.network.latency = 1e-3;
    expect(forecast_of(&speeds, EVEN, OUTSIDE_EXCHANGE), 3 + 1 + 1001 * 2e-3 + 1000 * 3e-3,
           BOTTLENECK_LATENCY);
}

static void links_work_beside_cores_only_where_they_can(void **state) {
    (void)state;
    Speeds speeds = plain_speeds();
    expect(forecast_of(&speeds, EVEN, WHILE_RECEIVING), 3 + 1, BOTTLENECK_LINK);
    speeds.network.slack = 0.25e-3;
    expect(forecast_of(&speeds, EVEN, WHILE_SENDING), 3 + 0.75, BOTTLENECK_LINK);
    expect(forecast_of(&speeds, EVEN, OUTSIDE_EXCHANGE), 3 + 1 - 0.25e-3, BOTTLENECK_LINK);
    speeds.network.slack = 0;
    speeds.machine.threads = 4;
    expect(forecast_of(&speeds, EVEN, WHILE_SENDING), 3 + 0.25, BOTTLENECK_LINK);
    expect(forecast_of(&speeds, EVEN, WHILE_RECEIVING), 3, BOTTLENECK_LINK);
}

static void an_overlapped_exchange_hides_all_but_one_round_of_computing(void **state) {
    (void)state;
    Speeds speeds = plain_speeds();
    CommCost comm = ONE_EXCHANGE;
    comm.transport = TRANSPORT_OVERLAPPED;
    expect(forecast_under(comm, &speeds, EVEN, WHILE_SENDING), 3 + 1e-3, BOTTLENECK_LINK);
    expect(forecast_under(comm, &speeds, EVEN, OUTSIDE_EXCHANGE), 3 + 1, BOTTLENECK_LINK);
}

static void a_broadcast_by_host_crosses_each_link_once(void **state) {
    (void)state;
    Speeds speeds = plain_speeds();
    speeds.ranks_per_host = 2;
    speeds.memory.byte_seconds = 1e-10;
    CommCost comm = ONE_EXCHANGE;
    comm.is_broadcast = true;
    expect(forecast_under(comm, &speeds, EVEN, OUTSIDE_EXCHANGE), 4 + 1, BOTTLENECK_LINK);
    comm.transport = TRANSPORT_BY_HOST;
    expect(forecast_under(comm, &speeds, EVEN, OUTSIDE_EXCHANGE), 2 + 0.3 + 1, BOTTLENECK_LINK);
}

static void a_sender_of_sorted_rows_goes_on_after_the_others(void **state) {
    (void)state;
    Speeds speeds = plain_speeds();
    Node nodes[] = {EVEN[0], EVEN[1], EVEN[2], EVEN[3]};
    nodes[2].traffic.unfilled_bytes = (uint64_t)6 * GIGABYTE; /* one message in each round */
    expect(forecast_of(&speeds, nodes, OUTSIDE_EXCHANGE), 3 + 2 + 1, BOTTLENECK_LINK);
}

static void congestion_slows_even_traffic_but_not_a_hot_host(void **state) {
    (void)state;
    Speeds speeds = plain_speeds();
    speeds.congestion = 2;
    expect(forecast_of(&speeds, EVEN, OUTSIDE_EXCHANGE), 2 * 3 + 1, BOTTLENECK_LINK);
    const Node nodes[] = {{0, SENDS(0, 6)}, {0, SENDS(2, 0)}, {0, SENDS(2, 0)}, {0, SENDS(2, 0)}};
    expect(forecast_of(&speeds, nodes, OUTSIDE_EXCHANGE), 6, BOTTLENECK_LINK);
}

static void each_message_costs_and_by_host_sends_fewer(void **state) {
    (void)state;
    Speeds speeds = plain_speeds();
    speeds.network = (Link){.message = 1e-3};
    speeds.ranks_per_host = 2;
    CommCost comm = ONE_EXCHANGE;
    expect(forecast_under(comm, &speeds, EVEN, OUTSIDE_EXCHANGE), 1000 * 3e-3 + 1,
           BOTTLENECK_LATENCY);
    comm.transport = TRANSPORT_BY_HOST;
    expect(forecast_under(comm, &speeds, EVEN, OUTSIDE_EXCHANGE), 1000 * 2e-3 + 1,
           BOTTLENECK_LATENCY);
}

static void a_hosts_ranks_and_threads_share_its_memory(void **state) {
    (void)state;
    Speeds speeds = plain_speeds();
    speeds.memory_bandwidth = 160e9;
    const Node nodes[] = {{.rows = 1e9}, {.rows = 1e9}, {.rows = 3e9}, {.rows = 1e9}};
    speeds.machine.threads = 4;
    expect(forecast_of(&speeds, nodes, OUTSIDE_EXCHANGE), 0.75, BOTTLENECK_ROWS);
    speeds.machine.threads = 64;
    expect(forecast_of(&speeds, nodes, OUTSIDE_EXCHANGE), 3 * 16 / 160.0, BOTTLENECK_MEMORY);
    speeds.ranks_per_host = 2;
    expect(forecast_of(&speeds, nodes, OUTSIDE_EXCHANGE), 4 * 16 / 160.0, BOTTLENECK_MEMORY);
}

static void the_fit_finds_the_rates_behind_the_times(void **state) {
    (void)state;
    Random random = {7};
    Speeds nominal = speeds_nominal(1);
    double rates[STEPS];
    for (Step step = 0; step < STEPS; step++) {
        rates[step] = nominal.step_seconds[step] * (2 + (double)random_below(&random, 300) / 100);
    }
    Equations equations = {0};
    for (int trial = 0; trial < 20 * STEPS; trial++) {
        Equation equation = {0};
        for (int part = 0; part < 3; part++) { /* of all steps but the first */
            uint64_t step = 1 + random_below(&random, STEPS - 1);
            equation.counts[step] = (double)(1 + random_below(&random, 9)) / rates[step];
        }
        equation.scale = equation.seconds = equation_seconds(&equation, rates);
        LIST_ADD(&equations, equation);
    }
    Speeds fitted = nominal;
    fit_rates(&equations, fitted.step_seconds);
    for (Step step = 1; step < STEPS; step++) {
        assert_true(fabs(fitted.step_seconds[step] / rates[step] - 1) < 0.01);
    }
    assert_true(fabs(fitted.step_seconds[0] / nominal.step_seconds[0] - 3.5) < 0.5);
    free(equations.items);
}

static Status checked(Calibration calibration) {
    return calibration_check(&calibration, &(Error){0});
}

static void an_implausible_calibration_is_refused(void **state) {
    (void)state;
    const Calibration sound = {speeds_nominal(1), 2, .knows_memory = true, .misfit = 0.1};
    assert_int_equal(checked(sound), STATUS_OK);
    Calibration slow = sound;
    slow.speeds.memory.latency = 6e-3;
    assert_int_equal(checked(slow), STATUS_WRONG);
    Calibration unfitted = sound;
    unfitted.misfit = 0.7;
    assert_int_equal(checked(unfitted), STATUS_WRONG);
    Calibration queued = sound;
    queued.queued_share = 0.5;
    assert_int_equal(checked(queued), STATUS_WRONG);
    queued.speeds.threads_per_core = 2;
    assert_int_equal(checked(queued), STATUS_OK);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_implausible_calibration_is_refused),
        cmocka_unit_test(the_busiest_link_and_the_slowest_core_set_the_time),
        cmocka_unit_test(ranks_share_their_hosts_link),
        cmocka_unit_test(each_round_pays_for_an_announcement_and_its_calls),
        cmocka_unit_test(links_work_beside_cores_only_where_they_can),
        cmocka_unit_test(an_overlapped_exchange_hides_all_but_one_round_of_computing),
        cmocka_unit_test(a_broadcast_by_host_crosses_each_link_once),
        cmocka_unit_test(a_sender_of_sorted_rows_goes_on_after_the_others),
        cmocka_unit_test(congestion_slows_even_traffic_but_not_a_hot_host),
        cmocka_unit_test(each_message_costs_and_by_host_sends_fewer),
        cmocka_unit_test(a_hosts_ranks_and_threads_share_its_memory),
        cmocka_unit_test(the_fit_finds_the_rates_behind_the_times),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
