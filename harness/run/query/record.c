/* Turns a query's runs into a record, for measurements and predictions alike. */
#include "harness/run/query/query.h"

#include "kernels/base/numbers.h"

#include <math.h>
#include <stdlib.h>

static void keep_plan(void *context, size_t number, const JoinSpec *spec, const Plan *plan,
                      const Budget *budget) {
    PlanRecord *kept = &((ShownPlans *)context)->plans[number];
    schema_free(&plan_schema, kept);
    *kept = record_of_plan(spec, plan, budget);
}

QueryHooks query_describing_hooks(const Job *job, ShownPlans *plans) {
    return (QueryHooks){.finds_heavy_values = true,
                        .speeds = &job->target.speeds,
                        .show_plan = keep_plan,
                        .plan_context = plans};
}

void query_record_label(const Job *job, Benchmark *record) {
    const LoadedQuery *loaded = &job->loaded;
    const QueryChoice *choice = &job->request->query;
    record->kind = BENCHMARK_QUERY;
    record->modelled = loaded->tables->distribution;
    record->nodes = nodes_record_of(&loaded->placing.note, &loaded->placing.node_names);
    record->query = (QueryRecord){.query = request_subject_name(job->request),
                                  .seed = job->request->seed,
                                  .scale = choice->builtin ? fabs(choice->scale) : 0,
                                  .untimed = text_copy(loaded->untimed)};
}

void query_record_node(RankRecord *rank, const Query *query, const OperatorWork *works) {
    Work all = {.output_rows = works[query_root(query)].work.output_rows};
    for (size_t number = 0; number < query->operator_count; number++) {
        const Work *work = &works[number].work;
        all.rows[LEFT] += work->rows[LEFT];
        all.rows[RIGHT] += work->rows[RIGHT];
        all.traffic.bytes_sent += work->traffic.bytes_sent;
        all.traffic.bytes_received += work->traffic.bytes_received;
        all.peak_bytes = max_u64(all.peak_bytes, work->peak_bytes);
    }
    record_work(rank, &all);
}

static char *name_columns(const Query *query, const Columns *columns) {
    Text text = {0};
    text_add(&text, "", 0);
    for (size_t i = 0; i < columns->count; i++) {
        text_printf(&text, "%s%s", i ? ", " : "", query->column_names[columns->items[i]]);
    }
    return text.data;
}

static char *describe_join(const Query *query, const Join *join) {
    Text text = {0};
    text_printf(&text, "Hash Join (%s)", join_type_names[join->type]);
    for (size_t i = 0; i < join->key_count; i++) {
        text_printf(&text, " %s %s = %s", i ? "and" : "on",
                    query->column_names[join->keys[i].columns[LEFT]],
                    query->column_names[join->keys[i].columns[RIGHT]]);
    }
    return text.data;
}

static char *describe_aggregation(const Query *query, const Aggregation *aggregation) {
    static const char *const OPENINGS[FUNCTIONS] = {"count(*", "count(", "count(distinct ",
                                                    "sum(",    "min(",   "max("};
    Text text = {0};
    char *groups = name_columns(query, &aggregation->groups);
    text_printf(&text, *groups ? "Hash Aggregate by %s" : "Aggregate%s", groups);
    if (aggregation->set_count > 1) {
        text_printf(&text, " in %zu grouping sets", aggregation->set_count);
    }
    for (size_t i = 0; i < aggregation->aggregate_count; i++) {
        const Aggregate *aggregate = &aggregation->aggregates[i];
        text_printf(&text, "%s %s%s)", i ? "," : ":", OPENINGS[aggregate->function],
                    query->column_names[aggregate->function == FUNCTION_COUNT_ROWS
                                            ? NO_COLUMN
                                            : aggregate->argument.low]);
    }
    free(groups);
    return text.data;
}

static char *name_value(const LoadedQuery *loaded, const Columns *columns, const Word *words) {
    Text name = {0};
    for (size_t i = 0; i < columns->count; i++) {
        char *part = words[i] == NULL_WORD
                         ? text_copy("NULL")
                         : loaded->source->describe(loaded->context, columns->items[i], words[i]);
        record_key_part(&name, part, i, columns->count);
        free(part);
    }
    return name.data;
}

static void record_values(OperatorRecord *record, const LoadedQuery *loaded,
                          const OperatorFacts *facts) {
    record->keys = name_columns(loaded->query, &facts->key_columns);
    record->hot_key_count = facts->hot_key_count;
    for (const HeavyValue *value = facts->heavy_values;
         value < facts->heavy_values + facts->heavy_count; value++) {
        char *name = name_value(loaded, &facts->key_columns, value->words);
        LIST_ADD(&record->heavy_values, (HeavyValueRecord){name, (uint64_t)value->rows[LEFT],
                                                           (uint64_t)value->rows[RIGHT]});
        if (value->is_split) {
            LIST_ADD(&record->execution.hot_keys, text_copy(name));
        }
    }
}

static char *stream_of_groups(const Aggregation *aggregation, const OperatorFacts *facts) {
    if (!facts->exchanges) {
        return text_copy("LOCAL");
    }
    const char *whole = aggregation->groups.count ? "REDISTRIBUTE" : "GATHER";
    return facts->hot_key_count ? memory_printf("PART %s PART SPLIT", whole) : text_copy(whole);
}

static OperatorRecord describe_operator(const LoadedQuery *loaded, size_t number,
                                        const OperatorFacts *facts, PlanRecord plan) {
    const Query *query = loaded->query;
    const Operator *op = &query->operators[number];
    bool is_join = op->kind == OPERATOR_JOIN;
    OperatorRecord record = {.kind = is_join ? RECORDED_JOIN : RECORDED_AGGREGATE,
                             .number = query_shown_number(query, number),
                             .description = is_join ? describe_join(query, &op->join)
                                                    : describe_aggregation(query, &op->aggregation),
                             .input_rows = facts->input_rows,
                             .conditions = op->condition_count};
    for (Side side = LEFT; side < operator_input_count(op); side++) {
        const BaseTable *table = &loaded->tables[op->inputs[side]];
        LIST_ADD(&record.inputs,
                 query->operators[op->inputs[side]].kind == OPERATOR_SCAN
                     ? (InputRecord){text_copy(table->scan.name), table->total_rows, 0}
                     : (InputRecord){.from = query_shown_number(query, op->inputs[side])});
    }
    record.execution.has_plan = plan.build_side != NULL;
    if (record.execution.has_plan) {
        record.execution.plan = plan;
        record.execution.plan.table = text_copy(facts->uses_array ? "array" : "hash");
    } else if (!is_join) {
        record.stream = stream_of_groups(&op->aggregation, facts);
        record.merges_first = facts->merges_first;
    }
    record_values(&record, loaded, facts);
    record.execution.forecast = record_of_forecast(&facts->forecast);
    return record;
}

static void record_nodes(OperatorRecord *record, const Job *job, size_t number,
                         const OperatorWork *works) {
    Work *own = memory_new(job->nodes, sizeof *own);
    for (uint32_t node = 0; node < job->nodes; node++) {
        const OperatorWork *work = &works[node * job->loaded.query->operator_count + number];
        RankRecord rank = {.seconds = work->seconds};
        record_work(&rank, &work->work);
        LIST_ADD(&record->execution.per_rank, rank);
        record->output_rows += work->work.output_rows;
        record->execution.passes = max_u64(record->execution.passes, work->work.passes);
        own[node] = work->work;
    }
    record->execution.load_ratio = work_load_ratio(own, job->nodes, record->input_rows);
    free(own);
}

void query_record_operators(Execution *execution, const Job *job, const OperatorFacts *facts,
                            ShownPlans *plans, const OperatorWork *works) {
    const Query *query = job->loaded.query;
    double busiest = 0;
    double perfect = 0;
    Text choices = {0};
    Forecast forecast = {0};
    execution->passes = 1;
    for (size_t number = 0; number < query->operator_count; number++) {
        if (job->cluster->rank > 0 || query->operators[number].kind == OPERATOR_SCAN) {
            schema_free(&plan_schema, &plans->plans[number]);
            continue;
        }
        OperatorRecord record =
            describe_operator(&job->loaded, number, &facts[number], plans->plans[number]);
        record_nodes(&record, job, number, works);
        double share = (double)(record.input_rows + record.output_rows) / job->nodes;
        busiest += record.execution.load_ratio * share;
        perfect += share;
        forecast_add(&forecast, &facts[number].forecast);
        execution->passes = max_u64(execution->passes, record.execution.passes);
        if (record.execution.plan.chosen) {
            text_printf(&choices, "%s%s", choices.length ? ", " : "", record.execution.plan.chosen);
        }
        LIST_ADD(&execution->operators, record);
    }
    execution->load_ratio = perfect > 0 ? busiest / perfect : 1;
    execution->plan.chosen = choices.data;
    record_forecast(execution, &forecast, &job->target, job->nodes);
    *plans = (ShownPlans){0};
}
