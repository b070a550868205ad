#include "mpi/model/forecast.h"

#include "kernels/base/numbers.h"

#include <math.h>

const char *const bound_names[BOUNDS] = {"link", "latency", "rows", "output", "planning"};

static void charge(Forecast *forecast, Phase phase, Bound bound, double seconds) {
    forecast->seconds += seconds;
    forecast->phase_seconds[phase] += seconds;
    forecast->bound_seconds[bound] += seconds;
}

static void charge_steps(Forecast *forecast, const double counts[STEPS], const Speeds *speeds) {
    for (Step step = 0; step < STEPS; step++) {
        bool is_serial = step_phases[step] <= PHASE_PLAN;
        charge(forecast, step_phases[step],
               is_serial             ? BOUND_PLANNING
               : step >= STEP_OUTPUT ? BOUND_OUTPUT
                                     : BOUND_ROWS,
               counts[step] * speeds->step_seconds[step] / (is_serial ? 1 : speeds->threads));
    }
}

static double collective_seconds(uint32_t nodes, const Speeds *speeds) {
    const Link *link = speeds_link(speeds, nodes);
    return 2 * bits_for(nodes) * (link->latency + link->hop_seconds);
}

static double link_seconds(double bytes, uint32_t nodes, const Speeds *speeds) {
    double sharing =
        nodes > speeds->ranks_per_host
            ? (double)speeds->ranks_per_host * (nodes - speeds->ranks_per_host) / (nodes - 1)
            : 1;
    return bytes * sharing * speeds_link(speeds, nodes)->byte_seconds;
}

static void count_steps(const Work *work, const Plan *plan, const Budget *budget,
                        double counts[STEPS]) {
    Side held = budget->build_side;
    counts[STEP_SAMPLE] = (double)plan->sampled_rows / plan->nodes;
    counts[STEP_SCAN] = (double)work->scanned_rows;
    counts[STEP_BUILD] = (double)work->keyed[held].rows;
    counts[STEP_PROBE] = (double)work->keyed[other_side(held)].rows;
    counts[STEP_HOLD] = counts[STEP_BUILD] + (budget->partitions > 1) * counts[STEP_PROBE];
    counts[STEP_OUTPUT] = (double)work->output_rows;
    for (Side side = LEFT; side < SIDES; side++) {
        const Movement *input = &plan->inputs[side];
        double stored = (double)input->table.largest_shard;
        double routed = plan_keeps_local(plan, side) ? 0 : stored * input->filter_passes;
        counts[input->filter_words ? STEP_FILTER_TEST : STEP_FILTER_ADD] +=
            plan_filter_words(plan) ? stored : 0;
        counts[STEP_ROUTE] += routed;
        counts[STEP_ROUTE_HOT] += routed * plan_routes_hot(plan, side);
        counts[STEP_HOLD_BYTE] += (double)work->keyed[side].tuple_bytes;
        counts[STEP_OUTPUT_BYTE] +=
            (double)work->output_rows * (double)table_facts_width(&input->table);
    }
}

Forecast forecast_join(Works works, const Plan *plan, const Budget *budget, const Speeds *speeds) {
    Forecast slowest = {0};
    uint64_t bytes = 0;
    for (const Work *work = works.items; work < works.items + works.count; work++) {
        double counts[STEPS] = {0};
        Forecast own = {0};
        count_steps(work, plan, budget, counts);
        charge_steps(&own, counts, speeds);
        slowest = own.seconds > slowest.seconds ? own : slowest;
        bytes = max_u64(bytes, max_u64(work->traffic.bytes_sent, work->traffic.bytes_received));
    }
    charge(&slowest, PHASE_EXCHANGE, BOUND_LINK, link_seconds((double)bytes, plan->nodes, speeds));
    charge(&slowest, PHASE_DETECT, BOUND_LATENCY,
           (plan->sampled_rows ? 7 : 2) * collective_seconds(plan->nodes, speeds));
    return slowest;
}

Forecast forecast_plain(const PlainWork *work, uint32_t nodes, const Speeds *speeds) {
    const double counts[STEPS] = {[STEP_SCAN] = work->scanned_rows,
                                  [STEP_ROUTE] = work->routed_rows,
                                  [STEP_HOLD] = work->built_rows + work->probed_rows,
                                  [STEP_BUILD] = work->built_rows,
                                  [STEP_PROBE] = work->probed_rows,
                                  [STEP_OUTPUT] = work->output_rows};
    Forecast forecast = {0};
    charge_steps(&forecast, counts, speeds);
    charge(&forecast, PHASE_EXCHANGE, BOUND_LINK, link_seconds(work->moved_bytes, nodes, speeds));
    return forecast;
}

void forecast_add(Forecast *total, const Forecast *part) {
    total->seconds += part->seconds;
    for (Phase phase = 0; phase < PHASES; phase++) {
        total->phase_seconds[phase] += part->phase_seconds[phase];
    }
    for (Bound bound = 0; bound < BOUNDS; bound++) {
        total->bound_seconds[bound] += part->bound_seconds[bound];
    }
}

Bound forecast_bound(const Forecast *forecast) {
    Bound most = 0;
    for (Bound bound = 1; bound < BOUNDS; bound++) {
        most = forecast->bound_seconds[bound] > forecast->bound_seconds[most] ? bound : most;
    }
    return most;
}
