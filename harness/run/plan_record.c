/* Turns the engine's figures into a record's, for joins and queries, run or predicted. */
#include "harness/run/job_kind.h"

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
        .has_hot_keys = has_hot && !plan->splits_buckets,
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
        .split_buckets = plan->splits_buckets ? plan_hot_count(plan) : 0,
    };
    add_estimates(&record, plan, spec);
    return record;
}

void record_work(RankRecord *rank, const Work *work) {
    rank->left_rows = work->rows[LEFT];
    rank->right_rows = work->rows[RIGHT];
    rank->output_rows = work->output_rows;
    rank->bytes_sent = work->traffic.bytes_sent;
    rank->bytes_received = work->traffic.bytes_received;
    rank->has_bytes_received = true;
    rank->peak_join_bytes = work->peak_bytes;
}

ForecastRecord record_of_forecast(const Forecast *forecast) {
    if (forecast->seconds == 0) {
        return (ForecastRecord){0};
    }
    ForecastRecord record = {forecast->seconds,
                             .bound = text_copy(bottleneck_names[forecast_bottleneck(forecast)])};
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
    record->predicted_range_seconds =
        samples_copy((double[]){forecast->low_seconds, forecast->high_seconds}, 2);
    record->ranks_per_host = min_u64(speeds->ranks_per_host, nodes);
    record->assumed = *target->assumed ? text_copy(target->assumed) : NULL;
    if (nodes > speeds->ranks_per_host || nodes == 1) {
        record->link_rate = tidy(link_gigabits(&speeds->network));
        record->link_latency = tidy(1e6 * speeds->network.latency);
    }
}

void record_key_part(Text *name, const char *part, size_t index, size_t parts) {
    text_add(name, ",", index > 0);
    if (parts > 1 && strpbrk(part, ",\"")) {
        text_add_quoted(name, part, '"');
    } else {
        text_printf(name, "%s", part);
    }
}
