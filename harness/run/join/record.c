/* Turns a join's plan and work into a record, for runs and predictions alike. */
#include "harness/run/join/join.h"

#include "kernels/base/numbers.h"

#include <math.h>
#include <stdlib.h>

void join_record_label(const Job *job, Benchmark *record) {
    const Request *request = job->request;
    const Dataset *dataset = &job->dataset;
    record->kind = BENCHMARK_JOIN;
    record->modelled = dataset->tables[LEFT].model;
    record->estimated = dataset->is_estimate;
    record->nodes = nodes_record_of(&dataset->node_note, &dataset->node_names);
    record->encode_seconds = dataset->encode_seconds;
    record->join = (JoinRecord){.workload = request_subject_name(request),
                                .type = text_copy(join_type_names[request->type]),
                                .seed = request->seed,
                                .left_table_rows = dataset->tables[LEFT].total_rows,
                                .right_table_rows = dataset->tables[RIGHT].total_rows,
                                .zipf = request->workload.exponent,
                                .has_zipf = !request->on_files && request->workload.exponent >= 0};
}

/* As the user wrote them. Collective. */
static Strings name_hot_keys(const Job *job, const Plan *plan) {
    Counts keys = {0};
    for (size_t i = 0; i < plan_hot_key_count(plan); i++) {
        LIST_ADD(&keys, plan->hot_keys[i].key);
    }
    Text *texts = dataset_key_texts(&job->dataset, job->cluster, keys.items, keys.count);
    Strings names = {0};
    for (size_t i = 0; i < keys.count; i++) {
        Text name = {0};
        size_t index = 0;
        for (const char *part = texts[i].data; part < texts[i].data + texts[i].length;
             part += strlen(part) + 1) {
            record_key_part(&name, part, index++, job->dataset.shape.parts);
        }
        LIST_ADD(&names, name.data);
        free(texts[i].data);
    }
    free(texts);
    free(keys.items);
    return names;
}

void join_record_plan(Benchmark *record, const Job *job, const SizedPlan *planned) {
    const Plan *plan = &planned->plan;
    record->join.left_row_bytes = plan->inputs[LEFT].table.row_bytes;
    record->join.right_row_bytes = plan->inputs[RIGHT].table.row_bytes;
    record->execution.has_plan = true;
    record->execution.plan = record_of_plan(&job->spec, plan, &planned->budget);
    record->execution.hot_keys = name_hot_keys(job, plan);
}

void join_record_detection(Execution *execution, const Job *job, const Plan *plan) {
    if (strategy_sampling(job->spec.strategy).detection == DETECT_NOTHING) {
        return;
    }
    JoinSpec exact_spec = job->spec;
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

void join_record_totals(Execution *execution, const Job *job, const Work *works,
                        const SizedPlan *planned) {
    execution->load_ratio = work_load_ratio(works, job->nodes, job->input_rows);
    execution->passes = 1;
    for (uint32_t node = 0; node < job->nodes; node++) {
        execution->passes = max_u64(execution->passes, works[node].passes);
    }
    /* Keys that repeat change what a table costs, whether or not the strategy looked for them. */
    Plan informed = planned->plan;
    for (Side side = LEFT; side < SIDES; side++) {
        informed.inputs[side].table.cold_rows = job->sampled[side].cold_rows;
        informed.inputs[side].table.cold_repeats = job->sampled[side].cold_repeats;
        informed.inputs[side].table.clustered_share = job->sampled[side].clustered_share;
    }
    if (planned->budget.fits) {
        Forecast forecast = forecast_join((Works){works, .count = job->nodes}, &informed,
                                          &planned->budget, &job->target.speeds);
        record_forecast(execution, &forecast, &job->target, job->nodes);
    }
}
