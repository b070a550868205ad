#include "harness/results/storage.h"

// clang-format off
static const Schema TOP_VALUE = {STRUCT_OF(TopValueRecord,
    {FIELD_AS(TopValueRecord, value, &schema_text_or_null)},
    {FIELD(TopValueRecord, rows)})};

static const Schema KEY = {STRUCT_OF(KeyRecord,
    {FIELD(KeyRecord, table)},
    {FIELD(KeyRecord, columns)},
    {FIELD_AS(KeyRecord, top_values, LIST_OF(&TOP_VALUE))},
    {FIELD(KeyRecord, node_rows)},
    {FLATTENED(KeyRecord, nodes, &nodes_schema)},
    {FIELD(KeyRecord, node_bytes), OPTIONAL},
    {FIELD(KeyRecord, rows)},
    {FIELD(KeyRecord, distinct)},
    {FIELD(KeyRecord, nulls)},
    {FIELD_AS(KeyRecord, top_value, &schema_text_or_null)},
    {FIELD(KeyRecord, top_rows)},
    {FIELD(KeyRecord, empty_nodes)},
    {FIELD(KeyRecord, nodes_off_mean)},
    {FIELD(KeyRecord, skew_coefficient)},
    {FIELD(KeyRecord, idle_fraction)},
    {FIELD_AS(KeyRecord, verdict, CHOICE_OF(verdict_names, VERDICT_UNSUITABLE + 1))},
    {FIELD(KeyRecord, uneven)},
    {FIELD(KeyRecord, uneven_bytes), ADDED},
    {FIELD(KeyRecord, key_type)},
    {FIELD(KeyRecord, counts_are_exact)},
    {FIELD(KeyRecord, estimated), OPTIONAL},
    {FIELD(KeyRecord, real_placement)},
    {FIELD(KeyRecord, partitions)})};

const Schema storage_schema = {STRUCT_OF(StorageRecord,
    {FIELD(StorageRecord, name)},
    {FIELD(StorageRecord, reported)},
    {FIELD_AS(StorageRecord, keys, LIST_OF(&KEY))})};

static const Schema COST_ESTIMATE = {STRUCT_OF(CostEstimate,
    {FIELD(CostEstimate, load_ratio)},
    {FIELD(CostEstimate, busiest_rows), ADDED},
    {FIELD(CostEstimate, bytes_read), ADDED},
    {FIELD(CostEstimate, bytes_sent)},
    {FIELD(CostEstimate, seconds)},
    {FIELD(CostEstimate, total_seconds), OPTIONAL},
    {FIELD(CostEstimate, is_nominal), OPTIONAL})};

const Schema finding_schema = {STRUCT_OF(Finding,
    {FIELD(Finding, kind), OPTIONAL},
    {FIELD(Finding, text)},
    {FIELD(Finding, sql), OPTIONAL},
    {FIELD(Finding, database), OPTIONAL},
    {FIELD(Finding, cost), OPTIONAL},
    {FIELD(Finding, remedy), OPTIONAL},
    {FIELD_AS(Finding, before, &COST_ESTIMATE), FLAGGED_BY(Finding, has_estimates)},
    {FIELD_AS(Finding, after, &COST_ESTIMATE), FLAGGED_BY(Finding, has_estimates)})};

static const Schema PARTITIONS = {STRUCT_OF(PartitionsRecord,
    {FIELD(PartitionsRecord, count)},
    {FIELD(PartitionsRecord, idle_nodes)},
    {FIELD(PartitionsRecord, overloaded_nodes)},
    {FIELD(PartitionsRecord, advised_count)})};

static bool keeps_some(const void *periods) {
    return ((const SubpartitionsRecord *)periods)->kept > 0;
}

static const Schema SUBPARTITIONS = {STRUCT_OF(SubpartitionsRecord,
    {FIELD(SubpartitionsRecord, column)},
    {FIELD(SubpartitionsRecord, kept)},
    {FIELD(SubpartitionsRecord, kept_rows)},
    {FIELD(SubpartitionsRecord, dropped)},
    {FIELD(SubpartitionsRecord, dropped_rows)},
    {FIELD(SubpartitionsRecord, null_rows)},
    {FIELD(SubpartitionsRecord, newest), .when = keeps_some},
    {FIELD(SubpartitionsRecord, oldest_kept), .when = keeps_some},
    {FIELD(SubpartitionsRecord, least_rows), .when = keeps_some},
    {FIELD(SubpartitionsRecord, median_rows), .when = keeps_some},
    {FIELD(SubpartitionsRecord, most_rows), .when = keeps_some},
    {FIELD(SubpartitionsRecord, advised_grain), OPTIONAL})};

static const Schema PRUNING = {STRUCT_OF(PruningRecord,
    {FIELD(PruningRecord, partitions_without)},
    {FIELD(PruningRecord, rows_without)},
    {FIELD(PruningRecord, partitions_with)},
    {FIELD(PruningRecord, rows_with)},
    {FIELD(PruningRecord, matching_rows)})};

static const Schema TABLE = {STRUCT_OF(TableRecord,
    {FIELD(TableRecord, table)},
    {FIELD(TableRecord, rows)},
    {FIELD(TableRecord, needs_new_key)},
    {FIELD(TableRecord, replicate)},
    {FIELD_AS(TableRecord, current, &KEY)},
    {FIELD(TableRecord, current_is_assumed)},
    {FIELD_AS(TableRecord, best, &KEY), FLAGGED_BY(TableRecord, has_best)},
    {FIELD_AS(TableRecord, advice, LIST_OF(&finding_schema))},
    {FIELD_AS(TableRecord, partitions, &PARTITIONS), FLAGGED_BY(TableRecord, has_partitions)},
    {FIELD_AS(TableRecord, subpartitions, &SUBPARTITIONS),
     FLAGGED_BY(TableRecord, has_subpartitions)},
    {FIELD_AS(TableRecord, pruning, &PRUNING), FLAGGED_BY(TableRecord, has_pruning)})};

static const char *const flow_names[FLOWS] = {"stays", "hashed", "broadcast"};

static const Schema JOIN_PLAN = {STRUCT_OF(JoinPlanRecord,
    {FIELD(JoinPlanRecord, local)},
    {FIELD_AS(JoinPlanRecord, left, CHOICE_OF(flow_names, FLOWS))},
    {FIELD_AS(JoinPlanRecord, right, CHOICE_OF(flow_names, FLOWS))},
    {FLATTENED(JoinPlanRecord, estimate, &COST_ESTIMATE)})};

static const Schema SCHEMA_JOIN = {STRUCT_OF(SchemaJoinRecord,
    {FIELD(SchemaJoinRecord, left)},
    {FIELD(SchemaJoinRecord, left_columns)},
    {FIELD(SchemaJoinRecord, right)},
    {FIELD(SchemaJoinRecord, right_columns)},
    {FIELD(SchemaJoinRecord, type)},
    {FIELD(SchemaJoinRecord, times)},
    {FIELD_AS(SchemaJoinRecord, before, &JOIN_PLAN)},
    {FIELD_AS(SchemaJoinRecord, after, &JOIN_PLAN)})};

static const Schema DESIGN = {STRUCT_OF(DesignRecord,
    {FLATTENED(DesignRecord, finding, &finding_schema)},
    {FIELD(DesignRecord, is_best)},
    {FIELD_AS(DesignRecord, joins, LIST_OF(&SCHEMA_JOIN))})};

const Schema inspect_result_schema = {STRUCT_OF(InspectResult,
    {FIELD_AS(InspectResult, keys, LIST_OF(&KEY))},
    {FIELD_AS(InspectResult, tables, LIST_OF(&TABLE))},
    {FIELD_AS(InspectResult, design, &DESIGN), FLAGGED_BY(InspectResult, has_design)})};
// clang-format on
