/* How a benchmark's record is stored. Released members keep their names and meanings, and a new one
 * is never REQUIRED, so that earlier files still open. */
#include "harness/results/benchmark.h"

#define BY_PHASE(Item, its_item, omits)                                                            \
    {                                                                                              \
        FORM_TABLE, PHASES * sizeof(Item), .item = (its_item), .names = phase_names,               \
                                           .name_count = PHASES, .omits_empty = (omits)            \
    }

static const Schema EVERY_PHASE = BY_PHASE(double, &schema_number, false);
static const Schema SOME_PHASES = BY_PHASE(double, &schema_number, true);
static const Schema PHASE_SAMPLES = BY_PHASE(Samples, &schema_numbers, true);
static const Schema EVENT_COUNT = {
    STRUCT_OF(EventCount, {FIELD(EventCount, event)}, {FIELD(EventCount, threads)})};
static const Schema PHASE_EVENTS = BY_PHASE(EventCounts, MAP_OF(&EVENT_COUNT), true);

static bool rank_ran(const void *rank) {
    return ((const RankRecord *)rank)->cpus.count > 0;
}

// clang-format off
const Schema rank_schema = {STRUCT_OF(RankRecord,
    {FIELD(RankRecord, left_rows)},
    {FIELD(RankRecord, right_rows)},
    {FIELD(RankRecord, output_rows)},
    {FIELD(RankRecord, bytes_sent)},
    {FIELD(RankRecord, bytes_received), FLAGGED_BY(RankRecord, has_bytes_received)},
    {FIELD(RankRecord, wire_bytes), FLAGGED_BY(RankRecord, has_wire_bytes)},
    {FIELD(RankRecord, peak_join_bytes)},
    {FIELD(RankRecord, seconds), OPTIONAL},
    {FIELD(RankRecord, cpus), OPTIONAL},
    {FIELD(RankRecord, peak_rss_bytes), ADDED, .when = rank_ran},
    {FIELD(RankRecord, start_rss_bytes), ADDED, .when = rank_ran},
    {FIELD_AS(RankRecord, phase_seconds, &EVERY_PHASE), OPTIONAL},
    {FIELD_AS(RankRecord, phase_rounds, &PHASE_SAMPLES), UNSTORED},
    {FIELD_AS(RankRecord, counters, &PHASE_EVENTS), ADDED, .when = rank_ran})};

static const Schema STREAM = {STRUCT_OF(StreamRecord,
    {FIELD(StreamRecord, stream)},
    {FIELD(StreamRecord, has_hot_keys)},
    {FIELD(StreamRecord, null_rows), OPTIONAL},
    {FIELD(StreamRecord, nulls), OPTIONAL},
    {FIELD(StreamRecord, filter_bytes), OPTIONAL})};

static const Schema ESTIMATE = {STRUCT_OF(EstimateRecord,
    {FIELD(EstimateRecord, plan)},
    {FIELD(EstimateRecord, seconds)},
    {FIELD(EstimateRecord, busiest_rows)},
    {FIELD(EstimateRecord, busiest_bytes)},
    {FIELD(EstimateRecord, fits)})};

static bool was_chosen(const void *plan) {
    return ((const PlanRecord *)plan)->estimates.count > 0;
}

const Schema plan_schema = {STRUCT_OF(PlanRecord,
    {FIELD_AS(PlanRecord, left, &STREAM)},
    {FIELD_AS(PlanRecord, right, &STREAM)},
    {FIELD(PlanRecord, build_side)},
    {FIELD(PlanRecord, table), OPTIONAL},
    {FIELD(PlanRecord, partitions)},
    {FIELD(PlanRecord, passes)},
    {FIELD(PlanRecord, packs_buckets)},
    {FIELD(PlanRecord, split_buckets), OPTIONAL},
    {FIELD_AS(PlanRecord, estimates, LIST_OF(&ESTIMATE)), OPTIONAL},
    {FIELD(PlanRecord, chosen), .when = was_chosen},
    {FIELD(PlanRecord, row_seconds), .when = was_chosen},
    {FIELD(PlanRecord, byte_seconds), .when = was_chosen})};

static const Schema DETECTION = {STRUCT_OF(DetectionRecord,
    {FIELD(DetectionRecord, sampled_rows)},
    {FIELD(DetectionRecord, found)},
    {FIELD(DetectionRecord, missed)},
    {FIELD(DetectionRecord, needless)},
    {FIELD(DetectionRecord, largest_missed_share)})};

static const Schema BY_BOUND = {FORM_TABLE, BOTTLENECKS * sizeof(double), .item = &schema_number,
    .names = bottleneck_names, .name_count = BOTTLENECKS, .omits_empty = true};

static const char *forecast_damage(const void *forecast) {
    const Samples *range = &((const ForecastRecord *)forecast)->predicted_range_seconds;
    bool is_sound = range->count == 0 || (range->count == 2 && range->items[0] <= range->items[1]);
    return is_sound ? NULL : "predicted_range_seconds";
}

static const Schema FORECAST = {STRUCT_OF(ForecastRecord,
    {FIELD(ForecastRecord, predicted_seconds), OPTIONAL},
    {FIELD(ForecastRecord, predicted_range_seconds), OPTIONAL},
    {FIELD_AS(ForecastRecord, predicted_phase_seconds, &SOME_PHASES), OPTIONAL},
    {FIELD(ForecastRecord, bound), OPTIONAL},
    {FIELD_AS(ForecastRecord, bound_seconds, &BY_BOUND), OPTIONAL},
    {FIELD(ForecastRecord, link_rate), OPTIONAL},
    {FIELD(ForecastRecord, link_latency), OPTIONAL},
    {FIELD(ForecastRecord, ranks_per_host), OPTIONAL},
    {FIELD(ForecastRecord, assumed), OPTIONAL}), .fault = forecast_damage};

static bool has_plan(const void *execution) {
    return ((const Execution *)execution)->has_plan;
}

static bool has_ranks(const void *execution) {
    return ((const Execution *)execution)->per_rank.count > 0;
}

/* A query has only those of its operators. */
static bool may_have_hot_keys(const void *execution) {
    return ((const Execution *)execution)->operators.count == 0;
}

static bool lacks_plan(const void *execution) {
    return !has_plan(execution);
}

static const Schema OPERATOR;

static const Schema EXECUTION = {STRUCT_OF(Execution,
    {FIELD_AS(Execution, plan, &plan_schema), FLAGGED_BY(Execution, has_plan)},
    {FIELD(Execution, hot_keys), ADDED, .when = may_have_hot_keys},
    {FIELD_AS(Execution, detection, &DETECTION), FLAGGED_BY(Execution, has_detection)},
    {FIELD(Execution, passes), OPTIONAL},
    {FIELD_AS(Execution, per_rank, LIST_OF(&rank_schema)), OPTIONAL},
    {FIELD(Execution, load_ratio), .when = has_ranks},
    {FIELD_AS(Execution, traffic, &traffic_map_schema), OPTIONAL},
    {FLATTENED(Execution, forecast, &FORECAST)},
    {"chosen", offsetof(Execution, plan.chosen), &schema_text, OPTIONAL, .when = lacks_plan},
    {FIELD_AS(Execution, operators, LIST_OF(&OPERATOR)), OPTIONAL})};

static const Schema INPUT = {STRUCT_OF(InputRecord,
    {FIELD(InputRecord, table), OPTIONAL},
    {FIELD(InputRecord, table_rows), OPTIONAL},
    {FIELD(InputRecord, from), OPTIONAL},
    {FIELD(InputRecord, untimed), OPTIONAL},
    {FIELD(InputRecord, reads), OPTIONAL})};

static const Schema HEAVY_VALUE = {STRUCT_OF(HeavyValueRecord,
    {FIELD(HeavyValueRecord, value)},
    {FIELD(HeavyValueRecord, left_rows)},
    {FIELD(HeavyValueRecord, right_rows)})};

static const char *const RECORDED_KIND_NAMES[RECORDED_KINDS] = {"join", "aggregate"};

static bool is_aggregate(const void *op) {
    return ((const OperatorRecord *)op)->kind == RECORDED_AGGREGATE;
}

static const Schema OPERATOR = {STRUCT_OF(OperatorRecord,
    {FIELD_AS(OperatorRecord, kind, CHOICE_OF(RECORDED_KIND_NAMES, RECORDED_KINDS))},
    {FIELD(OperatorRecord, number)},
    {FIELD(OperatorRecord, description)},
    {FIELD(OperatorRecord, keys)},
    {FIELD_AS(OperatorRecord, inputs, LIST_OF(&INPUT))},
    {FIELD(OperatorRecord, input_rows)},
    {FIELD(OperatorRecord, output_rows)},
    {FIELD(OperatorRecord, conditions), OPTIONAL},
    {FIELD(OperatorRecord, stream), .when = is_aggregate},
    {FIELD(OperatorRecord, merges_first), .when = is_aggregate},
    {FIELD(OperatorRecord, hot_key_count)},
    {FIELD_AS(OperatorRecord, heavy_values, LIST_OF(&HEAVY_VALUE))},
    {FLATTENED(OperatorRecord, execution, &EXECUTION)})};

static const Schema ROUND = {STRUCT_OF(Round,
    {FIELD(Round, repetitions)},
    {FIELD(Round, median_seconds)},
    {FIELD(Round, copy_seconds), OPTIONAL},
    {FIELD(Round, chosen), OPTIONAL},
    {FIELD_AS(Round, phase_seconds, &SOME_PHASES), OPTIONAL},
    {FIELD_AS(Round, mean_phase_seconds, &SOME_PHASES), OPTIONAL})};

static const Schema INTERVAL = {STRUCT_OF(Interval,
    {FIELD(Interval, low)},
    {FIELD(Interval, high)},
    {FIELD(Interval, confidence)})};

static bool has_times(const void *timing) {
    return ((const Timing *)timing)->seconds.count > 0;
}

const Schema timing_schema = {STRUCT_OF(Timing,
    {FIELD_AS(Timing, seconds, &schema_durations), OPTIONAL},
    {FIELD(Timing, queued_seconds), OPTIONAL},
    {FIELD(Timing, first_seconds), OPTIONAL},
    {FIELD(Timing, copy_seconds), OPTIONAL},
    {FIELD_AS(Timing, rounds, LIST_OF(&ROUND)), OPTIONAL},
    {FIELD(Timing, median_seconds), .when = has_times},
    {FIELD_AS(Timing, median_interval, &INTERVAL), .when = has_times},
    {FIELD(Timing, rows_per_second), .when = has_times},
    {FIELD(Timing, copies), OPTIONAL})};

/* What every kind has. */
static const Schema COMMON = {STRUCT_OF(Benchmark,
    {FIELD(Benchmark, name)},
    {FIELD_AS(Benchmark, status, CHOICE_OF(run_status_names, RUN_STATUSES))},
    {FIELD(Benchmark, ranks)},
    {FIELD(Benchmark, threads)},
    {FIELD(Benchmark, vector), OPTIONAL},
    {FIELD(Benchmark, prefetch), OPTIONAL},
    {FIELD(Benchmark, reported), OPTIONAL},
    {FIELD(Benchmark, input_rows)},
    {FLATTENED(Benchmark, timing, &timing_schema)})};

static const Schema ANSWER = {STRUCT_OF(AnswerRecord,
    {FIELD(AnswerRecord, output_rows)},
    {FIELD_AS(AnswerRecord, checksum, &schema_checksum)},
    {FIELD_AS(AnswerRecord, payload_checksum, &schema_checksum), OPTIONAL})};

static bool is_measured(const void *benchmark) {
    return !((const Benchmark *)benchmark)->predicted;
}

static bool fits(const void *benchmark) {
    return !benchmark_was_refused(benchmark);
}

static bool ran(const void *benchmark) {
    return is_measured(benchmark) && fits(benchmark);
}

static bool is_wrong(const void *benchmark) {
    return ((const Benchmark *)benchmark)->status == RUN_WRONG;
}

static const Schema PARAMETER = {STRUCT_OF(ParameterRecord,
    {FIELD(ParameterRecord, name)},
    {FIELD(ParameterRecord, value)})};

/* What the kinds that run under a strategy add. */
static const Schema PLANNED = {STRUCT_OF(Benchmark,
    {FIELD(Benchmark, strategy)},
    {FIELD_AS(Benchmark, parameters, MAP_OF(&PARAMETER)), OPTIONAL},
    {FIELD(Benchmark, exchange), OPTIONAL},
    {FIELD(Benchmark, local_join), OPTIONAL},
    {FIELD(Benchmark, predicted), OPTIONAL},
    {FIELD(Benchmark, modelled), OPTIONAL},
    {FIELD(Benchmark, estimated), OPTIONAL},
    {FIELD(Benchmark, is_control), OPTIONAL},
    {FIELD(Benchmark, verified), .when = is_measured},
    {"output_rows", offsetof(Benchmark, answer.output_rows), &schema_count, .when = fits},
    {"checksum", offsetof(Benchmark, answer.checksum), &schema_checksum, .when = ran},
    {"payload_checksum", offsetof(Benchmark, answer.payload_checksum), .schema = &schema_checksum, OPTIONAL},
    {FIELD_AS(Benchmark, expected, &ANSWER), ADDED, .when = is_wrong},
    {FLATTENED(Benchmark, nodes, &nodes_schema)},
    {FIELD(Benchmark, memory_limit), OPTIONAL},
    {FIELD(Benchmark, needed_bytes), OPTIONAL},
    {FIELD(Benchmark, load_seconds), OPTIONAL},
    {FIELD(Benchmark, encode_seconds), OPTIONAL},
    {FIELD(Benchmark, sizing_seconds), OPTIONAL},
    {FLATTENED(Benchmark, execution, &EXECUTION)},
    {FIELD_AS(Benchmark, other_plans, LIST_OF(&EXECUTION)), OPTIONAL})};

static const char *damage_in(const void *loaded) {
    const Benchmark *benchmark = loaded;
    size_t ranks = benchmark->execution.per_rank.count;
    if (benchmark_is_timed(benchmark) && !has_times(&benchmark->timing)) {
        return "seconds";
    }
    bool needs_ranks = benchmark->strategy && (benchmark->status == RUN_OK || benchmark->predicted);
    return needs_ranks && (ranks == 0 || ranks != benchmark->ranks) ? "per_rank" : NULL;
}

static const Schema JOIN_PART = {STRUCT_OF(JoinRecord,
    {FIELD(JoinRecord, workload)},
    {FIELD(JoinRecord, type)},
    {FIELD(JoinRecord, seed)},
    {FIELD(JoinRecord, zipf), FLAGGED_BY(JoinRecord, has_zipf)},
    {FIELD(JoinRecord, left_table_rows)},
    {FIELD(JoinRecord, right_table_rows)},
    {FIELD(JoinRecord, left_row_bytes), OPTIONAL},
    {FIELD(JoinRecord, right_row_bytes), OPTIONAL})};

static const Schema JOIN = {.fault = damage_in, STRUCT_OF(Benchmark,
    {.schema = &COMMON},
    {FLATTENED(Benchmark, join, &JOIN_PART)},
    {.schema = &PLANNED})};

static const Schema QUERY_PART = {STRUCT_OF(QueryRecord,
    {FIELD(QueryRecord, query)},
    {FIELD(QueryRecord, scale), OPTIONAL},
    {FIELD(QueryRecord, seed)},
    {FIELD(QueryRecord, untimed), OPTIONAL},
    {FIELD(QueryRecord, final_steps), OPTIONAL})};

static const Schema QUERY = {.fault = damage_in, STRUCT_OF(Benchmark,
    {.schema = &COMMON},
    {FLATTENED(Benchmark, query, &QUERY_PART)},
    {.schema = &PLANNED})};

static const Schema EVENT_RATE = {STRUCT_OF(EventRate,
    {FIELD(EventRate, event)},
    {FIELD(EventRate, count)})};

static const Schema KERNEL_PART = {STRUCT_OF(KernelRecord,
    {FIELD_AS(KernelRecord, counters_per_row, MAP_OF(&EVENT_RATE)), ADDED},
    {FIELD_AS(KernelRecord, phase_seconds, &SOME_PHASES), OPTIONAL})};

static const Schema KERNEL = {.fault = damage_in, STRUCT_OF(Benchmark,
    {.schema = &COMMON},
    {FLATTENED(Benchmark, kernel, &KERNEL_PART)})};
// clang-format on

const Section benchmark_sections[BENCHMARK_KINDS] = {
    [BENCHMARK_JOIN] = {"joins", &JOIN},
    [BENCHMARK_QUERY] = {"queries", &QUERY},
    [BENCHMARK_KERNEL] = {"kernels", &KERNEL},
};
