/* Turns a query's runs into a record, for measurements and predictions alike. */
#include "harness/run/query/query.h"

#include "kernels/base/numbers.h"

#include <math.h>
#include <stdlib.h>

static void keep_plan(void *context, size_t number, const JoinSpec *spec, const Plan *plan,
                      const Budget *budget) {
    PlanRecord *kept = &((FragmentRun *)context)->plans[number];
    schema_free(&plan_schema, kept);
    *kept = record_of_plan(spec, plan, budget);
}

void fragment_runs_free(FragmentRun *runs, size_t count) {
    for (FragmentRun *own = runs; own < runs + count; own++) {
        query_run_free(&own->run);
        free(own->works);
        for (size_t number = 0; number < MAX_OPERATORS; number++) {
            schema_free(&plan_schema, &own->plans[number]);
        }
    }
    free(runs);
}

QueryHooks query_describing_hooks(const Job *job, FragmentRun *described) {
    return (QueryHooks){.finds_heavy_values = true,
                        .speeds = &job->target.speeds,
                        .show_plan = keep_plan,
                        .plan_context = described};
}

/* Of the fragments that have been loaded. */
static NodesRecord nodes_of(const LoadedQuery *loaded) {
    NodeNote note = loaded->fragments->placing.note;
    for (size_t i = 1; i < loaded->fragment_count && loaded->fragments[i].query; i++) {
        node_note_merge(&note, loaded->fragments[i].placing.note);
    }
    return nodes_record_of(&note, &loaded->fragments->placing.node_names);
}

void query_record_label(const Job *job, Benchmark *record) {
    const LoadedQuery *loaded = &job->loaded;
    const QueryChoice *choice = &job->request->query;
    record->kind = BENCHMARK_QUERY;
    record->modelled = loaded->fragments->tables->distribution;
    record->nodes = nodes_of(loaded);
    record->query = (QueryRecord){.query = request_subject_name(job->request),
                                  .seed = job->request->seed,
                                  .scale = choice->builtin ? fabs(choice->scale) : 0,
                                  .untimed = text_copy(loaded->untimed),
                                  .final_steps = text_copy(loaded->final_steps)};
}

void query_record_node(RankRecord *rank, const Job *job, const FragmentRun *runs, size_t count,
                       uint32_t node) {
    Work all = {0};
    for (size_t index = 0; index < count; index++) {
        size_t operators = job->loaded.fragments[index].query->operator_count;
        for (size_t number = 0; number < operators; number++) {
            const Work *work = &runs[index].works[node * operators + number].work;
            all.rows[LEFT] += work->rows[LEFT];
            all.rows[RIGHT] += work->rows[RIGHT];
            all.output_rows = work->output_rows;
            all.traffic.bytes_sent += work->traffic.bytes_sent;
            all.traffic.bytes_received += work->traffic.bytes_received;
            all.peak_bytes = max_u64(all.peak_bytes, work->peak_bytes);
        }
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
        text_printf(&text, " %s %s %s %s", i ? "and" : "on",
                    query->column_names[join->keys[i].columns[LEFT]],
                    join->keys[i].nulls_match ? "is not distinct from" : "=",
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

static char *name_value(const LoadedQuery *loaded, const Fragment *fragment, const Columns *columns,
                        const Word *words) {
    Text name = {0};
    for (size_t i = 0; i < columns->count; i++) {
        char *part = words[i] == NULL_WORD
                         ? text_copy("NULL")
                         : loaded->source->describe(fragment->context, columns->items[i], words[i]);
        record_key_part(&name, part, i, columns->count);
        free(part);
    }
    return name.data;
}

static void record_values(OperatorRecord *record, const LoadedQuery *loaded,
                          const Fragment *fragment, const OperatorFacts *facts) {
    record->keys = name_columns(fragment->query, &facts->key_columns);
    record->hot_key_count = facts->hot_key_count;
    for (const HeavyValue *value = facts->heavy_values;
         value < facts->heavy_values + facts->heavy_count; value++) {
        char *name = name_value(loaded, fragment, &facts->key_columns, value->words);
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

static InputRecord describe_input(const LoadedQuery *loaded, const Fragment *fragment,
                                  size_t number) {
    if (fragment->query->operators[number].kind != OPERATOR_SCAN) {
        return (InputRecord){.from = loaded_query_shown_number(loaded, fragment, number)};
    }
    const BaseTable *table = &fragment->tables[number];
    const UntimedSteps *untimed = &fragment->untimed[number];
    InputRecord input = {text_copy(table->scan.name), table->total_rows,
                         .untimed = text_copy(untimed->steps)};
    for (size_t i = 0; i < untimed->fragments.count; i++) {
        const Fragment *read = &loaded->fragments[untimed->fragments.items[i]];
        LIST_ADD(&input.reads, loaded_query_shown_number(loaded, read, query_root(read->query)));
    }
    return input;
}

static OperatorRecord describe_operator(const LoadedQuery *loaded, const Fragment *fragment,
                                        size_t number, const OperatorFacts *facts,
                                        PlanRecord plan) {
    const Query *query = fragment->query;
    const Operator *op = &query->operators[number];
    bool is_join = op->kind == OPERATOR_JOIN;
    OperatorRecord record = {.kind = is_join ? RECORDED_JOIN : RECORDED_AGGREGATE,
                             .number = loaded_query_shown_number(loaded, fragment, number),
                             .description = is_join ? describe_join(query, &op->join)
                                                    : describe_aggregation(query, &op->aggregation),
                             .input_rows = facts->input_rows};
    for (Side side = LEFT; side < operator_input_count(op); side++) {
        LIST_ADD(&record.inputs, describe_input(loaded, fragment, op->inputs[side]));
    }
    record.execution.has_plan = plan.build_side != NULL;
    if (record.execution.has_plan) {
        record.execution.plan = plan;
        record.execution.plan.table = text_copy(facts->uses_array ? "array" : "hash");
    } else if (!is_join) {
        record.stream = stream_of_groups(&op->aggregation, facts);
        record.merges_first = facts->merges_first;
    }
    record_values(&record, loaded, fragment, facts);
    record.execution.forecast = record_of_forecast(&facts->forecast);
    return record;
}

static void record_nodes(OperatorRecord *record, const Job *job, const OperatorWork *works,
                         size_t stride) {
    Work *own = memory_new(job->nodes, sizeof *own);
    for (uint32_t node = 0; node < job->nodes; node++) {
        const OperatorWork *work = &works[node * stride];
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

static void record_fragment(Execution *execution, const Job *job, const Fragment *fragment,
                            FragmentRun *own, Forecast *forecast) {
    const Query *query = fragment->query;
    for (size_t number = 0; number < query->operator_count; number++) {
        if (query->operators[number].kind != OPERATOR_SCAN) {
            const OperatorFacts *facts = &own->run.facts[number];
            OperatorRecord record =
                describe_operator(&job->loaded, fragment, number, facts, own->plans[number]);
            own->plans[number] = (PlanRecord){0};
            record_nodes(&record, job, own->works + number, query->operator_count);
            forecast_add(forecast, &facts->forecast);
            LIST_ADD(&execution->operators, record);
        }
    }
}

static void record_totals(Execution *execution, uint32_t nodes) {
    double busiest = 0;
    double perfect = 0;
    Text choices = {0};
    execution->passes = 1;
    for (size_t i = 0; i < execution->operators.count; i++) {
        const OperatorRecord *record = &execution->operators.items[i];
        double share = (double)(record->input_rows + record->output_rows) / nodes;
        busiest += record->execution.load_ratio * share;
        perfect += share;
        execution->passes = max_u64(execution->passes, record->execution.passes);
        if (record->execution.plan.chosen) {
            text_printf(&choices, "%s%s", choices.length ? ", " : "",
                        record->execution.plan.chosen);
        }
    }
    execution->load_ratio = perfect > 0 ? busiest / perfect : 1;
    execution->plan.chosen = choices.data;
}

void query_record_operators(Benchmark *record, const Job *job, FragmentRun *runs, size_t count) {
    const LoadedQuery *loaded = &job->loaded;
    if (job->cluster->rank > 0) {
        return;
    }
    Forecast forecast = {0};
    for (size_t index = 0; index < count; index++) {
        record_fragment(&record->execution, job, &loaded->fragments[index], &runs[index],
                        &forecast);
    }
    record_totals(&record->execution, job->nodes);
    record_forecast(&record->execution, &forecast, &job->target, job->nodes);
    schema_free(&nodes_schema, &record->nodes);
    record->nodes = nodes_of(loaded);
}
