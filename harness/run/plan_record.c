#include "harness/run/plan_record.h"

#include "kernels/base/memory.h"
#include "kernels/base/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* What the hot rows of a side do, in the words of GaussDB's plans where it has any. */
static void add_hot_streams(Text *stream, const Plan *plan, Side side) {
    enum { LOCAL, ROUND_ROBIN, BROADCAST, GRID, KINDS };
    static const char *const names[KINDS] = {"LOCAL", "ROUNDROBIN", "BROADCAST", "GRID"};
    bool has[KINDS] = {false};
    for (size_t i = 0; i < plan_hot_count(plan); i++) {
        const HotKey *hot = &plan->hot_keys[i];
        uint32_t copies = hot_key_copies(hot, side);
        has[hot->stays[side]                      ? LOCAL
            : copies == 1 && hot->lines[side] > 1 ? ROUND_ROBIN
            : copies == plan->nodes               ? BROADCAST
                                                  : GRID] = true;
    }
    for (size_t kind = 0; kind < KINDS; kind++) {
        if (has[kind]) {
            text_printf(stream, " PART %s", names[kind]);
        }
    }
}

static StreamRecord describe_side(const Plan *plan, const Semantics *semantics, Side side) {
    static const char *const moves[] = {"REDISTRIBUTE", "LOCAL", "BROADCAST", "REPLICATED"};
    static const char *const null_moves[] = {"hashed to one node", "spread", "left in place"};
    const Movement *input = &plan->inputs[side];
    bool has_hot = plan_hot_count(plan) > 0 && !plan_copies_all(plan, side);
    Text stream = {0};
    text_printf(
        &stream, "%s%s", has_hot && plan->nodes > 1 ? "PART " : "",
        moves[input->move != MOVE_REPLICATED && plan_keeps_cold_rows(plan, side) ? MOVE_STAY
                                                                                 : input->move]);
    if (has_hot && plan->nodes > 1) {
        add_hot_streams(&stream, plan, side);
    }
    uint64_t null_rows = input->table.null_rows;
    bool are_apart = input->null_move == NULLS_HASH && input->table.wholly_null_rows < null_rows;
    const char *nulls = !semantics->keeps_nulls[side] ? "dropped"
                        : are_apart                   ? "hashed by their other parts"
                                                      : null_moves[input->null_move];
    return (StreamRecord){
        .stream = stream.data,
        .has_hot_keys = has_hot,
        .null_rows = null_rows,
        .nulls = null_rows ? text_copy(nulls) : NULL,
        .filter_bytes = input->filter_words * sizeof(uint64_t),
    };
}

static void add_estimates(PlanRecord *record, const Plan *plan, const JoinSpec *spec) {
    for (size_t i = 0; i < plan->estimate_count; i++) {
        const Estimate *estimate = &plan->estimates[i];
        LIST_ADD(&record->estimates,
                 (EstimateRecord){text_copy(estimate->name), estimate->seconds,
                                  estimate->busiest_rows, estimate->busiest_bytes, estimate->fits});
    }
    if (plan->estimate_count) {
        record->chosen = text_copy(plan->estimates[plan->chosen].name);
        record->row_seconds = speeds_row_seconds(&spec->speeds);
        record->byte_seconds =
            plan->nodes > 1 ? speeds_link(&spec->speeds, plan->nodes)->byte_seconds : 0;
    }
}

PlanRecord record_of_plan(const JoinSpec *spec, const Plan *plan, const Budget *budget) {
    PlanRecord record = {
        .left = describe_side(plan, &budget->semantics, LEFT),
        .right = describe_side(plan, &budget->semantics, RIGHT),
        .build_side = text_copy(side_name(budget->build_side)),
        .partitions = budget->partitions,
        .passes = budget->fits ? budget->passes : 1,
        .packs_buckets = plan->placement.bucket_nodes != NULL,
    };
    add_estimates(&record, plan, spec);
    return record;
}

void record_plan(Execution *execution, const Job *job, const JoinSpec *spec, const Plan *plan,
                 const Budget *budget) {
    execution->has_plan = true;
    execution->plan = record_of_plan(spec, plan, budget);
    uint64_t *keys = memory_new(plan_hot_count(plan), sizeof *keys);
    for (size_t i = 0; i < plan_hot_count(plan); i++) {
        keys[i] = plan->hot_keys[i].key;
    }
    execution->hot_keys = job_key_names(job, keys, plan_hot_count(plan));
    free(keys);
}

void record_detection(Execution *execution, const Job *job, const JoinSpec *spec,
                      const Plan *plan) {
    if (spec->strategy->survey.detection == DETECT_NOTHING) {
        return;
    }
    JoinSpec exact_spec = *spec;
    exact_spec.counts_exactly = true;
    exact_spec.hot_keys = NULL;
    exact_spec.hot_key_count = 0;
    Meter meter = meter_start(NULL, NULL);
    Plan exact = strategy_plan(job->cluster, job->dataset.tables, &exact_spec, &meter);
    size_t found = 0;
    double largest_missed = 0;
    for (size_t i = 0; i < plan_hot_count(&exact); i++) {
        const HotKey *hot = &exact.hot_keys[i];
        bool was_found = key_index_find(&plan->hot_index, hot->key) != KEY_ABSENT;
        found += was_found;
        for (Side side = LEFT; side < SIDES && !was_found; side++) {
            largest_missed =
                fmax(largest_missed,
                     hot->rows[side] / fmax((double)plan->inputs[side].table.keyed_rows, 1));
        }
    }
    execution->has_detection = true;
    execution->detection = (DetectionRecord){
        .sampled_rows = plan->sampled_rows,
        .found = found,
        .missed = plan_hot_count(&exact) - found,
        .needless = plan_hot_count(plan) - found,
        .largest_missed_share = largest_missed,
    };
    plan_free(&exact);
}

RankRecord record_of_work(const Work *work) {
    return (RankRecord){
        .left_rows = work->rows[LEFT],
        .right_rows = work->rows[RIGHT],
        .output_rows = work->output_rows,
        .bytes_sent = work->traffic.bytes_sent,
        .bytes_received = work->traffic.bytes_received,
        .has_bytes_received = true,
        .peak_join_bytes = work->peak_bytes,
    };
}

void record_totals(Execution *execution, const Job *job, const Work *works) {
    const Table *tables = job->dataset.tables;
    execution->load_ratio = work_load_ratio(works, tables[LEFT].nodes,
                                            tables[LEFT].total_rows + tables[RIGHT].total_rows);
    execution->passes = 1;
    for (uint32_t node = 0; node < tables[LEFT].nodes; node++) {
        execution->passes = max_u64(execution->passes, works[node].passes);
    }
}

ForecastRecord record_of_forecast(const Forecast *forecast) {
    if (forecast->seconds == 0) {
        return (ForecastRecord){0};
    }
    ForecastRecord record = {forecast->seconds,
                             .bound = text_copy(bound_names[forecast_bound(forecast)])};
    memcpy(record.predicted_phase_seconds, forecast->phase_seconds, sizeof forecast->phase_seconds);
    memcpy(record.bound_seconds, forecast->bound_seconds, sizeof forecast->bound_seconds);
    return record;
}

/* Without the last digits that a reciprocal leaves, so that 25 Gbit/s is stored as 25. */
static double tidy(double figure) {
    return round(figure * 1e9) / 1e9;
}

void record_forecast(Execution *execution, const Forecast *forecast, const Target *target,
                     uint32_t nodes) {
    const Speeds *speeds = &target->speeds;
    ForecastRecord *record = &execution->forecast;
    *record = record_of_forecast(forecast);
    record->ranks_per_host = min_u64(speeds->ranks_per_host, nodes);
    record->assumed = *target->assumed ? text_copy(target->assumed) : NULL;
    if (nodes > speeds->ranks_per_host || nodes == 1) {
        record->link_rate = tidy(link_gigabits(&speeds->network));
        record->link_latency = tidy(1e6 * speeds->network.latency);
    }
}

void record_join_time(Execution *execution, const Job *job, const Work *works, const Plan *plan,
                      const Budget *budget) {
    /* Keys that repeat change what a table costs, whether or not the strategy has looked for them.
     */
    Plan informed = *plan;
    for (Side side = LEFT; side < SIDES; side++) {
        informed.inputs[side].table.cold_rows = job->sampled[side].cold_rows;
        informed.inputs[side].table.cold_repeats = job->sampled[side].cold_repeats;
    }
    if (budget->fits) {
        Forecast forecast =
            forecast_join((Works){works, plan->nodes}, &informed, budget, &job->target.speeds);
        record_forecast(execution, &forecast, &job->target, plan->nodes);
    }
}
